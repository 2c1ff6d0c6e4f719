//! The fault matrix: drafted tests catch every fault of the simulator, and pass on every conforming element.
//!
//! `cargo test -p specline --test cli fault_matrix -- --include-ignored --nocapture` prints the counts.

mod agents;
mod drafts;
mod faults;

use std::sync::LazyLock;

use drafts::Drafts;

static EXAMPLE: LazyLock<Drafts> = LazyLock::new(|| Drafts::of("crates/specline-cli/example/gdmo", &[]));
static RACK: LazyLock<Drafts> = LazyLock::new(|| Drafts::of("tests/data/rack.gdmo", &[]));
static TMN: LazyLock<Drafts> = LazyLock::new(|| Drafts::of("../shared/corpus/tmn", &["tests/data/tmn.fix.gdmo"]));

#[test]
fn the_examples_drafts_catch_every_fault() {
    faults::check(&EXAMPLE);
}

#[test]
fn drafts_for_every_kind_of_access_catch_every_fault() {
    faults::check(&RACK);
}

#[test]
#[ignore = "needs ../shared"]
fn the_drafts_of_the_public_models_catch_every_fault() {
    faults::check(&TMN);
}

#[test]
fn drafts_pass_on_the_simulator() {
    agents::check_built_in(&EXAMPLE);
    agents::check_built_in(&RACK);
}

#[test]
#[ignore = "needs ../shared"]
fn the_drafts_of_the_public_models_pass_on_the_simulator() {
    agents::check_built_in(&TMN);
}

#[test]
#[ignore = "needs ../shared and Python"]
fn drafts_pass_on_other_conforming_agents() {
    agents::check_proxied(&EXAMPLE, Some("msiFp"));
    agents::check_proxied(&RACK, None);
}

#[test]
#[ignore = "needs ../shared and Python"]
fn the_drafts_of_the_public_models_pass_on_other_conforming_agents() {
    agents::check_proxied(&TMN, Some("sdhNE"));
}
