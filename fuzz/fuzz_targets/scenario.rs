//! The import of scenarios. Whatever it takes, the plans and definitions that it writes must be sound.

#![no_main]

use std::path::Path;
use std::time::Duration;

use specline_fuzz::{model_of, show};
use specline_plan::{Inputs, Plan, PlanFile};
use specline_source::SourceFile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let imported = match specline_import::import(Path::new("fuzz.xml"), bytes, Duration::from_secs(5)) {
        Ok(imported) => imported,
        Err(problem) => return show([&problem]),
    };
    show(&imported.warnings);
    let ((_, definitions), plans) = imported.files.split_first().unwrap();
    let model = model_of(definitions);
    assert!(model.problems.is_empty(), "{}", model.problems[0]);
    for (name, text) in plans {
        let plan = PlanFile::parse(&SourceFile::new(name, &**text));
        if let Err(problems) = plan.and_then(|file| Plan::new(&file, &model, Inputs::default())) {
            panic!("{}", problems[0]);
        }
    }
});
