//! Builds dialogues between a manager and an agent without Specline's encoders, and audits them.

use std::path::Path;
use std::sync::LazyLock;

use specline_audit::{AuditFinding, AuditSummary, audit};
use specline_gdmo::{Definitions, Model};
use specline_source::Disk;

pub(crate) static MODEL: LazyLock<Model> = LazyLock::new(|| {
    Definitions::read(&Disk, &[Path::new(env!("CARGO_MANIFEST_DIR")).join("../specline-cli/example/gdmo")], &[])
        .resolve()
});

pub(crate) fn audited(capture: &[u8]) -> (Vec<AuditFinding>, AuditSummary) {
    let mut findings = vec![];
    let summary = audit(capture, &MODEL, None, &mut |finding| findings.push(finding)).unwrap();
    assert_eq!(summary.findings, findings.len() as u64);
    (findings, summary)
}

/// Hexadecimal, in which `{..}` stands for a length and the contents.
pub(crate) fn ber(text: &str) -> Vec<u8> {
    let mut open = vec![vec![]];
    for word in text.replace('{', " { ").replace('}', " } ").split_whitespace() {
        let octets = match word {
            "{" => {
                open.push(vec![]);
                continue;
            }
            "}" => {
                let contents = open.pop().unwrap();
                let [high, low] = (contents.len() as u16).to_be_bytes();
                [if contents.len() < 128 { vec![low] } else { vec![0x82, high, low] }, contents].concat()
            }
            _ => hex::decode(word).unwrap(),
        };
        open.last_mut().unwrap().extend(octets);
    }
    open.concat()
}

/// Whole packets from one side.
#[derive(Clone)]
pub(crate) struct Said {
    pub by_agent: bool,
    pub octets: Vec<u8>,
}

pub(crate) const MANAGER: bool = false;
pub(crate) const AGENT: bool = true;

pub(crate) fn raw(by_agent: bool, text: &str) -> Said {
    Said { by_agent, octets: ber(text) }
}

/// A session message, in transport packets of at most this payload.
fn cut(by_agent: bool, message: &[u8], most: usize) -> Said {
    let packets = message.chunks(most).enumerate().flat_map(|(index, chunk)| {
        let [high, low] = (chunk.len() as u16 + 7).to_be_bytes();
        [&[3, 0, high, low, 2, 0xF0, if (index + 1) * most >= message.len() { 0x80 } else { 0 }], chunk].concat()
    });
    Said { by_agent, octets: packets.collect() }
}

pub(crate) fn session(by_agent: bool, text: &str) -> Said {
    cut(by_agent, &ber(text), 2045)
}

pub(crate) fn apdu_in_pieces(by_agent: bool, text: &str, most: usize) -> Said {
    cut(by_agent, &ber(&format!("01000100 61{{30{{020103 a0{{{text}}}}}}}")), most)
}

pub(crate) fn apdu(by_agent: bool, text: &str) -> Said {
    apdu_in_pieces(by_agent, text, 2045)
}

/// The transport connection and the association, with these functional units.
pub(crate) fn greeting_with(units: &str) -> Vec<Said> {
    let (terms, mode) = ("05{130100 160102} 14{0002}", "a0{800101}");
    let info = ["be{28{020103 a0{30{80020640 81{03", units, "}}}}}"].concat();
    let contexts = "a4{30{020101 06{52010001} 30{06025101}} 30{020103 06{59010104} 30{06025101}}}";
    let results = "a5{30{800100 81025101} 30{800100 81025101}}";
    let connect = ["0d{", terms, "c1{31{", mode, "a2{", contexts, "61{30{020101 a0{60{a1{06{59000002}}", &info];
    let accept = ["0e{", terms, "c1{31{", mode, "a2{", results, "61{30{020101 a0{61{a1{06{59000002}}"];
    let accept = [&accept.concat(), "a2{020100} a3{a1{020100}}", &info];
    vec![
        raw(MANAGER, "0300000e 09e00000000100c0010b"),
        raw(AGENT, "0300000e 09d00001000700c0010b"),
        session(MANAGER, &(connect.concat() + "}}}}}}}}")),
        session(AGENT, &(accept.concat() + "}}}}}}}}")),
    ]
}

pub(crate) fn greeting() -> Vec<Said> {
    greeting_with("e8")
}

pub(crate) fn release() -> Vec<Said> {
    vec![
        session(MANAGER, "09{c1{61{30{020101 a0{62{800100}}}}}}"),
        session(AGENT, "0a{c1{61{30{020101 a0{63{800100}}}}}}"),
    ]
}

pub(crate) fn associated(middle: &[Said]) -> Vec<Said> {
    [&greeting(), middle, &release()].concat()
}

/// The class and name of the example's unit.
pub(crate) const UNIT: &str = "80{8837010302} a2{31{30{06{8837010701} 020101}} 31{30{06{8837010703} 020101}}}";
pub(crate) const UNIT_ID: &str = "80{8837010703}";
pub(crate) const THRESHOLD: &str = "80{8837010707}";

pub(crate) fn invoke(id: u8, operation: u8, argument: &str) -> String {
    format!("a1{{ 02{{{id:02x}}} 02{{{operation:02x}}} 30{{{argument}}} }}")
}

pub(crate) fn result(id: u8, operation: u8, result: &str) -> String {
    format!("a2{{ 02{{{id:02x}}} 30{{ 02{{{operation:02x}}} 30{{{result}}} }} }}")
}

/// A SET of `degradeThreshold`, whose type is 3..12 and whose permitted values are 5..9.
pub(crate) fn set(id: u8, value: u8) -> String {
    invoke(id, 5, &format!("{UNIT} ac{{30{{{THRESHOLD} 02{{{value:02x}}}}}}}"))
}

pub(crate) fn get(id: u8) -> String {
    invoke(id, 3, &format!("{UNIT} ac{{{THRESHOLD}}}"))
}

pub(crate) fn got(id: u8, value: u8) -> String {
    result(id, 3, &format!("{UNIT} a6{{30{{{THRESHOLD} 02{{{value:02x}}}}}}}"))
}

pub(crate) fn done(id: u8) -> String {
    format!("a2{{02{{{id:02x}}}}}")
}

pub(crate) fn denied(id: u8) -> String {
    format!("a3{{02{{{id:02x}}} 020102}}")
}

/// A `protectionSwitch` from an object of this class of the example; 4 emits it, with a channel of 0..3.
pub(crate) fn switched(class: u8, channel: u8) -> String {
    format!("80{{88370103{class:02x}}} a2{{}} 86{{8837010a01}} a8{{30{{800100 81{{{channel:02x}}}}}}}")
}
