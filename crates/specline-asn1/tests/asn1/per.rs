//! Aligned and unaligned PER. The tests of `specline-plan` have other compilers judge the same module of edges.

use itertools::Itertools;
use specline_asn1::per::{BitSnippet, BitWriter};
use specline_asn1::{Encoding, Strictness, Value, notation, per};

use crate::support::{Loaded, modules, octets, tagged};

const EDGES: &str = include_str!("../data/per_edges.asn");
const APER: Encoding = Encoding::AlignedPer;
const UPER: Encoding = Encoding::UnalignedPer;
const BOTH: [Encoding; 2] = [APER, UPER];

fn automatic(body: &str) -> Loaded {
    tagged("AUTOMATIC", body)
}

/// The name of each value in the module of edges, with its two encodings.
fn edges() -> impl Iterator<Item = (&'static str, [&'static str; 2])> {
    EDGES.lines().filter(|line| line.starts_with(char::is_lowercase)).map(|line| {
        let encodings = line.rsplit_once(" -- ").unwrap().1.split(' ').collect_array().unwrap();
        (line.split(' ').next().unwrap(), encodings)
    })
}

impl Loaded {
    /// Checks a value's aligned and unaligned encoding, both ways.
    #[track_caller]
    fn packs(&self, name: &str, expected: [&str; 2]) {
        let (ty, value) = self.value(name);
        for (encoding, digits) in BOTH.into_iter().zip(expected) {
            let written = encoding.encode(&self.schema, ty, value).map(hex::encode);
            assert_eq!(written, Ok(hex::encode(octets(digits))), "{name} in {encoding}");
            let read = encoding.decode(&self.schema, ty, &octets(digits)).map(|decoded| decoded.value);
            assert_eq!(read.as_ref(), Ok(value), "{name} in {encoding}");
        }
    }

    /// A value's encoding, or the reason why it has none. What is written must decode to the same value.
    #[track_caller]
    fn sent(&self, encoding: Encoding, ty: &str, value: Value) -> String {
        match encoding.encode(&self.schema, self.ty(ty), &value) {
            Ok(written) => {
                assert!(encoding.decode(&self.schema, self.ty(ty), &written).unwrap().value == value);
                hex::encode(written)
            }
            Err(reason) => reason.to_string(),
        }
    }

    fn refusal(&self, encoding: Encoding, ty: &str, digits: &str) -> String {
        encoding.decode(&self.schema, self.ty(ty), &octets(digits)).unwrap_err().to_string()
    }
}

#[test]
fn the_edges_have_their_encodings() {
    let loaded = modules(EDGES).clean();
    edges().for_each(|(name, expected)| loaded.packs(&format!("Edges.{name}"), expected));
    assert!(edges().count() > 100);
}

#[test]
fn input_that_ends_early_is_cut_short_and_damaged_input_never_panics() {
    let loaded = modules(EDGES).clean();
    for (name, encodings) in edges() {
        let (ty, _) = loaded.value(&format!("Edges.{name}"));
        for (encoding, whole) in BOTH.into_iter().zip(encodings.map(octets)) {
            for length in 0..whole.len() {
                let error = encoding.decode(&loaded.schema, ty, &whole[..length]).unwrap_err();
                assert!(error.is_cut_short && error.offset <= length, "{name} in {encoding}: {error}");
            }
            let followed = [&whole[..], &[0xFF]].concat();
            assert_eq!(encoding.decode_first(&loaded.schema, ty, &followed).unwrap().length, whole.len());
            for bit in 0..whole.len() * 8 {
                let mut damaged = whole.clone();
                damaged[bit / 8] ^= 0x80 >> (bit % 8);
                let Ok(decoded) = encoding.decode_first(&loaded.schema, ty, &damaged) else { continue };
                if loaded.schema.conform(ty, &decoded.value, Strictness::Known).is_ok() {
                    let again = encoding.encode(&loaded.schema, ty, &decoded.value).unwrap();
                    assert_eq!(encoding.decode(&loaded.schema, ty, &again).unwrap().value, decoded.value, "{name}");
                }
            }
        }
    }
}

#[test]
fn a_recorded_value_plays_alike_at_every_position() {
    let loaded = modules(EDGES).clean();
    for ((name, _), is_aligned) in edges().cartesian_product([true, false]) {
        let (ty, value) = loaded.value(&format!("Edges.{name}"));
        let write = |out: &mut BitWriter| per::write(&loaded.schema, ty, value, out);
        let snippet = BitSnippet::record(is_aligned, write).unwrap();
        let mut played = BitWriter::new(is_aligned);
        played.put(0xFF, 8);
        for position in (0..8).rev() {
            played.cut(position);
            played.play(&snippet);
            let mut written = BitWriter::new(is_aligned);
            written.put((1 << position) - 1, position);
            write(&mut written).unwrap();
            assert_eq!((played.octets(), played.position()), (written.octets(), written.position()), "{name}");
        }
    }
}

