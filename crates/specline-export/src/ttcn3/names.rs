//! Makes unique identifiers that are valid in both ASN.1 and TTCN-3.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The reserved words of TTCN-3, as Titan 8.2 lists them. If ASN.1 uses one as a name, TTCN-3 refers to it with an
/// underscore at the end (ES 201 873-7, 8.2).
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

/// Newer reserved words, to which Titan does not add an underscore. They are renamed in the ASN.1 module itself, by
/// adding a number.
const UNESCAPED: &str = "any2unistr bson2json checkstate class conjunct decode-base64 decvalue decvalue-unichar \
    encode-base64 encvalue encvalue-unichar enum2int finally get-stringencoding implies int2enum isbound json2bson \
    not-a-number now object realtime remove-bom setencode super testcasename this timestamp";

/// The longest name. Titan names a C++ file after a module, and file systems limit the length of that name.
const LONGEST: usize = 100;

/// The letters and digits of `text`, with `separator` for each run of other characters.
pub(super) fn words(text: &str, separator: &str) -> String {
    let mut joined = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join(separator);
    joined.truncate(LONGEST);
    joined.trim_end_matches(separator).to_owned()
}

/// Turns text into the ASN.1 name of a type or module, which begins with a capital letter.
pub(super) fn type_reference(text: &str) -> String {
    with_initial(words(text, "-"), 'T', str::make_ascii_uppercase)
}

/// Turns text into the ASN.1 name of a component or enumeration item, which begins with a small letter.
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

/// The name by which TTCN-3 refers to an ASN.1 name.
pub(super) fn in_ttcn3(name: &str) -> String {
    static SORTED: LazyLock<Vec<&str>> = LazyLock::new(|| ESCAPED.split(' ').sorted().collect());
    let mut name = name.replace('-', "_");
    if SORTED.binary_search(&&*name).is_ok() {
        name.push('_');
    }
    name
}

/// Hands out unique names. If `a` is asked for again, the results are `a_2`, `a_3` and so on. Only the last number is
/// stored, so memory does not grow with the repeats.
pub(super) struct NameTable {
    separator: char,
    uses: FxHashMap<String, u64>,
}

impl NameTable {
    pub(super) fn new<'r>(separator: char, reserved: impl IntoIterator<Item = &'r str>) -> Self {
        Self { separator, uses: reserved.into_iter().map(|name| (name.to_owned(), 1)).collect() }
    }

    /// The names for the members of one ASN.1 type.
    pub(super) fn of_members() -> Self {
        Self::new('-', UNESCAPED.split(' '))
    }

    pub(super) fn fresh(&mut self, wanted: &str) -> String {
        // A wanted name such as `a_2` may have been handed out as a repeat of `a`, without being stored.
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
