//! On random types and values, BER, value notation and JSON each read back as what was written.

use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value as Json, json};
use specline_asn1::ber::{self, Reader, Tlv};
use specline_asn1::{Tag, json};

use crate::support::{Loaded, tagged};

/// A type and a value of it, in notation; and the JSON that X.697 gives that value.
#[derive(Clone, Debug)]
struct Sample {
    ty: String,
    value: String,
    json: Json,
}

fn sample(ty: &str, value: String, json: Json) -> Sample {
    Sample { ty: ty.to_owned(), value, json }
}

fn leaf() -> impl Strategy<Value = Sample> {
    let cell = |c: &char| format!("{{ {} }}", u32::from(*c).to_be_bytes().iter().format(", "));
    prop_oneof![
        Just(sample("NULL", "NULL".into(), Json::Null)),
        any::<bool>().prop_map(|truth| sample("BOOLEAN", truth.to_string().to_uppercase(), json!(truth))),
        (any::<i64>(), 0..64u32).prop_map(|(n, shift)| sample(
            "INTEGER { one(1) }",
            (n >> shift).to_string(),
            json!(n >> shift)
        )),
        Just(sample("ENUMERATED { a(-300), b }", "a".into(), json!("a"))),
        (-999..999, -6..6).prop_map(|(m, e)| sample(
            "REAL",
            format!("{{ {m}, 2, {e} }}"),
            json!(f64::from(m) * 2f64.powi(e))
        )),
        (-999..999).prop_map(|m| sample("REAL", format!("{{ {m}, 10, -1 }}"), json!(f64::from(m) / 10.0))),
        vec(any::<u8>(), 0..200).prop_map(hex::encode_upper).prop_map(|digits| sample(
            "OCTET STRING",
            format!("'{digits}'H"),
            json!(digits)
        )),
        (any::<u8>(), 1..8usize).prop_map(|(bits, length)| {
            let json = json!({ "value": format!("{:02X}", bits & (0xFF << (8 - length))), "length": length });
            sample("BIT STRING", format!("'{}'B", &format!("{bits:08b}")[..length]), json)
        }),
        vec(any::<u64>(), 1..4).prop_map(|arcs| {
            sample(
                "OBJECT IDENTIFIER",
                format!("{{ 2 {} }}", arcs.iter().join(" ")),
                json!(format!("2.{}", arcs.iter().join("."))),
            )
        }),
        (prop::sample::select(&["UTF8String", "UniversalString"][..]), vec(any::<char>(), 1..8)).prop_map(
            move |(ty, text)| {
                sample(ty, format!("{{ {} }}", text.iter().map(cell).join(", ")), json!(String::from_iter(text)))
            }
        ),
    ]
}

fn record(keyword: &str, parts: &[(Sample, bool)]) -> Sample {
    let named = || parts.iter().enumerate().map(|(n, (part, present))| (n, part, *present));
    let present = || named().filter(|(.., present)| *present);
    let components = named().map(|(n, part, _)| format!("c{n} [{}] {} OPTIONAL", 40 - 9 * n, part.ty));
    sample(
        &format!("{keyword} {{ {} }}", components.format(", ")),
        format!("{{ {} }}", present().map(|(n, part, _)| format!("c{n} {}", part.value)).format(", ")),
        present().map(|(n, part, _)| (format!("c{n}"), part.json.clone())).collect(),
    )
}

fn samples() -> impl Strategy<Value = Sample> {
    leaf().prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            vec((inner.clone(), any::<bool>()), 0..4).prop_map(|parts| record("SEQUENCE", &parts)),
            vec((inner.clone(), any::<bool>()), 0..4).prop_map(|parts| record("SET", &parts)),
            inner.clone().prop_map(|Sample { ty, value, json }| {
                sample(&format!("CHOICE {{ x [0] NULL, y [1] {ty} }}"), format!("y : {value}"), json!({ "y": json }))
            }),
            (inner, 0..3usize).prop_map(|(Sample { ty, value, json }, count)| {
                let values = format!("{{ {} }}", vec![value; count].join(", "));
                sample(&format!("SET OF {ty}"), values, vec![json; count].into())
            }),
        ]
    })
}

fn for_each_sample(check: impl Fn(&Sample, &dyn Fn(&str) -> Loaded)) {
    let config = Config { cases: 300, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let defaults = prop::sample::select(&["EXPLICIT", "IMPLICIT", "AUTOMATIC"][..]);
    let outcome = runner.run(&(samples(), defaults), |(sample, default)| {
        check(&sample, &|value| tagged(default, &format!("T ::= {}\nv T ::= {value}", sample.ty)));
        Ok(())
    });
    outcome.unwrap();
}

/// The same element with indefinite and padded lengths, and its plain octet strings in segments.
fn loosen(element: Tlv<'_>, out: &mut Vec<u8>) {
    let is_segmented = element.tag == Tag::universal(4);
    ber::write_tag(element.tag, element.constructed || is_segmented, out);
    if element.constructed {
        out.push(0x80);
        for child in element.children().unwrap() {
            loosen(child.unwrap(), out);
        }
        out.extend([0, 0]);
    } else if is_segmented {
        out.push(0x80);
        for segment in element.contents.chunks(7) {
            ber::write_element(element.tag, segment, out);
        }
        out.extend([0, 0]);
    } else {
        out.push(0x84);
        out.extend((element.contents.len() as u32).to_be_bytes().iter().chain(element.contents));
    }
}

#[test]
fn ber_reads_back_in_any_form() {
    for_each_sample(|sample, load| {
        let loaded = load(&sample.value);
        let (schema, (ty, value)) = (&loaded.schema, loaded.value("v"));
        let (octets, mut loose) = (ber::encode(schema, ty, value), vec![]);
        loosen(Reader::new(&octets).only().unwrap(), &mut loose);
        assert_eq!(ber::decode(schema, ty, &octets).as_ref(), Ok(value));
        assert_eq!(ber::decode(schema, ty, &loose).as_ref(), Ok(value));
        assert!(ber::decode(schema, ty, &octets[..octets.len() - 1]).is_err());
    });
}

#[test]
fn value_notation_reads_back() {
    for_each_sample(|sample, load| {
        let loaded = load(&sample.value);
        assert_eq!(load(&loaded.text("v")).value("v").1, loaded.value("v").1);
    });
}

#[test]
fn json_reads_back() {
    for_each_sample(|sample, load| {
        let (loaded, mut text) = (load(&sample.value), vec![]);
        let (ty, value) = loaded.value("v");
        json::write(&loaded.schema, ty, value, &mut text);
        assert_eq!(serde_json::from_slice::<Json>(&text).unwrap(), sample.json);
    });
}
