//! Canonical OER. The tests of `specline-plan` have other compilers judge the same module of edges.

use specline_asn1::{Bits, Encoding, Open, Real, Strictness, Undecodable, Value, notation};

use crate::support::{Loaded, modules, octets, tagged};

const EDGES: &str = include_str!("../data/oer_edges.asn");
const OER: Encoding = Encoding::Oer;

/// The name of each value in the module of edges, with its encoding.
fn edges() -> impl Iterator<Item = (String, Vec<u8>)> {
    let lines = EDGES.lines().filter(|line| line.starts_with(char::is_lowercase));
    lines.map(|line| (format!("Edges.{}", line.split(' ').next().unwrap()), octets(line.rsplit(' ').next().unwrap())))
}

/// A value's encoding, or the reason why it has none.
fn sent(loaded: &Loaded, ty: &str, value: &Value) -> String {
    OER.encode(&loaded.schema, loaded.ty(ty), value).map_or_else(|reason| reason.to_string(), hex::encode)
}

/// The value that some octets hold, and the extensions that were passed over.
fn received(loaded: &Loaded, ty: &str, digits: &str) -> Result<(String, Vec<String>), Undecodable> {
    let decoded = OER.decode(&loaded.schema, loaded.ty(ty), &octets(digits))?;
    let passed_over = decoded.passed_over.into_iter().map(|unknown| unknown.identity).collect();
    Ok((notation::to_string(&loaded.schema, loaded.ty(ty), &decoded.value), passed_over))
}

#[test]
fn the_edges_have_their_encodings() {
    let loaded = modules(EDGES).clean();
    for (name, expected) in edges() {
        let (ty, value) = loaded.value(&name);
        assert_eq!(OER.encode(&loaded.schema, ty, value).map(hex::encode), Ok(hex::encode(&expected)), "{name}");
        let read = OER.decode(&loaded.schema, ty, &expected).map(|decoded| decoded.value);
        assert_eq!(read.as_ref(), Ok(value), "{name}");
    }
    assert!(edges().count() > 70);
}

#[test]
fn the_start_of_an_encoding_is_cut_short() {
    let loaded = modules(EDGES).clean();
    for (name, whole) in edges() {
        for length in 0..whole.len() {
            let error = OER.decode_first(&loaded.schema, loaded.value(&name).0, &whole[..length]).unwrap_err();
            assert!(error.is_cut_short, "{name}: {error}");
        }
    }
    assert!(!received(&loaded, "Edges.Extended", "80FF 020540 028007 FF").unwrap_err().is_cut_short);
}

#[test]
fn what_decodes_from_damaged_octets_and_conforms_is_encoded_again() {
    let loaded = modules(EDGES).clean();
    let schema = &loaded.schema;
    let mut rng = fastrand::Rng::with_seed(696);
    let mut conforming = 0;
    for (name, whole) in edges() {
        let ty = loaded.value(&name).0;
        for _ in 0..200 {
            let mut damaged = [&whole[..], &[rng.u8(..), rng.u8(..)]].concat();
            damaged[rng.usize(..whole.len())] ^= rng.u8(..) & rng.u8(..);
            let Ok(decoded) = OER.decode_first(schema, ty, &damaged) else { continue };
            if schema.conform(ty, &decoded.value, Strictness::Known).is_ok() {
                let again = OER.encode(schema, ty, &decoded.value).unwrap();
                assert_eq!(OER.decode(schema, ty, &again).unwrap().value, decoded.value, "{name}");
                conforming += 1;
            }
        }
    }
    assert!(conforming > 5000, "{conforming}");
}

#[test]
fn the_basic_forms_are_accepted() {
    let loaded = modules(EDGES).clean();
    for (ty, digits, value) in [
        ("Truth", "01", "TRUE"),
        ("Whole", "03 000005", "5"),
        ("Octets", "820001 AB", "'AB'H"),
        ("Item", "82007F", "short"),
        ("Sorted", "020002 0901", "{ 1, 9 }"),
        ("Optional", "40 07 FF", "{ c TRUE }"),
        ("Named", "020080", "'1'B"),
    ] {
        assert_eq!(received(&loaded, &format!("Edges.{ty}"), digits), Ok((value.into(), vec![])));
    }
}

