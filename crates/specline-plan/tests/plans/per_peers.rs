//! Erlang and pycrate judge the PER codec.
//!
//! A peer that only decoded our PER and encoded it again could agree by reading another value. So each peer is given
//! the value in BER, and must come to the same PER.

use std::process::Command;

use itertools::Itertools;
use specline_asn1::{Definition, Encoding, ber};

use crate::other_compilers::ErlangCodec;
use crate::random_per_types;
use crate::support::{Lab, workspace};

const VARIANTS: [Encoding; 2] = [Encoding::AlignedPer, Encoding::UnalignedPer];
const ALIGNED: usize = 0;
const UNALIGNED: usize = 1;

/// A module that has each assignment on one line, and our encodings of its values.
struct Trial {
    name: String,
    /// The module without its values, which the peers need not be able to read.
    types: String,
    values: Vec<Encoded>,
}

struct Encoded {
    ty: String,
    ber: String,
    /// In the order of [`VARIANTS`].
    per: [String; 2],
}

impl Trial {
    fn of(module: &str) -> Self {
        let lab = Lab::of(module);
        let schema = &lab.0.schema;
        let header = module.lines().find(|line| line.contains("DEFINITIONS")).unwrap();
        let name = header.split(' ').next().unwrap().to_owned();
        let (_, own) = schema.modules().find(|(_, own)| own.name() == name).unwrap();
        let encoded = |(span, definition): &(specline_source::Span, Definition)| {
            let Definition::Value(outcome) = definition else { return None };
            let (ty, value) = outcome.as_ref().unwrap_or_else(|problem| panic!("{problem}"));
            let per = VARIANTS.map(|variant| {
                let octets = variant.encode(schema, *ty, value).unwrap();
                assert!(variant.decode(schema, *ty, &octets).unwrap().value == *value, "{}", span.text());
                hex::encode(octets)
            });
            Some(Encoded { ty: schema.type_name(*ty).into(), ber: hex::encode(ber::encode(schema, *ty, value)), per })
        };
        let types = module.lines().filter(|line| !line.starts_with(char::is_lowercase)).join("\n") + "\n";
        Self { name, types, values: own.definitions.iter().filter_map(encoded).collect() }
    }

    /// The trial without the types that a peer cannot compile.
    fn without(mut self, types: &str) -> Self {
        let is_kept = |name: &str| !types.split(' ').contains(&name);
        self.types = self.types.lines().filter(|line| line.split(' ').take(1).all(is_kept)).join("\n") + "\n";
        self.values.retain(|value| is_kept(&value.ty));
        self
    }

    /// The type of each value that a peer encodes otherwise than we do.
    fn disputed(&self, variant: usize, answers: &[String]) -> Vec<&str> {
        let mut types = vec![];
        for (value, theirs) in self.values.iter().zip_eq(answers) {
            let ours = &value.per[variant];
            if ours != theirs {
                println!("{} in {}: ours {ours:.150}, theirs {theirs:.150}", value.ty, VARIANTS[variant]);
                types.push(&*value.ty);
            }
        }
        types
    }

    /// Erlang must encode each value as we do, and read our encoding as a value that it encodes in the same way.
    fn disputed_by_erlang(&self) -> Vec<&str> {
        let compile = |encoding| ErlangCodec::compile(encoding, &[(self.name.clone(), self.types.clone())]).unwrap();
        let lines = |digits: &dyn Fn(&Encoded) -> &String| {
            self.values.iter().map(|value| (self.name.clone(), value.ty.clone(), digits(value).clone())).collect_vec()
        };
        let basic = compile(Encoding::Ber);
        let of_variant = |variant: usize| {
            let packed = compile(VARIANTS[variant]);
            let written = basic.recode(&packed, &lines(&|value| &value.ber));
            let read = packed.recode(&packed, &lines(&|value| &value.per[variant]));
            [self.disputed(variant, &written), self.disputed(variant, &read)].concat()
        };
        [ALIGNED, UNALIGNED].map(of_variant).concat()
    }

