//! Filters: their notation and encoding, the tests that `MATCHES FOR` allows, and comparison by value.

use specline_element::filter::Filter;
use specline_element::{CmipError, Element, Request};

use crate::fixture::Fixture;

fn encoded(fixture: &Fixture, filter: &str) -> Vec<u8> {
    let line = format!("SET discriminatorConstruct (FILTER {filter}) ON discriminator");
    fixture.steps(&line).remove(0).ber(&fixture.model).unwrap()
}

/// Whether the one panel passes a filter.
fn selects(fixture: &mut Fixture, filter: &str) -> Result<bool, CmipError> {
    let name = fixture.simulator.inventory().objects.remove(0).name;
    let request = Request { name, filter: Some(encoded(fixture, filter)), ..fixture.request("GET name ON panel") };
    match fixture.session.submit(&request).unwrap().pop() {
        Some(reply) => reply.refusal.map_or(Ok(true), |refusal| Err(refusal.error)),
        None => Ok(false),
    }
}

#[test]
fn a_filter_reads_back_from_its_text_and_from_its_encoding() {
    let fixture = Fixture::rack("GET rackId");
    assert_eq!(encoded(&fixture, "gain <= 2"), [0xA8, 12, 0xA2, 10, 0x80, 5, 0x88, 0x37, 8, 7, 6, 2, 1, 2]);
    for text in [
        "TRUE",
        "NOT FALSE",
        "gain >= 2 AND NOT level = 1",
        "name PRESENT OR (gain <= 2 AND level = 1)",
        "slots SUBSET-OF { 1, 2 } AND slots SUPERSET-OF { 1 }",
        "pair INTERSECTS { 1, 2 }",
        "name STARTS-WITH \"a\" CONTAINS \"b\" ENDS-WITH \"c\"",
    ] {
        let octets = encoded(&fixture, text);
        let filter = Filter::decode(&octets).unwrap();
        assert_eq!(filter.encode(), octets, "{text}");
        let printed = filter.to_string(&fixture.model);
        // The operands of AND and OR are a set, so their order is the encoding's.
        assert_eq!((encoded(&fixture, &printed), printed.len()), (octets, text.len()), "{printed}");
    }
}

#[test]
fn a_test_that_matches_for_does_not_allow_is_an_invalid_filter() {
    let mut fixture = Fixture::rack("GET name ON panel");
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
        assert_eq!(selects(&mut fixture, filter), outcome, "{filter}");
    }
}

#[test]
fn a_discriminator_cannot_be_given_such_a_test() {
    let mut fixture = Fixture::new();
    let name = fixture.forward("FILTER eventType = stateChange");
    let line = format!("SET discriminatorConstruct (FILTER perceivedSeverity >= major) ON discriminator AT {name}");
    assert_eq!(fixture.ask(&line), "setListError (invalidAttributeValue)");
}

#[test]
fn reals_and_times_are_compared_by_value() {
    let mut fixture = Fixture::rack("GET name ON panel");
    assert_eq!(selects(&mut fixture, "ratio = { mantissa 10, base 10, exponent -1 }"), Ok(true));
    assert_eq!(selects(&mut fixture, "ratio = 2"), Ok(false));
    assert_eq!(selects(&mut fixture, "since = \"20000101010000.0+0100\""), Ok(true));
    assert_eq!(selects(&mut fixture, "since = \"20000101010000Z\""), Ok(false));
    assert_eq!(selects(&mut fixture, "since >= \"20000101003000+0100\""), Ok(true));
    assert_eq!(selects(&mut fixture, "since <= \"20000101003000+0100\""), Ok(false));
}
