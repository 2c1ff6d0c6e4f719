//! Cases on table.gdmo, each with what is wrong with the element, and the verdict that it must get.

use specline_asn1::Oid;
use specline_element::{CmipError, ModifyOperator, Refusal, Reply, Request, Service};
use specline_gdmo::{ObjectName, Rdn, x721};

use super::element::{PLAIN, Quirk};

/// What the element holds at the start of each row.
pub(crate) const OBJECTS: &str = "GET level AT /shelfId=1/unitId=1  GET laneId AT /shelfId=1/unitId=1/laneId=1";

pub(crate) struct Row {
    /// The verdict, and after a comma the symptom.
    pub verdict: &'static str,
    /// The lines of a test that has one case.
    pub lines: &'static str,
    /// The simulator's faults, with semicolons between them.
    pub faults: &'static str,
    pub quirk: Quirk,
}

const fn row(verdict: &'static str, lines: &'static str, faults: &'static str) -> Row {
    Row { verdict, lines, faults, quirk: PLAIN }
}

const fn odd(verdict: &'static str, lines: &'static str, quirk: Quirk) -> Row {
    Row { verdict, lines, faults: "", quirk }
}

const MEMBERS: &str = "SETUP ADD slots ({ 1, 2 })  ADD slots ({ 3 })  REMOVE slots ({ 1 })";
const NEW: &str = "CREATE unit AT /shelfId=1/unitId=2 ({ level 3 })";
const LIFE: &str = "u: CREATE unit ({ })  SET level AT u (2)  DELETE unit AT u";
const NESTED: &str = "CREATE unit AT /shelfId=1/unitId=2 ({ })  CREATE lane AT /shelfId=1/unitId=2/laneId=1 ({ }) \
                      DELETE unit AT /shelfId=1/unitId=2";
const DUPLICATE: &str = "CREATE lane AT /shelfId=1/unitId=1/laneId=1 ({ }) EXPECT ERROR duplicateManagedObjectInstance";
/// The lane is the lab's own.
pub(crate) const FOREIGN: &str = "SETUP CREATE lane AT /shelfId=1/unitId=1/laneId=1 ({ })  GET level  TEARDOWN DELETE lane AT /shelfId=1/unitId=1/laneId=1";
const COPY: &str = "SETUP SET rate (2)  CREATE unit LIKE /shelfId=1/unitId=1 ({ level 3 })";
const BAD_SET: &str = "SET level (10) INVALID \"too high\"";
const BAD_ACTION: &str = "ACTION probe ON unit (10) INVALID \"too high\"";
const BAD_CREATE: &str = "CREATE unit AT /shelfId=1/unitId=2 ({ level 10 }) INVALID \"too high\"";
const LOCK: &str = "SET administrativeState ON unit (locked) EXPECT EVENT stateChange WITHIN 2 s";
const CHECKED: &str =
    "SETUP WAIT 0 s ON unit EXPECT OBJECT (level 5)  SET level (2)  TEARDOWN ACTION probe ON unit (1)";

