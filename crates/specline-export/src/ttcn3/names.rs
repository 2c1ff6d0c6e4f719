//! Identifiers that both ASN.1 and TTCN-3 take, kept distinct.

use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Words of TTCN-3 that get a closing underscore where ASN.1 uses them (ES 201 873-7, 8.2), as Titan 8.2 lists them.
const ESCAPED: &str = "action activate address alive all alt altstep and and4b any anytype apply bit2hex bit2int \
    bit2oct bit2str bitstring boolean break call case catch cbor2json char char2int char2oct charstring check clear \
    complement component connect const continue control create deactivate decmatch decomp default derefers disconnect \
    display do done else encode enumerated error except exception execute extends extension external fail false float \
    float2int float2str for friend from function getcall getreply getverdict goto group halt hex2bit hex2int hex2oct \
    hex2str hexstring hostid if ifpresent import in inconc infinity inout int2bit int2char int2float int2hex int2oct \
    int2str int2unichar integer interleave ischosen ispresent istemplatekind isvalue json2cbor kill killed label \
    language length lengthof log log2str map match message mixed mod modifies module modulepar mtc noblock none not \
    not4b nowait null objid oct2bit oct2char oct2hex oct2int oct2str oct2unichar octetstring of omit on optional or \
    or4b out override param pass pattern permutation port present private procedure public raise read receive record \
    recursive refers regexp rem repeat replace reply return rnd running runs select self send sender set setstate \
    setverdict signature sizeof start stop str2bit str2float str2hex str2int str2oct string2ttcn subset substr \
    superset system template testcase timeout timer to trigger true ttcn2string type unichar2char unichar2int \
    unichar2oct union universal unmap value valueof var variant verdicttype while with xor xor4b";

/// Later words of TTCN-3, for which Titan has no such spelling. They get a number in the ASN.1 itself.
const UNESCAPED: &str = "any2unistr bson2json checkstate class conjunct decode-base64 decvalue decvalue-unichar \
    encode-base64 encvalue encvalue-unichar enum2int finally get-stringencoding implies int2enum isbound json2bson \
    not-a-number now object realtime remove-bom setencode super testcasename this timestamp";

/// A name and the C++ file named after it must fit a file system.
const LONGEST: usize = 100;

/// The letters and digits of `text`, with `separator` for each run of other characters.
pub(super) fn words(text: &str, separator: &str) -> String {
    let mut joined = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join(separator);
    joined.truncate(LONGEST);
    joined.trim_end_matches(separator).to_owned()
}

/// As ASN.1 names a type or a module.
pub(super) fn type_reference(text: &str) -> String {
    with_initial(words(text, "-"), 'T', str::make_ascii_uppercase)
}

/// As ASN.1 names a component or an enumeration item.
pub(super) fn identifier(text: &str) -> String {
    with_initial(words(text, "-"), 'x', str::make_ascii_lowercase)
}

fn with_initial(mut name: String, filler: char, case: fn(&mut str)) -> String {
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name.insert(0, filler);
    }
    case(&mut name[..1]);
    name
}

/// What TTCN-3 calls a name of ASN.1.
pub(super) fn in_ttcn3(name: &str) -> String {
    let mut name = name.replace('-', "_");
    static SORTED: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| ESCAPED.split(' ').sorted().collect());
    name.extend(SORTED.binary_search(&&*name).is_ok().then_some('_'));
    name
}

/// Hands out each name once. A repeated one gets a number, and memory does not grow with the repeats.
pub(super) struct Names {
    separator: char,
    uses: FxHashMap<String, u64>,
}

impl Names {
    pub(super) fn new<'r>(separator: char, reserved: impl IntoIterator<Item = &'r str>) -> Self {
        Self { separator, uses: reserved.into_iter().map(|name| (name.to_owned(), 1)).collect() }
    }

    /// For the members of one ASN.1 type.
    pub(super) fn of_members() -> Self {
        Self::new('-', UNESCAPED.split(' '))
    }

    pub(super) fn fresh(&mut self, wanted: &str) -> String {
        let is_handed_out = wanted.rsplit_once(self.separator).is_some_and(|(stem, number)| {
            number.parse().is_ok_and(|number| self.uses.get(stem).is_some_and(|&uses| (2..=uses).contains(&number)))
        });
        let mut uses = self.uses.get(wanted).copied().unwrap_or(is_handed_out.into());
        loop {
            uses += 1;
            let name = if uses == 1 { wanted.to_owned() } else { format!("{wanted}{}{uses}", self.separator) };
            if !self.uses.contains_key(&name) {
                self.uses.insert(wanted.to_owned(), uses);
                return name;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_is_handed_out_twice() {
        let wishes = ["a", "a_2", "a_3", "a_2_2", "a_1"];
        for order in std::iter::repeat_n(wishes, 6).multi_cartesian_product() {
            let mut names = Names::new('_', []);
            assert!(order.iter().map(|wanted| names.fresh(wanted)).all_unique(), "{order:?}");
        }
    }
}
