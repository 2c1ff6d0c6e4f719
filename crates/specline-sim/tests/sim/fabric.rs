//! The fabric against a plain list of who feeds whom, under seeded random requests.

use itertools::Itertools;

use crate::fixture::Fixture;

const PORTS: u64 = 6;
const FABRIC: &str = "ON matrix AT /nodeId=1/matrixId=1";

/// One direction of a connection.
#[derive(Clone, Copy)]
struct Flow {
    from: u64,
    to: u64,
    is_leg: bool,
}

fn port(number: u64) -> String {
    format!("/nodeId=1/portId={number}")
}

#[test]
fn pointers_and_refusals_follow_any_series_of_requests() {
    let mut fixture = Fixture::on("../specline/tests/cli/data/desk/mux.gdmo", &[]);
    fixture.provide(&format!("GET administrativeState {FABRIC}"));
    for number in 0..PORTS {
        fixture.provide(&format!("GET upstream ON port AT {}", port(number)));
    }
    let objects = fixture.names();
    let mut seed = 1u64;
    let mut random = |below: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) % below
    };
    let mut flows: Vec<Flow> = vec![];
    let mut outcomes = std::collections::BTreeSet::new();
    for _ in 0..200 {
        let kind = random(5);
        let a = random(PORTS);
        let b = (a + 1 + random(2)) % PORTS;
        let c = (a + 3 + random(2)) % PORTS;
        let flow = |from, to, is_leg| Flow { from, to, is_leg };
        let [x, y, z] = [a, b, c].map(|number| format!("oneTPorGTP : {}", port(number)));
        let (item, wanted) = match kind {
            0 => (format!("unidirectional : explicitPToP : {{ fromTp {x}, toTp {y} }}"), vec![flow(a, b, false)]),
            1 => (
                format!("bidirectional : explicitPToP : {{ fromTp {x}, toTp {y} }}"),
                vec![flow(a, b, false), flow(b, a, false)],
            ),
            2 => (
                format!("unidirectional : explicitPtoMP : {{ fromTp {x}, toTPs {{ {y}, {z} }} }}"),
                vec![flow(a, b, true), flow(a, c, true)],
            ),
            _ => (String::new(), vec![]),
        };
        let (reply, succeeds) = if wanted.is_empty() {
            let before = flows.len();
            flows.retain(|own| own.from != a && own.to != a);
            (fixture.ask(&format!("ACTION part ({{ {} }}) {FABRIC}", port(a))), flows.len() < before)
        } else {
            let is_free = wanted.iter().all(|new| flows.iter().all(|old| old.from != new.from && old.to != new.to));
            flows.extend(wanted.iter().filter(|_| is_free));
            (fixture.ask(&format!("ACTION join ({{ {{ itemType {item} }} }}) {FABRIC}")), is_free)
        };
        assert_eq!(!reply.contains("failed"), succeeds, "{reply}");
        outcomes.insert((kind, succeeds));
        for number in 0..PORTS {
            let upstream = flows.iter().find(|own| own.to == number).map(|own| format!("single : {}", port(own.from)));
            let fed = flows.iter().filter(|own| own.from == number).collect_vec();
            let sinks = fed.iter().map(|own| port(own.to)).sorted().join(", ");
            let downstream = fed.first().map(|first| {
                if first.is_leg { format!("broadcast : {{ {sinks} }}") } else { format!("single : {sinks}") }
            });
            for (attribute, due) in [("upstream", upstream), ("downstream", downstream)] {
                let found = fixture.ask(&format!("GET {attribute} ON port AT {}", port(number)));
                assert_eq!(found, due.unwrap_or("none : NULL".into()));
            }
        }
    }
    assert_eq!(outcomes.len(), 10);
    fixture.ask(&format!("ACTION part ({{ {} }}) {FABRIC}", (0..PORTS).map(port).join(", ")));
    assert_eq!(fixture.names(), objects);
}