    fn disputed_by_pycrate(&self, variants: &[usize]) -> Vec<&str> {
        let folder = tempfile::tempdir().unwrap();
        let values = self.values.iter().map(|value| [&value.ty, &value.ber]).collect_vec();
        std::fs::write(folder.path().join("trial"), serde_json::json!([self.name, self.types, values]).to_string())
            .unwrap();
        let output = Command::new("python3").args(["-c", PYCRATE]).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let answers = std::fs::read(folder.path().join("answers")).unwrap();
        let answers: [Vec<String>; 2] = serde_json::from_slice(&answers).unwrap();
        variants.iter().flat_map(|&variant| self.disputed(variant, &answers[variant])).collect()
    }
}

const PYCRATE: &str = r#"
import json
from pycrate_asn1c.asnproc import compile_text, generate_modules, PycrateGenerator
name, types, values = json.load(open("trial"))
compile_text(types)
generate_modules(PycrateGenerator, "compiled.py")
import compiled
def answer(ty, ber, variant):
    try:
        ty = getattr(getattr(compiled, name), ty)
        ty.from_ber(bytes.fromhex(ber))
        return getattr(ty, "to_" + variant)().hex()
    except Exception as error:
        return repr(error)
json.dump([[answer(ty, ber, variant) for ty, ber in values] for variant in ("aper", "uper")], open("answers", "w"))
"#;

fn module(assignments: &str) -> String {
    format!("M DEFINITIONS AUTOMATIC TAGS ::= BEGIN\n{assignments}\nEND")
}

fn edges() -> Trial {
    Trial::of(&std::fs::read_to_string(workspace("crates/specline-asn1/tests/data/per_edges.asn")).unwrap())
}

/// Strings, lists and open types on both sides of 16K and 64K, and types with very many members.
fn large_values() -> Trial {
    let mut lines = vec![];
    for (name, ty, [open, item, between, close]) in [
        ("Octets", "OCTET STRING", ["'", "A5", "", "'H"]),
        ("BoundedOctets", "OCTET STRING (SIZE (1..100000))", ["'", "A5", "", "'H"]),
        ("Bits", "BIT STRING", ["'", "1", "", "'B"]),
        ("Text", "IA5String", ["\"", "z", "", "\""]),
        ("Digits", "NumericString", ["\"", "7", "", "\""]),
        ("Utf8", "UTF8String", ["\"", "z", "", "\""]),
        ("List", "SEQUENCE OF INTEGER (0..7)", ["{", "5", ",", "}"]),
        ("Open", "CHOICE { a NULL, ..., b OCTET STRING }", ["b : '", "A5", "", "'H"]),
    ] {
        lines.push(format!("{name} ::= SEQUENCE {{ a BOOLEAN, b {ty}, c BOOLEAN }}"));
        for size in [16_382, 16_383, 16_384, 16_385, 65_536, 82_000] {
            let items = vec![item; size].join(between);
            lines.push(format!("v{name}{size} {name} ::= {{ a TRUE, b {open}{items}{close}, c TRUE }}"));
        }
    }
    let members = |count: usize, after: &str| (0..count).map(|index| format!("m{index} {after}")).join(", ");
    for count in [64, 65, 300] {
        let last = count - 1;
        for (name, ty, value) in [
            ("Items", format!("ENUMERATED {{ {} }}", members(count, "")), format!("m{last}")),
            ("AddedItems", format!("ENUMERATED {{ a, ..., {} }}", members(count, "")), format!("m{last}")),
            (
                "Alternatives",
                format!("CHOICE {{ a NULL, ..., {} }}", members(count, "NULL")),
                format!("m{last} : NULL"),
            ),
        ] {
            lines.push(format!("{name}{count} ::= SEQUENCE {{ a BOOLEAN, b {ty} }}"));
            lines.push(format!("v{name}{count} {name}{count} ::= {{ a TRUE, b {value} }}"));
        }
    }
    for count in [64, 65] {
        lines.push(format!("Additions{count} ::= SEQUENCE {{ a BOOLEAN, ..., {} }}", members(count, "NULL OPTIONAL")));
        lines.push(format!("vAdditions{count} Additions{count} ::= {{ a TRUE, m63 NULL }}"));
    }
    Trial::of(&module(&lines.join("\n")))
}