#[test]
fn dates_and_durations_are_sent_as_numbers() {
    let loaded = automatic(
        r#"near DATE ::= "2020-12-31"  later DATE ::= "2021-01-01"  old DATE ::= "1600-01-01"
           noon TIME-OF-DAY ::= "12:00:59"  both DATE-TIME ::= "2005-01-01T00:00:01"
           long DURATION ::= "P1Y32D"  short DURATION ::= "PT1.05S"  Any ::= TIME"#,
    );
    loaded.packs("near", ["3EFC", "3EFC"]);
    loaded.packs("later", ["40 00 00 00", "40 00 00"]);
    loaded.packs("old", ["C0 02 0640 00 00", "C0 81 90 00 00"]);
    loaded.packs("noon", ["60 1D 80", "60 1D 80"]);
    loaded.packs("both", ["00 00 00 01", "00 00 00 01"]);
    loaded.packs("long", ["90 06 01 20", "90 06 02 40"]);
    loaded.packs("short", ["03 02 40 00 05", "03 02 40 28"]);
    assert!(loaded.sent(UPER, "Any", Value::Text("12".into())).contains("no PER for TIME"));
}

#[test]
fn a_contained_value_is_encoded_like_its_container_unless_rules_are_named() {
    let loaded = automatic(
        "Inner ::= SEQUENCE { a BOOLEAN, b INTEGER (0..255) }
         Octets ::= OCTET STRING (CONTAINING Inner)  Bits ::= BIT STRING (CONTAINING Inner)
         Empty ::= BIT STRING (CONTAINING NULL)  Basic ::= OCTET STRING (CONTAINING BOOLEAN ENCODED BY { 2 1 1 })
         octets Octets ::= CONTAINING { a TRUE, b 255 }  bits Bits ::= CONTAINING { a TRUE, b 255 }
         empty Empty ::= CONTAINING NULL  basic Basic ::= CONTAINING TRUE",
    );
    loaded.packs("octets", ["02 80FF", "02 FF80"]);
    loaded.packs("bits", ["10 80FF", "09 FF80"]);
    loaded.packs("empty", ["08 00", "01 00"]);
    loaded.packs("basic", ["03 0101FF", "03 0101FF"]);
}

#[test]
fn long_values_are_cut_into_fragments() {
    let loaded = automatic("Octets ::= OCTET STRING  Added ::= CHOICE { a NULL, ..., b Octets }");
    let run = |count: usize| "aa".repeat(count);
    for (size, expected) in [
        (127, format!("7f{}", run(127))),
        (16_383, format!("bfff{}", run(16_383))),
        (16_384, format!("c1{}00", run(16_384))),
        (98_433, format!("c4{}c2{}8081{}", run(65_536), run(32_768), run(129))),
    ] {
        for encoding in BOTH {
            assert!(loaded.sent(encoding, "Octets", Value::Octets(vec![0xAA; size])) == expected, "{size}");
        }
    }
    let added = loaded.sent(APER, "Added", Value::choice("b", Value::Octets(vec![0xAA; 16_384])));
    assert!(added == format!("80c1c1{}02aa00", run(16_383)));
}

#[test]
fn more_than_64_additions_take_longer_numbers() {
    let list = |count: usize, after: &str| (0..count).map(|index| format!("m{index} {after}")).join(", ");
    let loaded = automatic(&format!(
        "Items ::= ENUMERATED {{ a, ..., {} }}  before Items ::= m63  after Items ::= m64
         Exact ::= SEQUENCE {{ ..., {} }}  exact Exact ::= {{ m63 NULL }}
         Above ::= SEQUENCE {{ ..., {} }}  above Above ::= {{ m64 NULL }}",
        list(65, ""),
        list(64, "NULL OPTIONAL"),
        list(65, "NULL OPTIONAL"),
    ));
    loaded.packs("before", ["BF", "BF"]);
    loaded.packs("after", ["C0 01 40", "C0 50 00"]);
    loaded.packs("exact", ["BF 0000000000000001 0100", "BF 0000000000000001 0100"]);
    loaded.packs("above", ["C0 41 0000000000000000 80 0100", "D0 40 00000000000000 20 20 00"]);
}

#[test]
fn a_wrong_value_is_sent_only_if_its_field_has_room() {
    let loaded = automatic(
        r#"Small ::= INTEGER (0..5)  Wide ::= INTEGER (0..300)  Natural ::= INTEGER (0..MAX)
           Three ::= ENUMERATED { a, b, c }  Two ::= ENUMERATED { a, b }  Short ::= OCTET STRING (SIZE (1..3))
           Digits ::= NumericString  Lower ::= IA5String (FROM (" ".."z"))  Latin ::= GraphicString
           Outer ::= SEQUENCE { inner SEQUENCE { n Small } }"#,
    );
    let sent = |ty, value| loaded.sent(UPER, ty, value);
    assert_eq!(sent("Small", Value::integer(7)), "e0");
    assert_eq!(sent("Small", Value::integer(8)), "PER has no room for 8 in a field for 0..5");
    assert!(sent("Small", Value::integer(-1)).contains("no room"));
    assert!(sent("Natural", Value::integer(-1)).contains("no room"));
    assert!(sent("Wide", Value::integer(512)).contains("no room"));
    assert_eq!(loaded.sent(APER, "Wide", Value::integer(512)), "0200");
    assert_eq!(sent("Three", Value::integer(3)), "c0");
    assert!(sent("Two", Value::integer(2)).contains("no room"));
    assert_eq!(sent("Short", Value::Octets(vec![0; 4])), "c000000000");
    assert!(sent("Short", Value::Octets(vec![])).contains("no room for the size 0"));
    assert_eq!(sent("Lower", Value::Text("~".into())), "01fc");
    for (ty, text) in [("Digits", "a"), ("Lower", "é"), ("Latin", "€")] {
        assert!(sent(ty, Value::Text(text.into())).contains("no code"));
    }
    let outer = |parts| Value::Record(vec![("inner".into(), Value::Record(parts))]);
    assert_eq!(sent("Outer", outer(vec![])), "inner: the encoding cannot leave out the required `n`");
    assert!(sent("Outer", outer(vec![("n".into(), Value::Null)])).starts_with("inner.n: PER has no tags"));
}

