//! Frame numbers against Wireshark's, and what the ISODE stack was recorded to send.

use std::fs;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use itertools::Itertools;

use crate::capture_files::pcapng;
use crate::dialogue::*;
use crate::network::pcap;
use crate::tcp_reassembly::{reads, segmented};

/// Each frame in which tshark shows a CMIP message, with the values of a field there.
pub(crate) fn shown(capture: &[u8], field: &str) -> Vec<(u64, String)> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, capture).unwrap();
    let options = format!("-d tcp.port==4102,tpkt -Y {field} -T fields -e frame.number -e {field} -r");
    let output = Command::new("tshark").args(options.split(' ')).arg(file.path()).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let rows = text.lines().map(|line| line.split_once('\t').unwrap());
    rows.flat_map(|(frame, values)| values.split(',').map(|value| (frame.parse().unwrap(), value.into()))).collect()
}

#[test]
#[ignore = "needs tshark"]
fn a_finding_has_the_frame_in_which_tshark_shows_the_message() {
    for seed in 0..6 {
        let rng = &mut Rng::with_seed(seed);
        let (dialogue, faults) = reads(rng);
        let packets = segmented(&dialogue, 40000, rng);
        let capture = if seed % 2 == 0 { pcap(&packets) } else { pcapng(&packets) };
        let frames = shown(&capture, "cmip.present").into_iter().map(|(frame, _)| frame).collect_vec();
        assert_eq!(frames.len(), dialogue.len() - 6, "seed {seed}");
        let expected = faults.iter().map(|index| frames[index - 4]).collect_vec();
        assert_eq!(audited(&capture).0.iter().map(|finding| finding.frame).collect_vec(), expected, "seed {seed}");
    }
}

#[test]
#[ignore = "needs ../shared and tshark"]
fn isode_is_understood_in_both_roles() {
    for name in ["isode-as-agent.pcap", "isode-as-manager.pcap"] {
        let capture =
            fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/captures").join(name)).unwrap();
        let (findings, summary) = audited(&capture);
        let (frame, _) = shown(&capture, "cmip.local").into_iter().find(|(_, code)| code == "42").unwrap();
        // The recorded agent's replies were canned. Asked for two attributes of all under discriminator 1, it gives
        // one, and answers for discriminator 2 as well.
        let expected = [
            "frame 17: the reply has neither a value nor an error for operationalState",
            r#"frame 18: the reply is for /systemId="ne1"/discriminatorId=2, which the request does not select"#,
            "frame 18: the reply has neither a value nor an error for operationalState",
            &format!("frame {frame}: CMIP does not decode: X.711 has no operation 42"),
        ];
        assert_eq!(findings.iter().map(ToString::to_string).collect_vec(), expected);
        assert_eq!((summary.connections, summary.requests, summary.replies, summary.events), (1, 8, 8, 2));
    }
}
