//! A reply may name its object in the other form than the request did.

use crate::dialogue::*;
use crate::network::{pcap, plain};

fn local_unit(number: u8) -> String {
    format!("80{{8837010302}} a4{{31{{30{{06{{8837010703}} 02{{{number:02x}}}}}}}}}")
}

fn messages(request: &str, reply: &str) -> Vec<String> {
    let (findings, _) = audited(&pcap(&plain(&associated(&[apdu(MANAGER, request), apdu(AGENT, reply)]))));
    findings.into_iter().map(|finding| finding.message).collect()
}

#[test]
fn the_local_name_of_the_same_object_is_no_finding() {
    assert_eq!(messages(&get(1), &got(1, 7).replace(UNIT, &local_unit(1))), [""; 0]);
    assert_eq!(messages(&get(1).replace(UNIT, &local_unit(1)), &got(1, 7)), [""; 0]);
}

#[test]
fn the_local_name_of_another_object_is_one() {
    let found = messages(&get(1), &got(1, 7).replace(UNIT, &local_unit(2)));
    assert!(found.len() == 1 && found[0].contains("/multiplexerId=1/msiFpId=2"), "{found:?}");
}