#[rustfmt::skip]
pub(crate) const ROWS: &[Row] = &[
    // What is read back by default.
    row("passed", "SET level (2)  SET rate (2)  SET level (3)  RESET level", ""),
    row("failed, unreadable", "SET level (2)  SET rate (2)", "refuse GET rate"),
    row("failed, not-restored", "SET level (2)  SET rate (2)", "refuse SET level (5)"),
    odd("passed", "SET level (2)  SET rate (2)", takes_one_change_at_a_time),
    row("failed, wrong-value", "SET level (2)", "ignore SET level"),
    row("failed, wrong-value", "SET level (2)", "corrupt SET level (2)"),
    row("failed, refused", "SET level (2)", "refuse SET level"),
    row("failed, unreadable", "SET level (2)", "refuse GET level"),
    row("failed, wrong-value", "SETUP SET level (2)  RESET level", "ignore RESET level"),
    row("blocked, refused", "SETUP SET level (2)  RESET level", "refuse SET level"),
    row("passed", "SET secret (2)", ""),
    row("passed", MEMBERS, ""),
    row("failed, wrong-value", MEMBERS, "ignore REMOVE slots (SIZE 1)"),
    odd("failed, wrong-value", MEMBERS, removes_every_member),
    odd("failed, wrong-value", MEMBERS, adds_a_stranger),
    row("passed", "SETUP ADD slots ({ 1 })  ADD slots ({ 2 })  TEARDOWN REMOVE slots ({ 2 })", ""),
    row("passed", "ADD lanes ({ 2 })  REMOVE lanes ({ 1 })  ADD lanes ({ 3 })", ""),
    odd("failed, wrong-value", "ADD slots ({ 3 })", doubles_a_member),
    // Objects, and what cannot be read.
    row("passed", NEW, ""),
    row("failed, unreadable", NEW, "ignore CREATE unit"),
    row("failed, not-restored", NEW, "ignore DELETE unit"),
    row("failed, not-restored", NEW, "ignore DELETE unit; refuse processingFailure GET objectClass ON unit"),
    row("passed", LIFE, ""),
    row("failed, wrong-value", LIFE, "ignore DELETE unit"),
    row("failed, unreadable", LIFE, "ignore DELETE unit; refuse processingFailure GET objectClass ON unit"),
    row("passed", COPY, ""),
    odd("failed, wrong-value", COPY, ignores_the_reference_object),
    row("blocked, no-object", "CREATE unit LIKE /shelfId=1/unitId=9 ({ })", ""),
    row("passed", NESTED, ""),
    odd("failed, wrong-value", NESTED, keeps_lanes),
    odd("failed, accepted", "CREATE lane AT /shelfId=1/unitId=1/laneId=1 ({ })", never_refuses),
    odd("failed, accepted", "DELETE lane AT /shelfId=1/unitId=1/laneId=9", accepts_every_deletion),
    odd("failed, accepted", "u: CREATE unit ({ })  TEARDOWN DELETE unit AT u", names_the_old_unit),
    odd("failed, wrong-value", "CREATE unit ({ level 10 }) INVALID \"too high\"", changes_and_refuses),
    row("passed", "CREATE unit ({ level 10 }) INVALID \"too high\"", ""),
    row("passed", DUPLICATE, ""),
    odd("failed, wrong-value", DUPLICATE, replaces_by_nothing),
    row("blocked, refused", FOREIGN, ""),
    row("passed", "DELETE lane AT /shelfId=1/unitId=1/laneId=1 EXPECT NO OBJECT  TEARDOWN CREATE lane AT /shelfId=1/unitId=1/laneId=1 ({ })", ""),
    row("passed", "DELETE lane AT /shelfId=1/unitId=1/laneId=1  TEARDOWN CREATE lane AT /shelfId=1/unitId=1/laneId=5 ({ })", ""),
    row("failed, unreadable", "WAIT 0 s ON unit EXPECT NO OBJECT (level 5)", "refuse noSuchAttribute GET level"),
    row("passed", "GET laneId EXPECT OBJECT ON unit (level 5) (rate 1..9) EXPECT NO OBJECT ON unit AT /shelfId=1/unitId=2", ""),
    row("failed, wrong-value", "GET level EXPECT VALUE (1) WITHIN 200 ms", ""),
    row("blocked, no-object", "DELETE lane AT /shelfId=1/unitId=1/laneId=1  GET laneId", ""),
    // A refusal counts for an invalid value only if it is about that value.
    row("passed", BAD_SET, ""),
    row("failed, accepted", BAD_SET, "accept SET level"),
    row("failed, wrong-error", BAD_SET, "refuse accessDenied SET level"),
    row("failed, wrong-error", BAD_SET, "refuse processingFailure SET level"),
    odd("failed, wrong-value", BAD_SET, changes_and_refuses),
    odd("failed, wrong-value", BAD_SET, |request, simulator| vaguely(changes_and_refuses(request, simulator))),
    row("blocked, no-object", "SET level AT /shelfId=1/unitId=9 (10) INVALID \"too high\"", ""),
    row("blocked, no-object", "SET level AT /shelfId=1/unitId=9 (10) EXPECT ERROR ANY", ""),
    row("passed", "SET level AT /shelfId=1/unitId=9 (1) EXPECT ERROR noSuchObjectInstance", ""),
    row("failed, wrong-value", "SET level (10) EXPECT ERROR setListError EXPECT VALUE (1)", ""),
    row("passed", BAD_ACTION, ""),
    row("failed, wrong-error", BAD_ACTION, "refuse noSuchAction ACTION probe"),
    row("failed, unreadable", BAD_ACTION, "refuse accessDenied GET level"),
    row("blocked, no-object", "ACTION probe ON lane AT /shelfId=1/unitId=1/laneId=9 (10) INVALID \"too high\"", ""),
    odd("blocked, no-object", "ACTION probe ON lane AT /shelfId=1/unitId=1/laneId=9 (10) INVALID \"too high\"", checks_values_first),
    row("passed", BAD_CREATE, ""),
    row("failed, wrong-error", BAD_CREATE, "refuse accessDenied CREATE unit"),
    odd("failed, wrong-error", BAD_CREATE, blames_another_attribute),
    row("blocked, no-object", "CREATE unit AT /shelfId=2/unitId=2 ({ level 10 }) INVALID \"too high\"", ""),
    odd("failed, wrong-value", "DELETE lane AT /shelfId=1/unitId=1/laneId=1 EXPECT ERROR ANY", changes_and_refuses),
    odd("passed", "ACTION probe ON unit (1) EXPECT ERROR busy (3)", is_busy),
    odd("failed, wrong-error", "ACTION probe ON unit (1) EXPECT ERROR busy (4)", is_busy),
    // Conditional packages and required values.
    odd("skipped, absent-package", "SET note (2)", lacks_the_extras),
    odd("skipped, absent-package", "SET gain (2)", lacks_the_extras),
    odd("skipped, absent-package", "ACTION calibrate (10) INVALID \"too high\"", lacks_the_extras),
    odd("failed, unreadable", "SET note (2)", only_claims_the_extras),
    odd("failed, refused", "SET gain (2)", only_claims_the_extras),
    odd("failed, refused", "ACTION calibrate (1)", only_claims_the_extras),
    odd("failed, refused", "SET note (2)", reads_but_denies_the_note),
    row("failed, accepted", "SET width (3) INVALID \"not permitted\"", "accept SET width"),
    Row { faults: "accept SET width", ..odd("skipped, absent-package", "SET width (3) INVALID \"not permitted\"", lacks_the_extras) },
    row("skipped, optional-value", "SET rate (3)", "refuse SET rate (3)"),
    row("failed, refused", "SET rate (2)", "refuse SET rate (2)"),
    row("failed, refused", "SET rate (3)", "refuse accessDenied SET rate (3)"),
    // Replies, and `failed`.
    row("failed, refused", "ACTION probe ON unit (1)", "fail ACTION probe"),
    row("failed, refused", "ACTION probe ON unit (1) EXPECT REPLY (at 1..9)", "fail ACTION probe"),
    row("passed", "ACTION probe ON unit (1) EXPECT REPLY (failed.at 1..9)", "fail ACTION probe"),
    row("passed", "ACTION probe ON unit (1) EXPECT ERROR ANY", "fail ACTION probe"),
    row("passed", "ACTION probe ON unit (1) EXPECT ANY", "refuse ACTION probe"),
    row("failed, malformed", "ACTION probe ON unit (1)", "corrupt ACTION probe"),
    odd("failed, refused", "ACTION probe ON unit (1)", |request, simulator| linked(request, simulator, [0, 1])),
    odd("failed, refused", "ACTION probe ON unit (1)", |request, simulator| linked(request, simulator, [1, 0])),
    odd("passed", "ACTION probe ON unit (1)", |request, simulator| linked(request, simulator, [0, 0])),
    odd("failed, wrong-reply", "ACTION probe ON unit (1) EXPECT REPLY (at 1)", |request, simulator| linked(request, simulator, [0, 0])),
    odd("failed, accepted", BAD_ACTION, |request, simulator| linked(request, simulator, [1, 0])),
    // Events.
    row("passed", LOCK, ""),
    row("failed, no-event", LOCK, "lose EVENT stateChange"),
    row("blocked, no-forwarding", LOCK, "refuse CREATE eventForwardingDiscriminator"),
    row("failed, unwanted-event", "SET administrativeState ON unit (locked) EXPECT NO EVENT stateChange FROM unit WITHIN 1 s", ""),
    row("passed", "SET administrativeState ON unit (locked) EXPECT NO EVENT stateChange FROM shelf WITHIN 100 ms", ""),
    row("passed", "SET administrativeState ON unit (locked) EXPECT NO EVENT stateChange FROM unit AT /shelfId=1/unitId=2 WITHIN 100 ms", ""),
    row("passed", "CREATE unit ({ }) EXPECT EVENT objectCreation  SET level AT /shelfId=1/unitId=1 (2)", ""),
    Row { faults: "lose EVENT attributeValueChange", ..odd("skipped, absent-package", "SET level (2) EXPECT EVENT attributeValueChange WITHIN 1 ms", lacks_the_extras) },
    Row { faults: "lose EVENT attributeValueChange;ignore SET level", ..odd("failed, wrong-value", "SET level (2) EXPECT EVENT attributeValueChange WITHIN 1 ms", lacks_the_extras) },
    row("passed", "CREATE eventForwardingDiscriminator ({ discriminatorConstruct FILTER eventType = objectCreation, destination single : TESTER }) \
                   SET administrativeState ON unit (locked) EXPECT NO EVENT stateChange WITHIN 100 ms", ""),
    // The opening check, TEARDOWN, and putting back.
    row("passed", CHECKED, ""),
    row("blocked, wrong-value", "SETUP WAIT 0 s ON unit EXPECT OBJECT (level 1)  SET level (2)  TEARDOWN ACTION probe ON unit (1)", ""),
    row("failed, wrong-value", CHECKED, "ignore SET level"),
    row("failed, refused", CHECKED, "refuse ACTION probe"),
    row("failed, refused", "p: ACTION probe ON unit (1)  TEARDOWN ACTION calibrate (p.REPLY.at)", "refuse ACTION probe"),
    row("failed, unresolved", "p: ACTION probe ON unit (1)  WAIT 1 ms ON unit EXPECT NO OBJECT (level p.REPLY.failed.at)", ""),
    row("failed, not-restored", "SET level (2)", "ignore SET level (5)"),
    row("failed, not-restored", "REMOVE tags ({ 1 })", ""),
    // Blocks.
    row("passed", "PARALLEL { SET level (2) } AND { WAIT 500 ms  SET rate (2) }  GET level EXPECT VALUE (2)", ""),
    row("passed", "PARALLEL { ADD slots ({ 1 }) } AND { WAIT 500 ms  ADD slots ({ 2 }) }", ""),
    row("failed, wrong-value", "PARALLEL { SET level (2) } AND { WAIT 200 ms }  SET rate (2)", "ignore SET level"),
    row("failed, deadline", "{ SET level (2)  WAIT 1 h  SET rate (2) } WITHIN 1 s", ""),
];

