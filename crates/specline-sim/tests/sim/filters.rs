//! Filters: their notation and encoding, the tests that `MATCHES FOR` allows, and comparison by value.

use specline_element::filter::Filter;
use specline_element::{CmipError, Element, Request};

use crate::bench::Bench;

fn encoded(bench: &Bench, filter: &str) -> Vec<u8> {
    let line = format!("SET discriminatorConstruct (FILTER {filter}) ON discriminator");
    bench.steps(&line).remove(0).ber(&bench.model).unwrap()
}

/// Whether the one panel passes a filter.
fn selects(bench: &mut Bench, filter: &str) -> Result<bool, CmipError> {
    let name = bench.simulator.inventory().objects.remove(0).name;
    let request = Request { name, filter: Some(encoded(bench, filter)), ..bench.request("GET name ON panel") };
    match bench.session.submit(&request).unwrap().pop() {
        Some(reply) => reply.refusal.map_or(Ok(true), |refusal| Err(refusal.error)),
        None => Ok(false),
    }
}

#[test]
fn a_filter_reads_back_from_its_text_and_from_its_encoding() {
    let bench = Bench::rack("GET rackId");
    assert_eq!(encoded(&bench, "gain <= 2"), [0xA8, 12, 0xA2, 10, 0x80, 5, 0x88, 0x37, 8, 7, 6, 2, 1, 2]);
    for text in [
        "TRUE",
        "NOT FALSE",
        "gain >= 2 AND NOT level = 1",
        "name PRESENT OR (gain <= 2 AND level = 1)",
        "slots SUBSET-OF { 1, 2 } AND slots SUPERSET-OF { 1 }",
        "pair INTERSECTS { 1, 2 }",
        "name STARTS-WITH \"a\" CONTAINS \"b\" ENDS-WITH \"c\"",
    ] {
        let octets = encoded(&bench, text);
        let filter = Filter::decode(&octets).unwrap();
        assert_eq!(filter.encode(), octets, "{text}");
        let printed = filter.to_string(&bench.model);
        // The operands of AND and OR are a set, so their order is the encoding's.
        assert_eq!((encoded(&bench, &printed), printed.len()), (octets, text.len()), "{printed}");
    }
}

#[test]
fn a_test_that_matches_for_does_not_allow_is_an_invalid_filter() {
    let mut bench = Bench::rack("GET name ON panel");
    for (filter, outcome) in [
        ("rate PRESENT", Ok(true)),
        ("rate = 1", Err(CmipError::InvalidFilter)),
        ("level = 2", Ok(false)),
        ("level <= 2", Err(CmipError::InvalidFilter)),
        ("gain < 2", Ok(true)),
        ("name STARTS-WITH \"a\"", Ok(true)),
        ("TRUE OR NOT name = \"a\"", Err(CmipError::InvalidFilter)),
        ("slots SUBSET-OF { 1 }", Ok(true)),
        ("slots SUPERSET-OF { 1 }", Ok(false)),
        ("slots INTERSECTS { 1 }", Err(CmipError::InvalidFilter)),
    ] {
        assert_eq!(selects(&mut bench, filter), outcome, "{filter}");
    }
}

#[test]
fn a_discriminator_cannot_be_given_such_a_test() {
    let mut bench = Bench::new();
    let name = bench.forward("FILTER eventType = stateChange");
    let line = format!("SET discriminatorConstruct (FILTER perceivedSeverity >= major) ON discriminator AT {name}");
    assert_eq!(bench.ask(&line), "setListError (invalidAttributeValue)");
}

#[test]
fn reals_and_times_are_compared_by_value() {
    let mut bench = Bench::rack("GET name ON panel");
    assert_eq!(selects(&mut bench, "ratio = { mantissa 10, base 10, exponent -1 }"), Ok(true));
    assert_eq!(selects(&mut bench, "ratio = 2"), Ok(false));
    assert_eq!(selects(&mut bench, "since = \"20000101010000.0+0100\""), Ok(true));
    assert_eq!(selects(&mut bench, "since = \"20000101010000Z\""), Ok(false));
    assert_eq!(selects(&mut bench, "since >= \"20000101003000+0100\""), Ok(true));
    assert_eq!(selects(&mut bench, "since <= \"20000101003000+0100\""), Ok(false));
}
