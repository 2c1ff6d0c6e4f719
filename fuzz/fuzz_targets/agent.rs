//! The agent's receiving side and the simulator behind it, against a manager that says anything.

#![no_main]

use std::path::Path;
use std::sync::{Arc, LazyLock};

use specline_cmip::{Policy, replay};
use specline_gdmo::{Definitions, Model};
use specline_sim::Simulator;
use specline_source::Disk;

const GREETING: &[u8] = include_bytes!("../seeds/agent/greeting").split_at(1).1;

static MODEL: LazyLock<Arc<Model>> = LazyLock::new(|| {
    let card = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/specline-sim/tests/sim/card.gdmo");
    Arc::new(Definitions::read(&Disk, &[card], &[]).resolve())
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let simulator = Simulator::new(Arc::clone(&MODEL));
    let _ = replay::to_agent(&specline_fuzz::stream(GREETING, input), &Policy::default(), |title| {
        simulator.connect_as(title)
    });
});
