//! The reader of rules, and a short search through what they allow, on the example model.

#![no_main]

use specline_fuzz::{example, show};
use specline_rules::Rules;
use specline_search::verify;
use specline_source::SourceFile;

const MOST_STATES: usize = 50;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Rules add the types of their variables to the model, so each input needs one of its own.
    match Rules::read(&[SourceFile::new("fuzz.rules", text)], example()).1 {
        Ok(rules) => show(&verify(&rules, None, MOST_STATES).err()),
        Err(problems) => show(&problems),
    }
});