#[test]
fn a_narrowed_type_is_encoded_like_its_base() {
    let mut loaded = automatic("Base ::= INTEGER (0..15, ...)  Few ::= INTEGER (4..5)");
    let narrowed = loaded.schema.narrowed(loaded.ty("Base"), loaded.ty("Few"));
    assert_eq!(UPER.encode(&loaded.schema, narrowed, &Value::integer(5)), Ok(vec![0x28]));
}

#[test]
fn what_a_later_version_adds_is_passed_over() {
    let version = |item: &str, alternative: &str, component: &str| {
        format!(
            "T ::= SEQUENCE {{ item ENUMERATED {{ a, ..., b {item} }}, choice CHOICE {{ a NULL, ... {alternative} }},
                record SEQUENCE {{ ..., b BOOLEAN OPTIONAL {component} }}, last INTEGER (0..7) }}"
        )
    };
    let old = automatic(&version("", "", ""));
    let value = "v T ::= { item d, choice b : 300, record { b TRUE, d 300 }, last 5 }";
    let new = automatic(&(version(", c, d", ", b INTEGER", ", c NULL OPTIONAL, d INTEGER OPTIONAL") + value));
    for encoding in BOTH {
        let written = encoding.encode(&new.schema, new.ty("T"), new.value("v").1).unwrap();
        let decoded = encoding.decode(&old.schema, old.ty("T"), &written).unwrap();
        let text = notation::to_string(&old.schema, old.ty("T"), &decoded.value);
        assert_eq!(text, "{ item 3, choice ENCODED 'C00302012C'H, record { b TRUE }, last 5 }");
        let identities = decoded.passed_over.iter().map(|unknown| &*unknown.identity).collect_vec();
        assert_eq!(identities, ["number 3", "number 1", "number 3"]);
        assert!(old.schema.conform(old.ty("T"), &decoded.value, Strictness::Received).is_ok());

        let relayed = encoding.encode(&old.schema, old.ty("T"), &decoded.value).unwrap();
        let relayed = encoding.decode(&new.schema, new.ty("T"), &relayed).unwrap().value;
        let text = notation::to_string(&new.schema, new.ty("T"), &relayed);
        assert_eq!(text, "{ item d, choice b : 300, record { b TRUE }, last 5 }");
    }
}

#[test]
fn an_error_gives_its_octet_and_its_component() {
    let loaded = automatic(
        "T ::= SEQUENCE { a INTEGER (0..255), b SEQUENCE { c CHOICE { x NULL, y NULL, z NULL } }, ..., d INTEGER }",
    );
    assert_eq!(loaded.refusal(APER, "T", "00 00 C0"), "at octet 2: b.c: CHOICE has no alternative with this index");
    let overrun = APER.decode(&loaded.schema, loaded.ty("T"), &octets("80 00 00 40 02 05 01")).unwrap_err();
    assert_eq!(overrun.to_string(), "at octet 6: d: the value runs past the length of its extension");
    assert!(!overrun.is_cut_short);
    assert!(loaded.refusal(APER, "T", "80 00 00 40 03 01 01 00").contains("1 octets follow"));
    assert!(loaded.refusal(APER, "T", "80 00 00 40 C5").contains("a length cannot begin"));
}

#[test]
fn a_short_input_cannot_ask_for_much_work() {
    let loaded = automatic(
        r#"Nulls ::= SEQUENCE OF NULL  Letters ::= IA5String (FROM ("a"))  Deep ::= SEQUENCE { next Deep OPTIONAL }
           Nested ::= SEQUENCE OF OCTET STRING (CONTAINING Nulls)"#,
    );
    let fragments = "C4".repeat(32_768) + "00";
    assert!(loaded.refusal(UPER, "Nulls", &fragments).contains("take no bits"));
    assert!(loaded.refusal(UPER, "Letters", &fragments).contains("take no bits"));
    assert!(loaded.refusal(UPER, "Nested", &format!("7F{}", "02C400".repeat(127))).contains("take no bits"));
    assert!(loaded.refusal(UPER, "Deep", &"FF".repeat(10_000)).contains("nest deeper"));
}