/// Asserts that a peer disputes no types but these, of which it is known to be wrong.
#[track_caller]
pub(crate) fn assert_only(disputed: Vec<&str>, known: &[&str]) {
    let unexpected = disputed.into_iter().filter(|ty| !known.iter().any(|group| group.split(' ').contains(ty)));
    assert_eq!(unexpected.collect_vec(), [""; 0]);
}

/// Both peers pad before an empty string. X.691 11.9.3.3, note 2, says that no padding occurs.
const EMPTY_STRINGS: &str = "EmptyBits EmptyOctets EmptyText";

/// Neither peer gives members the order of their tags, which X.691 21 and 23.2 demand.
const TAG_ORDER: &str = "Set SetExtended Unsorted";

#[test]
#[ignore = "needs Erlang's asn1"]
fn erlang_encodes_the_edges_alike() {
    let trial = edges().without("GrowingLetters OneLetter");
    let known = [
        EMPTY_STRINGS,
        TAG_ORDER,
        // X.691 30.5.6 aligns a string of fixed size only above 16 bits. pycrate agrees with us on these.
        "Ia5Two Bmp",
        // Erlang misses a visible constraint (X.691 10.3.21), or takes over an included type's extension marker.
        // pycrate agrees with us on the first three, and cannot read the others.
        "SerialMin OuterMarker Included Except EitherSize",
        // Erlang sends an addition that has its default, which X.691 19.5 forbids. pycrate leaves it out.
        "AddedDefault",
        // Erlang cannot decode a special real, nor this type from BER.
        "SpecialReal External",
    ];
    assert_only(trial.disputed_by_erlang(), &known);
}

#[test]
#[ignore = "needs Python's pycrate"]
fn pycrate_encodes_the_edges_alike() {
    let trial = edges().without("Both Except SerialGrowing EitherSize SizeOrLetters");
    // Erlang agrees with us on the PER of these.
    let wrong = "FlagsSized FlagsGrowing TwoMarkers External";
    assert_only(trial.disputed_by_pycrate(&[UNALIGNED]), &[TAG_ORDER, wrong]);
    // pycrate also aligns strings of less than 16 bits (X.691 30.5.7), and pads twice before an addition.
    let padded = "Ia5ToOne Digits OneLetter TwoLetters SizeThenLetters LettersThenSize Extended Grouped";
    assert_only(trial.disputed_by_pycrate(&[ALIGNED]), &[EMPTY_STRINGS, TAG_ORDER, wrong, padded]);
}

#[test]
#[ignore = "needs Erlang's asn1 and Python's pycrate"]
fn the_peers_encode_large_values_alike() {
    let trial = large_values();
    // Erlang cannot read back a UTF8String in fragments. In the aligned variant, it does not align the number of 65
    // additions as X.691 11.9.3.4 demands, and pycrate writes that number in a third way.
    assert_only(trial.disputed_by_erlang(), &["Utf8 Additions65"]);
    // pycrate fails on some long bit strings and lists.
    assert_only(trial.disputed_by_pycrate(&[ALIGNED, UNALIGNED]), &["Bits List Additions65"]);
}

#[test]
#[ignore = "needs Erlang's asn1 and Python's pycrate"]
fn the_peers_encode_random_values_alike() {
    let trial = Trial::of(&module(&random_per_types::assignments(691, 150)));
    println!("{}", trial.types);
    assert_only(trial.disputed_by_erlang(), &[]);
    assert_only(trial.disputed_by_pycrate(&[UNALIGNED]), &[]);
}
