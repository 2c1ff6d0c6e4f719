//! `COVER EACH` on S1AP and on LTE RRC, judged by Erlang and by tshark.

use std::collections::BTreeSet;
use std::process::Command;

use itertools::Itertools;
use specline_asn1::{Encoding, Extent, Schema, Strictness, TypeId, Value, part_type};
use specline_gdmo::Definitions;
use specline_source::Disk;

use crate::corpus::with_imports;
use crate::other_compilers::ErlangCodec;
use crate::support::{Lab, workspace};

struct Protocol {
    lab: Lab,
    module: &'static str,
    encoding: Encoding,
    erlang: ErlangCodec,
}

impl Protocol {
    fn new(folder: &str, module: &'static str, encoding: Encoding) -> Self {
        let lab = Lab(Definitions::read(&Disk, &[workspace("../shared/corpus/asn1").join(folder)], &[]).resolve());
        let erlang = ErlangCodec::compile(encoding, &with_imports(&lab, module)).unwrap();
        Self { lab, module, encoding, erlang }
    }

    /// The messages that cover a type, for tshark. Each conforms, we read it back, and Erlang encodes it again to the
    /// same bytes.
    fn messages(&self, ty: &str, clauses: &str) -> Vec<Vec<u8>> {
        let schema = &self.lab.0.schema;
        let plan = format!("VALUES EDGES COVER EACH VALUE {}.{ty} {clauses}", self.module);
        let mut values = self.lab.expanded(&plan, |_, suite| {
            let steps = suite.cases(0u8.into()..suite.count()).flat_map(|case| case.steps);
            steps.map(|step| step.form.syntax.zip(step.value).unwrap()).collect_vec()
        });
        let encode = |(syntax, value): &(TypeId, Value)| {
            schema.conform(*syntax, value, Strictness::Known).unwrap();
            let octets = self.encoding.encode(schema, *syntax, value).unwrap();
            let read = self.encoding.decode(schema, *syntax, &octets).unwrap().value;
            // No decoder knows the type in the made-up row of a private message.
            let is_private = self.lab.0.value_to_string(*syntax, &read).contains("PrivateMessage");
            let is_same =
                read == *value || is_private && self.encoding.encode(schema, *syntax, &read).unwrap() == octets;
            assert!(is_same, "{}", hex::encode(octets));
            octets
        };
        let messages = values.iter().map(encode).collect_vec();
        let lines = messages.iter().map(|octets| (self.module.into(), ty.into(), hex::encode(octets))).collect_vec();
        let answers = self.erlang.recode(&self.erlang, &lines);
        let disputed = lines.iter().map(|(.., ours)| ours).zip(&answers).filter(|(ours, theirs)| ours != theirs);
        assert_eq!(disputed.sorted_by_key(|(ours, _)| ours.len()).take(3).collect_vec(), [], "{ty}");
        println!("{ty}: {} messages", messages.len());
        values.iter_mut().for_each(|(syntax, value)| fill_containers(schema, *syntax, value));
        values.iter().map(encode).collect()
    }
}

/// Lengthens the stand-in of each octet string that has no greatest size. Many of those hold another protocol's
/// message, which only the prose of a standard says. tshark dissects them too, and one octet is too short for that.
fn fill_containers(schema: &Schema, ty: TypeId, value: &mut Value) {
    if let Value::Octets(octets) = value
        && octets.len() == 1
        && !schema.sizes(ty, Extent::Known).is_bounded()
    {
        *octets = vec![0; 100];
    }
    let types = value.parts().map(|(name, _)| part_type(schema, ty, value, name).unwrap()).collect_vec();
    for (index, ty) in types.into_iter().enumerate() {
        fill_containers(schema, ty, value.part_mut(index).unwrap());
    }
}

/// Has tshark dissect the messages. Asserts that none is malformed, and gives the first value of `field` in each.
fn dissect(messages: &[Vec<u8>], dissector: &str, field: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let dump = messages.iter().map(|octets| format!("0000 {:02x}\n", octets.iter().format(" "))).join("");
    std::fs::write(folder.path().join("dump"), dump).unwrap();
    let run = |program: &str, options: String| {
        let output = Command::new(program).args(options.split_whitespace()).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    run("text2pcap", format!("-P {dissector} dump capture"));
    // Even when they are filled, these containers do not hold what tshark expects of the other protocol.
    let opaque = "-o s1ap.dissect_container:FALSE --disable-protocol gsm_rlcmac";
    let rows = run("tshark", format!("-r capture {opaque} -T fields -E occurrence=a -e {field} -e _ws.malformed"));
    let rows = rows.lines().map(|row| row.split_once('\t').unwrap()).collect_vec();
    for (octets, (value, remarks)) in messages.iter().zip_eq(&rows) {
        // Other remarks are about rules that only prose states, such as that one timer is shorter than another.
        assert!(!value.is_empty() && !remarks.contains("Malformed Packet"), "{remarks}: {}", hex::encode(octets));
    }
    rows.into_iter().map(|(values, _)| values.split(',').take(1).collect()).collect()
}

#[test]
#[ignore = "needs ../shared, Erlang's asn1 and tshark"]
fn every_s1ap_procedure_is_understood_by_erlang_and_tshark() {
    let s1ap = Protocol::new("s1ap", "S1AP-PDU-Descriptions", Encoding::AlignedPer);
    let codes = dissect(&s1ap.messages("S1AP-PDU", ""), "s1ap", "s1ap.procedureCode");
    let codes: BTreeSet<u8> = codes.iter().map(|code| code.parse().unwrap()).collect();
    assert_eq!(codes, (0..67).collect());
}

#[test]
#[ignore = "needs ../shared, Erlang's asn1 and tshark"]
fn the_messages_of_lte_rrc_are_understood_by_erlang_and_tshark() {
    let rrc = Protocol::new("lte-rrc", "EUTRA-RRC-Definitions", Encoding::UnalignedPer);
    for (ty, channel) in [
        ("BCCH-BCH-Message", "bcch.bch"),
        ("BCCH-BCH-Message-MBMS", "bcch.bch.mbms"),
        ("BCCH-DL-SCH-Message", "bcch.dl.sch"),
        ("BCCH-DL-SCH-Message-BR", "bcch.dl.sch.br"),
        ("BCCH-DL-SCH-Message-MBMS", "bcch.dl.sch.mbms"),
        ("MCCH-Message", "mcch"),
        ("PCCH-Message", "pcch"),
        ("DL-CCCH-Message", "dl.ccch"),
        ("DL-DCCH-Message", "dl.dcch"),
        ("UL-CCCH-Message", "ul.ccch"),
        ("UL-DCCH-Message", "ul.dcch"),
        ("SC-MCCH-Message-r13", "sc.mcch"),
    ] {
        // This container holds LPP. The octets say that its data is a segment, which tshark does not look into.
        let segment = "(assistanceDataSIB-Element-r15 '0800000000'H)";
        let clauses = if channel.starts_with("bcch.dl") { segment } else { "" };
        dissect(
            &rrc.messages(ty, clauses),
            &format!("lte-rrc.{channel}"),
            &format!("lte-rrc.{}_element", ty.replace('-', "_")),
        );
    }
}
