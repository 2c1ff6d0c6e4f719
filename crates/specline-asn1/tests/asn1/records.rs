//! Printing the records of an input gives what decoding, checking and writing each of them gives.

use std::io::{self, Read};
use std::ops::Range;

use fastrand::Rng;
use itertools::Itertools;
use specline_asn1::ber::{self, Reader, Tlv};
use specline_asn1::notation::{self, Plain, Style};
use specline_asn1::{
    Encoding, Kind, Oid, Open, Presence, RecordFailure, RecordFormat, RecordInput, RecordOutput, RecordPlace, Schema,
    Strictness, StringKind, Tag, TypeId, Undecodable, UnknownExtension, Value, Violation, json,
};

use crate::support::{Loaded, octets, tagged};

/// All that an input gives.
#[derive(Debug, Default)]
struct Printed {
    text: String,
    /// The length of the longest piece of text.
    longest_piece: usize,
    /// Each with the number of its record, and the offset of its part.
    violations: Vec<(u64, usize, Violation)>,
    passed_over: Vec<(u64, UnknownExtension)>,
    failure: Option<(RecordPlace, Undecodable)>,
}

impl RecordOutput for Printed {
    fn text(&mut self, text: &[u8]) -> io::Result<()> {
        self.text.push_str(str::from_utf8(text).unwrap());
        self.longest_piece = self.longest_piece.max(text.len());
        Ok(())
    }

    fn violation(&mut self, record: RecordPlace, offset: usize, violation: Violation) {
        self.violations.push((record.number, offset, violation));
    }

    fn passed_over(&mut self, record: RecordPlace, unknown: UnknownExtension) {
        self.passed_over.push((record.number, unknown));
    }
}

fn format(loaded: &Loaded) -> RecordFormat<'static> {
    RecordFormat { ty: loaded.ty("T"), encoding: Encoding::Ber, fillers: &[0x00, 0xFF], notation: None }
}

fn print(schema: &Schema, format: RecordFormat<'_>, input: RecordInput<'_>) -> Printed {
    let mut printed = Printed::default();
    match format.print(schema, input, &mut printed) {
        Ok(_) => {}
        Err(RecordFailure::Undecodable(record, error)) => printed.failure = Some((record, error)),
        Err(other) => panic!("{other:?}"),
    }
    printed
}

/// The same, by building the value of each record.
fn print_plainly(schema: &Schema, format: RecordFormat<'_>, input: &[u8]) -> Printed {
    let mut printed = Printed::default();
    let mut offset = 0;
    for number in 1.. {
        offset += input[offset..].iter().take_while(|octet| format.fillers.contains(octet)).count();
        if offset == input.len() {
            break;
        }
        let decoded = match format.encoding.decode_first(schema, format.ty, &input[offset..]) {
            Ok(decoded) => decoded,
            Err(error) => {
                let error = Undecodable { offset: offset + error.offset, ..error };
                printed.failure = Some((RecordPlace { number, offset }, error));
                break;
            }
        };
        let mut line = vec![];
        match format.notation {
            Some(_) => line.extend(notation::to_string(schema, format.ty, &decoded.value).bytes()),
            None => json::write(schema, format.ty, &decoded.value, &mut line),
        }
        line.push(b'\n');
        printed.text(&line).unwrap();
        let verdict = schema.conform(format.ty, &decoded.value, Strictness::Received);
        printed.violations.extend(verdict.err().map(|violation| (number, offset, violation)));
        printed.passed_over.extend(decoded.passed_over.into_iter().map(|unknown| (number, unknown)));
        offset += decoded.length;
    }
    printed
}

/// A stream that gives a few octets at a time.
struct Trickle<'a>(&'a [u8], Rng);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut buffer[..self.1.usize(1..8)])
    }
}

/// What the random types can refer to.
const COMMON: &str = "
    Small ::= INTEGER (0..5)
    Inner ::= SEQUENCE { n Small OPTIONAL, ... }
    KIND ::= CLASS { &id INTEGER UNIQUE, &Type }
    Kinds KIND ::= { { &id 0, &Type Inner } | { &id 1, &Type Small }, ... }
    Presence ::= ENUMERATED { optional, mandatory }
    IE ::= CLASS { &id INTEGER UNIQUE, &Type, &presence Presence }
    Elements IE ::= { { &id 0, &Type Small, &presence mandatory } | { &id 1, &Type Inner, &presence optional } }";

