//! pycrate, asn1tools and rasn judge the OER codec.
//!
//! The first two are given each value in BER, and must come to the same OER as we do. rasn needs its types at compile
//! time, so it lists values of its own.

use std::process::Command;

use itertools::Itertools;
use specline_asn1::{Definition, Encoding, ber};

use crate::per_peers::assert_only;
use crate::random_per_types;
use crate::support::{Lab, workspace};

/// Compiles each type alone, with those that it names, so that a peer loses only the types that it cannot read.
const JUDGE: &str = r#"
import asn1tools, json, re, runpy
from pycrate_asn1c.asnproc import GLOBAL, PycrateGenerator, compile_text, generate_modules
types, values = json.load(open("trial"))
def module(name):
    names = [name] + [word for word in re.findall(r"[A-Z]\w*", types[name]) if word in types and word != name]
    return "M DEFINITIONS AUTOMATIC TAGS ::= BEGIN\n%s\nEND\n" % "\n".join(types[name] for name in set(names))
def pycrate(name):
    GLOBAL.clear()
    compile_text(module(name))
    generate_modules(PycrateGenerator, "compiled.py")
    ty = getattr(runpy.run_path("compiled.py")["M"], name)
    return lambda ber: (ty.from_ber(ber), ty.to_coer())[1]
def tools(name):
    parsed = asn1tools.parse_string(module(name))
    basic, octet = (asn1tools.compile_dict(parsed, rules) for rules in ("ber", "oer"))
    return lambda ber: octet.encode(name, basic.decode(name, ber))
def answers(peer):
    recoders = {}
    for name, ber in values:
        try:
            if name not in recoders:
                recoders[name] = peer(name)
            yield recoders[name](bytes.fromhex(ber)).hex()
        except Exception as error:
            yield repr(error)
json.dump([list(answers(pycrate)), list(answers(tools))], open("answers", "w"))
"#;

/// The name of the type of each value in a module, with the value's BER and OER. The OER must decode to the value.
fn encoded_values(module: &str) -> Vec<[String; 3]> {
    let lab = Lab::of(module);
    let schema = &lab.0.schema;
    let own = schema.modules().filter(|(_, own)| own.origin == specline_asn1::Origin::Folder);
    let encoded = |(_, definition): &(_, Definition)| {
        let Definition::Value(outcome) = definition else { return None };
        let (ty, value) = outcome.as_ref().unwrap_or_else(|problem| panic!("{problem}"));
        let octets = Encoding::Oer.encode(schema, *ty, value).unwrap();
        assert!(Encoding::Oer.decode(schema, *ty, &octets).unwrap().value == *value);
        Some([schema.type_name(*ty).into(), hex::encode(ber::encode(schema, *ty, value)), hex::encode(octets)])
    };
    own.flat_map(|(_, own)| &own.definitions).filter_map(encoded).collect()
}

/// The types of which pycrate, and asn1tools, encode some value otherwise. Each assignment must stand on one line.
fn disputed(module: &str) -> [Vec<String>; 2] {
    let values = encoded_values(module);
    let lines = module.lines().filter(|line| line.starts_with(char::is_uppercase) && line.contains("::= "));
    let types: serde_json::Map<_, _> =
        lines.map(|line| (line.split(' ').next().unwrap().into(), line.into())).collect();
    let trial = serde_json::json!([types, values.iter().map(|[ty, ber, _]| [ty, ber]).collect_vec()]);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("trial"), trial.to_string()).unwrap();
    let output = Command::new("python3").args(["-c", JUDGE]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answers: [Vec<String>; 2] =
        serde_json::from_slice(&std::fs::read(folder.path().join("answers")).unwrap()).unwrap();
    answers.map(|answers| {
        let differing = values.iter().zip_eq(answers).filter(|([.., ours], theirs)| ours != theirs);
        let shown = differing
            .inspect(|([ty, _, ours], theirs)| println!("{}\n  ours   {ours:.200}\n  theirs {theirs:.200}", types[ty]));
        shown.map(|([ty, ..], _)| ty.clone()).dedup().collect()
    })
}

#[test]
#[ignore = "needs Python's pycrate and asn1tools"]
fn the_peers_encode_the_edges_alike() {
    let module = std::fs::read_to_string(workspace("crates/specline-asn1/tests/data/oer_edges.asn")).unwrap();
    let [by_pycrate, by_asn1tools] = disputed(&module);
    let known_of_pycrate = [
        // It cannot read these types, or their values in BER.
        "Single Double Special FixedNamed LongNamed Moment Day DayAndTime Period Nested",
        // It keeps a real's tag, writes an empty encoding as a zero, and takes a second root for additions.
        "AnyReal Extended TwoRoots",
        // It sorts neither the bits of a SET's preamble nor the elements of a SET OF.
        "Unordered Resorted",
    ];
    assert_only(by_pycrate.iter().map(String::as_str).collect(), &known_of_pycrate);
    let known_of_asn1tools = [
        // It cannot read these types, or does not look inside them.
        "Holed Period Nested Holder",
        // It sees other constraints than X.696 8.2 lists. pycrate agrees with us on all but the last.
        "Growing Apart FixedWide Utf8 LongNamed",
        // It has no groups of additions, writes a second root last, and does not sort a SET OF.
        "Extended TwoRoots Resorted",
    ];
    assert_only(by_asn1tools.iter().map(String::as_str).collect(), &known_of_asn1tools);
}

#[test]
#[ignore = "needs Python's pycrate and asn1tools"]
fn the_peers_encode_random_values_alike() {
    // pycrate writes an empty encoding as a zero. rasn judges those.
    let assignments = random_per_types::assignments(696, 100);
    let without_null = |line: &str| line.replace("NULL", if line.starts_with('T') { "BOOLEAN" } else { "TRUE" });
    let assignments = assignments.lines().map(without_null).join("\n");
    let [by_pycrate, mut by_asn1tools] =
        disputed(&format!("M DEFINITIONS AUTOMATIC TAGS ::=\nBEGIN\n{assignments}\nEND"));
    assert_eq!(by_pycrate, [""; 0]);
    // asn1tools is often wrong about extensions, and about strings of wide characters.
    by_asn1tools.retain(|ty| {
        let definition = assignments.lines().find(|line| line.split(' ').next() == Some(ty)).unwrap();
        !["...", "UTF8String", "BMPString", "UniversalString"].iter().any(|part| definition.contains(part))
    });
    assert_eq!(by_asn1tools, [""; 0]);
}

#[test]
#[ignore = "needs rasn from crates.io"]
fn rasn_encodes_its_edges_alike() {
    let mut peer = Command::new(env!("CARGO"));
    peer.args(["run", "--quiet", "--release", "--locked", "--manifest-path"]).arg(workspace("bench/rasn/Cargo.toml"));
    let output = peer.arg("--target-dir").arg(workspace("target/rasn")).arg("edges").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let lines = text.lines().map(|line| line.split('\t').collect_array::<3>().unwrap()).collect_vec();
    let assignments = lines.iter().enumerate().map(|(index, [ty, value, _])| format!("v{index} {ty} ::= {value}"));
    let ours = encoded_values(&format!("M DEFINITIONS AUTOMATIC TAGS ::= BEGIN\n{}\nEND", assignments.format("\n")));
    let differing = lines.iter().zip_eq(&ours).filter(|([.., theirs], [.., ours])| ours != theirs);
    assert_eq!(differing.collect_vec(), []);
    assert!(lines.len() > 50);
}
