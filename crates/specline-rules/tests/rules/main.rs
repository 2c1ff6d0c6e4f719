//! Tests of reading rules, against the example model.

mod files;
mod limits;
mod recovery;
mod support;