const LEAVES: [&str; 27] = [
    "SEQUENCE OF SEQUENCE { id IE.&id ({Elements}), value IE.&Type ({Elements}{@.id}) }",
    "INTEGER",
    "INTEGER { one(1) } (-3..4 | 200)",
    "INTEGER (0<..MAX) (MIN..<300)",
    "INTEGER (0..3, ...)",
    "INTEGER (ALL EXCEPT 2)",
    "INTEGER (Small)",
    "BOOLEAN",
    "NULL",
    "ENUMERATED { a, b }",
    "ENUMERATED { a, b, ... }",
    "OCTET STRING",
    "OCTET STRING (SIZE (1 | 3))",
    "OCTET STRING (SIZE (1, ...))",
    "OCTET STRING ('61'H | SIZE (2))",
    "OCTET STRING (CONTAINING Inner)",
    "BIT STRING { a(0) }",
    "OBJECT IDENTIFIER",
    "IA5String (SIZE (0..2))",
    "NumericString",
    "UTF8String (SIZE (2))",
    "BMPString",
    "VisibleString (FROM (\"a\"..\"z\"))",
    "GeneralizedTime",
    "Inner (WITH COMPONENTS { n PRESENT })",
    "SEQUENCE { id KIND.&id ({Kinds}), value KIND.&Type ({Kinds}{@.id}) }",
    "SEQUENCE { id KIND.&id ({Kinds}), all SEQUENCE OF KIND.&Type ({Kinds}{@.id}) }",
];

fn random_type(chance: &mut Rng, depth: usize) -> String {
    let members = |chance: &mut Rng, is_record: bool| {
        let mut members = (0..chance.usize(1..5))
            .map(|index| {
                let tag = format!("[{}] {}", 15 * index + depth, chance.choice(["", "EXPLICIT"]).unwrap());
                match chance.u8(..if is_record { 6 } else { 1 }) {
                    0..=2 => format!("c{index} {tag} {}", random_type(chance, depth + 1)),
                    3 => format!("c{index} {tag} Small DEFAULT 1"),
                    _ => format!("c{index} {tag} {} OPTIONAL", random_type(chance, depth + 1)),
                }
            })
            .collect_vec();
        match chance.u8(..4) {
            0 => members.push("...".into()),
            1 if is_record => members.push("..., [[ g [90] Small, h [91] NULL OPTIONAL ]]".into()),
            2 if is_record => members.push("last CHOICE { x [80] Small, ... }".into()),
            _ => {}
        }
        members.join(", ")
    };
    match chance.usize(2 * depth..2 * depth + 8) {
        0..=3 => format!("SEQUENCE {{ {} }}", members(chance, true)),
        4 => format!("SET {{ {} }}", members(chance, true)),
        5 => format!("CHOICE {{ {} }}", members(chance, false)),
        6 | 7 => {
            let list = chance.choice(["SEQUENCE", "SEQUENCE (SIZE (1..2))", "SET"]).unwrap();
            format!("{list} OF {}", random_type(chance, depth + 1))
        }
        _ => chance.choice(LEAVES).unwrap().into(),
    }
}

/// A value of the right structure, which often breaks a constraint.
fn random_value(schema: &Schema, ty: TypeId, chance: &mut Rng) -> Value {
    let strings: [&[u8]; 6] = [b"a", b"12", b"", b"\x02\x01\x09", b"\x30\x02\x87\x00", b"\x30\x03\x02\x01\x01"];
    match schema.kind(ty) {
        Kind::Record { components, .. } => {
            let mut values = vec![];
            for component in &*components.items {
                if component.presence == Presence::Required || chance.bool() {
                    values.push((component.name.clone(), random_value(schema, component.ty, chance)));
                }
            }
            Value::Record(values)
        }
        Kind::Choice(alternatives) => {
            let alternative = chance.choice(&*alternatives.items).unwrap();
            Value::choice(alternative.name.clone(), random_value(schema, alternative.ty, chance))
        }
        &Kind::List { element, .. } => {
            Value::List((0..chance.u8(..4)).map(|_| random_value(schema, element, chance)).collect())
        }
        Kind::Integer(_) | Kind::Enumerated(_) => {
            Value::integer(chance.choice([0, 0, 1, 1, 1, 2, 5, -3, 200, 300, i64::MIN.into(), i128::MAX]).unwrap())
        }
        Kind::Boolean => Value::Boolean(chance.bool()),
        Kind::Octets => Value::Octets(chance.choice(strings).unwrap().into()),
        Kind::Open => Value::Open(Open::Encoded(strings[chance.usize(3..6)].into())),
        Kind::Bits(_) => Value::Bits((0..chance.u8(..10)).map(|_| chance.bool()).collect()),
        Kind::Oid => Value::Oid(Oid::new(vec![2, chance.u128(..999)])),
        Kind::Text(StringKind::GeneralizedTime) => Value::Text("202701010000Z".into()),
        Kind::Text(_) => Value::Text(chance.choice(["", "a", "12", "\"\n", "é", "éa"]).unwrap().into()),
        _ => Value::Null,
    }
}

