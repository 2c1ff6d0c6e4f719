//! The tests of `specline-lab`.

mod connection;
mod consent;
mod discover;
mod fixtures;
mod lab_file;
mod local_forms;
mod lock;
mod toml_text;
