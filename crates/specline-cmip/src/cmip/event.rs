//! Event reports and their confirmations.

use specline_element::Event;

use super::common::{self, CLASS, EVENT_TYPE};
use crate::tlv::{Error, Fields, Reader, SEQUENCE, constructed, context, explicit, tagged};

pub(crate) fn encode(event: &Event) -> Vec<u8> {
    let kind = EVENT_TYPE.encode(&event.event_type);
    let information = explicit(context(8), event.information.as_ref());
    constructed(SEQUENCE, &[&CLASS.encode(&event.class), &common::instance(&event.name), &kind, &information])
}

pub(crate) fn decode(octets: &[u8]) -> Result<Event, Error> {
    let fields = Fields::of(tagged(Reader::new(octets).only()?, SEQUENCE)?)?;
    Ok(Event {
        class: CLASS.find(&fields)?.ok_or_else(|| fields.missing("managedObjectClass"))?,
        name: common::find_instance(&fields)?.ok_or_else(|| fields.missing("managedObjectInstance"))?,
        event_type: EVENT_TYPE.find(&fields)?.ok_or_else(|| fields.missing("eventType"))?,
        information: fields.inside(8)?.map(|value| value.whole.to_vec()),
    })
}

/// Encodes the `EventReportResult` that confirms an event.
pub(crate) fn confirmation(event: &Event) -> Vec<u8> {
    constructed(SEQUENCE, &[&CLASS.encode(&event.class), &common::instance(&event.name)])
}

/// The encoded reply in an `EventReportResult`, if it has one.
pub(crate) fn read_confirmation(octets: &[u8]) -> Result<Option<&[u8]>, Error> {
    let fields = Fields::of(tagged(Reader::new(octets).only()?, SEQUENCE)?)?;
    let Some(reply) = fields.get(SEQUENCE) else { return Ok(None) };
    Ok(Fields::of(reply)?.inside(8)?.map(|value| value.whole))
}
