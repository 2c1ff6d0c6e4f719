//! Checks the filters that an agent accepted against the `MATCHES FOR` of their attributes.

use specline_asn1::{Oid, ber};
use specline_element::filter::{Filter, Filtered};
use specline_element::{Reply, Request, Service};
use specline_gdmo::Model;

use crate::conformance::accepted;

/// Returns a finding's message if the agent accepted a filter with a test that is not allowed. The filter is either the
/// request's own, or a value that the request stores, such as a discriminator's construct.
pub(crate) fn check(model: &Model, request: &Request, replies: &[Reply]) -> Option<String> {
    // With no reply at all, the filter was applied and selected nothing.
    let is_applied = replies.is_empty() || replies.iter().any(|reply| reply.refusal.is_none());
    let applied = request.filter.as_deref().filter(|_| is_applied).and_then(|octets| Filter::decode(octets).ok());
    let stored = |attribute: &Oid, octets: &[u8]| {
        let syntax = model.schema.registered(attribute)?;
        Filter::unsupported_test_in(model, syntax, &ber::decode(&model.schema, syntax, octets).ok()?)
    };
    let in_values = |reply: &Reply| match &request.service {
        Service::Set(changes) => {
            accepted(changes, reply).find_map(|change| stored(&change.attribute, change.value.as_deref()?))
        }
        Service::Create { attributes, .. } if reply.refusal.is_none() => {
            attributes.iter().find_map(|held| stored(&held.attribute, &held.value))
        }
        _ => None,
    };
    let in_request = applied.and_then(|filter| filter.unsupported_test(model, Filtered::Objects));
    let test = in_request.or_else(|| replies.iter().find_map(in_values))?;
    Some(format!("the agent accepted a filter that the model does not allow: {test}"))
}