/// The same element, with some lengths indefinite, some strings in segments, and now and then an unknown element.
fn vary(element: Tlv<'_>, chance: &mut Rng, out: &mut Vec<u8>) {
    let mut contents = vec![];
    if element.constructed {
        element.children().unwrap().for_each(|child| vary(child.unwrap(), chance, &mut contents));
        if chance.u8(..16) == 0 {
            contents.extend(octets("BF63 80 0500 0000"));
        }
    } else if element.tag == Tag::OCTET_STRING && chance.bool() {
        element.contents.chunks(2).for_each(|segment| ber::write_element(element.tag, segment, &mut contents));
    } else {
        return out.extend(element.whole);
    }
    if chance.bool() {
        return ber::write_nested(element.tag, out, |out| out.extend(contents));
    }
    ber::write_tag(element.tag, true, out);
    out.extend([&[0x80][..], &contents, &[0, 0]].concat());
}

fn random_input(schema: &Schema, ty: TypeId, chance: &mut Rng) -> Vec<u8> {
    let mut input = vec![];
    for _ in 0..3 {
        let record = ber::encode(schema, ty, &random_value(schema, ty, chance));
        vary(Reader::new(&record).only().unwrap(), chance, &mut input);
        input.extend(vec![chance.choice([0x00, 0xFF]).unwrap(); chance.usize(..3)]);
    }
    let at = chance.usize(..input.len());
    match chance.u8(..6) {
        0 => input.truncate(at),
        1 => input[at] ^= 1 << chance.u8(..8),
        2 => input[at] = chance.u8(..),
        _ => {}
    }
    input
}

/// The first violation of each record. The message about the size of a list is worded in two ways, so only its end counts.
fn first_violations(printed: &Printed) -> Vec<String> {
    let first = printed.violations.iter().dedup_by(|one, other| one.0 == other.0);
    let words = |(number, _, violation): &(u64, usize, Violation)| {
        let message =
            violation.message.strip_suffix("constraint (SIZE (1..2))").map_or(&*violation.message, |_| "size");
        format!("{number} {:?} {message} {:?}", violation.path, violation.source.as_ref().map(ToString::to_string))
    };
    first.map(words).collect()
}

fn sorted_extensions(printed: &Printed) -> Vec<String> {
    printed.passed_over.iter().map(|unknown| format!("{unknown:?}")).sorted().collect()
}

#[test]
fn records_print_as_their_values_do_even_when_damaged() {
    compare_on_random_types(0..30);
}

#[test]
#[ignore = "slow"]
fn records_of_many_more_types_print_as_their_values_do() {
    compare_on_random_types(30..300);
}

fn compare_on_random_types(seeds: Range<u64>) {
    // Records that conform, violations, unknown extensions, and inputs that do not decode.
    let mut seen = [0; 4];
    for seed in seeds.clone() {
        let chance = &mut Rng::with_seed(seed);
        let ty = random_type(chance, 0);
        let loaded = tagged(chance.choice(["IMPLICIT", "EXPLICIT"]).unwrap(), &format!("T ::= {ty} {COMMON}"));
        let schema = &loaded.schema;
        for _ in 0..20 {
            let notation = chance.bool().then_some(&Plain as &dyn Style);
            let format = RecordFormat { notation, ..format(&loaded) };
            let input = random_input(schema, format.ty, chance);
            let case = format!("{ty}\n{}", hex::encode(&input));
            let expected = print_plainly(schema, format, &input);
            let held = print(schema, format, RecordInput::Octets(&input));
            let streamed = print(schema, format, RecordInput::Stream(&mut Trickle(&input, chance.fork())));
            for printed in [&held, &streamed] {
                assert_eq!(printed.text, expected.text, "{case}");
                assert_eq!(first_violations(printed), first_violations(&expected), "{case}");
                assert_eq!(sorted_extensions(printed), sorted_extensions(&expected), "{case}");
            }
            assert_eq!(held.failure, expected.failure, "{case}");
            // A stream's end is not known in advance, so an error inside a record may be met before that end is.
            let failed_record = |printed: &Printed| printed.failure.as_ref().map(|(record, _)| *record);
            assert_eq!(failed_record(&streamed), failed_record(&expected), "{case}");
            seen[0] += expected.text.lines().count() - expected.violations.len();
            seen[1] += expected.violations.len();
            seen[2] += expected.passed_over.len();
            seen[3] += usize::from(expected.failure.is_some());
        }
    }
    assert!(seen.iter().all(|&count| count > seeds.clone().count()), "{seen:?}");
}

