//! The names in a TTCN-3 export are unique, even if the names in the plan look like numbered repeats.

use std::sync::Arc;

use itertools::Itertools;
use specline_case::{Case, Test};
use specline_export::ttcn3::{Ttcn3, Ttcn3File};
use specline_gdmo::Definitions;

#[test]
fn no_name_is_handed_out_twice() {
    // Every sequence of six of these suffixes, each sequence with a stem of its own.
    let orders = std::iter::repeat_n(["", "_2", "_3", "_2_2", "_1"], 6).multi_cartesian_product();
    let names = orders.enumerate().flat_map(|(stem, order)| {
        // Consecutive cases with the same name belong to one test. A closing hyphen makes the names differ, and the
        // export drops it.
        order.into_iter().zip(["", "-"].iter().cycle()).map(move |(suffix, end)| format!("a{stem}{suffix}{end}"))
    });
    let cases = names.map(|name| Ok(Case { test: Arc::new(Test::named(name)), steps: vec![] }));
    let model = Definitions::default().resolve();
    let mut text = vec![];
    Ttcn3::new(&model, "p.plan", Box::new(cases)).unwrap().write(Ttcn3File::Tests, &mut text).unwrap();

    let text = String::from_utf8(text).unwrap();
    let testcases = text.lines().filter(|line| line.starts_with("testcase ")).collect_vec();
    assert_eq!(testcases.len(), 6 * 5_usize.pow(6));
    assert_eq!(testcases.iter().duplicates().next(), None);
}
