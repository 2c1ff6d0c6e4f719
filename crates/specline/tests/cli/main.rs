//! The tests of the command line. Each module is named after the verb or the feature that it tests.
//!
//! `harness` has what they share. If a test only says that a plan passes, or that it fails with some message, add a
//! file to ok/ or err/ and write no Rust: `plan_files` explains how.

mod audit;
#[cfg(unix)]
mod by_hand;
mod case_option;
mod check;
mod conform;
mod constants;
mod contents;
mod decode;
mod devices;
mod diff;
mod discover;
#[cfg(unix)]
mod docs;
mod draft;
mod encodings;
mod expand;
mod export;
mod extreme_types;
mod fault_matrix;
mod generated_tests;
mod harness;
mod headers;
mod help;
#[cfg(unix)]
mod import;
mod init;
mod inventories;
mod mibs;
#[cfg(unix)]
mod overwriting;
mod ping;
mod plan_files;
mod profile;
#[cfg(unix)]
mod release_0_1;
mod releases;
mod report;
#[cfg(unix)]
mod restore;
mod rules;
mod run;
mod sdh_example;
mod service_interruptions;
mod show;
mod simulate;
mod text_encodings;
mod untested;