/// A batch of 30,000 calls. Call 20,000 has a number that is too large.
fn batch() -> (Loaded, Vec<u8>) {
    let loaded = tagged("AUTOMATIC", "T ::= SEQUENCE { calls SEQUENCE OF SEQUENCE { n INTEGER (0..9) }, end NULL }");
    let call = |number| [0x30, 3, 0x80, 1, if number == 20_000 { 10 } else { 1 }];
    (loaded, [octets("30 80 A0 80"), (0..30_000).flat_map(call).collect(), octets("00 00 81 00 00 00")].concat())
}

#[test]
fn a_long_record_is_printed_while_it_is_read() {
    let (loaded, input) = batch();
    let printed = print(&loaded.schema, format(&loaded), RecordInput::Stream(&mut &input[..]));
    assert_eq!(printed.text, print_plainly(&loaded.schema, format(&loaded), &input).text);
    assert!(printed.longest_piece < 70_000 && printed.text.len() > 200_000);
    let [(1, offset, violation)] = &printed.violations[..] else { panic!("{:?}", printed.violations) };
    assert_eq!(*offset, 4 + 5 * 20_000 + 2);
    assert_eq!(violation.to_string(), "calls.n: 10 is outside the constraint (0..9)");
}

#[test]
fn a_long_record_that_is_cut_short_keeps_its_whole_elements() {
    let (loaded, input) = batch();
    let cut = 4 + 5 * 19_000;
    let printed = print(&loaded.schema, format(&loaded), RecordInput::Stream(&mut &input[..cut + 4]));
    assert_eq!(printed.text, format!("{{\"calls\":[{}\n", vec![r#"{"n":1}"#; 19_000].join(",")));
    assert_eq!(printed.failure.unwrap().1, Undecodable::cut_short(cut + 2, "the length is 1, but 0 octets follow"));
}

#[test]
fn a_private_tag_is_no_filler() {
    let loaded = tagged("IMPLICIT", "T ::= [PRIVATE 40] SEQUENCE OF NULL");
    let printed = print(&loaded.schema, format(&loaded), RecordInput::Octets(&octets("FF2800 FFFF FF28020500 00FF")));
    assert_eq!((&*printed.text, printed.failure), ("[]\n[null]\n", None));
}

#[test]
fn records_in_per_and_oer_are_read_from_a_stream() {
    let loaded = tagged("AUTOMATIC", "T ::= SEQUENCE { n INTEGER (0..300), text OCTET STRING OPTIONAL, ... }");
    let (schema, ty) = (&loaded.schema, loaded.ty("T"));
    let value =
        |n: usize| Value::Record(vec![("n".into(), Value::integer(n)), ("text".into(), Value::Octets(vec![0; 3 * n]))]);
    for encoding in Encoding::ALL {
        let records = (0..50).map(|n| encoding.encode(schema, ty, &value(n)).unwrap()).collect_vec();
        let input = records.concat();
        let format = RecordFormat { encoding, fillers: &[], ..format(&loaded) };
        let cut = &input[..input.len() - 1];
        let printed = print(schema, format, RecordInput::Stream(&mut Trickle(cut, Rng::with_seed(0))));
        assert_eq!(printed.text, print_plainly(schema, format, cut).text);
        let (record, error) = printed.failure.unwrap();
        assert_eq!(record, RecordPlace { number: 50, offset: input.len() - records[49].len() }, "{encoding}");
        assert!(error.is_cut_short, "{encoding}: {error}");
    }
}
