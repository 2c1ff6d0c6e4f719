//! What the audit passes to a behaviour checker.

use std::net::SocketAddr;

use specline_audit::{AuditFinding, AuditFindingKind, BehaviourChecker, CapturePoint, CapturedExchange, audit};
use specline_element::Event;

use crate::dialogue::*;
use crate::network::{pcap, plain};

/// Reports everything that it is given as a finding.
pub(crate) struct Echo;

fn echo(at: CapturePoint, message: String) -> Vec<AuditFinding> {
    vec![AuditFinding {
        frame: at.frame,
        kind: AuditFindingKind::Behaviour,
        message: format!("{message} at {:?}", at.time),
    }]
}

impl BehaviourChecker for Echo {
    fn exchange(
        &mut self,
        CapturedExchange { agent, replies, asked, answered, .. }: &CapturedExchange<'_>,
    ) -> Vec<AuditFinding> {
        echo(*asked, format!("{agent} gave {} by {:?}, asked", replies.len(), answered.map(|at| at.frame)))
    }

    fn event(&mut self, agent: SocketAddr, event: &Event, at: CapturePoint) -> Vec<AuditFinding> {
        echo(at, format!("{agent} reported {}", event.event_type))
    }

    fn finish(&mut self, last: CapturePoint) -> Vec<AuditFinding> {
        echo(last, "end".into())
    }
}

#[test]
fn it_hears_each_exchange_when_that_is_complete() {
    let linked = apdu(AGENT, &format!("a1{{020109 800101 020102 a0{{{UNIT}}}}}"));
    let dialogue = associated(&[
        apdu(MANAGER, &invoke(1, 3, &format!("{UNIT} a7{{020102}}"))),
        linked.clone(),
        apdu(MANAGER, &set(2, 7).replace("02{05}", "02{04}")),
        apdu(AGENT, &invoke(1, 0, &switched(4, 1))),
        linked,
        apdu(AGENT, &done(1)),
        apdu(MANAGER, &set(3, 7)),
        apdu(AGENT, &done(3)),
    ]);
    let mut heard = vec![];
    audit(&pcap(&plain(&dialogue))[..], &MODEL, Some(&mut Echo), &mut |finding| heard.push(finding.to_string()))
        .unwrap();
    let expected = [
        "frame 9: 192.0.2.2:4102 gave 0 by None, asked at 900ms",
        "frame 10: 192.0.2.2:4102 reported 2.999.1.10.1 at 1s",
        "frame 7: 192.0.2.2:4102 gave 2 by Some(12), asked at 700ms",
        "frame 13: 192.0.2.2:4102 gave 1 by Some(14), asked at 1.3s",
        "frame 18: end at 1.8s",
    ];
    assert_eq!(heard, expected);
}
