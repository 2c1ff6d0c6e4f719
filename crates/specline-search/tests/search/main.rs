//! Tests of the searches over rules, on the example model.

mod expectations;
mod rehearse;
mod sequences;
mod support;
mod verify;
mod verify_against_brute_force;