type Simulator<'s> = &'s mut dyn FnMut(&Request) -> Vec<Reply>;

fn refusal(refusal: impl Into<Refusal>) -> Vec<Reply> {
    vec![Reply { refusal: Some(refusal.into()), ..Reply::default() }]
}

fn list_error(error: CmipError, attribute: &Oid, status: CmipError) -> Vec<Reply> {
    refusal(Refusal { attributes: vec![(attribute.clone(), status)], ..error.into() })
}

/// Has the simulator take other members than those of a request to add or remove one.
fn with_members(request: &Request, simulator: Simulator<'_>, operator: ModifyOperator, members: &[u8]) -> Vec<Reply> {
    let mut request = request.clone();
    if let Service::Set(changes) = &mut request.service
        && changes[0].operator == operator
        && changes[0].value.as_ref().is_some_and(|value| value.len() == 5)
    {
        let contents: Vec<u8> = members.iter().flat_map(|&member| [2, 1, member]).collect();
        changes[0].value = Some([vec![0x31, contents.len() as u8], contents].concat());
    }
    simulator(&request)
}

fn removes_every_member(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    with_members(request, simulator, ModifyOperator::RemoveValues, &[1, 2, 3])
}

fn adds_a_stranger(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    with_members(request, simulator, ModifyOperator::AddValues, &[3, 9])
}

