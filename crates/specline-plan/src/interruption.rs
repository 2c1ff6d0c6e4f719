//! The attributes whose change can interrupt service or management. `draft` and `EVERY` leave such changes out.

use specline_asn1::TypeId;
use specline_gdmo::{Attribute, Head, Id, Model};

/// The arcs under which the standards register their attributes.
const X721: &[u128] = &[2, 9, 3, 2, 7];
const X723: &[u128] = &[2, 9, 3, 5, 7];
const M3100: &[u128] = &[0, 0, 13, 3100, 0, 7];
const G774: &[u128] = &[0, 0, 7, 774, 0, 7];
const G774_3: &[u128] = &[0, 0, 7, 774, 127, 3, 0, 7];
const G774_5: &[u128] = &[0, 0, 7, 774, 127, 5, 0, 7];

const LOCKS: &str = "locking takes the object out of service";
const REDIRECTS: &str = "it decides which events reach a manager or a log";
const SCHEDULES: &str = "it decides when the object is in service";
const STOPS_LOG: &str = "it can halt a log or discard its records";
const ADDRESSES: &str = "managers reach the element by it";
const RETIMES: &str = "it chooses the clock that times all traffic";
const REMAPS: &str = "it changes the signal that a port carries";
const SWITCHES: &str = "it can switch external equipment";
const MISMATCHES: &str = "a mismatch replaces the traffic with AIS";
const REPROTECTS: &str = "both ends of a protected section must agree on it";
const GENERATES: &str = "it switches a supervisory signal on or off";
const DARKENS: &str = "it can switch a transmitter off";
const LOOPS: &str = "a loopback cuts the traffic off";

/// Each standard attribute that interrupts: its arc, its number, its label, and how it interrupts.
const STANDARD: &[(&[u128], u128, &str, &str)] = &[
    (X721, 5, "systemTitle", ADDRESSES),
    (X721, 31, "administrativeState", LOCKS),
    (X721, 51, "backUpDestinationList", REDIRECTS),
    (X721, 55, "destination", REDIRECTS),
    (X721, 56, "discriminatorConstruct", REDIRECTS),
    (X721, 57, "intervalsOfDay", SCHEDULES),
    (X721, 58, "logFullAction", STOPS_LOG),
    (X721, 62, "maxLogSize", STOPS_LOG),
    (X721, 67, "schedulerName", SCHEDULES),
    (X721, 68, "startTime", SCHEDULES),
    (X721, 69, "stopTime", SCHEDULES),
    (X721, 71, "weekMask", SCHEDULES),
    (X723, 17, "applicationProcessTitle", ADDRESSES),
    (M3100, 41, "systemTimingSource", RETIMES),
    (M3100, 72, "normalControlState", SWITCHES),
    (M3100, 80, "portSignalRateAndMappingList", REMAPS),
    (M3100, 169, "physicalPortSignalRateAndMappingList", REMAPS),
    (G774, 4, "c2SignalLabelExpected", MISMATCHES),
    (G774, 10, "j1PathTraceExpected", MISMATCHES),
    (G774, 12, "j1PathTraceSend", MISMATCHES),
    (G774, 35, "v5SignalLabelExpected", MISMATCHES),
    (G774, 44, "trailTraceExpected", MISMATCHES),
    (G774, 46, "trailTraceSend", MISMATCHES),
    (G774_3, 7, "protectionGroupType", REPROTECTS),
    (G774_3, 10, "protectionSwitchMode", REPROTECTS),
    (G774_5, 1, "generatorEnabled", GENERATES),
    (G774_5, 4, "j1PathTraceSend", MISMATCHES),
    (G774_5, 5, "j2PathTraceExpected", MISMATCHES),
    (G774_5, 7, "j2PathTraceSend", MISMATCHES),
];

/// Attributes that no standard registers for all vendors. They are recognized by a part of their label, given here in
/// lower case.
const LABEL_PARTS: &[(&str, &str)] = &[
    ("administrativestat", LOCKS),
    ("adminstat", LOCKS),
    ("loopback", LOOPS),
    ("laserenable", DARKENS),
    ("laseroff", DARKENS),
    ("lasershutdown", DARKENS),
    ("aetitle", ADDRESSES),
    ("ipaddr", ADDRESSES),
    ("gateway", ADDRESSES),
    ("netmask", ADDRESSES),
    ("networkaddress", ADDRESSES),
    ("sapaddress", ADDRESSES),
];

/// How a change to this attribute can interrupt service or management, if it can.
pub fn interruption(model: &Model, id: Id<Attribute>) -> Option<&'static str> {
    let attribute = &model[id];
    let mut heads = std::iter::once(&id).chain(&attribute.ancestors).map(|&id| &model[id].head);
    let holds_state = |&syntax: &TypeId| model.schema.reaches(syntax, |part| is_administrative_state(model, part));
    let locks = || attribute.syntax.as_ref().is_ok_and(holds_state);
    heads.find_map(|head| by_registration(head).or_else(|| by_label(head.name()))).or_else(|| locks().then_some(LOCKS))
}

fn by_registration(head: &Head) -> Option<&'static str> {
    let (&own_number, own_arc) = head.known_oid()?.arcs().split_last()?;
    STANDARD.iter().find(|&&(arc, number, ..)| arc == own_arc && number == own_number).map(|&(.., how)| how)
}

fn by_label(label: &str) -> Option<&'static str> {
    let standard = STANDARD.iter().find(|(_, _, own, _)| own.eq_ignore_ascii_case(label)).map(|&(.., how)| how);
    let label = label.to_ascii_lowercase();
    standard.or_else(|| LABEL_PARTS.iter().find(|(part, _)| label.contains(part)).map(|&(_, how)| how))
}

/// Whether a type is X.721's `AdministrativeState`, or a vendor's copy of it.
fn is_administrative_state(model: &Model, syntax: TypeId) -> bool {
    let has_item = |name: &str| model.schema.kind(syntax).named_numbers().iter().any(|item| &*item.name == name);
    model.schema.type_name(syntax) == "AdministrativeState" || has_item("locked") && has_item("shuttingDown")
}
