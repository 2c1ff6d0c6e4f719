//! The reader of plans, and the building of their trees on the example model.

#![no_main]

use specline_fuzz::{EXAMPLE, show};
use specline_plan::{Inputs, Plan, PlanFile};
use specline_source::SourceFile;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let inputs = Inputs::default();
    match PlanFile::parse(&SourceFile::new("fuzz.plan", text)).and_then(|file| Plan::new(&file, &EXAMPLE, inputs)) {
        Ok(plan) => show(&plan.warnings()),
        Err(problems) => show(&problems),
    }
});