fn takes_one_change_at_a_time(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    match &request.service {
        Service::Set(changes) if changes.len() > 1 => {
            vec![Reply { refusal: Some(CmipError::ComplexityLimitation.into()), ..Reply::default() }]
        }
        _ => simulator(request),
    }
}

/// A lane outlives its unit.
fn keeps_lanes(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    let is_to_lane = request.name.0.len() == 3;
    let unit = Request {
        name: request.name.superior().unwrap_or_default(),
        class: "2.999.8.3.2".parse().unwrap(),
        ..request.clone()
    };
    match request.service {
        Service::Get(_) if is_to_lane && simulator(&unit)[0].refusal.is_some() => vec![Reply::default()],
        _ => simulator(request),
    }
}

fn changes_and_refuses(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    let mut request = request.clone();
    match &mut request.service {
        Service::Set(changes) if changes[0].value == Some(vec![2, 1, 10]) => changes[0].value = Some(vec![2, 1, 9]),
        Service::Create { attributes, .. } => attributes.clear(),
        Service::Delete => {}
        _ => return simulator(&request),
    }
    simulator(&request);
    match &request.service {
        Service::Set(changes) => {
            list_error(CmipError::SetListError, &changes[0].attribute, CmipError::InvalidAttributeValue)
        }
        Service::Create { .. } => refusal(CmipError::InvalidAttributeValue),
        _ => refusal(CmipError::AccessDenied),
    }
}

