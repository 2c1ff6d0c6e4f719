//! The tests that `expand` wrote for every plan.

#[rustfmt::skip]
#[path = "../generated/mod.rs"]
mod generated;
