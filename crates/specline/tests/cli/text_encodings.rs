//! Every kind of file that users write, as Windows, old editors and word processors save it.

use std::fs;

use crate::harness::{Lab, workspace};

const FILES: [(&str, &str); 8] = [
    (
        "mes défs/m.asn",
        "-- café\nM DEFINITIONS ::= BEGIN\n-- a note\nT ::= SEQUENCE { low-mark INTEGER (-2..-1), -- a note\n  \
         b OCTET STRING DEFAULT '0F'H, ... }\nEND\n",
    ),
    (
        "mes défs/v.plan",
        "-- café\nUSE \"m.asn\"\n\n-- a note\n-- in two lines\nVALUE T (low-mark -2..-1) (b '01'H | '02'H)\n",
    ),
    ("plans/à b.plan", "-- café\nUSE \"r.rules\"\nSET degradeThreshold (5..9) -- a note\n"),
    (
        "plans/r.rules",
        "-- café\nRULE r REQUIREMENT \"R-1\"\n  ON SET degradeThreshold WHEN VALUE IN (-1..6) THEN REFUSE ANY\n",
    ),
    ("plans/s.trig", "-- café\nUSE \"../gdmo\"\nCASE\n  SET degradeThreshold (5)\nCASE\n  SET degradeThreshold (6)\n"),
    ("plans/t.txt", "{# café #}\n{% for case in suite.cases %}\n{{options.rack}}:{{case.id}}\n{% endfor %}\n"),
    ("plans/lab.toml", "# café\n[targets.rack]\naddress = \"cmip://127.0.0.1:1\"\n[export]\nrack = 'R1'\n"),
    ("plans/waivers.toml", "# café\n[[waiver]]\nticket = \"HW-1\"\nsymptom = \"wrong-value\"\n"),
];

/// What the commands say of a lab whose files are saved in one way.
fn results(save: impl Fn(&str, &str) -> Vec<u8>) -> Vec<String> {
    let lab = Lab::with_example();
    for (name, text) in FILES {
        lab.write(name, save(name, text));
    }
    let commands: [&[&str]; 5] = [
        &["check"],
        &["expand", "mes défs/v.plan", "--print", "trig"],
        &["expand", "plans/à b.plan", "--print", "trig"],
        &["export", "plans/s.trig", "--template", "plans/t.txt"],
        &["run", "plans/s.trig", "--fault", "ignore SET degradeThreshold", "--out", "out"],
    ];
    let said = |arguments| lab.specline(arguments).has_status(0).text;
    commands.map(said).into()
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    std::iter::once(0xFEFF).chain(text.encode_utf16()).flat_map(order).collect()
}

fn windows_1252(text: &str) -> Vec<u8> {
    text.chars().map(|c| c as u8).collect()
}

#[test]
fn encodings_and_line_endings_change_nothing() {
    let clean = results(|_, text| text.into());
    let ways: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{FEFF}{text}").into(),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        windows_1252,
    ];
    for way in ways {
        assert_eq!(results(|_, text| way(text)), clean);
    }
}

/// Puts the first mark and the second, in turn, for each `straight` one.
fn curled(text: &str, straight: char, marks: [char; 2]) -> String {
    let mut marks = marks.into_iter().cycle();
    text.chars().map(|c| if c == straight { marks.next().unwrap() } else { c }).collect()
}

#[test]
fn nor_does_a_word_processor() {
    let clean = results(|_, text| text.into());
    let ways: [fn(&str) -> String; 8] = [
        |text| text.replace(' ', "\t"),
        |text| text.replace(' ', "\u{A0}"),
        |text| curled(&curled(text, '"', ['“', '”']), '\'', ['‘', '’']),
        |text| text.replace("...", "…").replace("..-", "…-").replace("1..6", "1…6").replace("5..9", "5…9"),
        |text| text.replace("-2", "−2").replace(".-1", ".−1").replace("low-mark", "low‑mark"),
        |text| text.replace("-- café", "– café").replace("\n-- ", "\n– ").replace(", -- ", ", – "),
        |text| text.replace("-- café", "—café").replace("\n-- ", "\n— ").replace("mark -2..-1", "mark –2..–1"),
        |text| text.replace("../gdmo", "..\\gdmo"),
    ];
    for way in ways {
        assert!(FILES.iter().any(|(_, text)| way(text) != *text));
        // A template's text is its output, so it is kept as it is.
        assert_eq!(results(|name, text| if name.ends_with(".txt") { text.into() } else { way(text).into() }), clean);
    }
}

#[test]
fn strings_keep_their_punctuation() {
    let lab = Lab::with_example();
    lab.write("plans/a.plan", "TEST t REQUIREMENT \"a – b… ‘c’\" SET degradeThreshold (5…6)");
    lab.specline("expand plans/a.plan --print trig").ends(0, "\"a – b… ‘c’\"");
}

#[test]
fn what_could_mean_two_things_is_named() {
    let unmarked = |text: &str| utf16(text, u16::to_le_bytes).split_off(2);
    for (name, saved, cause) in [
        ("plans/a.plan", windows_1252("TEST \"débit\" SET degradeThreshold"), "Windows-1252"),
        ("plans/a.plan", unmarked("SET degradeThreshold"), "UTF-16"),
        ("plans/a.rules", "VARIABLE n INTEGER (0 – 5)".into(), "typographic dash"),
        ("plans/a.trig", windows_1252("TEST \"débit\"\nCASE SET degradeThreshold (5)"), "Windows-1252"),
        ("m.asn", "M DEFINITIONS ::= BEGIN T ::= SET { a NULL, – note – b NULL\n} END".into(), "typographic dash"),
        ("plans/lab.toml", windows_1252("[targets.a]\ncommand = ['réveil']"), "Windows-1252"),
        ("plans/lab.toml", unmarked("[targets.a]"), "UTF-16"),
        ("plans/lab.toml", "[targets.a]\nlocal–names = true".into(), "typographic dash"),
        ("plans/waivers.toml", windows_1252("[[waiver]]\nticket = 'é'\nsymptom = 'late'"), "Windows-1252"),
    ] {
        let lab = Lab::with_example();
        lab.write(name, saved);
        lab.specline(&["check", name]).ends(2, cause);
    }
}

#[test]
fn scenarios_import_alike() {
    let plan = |saved: Vec<u8>| {
        let lab = Lab::with_example();
        lab.write("à b.xml", saved);
        lab.specline(&["import", "à b.xml"]).ends(0, "basic-call.plan");
        lab.read("plans/basic-call.plan")
    };
    let text = fs::read_to_string(workspace("tests/data/call.xml")).unwrap();
    let clean = plan(text.clone().into());
    for saved in [text.replace('\n', "\r\n").into(), text.replace('\n', "\r").into(), utf16(&text, u16::to_le_bytes)] {
        assert_eq!(plan(saved), clean);
    }
}