#[test]
fn unknown_extensions_are_passed_over_and_reported() {
    let loaded = tagged(
        "AUTOMATIC",
        "Old ::= SEQUENCE { a BOOLEAN, ..., b BOOLEAN OPTIONAL }  Pair ::= SEQUENCE { old Old, after BOOLEAN }
         Choice ::= CHOICE { a NULL, ... }  Closed ::= CHOICE { a NULL }  Outer ::= CHOICE { n [9] NULL, inner Choice }",
    );
    let later = received(&loaded, "Pair", "80FF 0205A0 0100 021234 FF");
    assert_eq!(later, Ok(("{ old { a TRUE, b FALSE }, after TRUE }".into(), vec!["number 3".into()])));
    assert_eq!(received(&loaded, "Choice", "85 0107").unwrap().1, ["[5]"]);
    assert_eq!(received(&loaded, "Outer", "85 85 0107").unwrap().1, ["[5]"]);
    assert!(received(&loaded, "Closed", "85 0107").unwrap_err().message.contains("no alternative"));
    assert!(received(&loaded, "Outer", "80 89").unwrap_err().message.contains("does not repeat"));
    assert!(received(&loaded, "Old", "80FF 020780 02FFFF").unwrap_err().message.contains("follow the value"));
}

#[test]
fn a_wrong_value_is_written_only_if_its_field_has_room() {
    let loaded = modules(EDGES).clean();
    let tenth = Value::Real(Real::from_decimal("0.1").unwrap());
    for (ty, value, expected) in [
        ("Only", Value::integer(4), "04"),
        ("Octets", Value::Octets(vec![]), "00"),
        ("Item", Value::integer(5), "05"),
        ("Octet", Value::integer(256), "no room for 256"),
        ("Natural", Value::integer(-1), "no room for -1"),
        ("FixedOctets", Value::Octets(vec![1]), "no room for the size 1"),
        ("FixedBits", Value::Bits(Bits::new(vec![], 10)), "no room for the size 10"),
        ("FixedText", Value::Text("a\u{100}".into()), "no room for the character"),
        ("Single", tenth, "no room for this real"),
        ("Optional", Value::Record(vec![]), "cannot leave out the required `c`"),
    ] {
        let sent = sent(&loaded, &format!("Edges.{ty}"), &value);
        assert!(sent == expected || expected.contains(' ') && sent.contains(expected), "{ty}: {sent}");
    }
}

#[test]
fn floats_agree_with_the_processor() {
    let loaded = modules(EDGES).clean();
    let mut rng = fastrand::Rng::with_seed(754);
    for _ in 0..2000 {
        let single = f32::from_bits(rng.u32(..) >> rng.u32(..12));
        let digits = hex::encode(single.to_be_bytes());
        let value = OER.decode(&loaded.schema, loaded.ty("Edges.Single"), &single.to_be_bytes()).unwrap().value;
        if !single.is_nan() {
            assert_eq!(sent(&loaded, "Edges.Single", &value), digits);
            assert_eq!(sent(&loaded, "Edges.Double", &value), hex::encode(f64::from(single).to_be_bytes()));
        }
    }
}

#[test]
fn object_sets_and_narrowing_do_not_change_an_encoding() {
    let mut loaded = tagged(
        "AUTOMATIC",
        "C ::= CLASS { &id INTEGER UNIQUE, &Type }  Set C ::= { { &id 1, &Type Small } | { &id 2, &Type NULL } }
         Small ::= INTEGER (0..9)  Whole ::= INTEGER
         Message ::= SEQUENCE { id C.&id ({Set}), value C.&Type ({Set}{@id}) }",
    );
    let (text, _) = received(&loaded, "Message", "0101 0107").unwrap();
    assert_eq!(text, "{ id 1, value M.Small : 7 }");
    let inner = Value::Open(Open::Typed(loaded.ty("Small"), Box::new(Value::integer(7))));
    let message = Value::Record(vec![("id".into(), Value::integer(1)), ("value".into(), inner)]);
    assert_eq!(sent(&loaded, "Message", &message), "01010107");
    let narrowed = loaded.schema.narrowed(loaded.ty("Whole"), loaded.ty("Small"));
    assert_eq!(OER.encode(&loaded.schema, narrowed, &Value::integer(7)), Ok(vec![1, 7]));
}

#[test]
fn a_few_octets_cannot_ask_for_much_work() {
    let loaded = tagged(
        "AUTOMATIC",
        "Nulls ::= SEQUENCE OF NULL  Lists ::= SEQUENCE OF Nulls  Octets ::= OCTET STRING
         Deep ::= SEQUENCE { next Deep OPTIONAL }  Huge ::= BIT STRING (SIZE (4000000000000))",
    );
    let refusal = |ty, digits: &str| received(&loaded, ty, digits).unwrap_err().message;
    assert!(refusal("Nulls", "08 7FFFFFFFFFFFFFFF").contains("take no octets"));
    assert!(refusal("Lists", &format!("0164{}", "02FFFF".repeat(100))).contains("take no octets"));
    assert!(refusal("Octets", "88 7FFFFFFFFFFFFFFF 00").contains("cut short"));
    assert!(refusal("Octets", "89 010000000000000000").contains("too large"));
    assert!(refusal("Huge", "00").contains("cut short"));
    assert!(refusal("Deep", &"80".repeat(100_000)).contains("nest deeper"));
    assert!(received(&loaded, "Nulls", "02FFFF").is_ok());
}