/// The same replies, with no reason for a refusal.
fn vaguely(replies: Vec<Reply>) -> Vec<Reply> {
    if replies[0].refusal.is_some() { refusal(CmipError::ProcessingFailure) } else { replies }
}

fn doubles_a_member(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    let mut replies = simulator(request);
    for held in replies.iter_mut().flat_map(|reply| &mut reply.attributes) {
        if held.value == [0x31, 3, 2, 1, 3] {
            held.value = vec![0x31, 6, 2, 1, 3, 2, 1, 3];
        }
    }
    replies
}

fn accepts_every_deletion(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    if request.service == Service::Delete { never_refuses(request, simulator) } else { simulator(request) }
}

/// It creates nothing, and answers with the unit that is there.
fn names_the_old_unit(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    let Service::Create { .. } = request.service else { return simulator(request) };
    let step = |attribute: &str| Rdn { attribute: attribute.parse().unwrap(), value: vec![2, 1, 1] };
    let name = ObjectName(vec![step("2.999.8.7.1"), step("2.999.8.7.2")]);
    vec![Reply { class: Some(request.class.clone()), name: Some(name), ..Reply::default() }]
}

/// A CREATE under a name in use is refused, and costs the object that had it.
fn replaces_by_nothing(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    let replies = simulator(request);
    if let Service::Create { .. } = request.service {
        simulator(&Request { service: Service::Delete, ..request.clone() });
    }
    replies
}

fn reads_but_denies_the_note(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    match &request.service {
        Service::Set(changes) => list_error(CmipError::SetListError, &changes[0].attribute, CmipError::NoSuchAttribute),
        Service::Get(Some(wanted)) if x721::PACKAGES.is(&wanted[0]) => {
            list_error(CmipError::GetListError, &wanted[0], CmipError::NoSuchAttribute)
        }
        _ => simulator(request),
    }
}

fn ignores_the_reference_object(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    let mut request = request.clone();
    if let Service::Create { reference, .. } = &mut request.service {
        *reference = None;
    }
    simulator(&request)
}

fn never_refuses(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    simulator(request).into_iter().map(|reply| Reply { refusal: None, ..reply }).collect()
}

fn checks_values_first(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    if let Service::Action { .. } = request.service {
        refusal(CmipError::InvalidArgumentValue)
    } else {
        simulator(request)
    }
}

fn blames_another_attribute(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    let Service::Create { .. } = request.service else { return simulator(request) };
    list_error(CmipError::MissingAttributeValue, &"2.999.8.7.5".parse().unwrap(), CmipError::MissingAttributeValue)
}

fn is_busy(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    let Service::Action { .. } = request.service else { return simulator(request) };
    refusal(Refusal {
        specific: Some(("2.999.8.5.1".parse().unwrap(), vec![2, 1, 3])),
        ..CmipError::ProcessingFailure.into()
    })
}

/// Answers an action with two linked replies. 0 is the alternative `passed`, and 1 is `failed`.
fn linked(request: &Request, simulator: Simulator<'_>, alternatives: [u8; 2]) -> Vec<Reply> {
    let Service::Action { .. } = request.service else { return simulator(request) };
    let reply = |(at, alternative): (u8, u8)| Reply {
        class: Some(request.class.clone()),
        name: Some(request.name.clone()),
        action_reply: Some(vec![0xA0 + alternative, 3, 2, 1, at]),
        ..Reply::default()
    };
    (1..).zip(alternatives).map(reply).collect()
}

/// The unit lists the package `extras`, and has nothing of it.
fn only_claims_the_extras(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    let [gain, note, calibrate] = ["7.6", "7.9", "9.2"].map(|end| format!("2.999.8.{end}").parse().unwrap());
    match &request.service {
        Service::Get(Some(ids)) if *ids == [note] => {
            list_error(CmipError::GetListError, &ids[0], CmipError::NoSuchAttribute)
        }
        Service::Set(changes) if changes[0].attribute == gain => {
            list_error(CmipError::SetListError, &gain, CmipError::InvalidOperation)
        }
        Service::Action { action, .. } if *action == calibrate => refusal(CmipError::NoSuchAction),
        _ => simulator(request),
    }
}

fn lacks_the_extras(request: &Request, simulator: Simulator<'_>) -> Vec<Reply> {
    let mut replies = only_claims_the_extras(request, simulator);
    for held in
        replies.iter_mut().flat_map(|reply| &mut reply.attributes).filter(|held| x721::PACKAGES.is(&held.attribute))
    {
        held.value = vec![0x31, 0];
    }
    replies
}
