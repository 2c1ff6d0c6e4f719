//! Decides whether a case's closing check alone says that the clean-up has worked.

use specline_asn1::Earlier;
use specline_case::{Address, Expectation, Expected, Operation, Phase, Step};
use specline_gdmo::{Attribute, Class, Id, ObjectName};

use crate::is_action;

/// Whether the case ends with a check that alone decides whether clean-up succeeded. If so, it does not matter that the
/// element refused an earlier TEARDOWN line.
///
/// A closing check may merely repeat the opening check, while an action has changed something that it does not read. So
/// in a case with an opening check, the closing check must be able to see the effect of every action.
pub fn has_decisive_check(steps: &[Step]) -> bool {
    if !steps.last().is_some_and(|last| last.form.phase == Phase::Teardown && last.form.is_check()) {
        return false;
    }
    if !steps[0].form.is_precondition() {
        return true;
    }
    let must_be_undone = |step: &Step| is_action(step) && step.is_change() && step.form.phase != Phase::Teardown;
    (0..steps.len()).filter(|&line| must_be_undone(&steps[line])).all(|line| check_sees_effect(steps, line))
}

/// Whether the action at `line` expects a change in something that the closing check reads, in the same object.
fn check_sees_effect(steps: &[Step], line: usize) -> bool {
    let clean_up =
        || (0..steps.len()).filter(|&own| steps[own].form.phase == Phase::Teardown && steps[own].is_change());
    // What a TEARDOWN line writes, creates or deletes is no evidence: that line alone would make the check pass.
    let is_written_back =
        |attribute: Id<Attribute>| clean_up().any(|own| steps[own].form.operation.attribute() == Some(attribute));
    let is_created_or_deleted = |object: ObjectKey<'_>| {
        let mut lines = clean_up().filter(|&own| steps[own].form.operation.creates_or_deletes());
        lines.any(|own| steps[own].form.scoping.is_some() || object_of(steps, own) == Some(object))
    };
    object_expectations(steps, line).any(|(object, effect)| {
        let mut checks = object_expectations(steps, steps.len() - 1).filter(|(checked, _)| *checked == object);
        checks.any(|(_, check)| {
            if effect.has_clauses() {
                effect.attributes.iter().any(|&own| check.attributes.contains(&own) && !is_written_back(own))
            } else {
                contradicts_existence(check, effect) && !is_created_or_deleted(object)
            }
        })
    })
}

/// Whether `check` fails for as long as the object exists, or is gone, as `effect` says. `effect` has no clauses.
fn contradicts_existence(check: &Expectation, effect: &Expectation) -> bool {
    match (effect.what, check.what) {
        (Expected::NoObject(_), Expected::Object(_)) => true,
        // With clauses, `NO OBJECT` also holds for an object that exists and does not match.
        (Expected::Object(_), Expected::NoObject(_)) => !check.has_clauses(),
        _ => false,
    }
}

/// Identifies an object before the case runs. Equal keys mean the same object. Different keys may do so too, but that
/// cannot be relied on.
#[derive(Clone, Copy, PartialEq)]
enum ObjectKey<'c> {
    Named(&'c ObjectName),
    /// The object that a line with no `AT` goes to.
    DefaultOf(Id<Class>),
    /// The object that the `CREATE` at this index makes, under a name that the element chooses.
    CreatedBy(usize),
    /// The object whose name is in an earlier line's value or reply.
    Referenced(&'c Earlier),
}

/// The `EXPECT OBJECT` and `EXPECT NO OBJECT` parts of a line, each with the object that it reads.
fn object_expectations(steps: &[Step], line: usize) -> impl Iterator<Item = (ObjectKey<'_>, &Expectation)> {
    let form = &steps[line].form;
    form.expectations.iter().filter_map(move |expectation| {
        let (Expected::Object(class) | Expected::NoObject(class)) = expectation.what else { return None };
        let object = match &expectation.at {
            Some(at) => object_at(&steps[..=line], at)?,
            None if expectation.is_about_own_object(form.operation) => object_of(steps, line)?,
            None => ObjectKey::DefaultOf(class),
        };
        Some((object, expectation))
    })
}

/// The object to which a line is sent.
fn object_of(steps: &[Step], line: usize) -> Option<ObjectKey<'_>> {
    match (&steps[line].at, steps[line].form.operation) {
        _ if steps[line].form.scoping.is_some() => None,
        (Some(at), _) => object_at(&steps[..line], at),
        (None, Operation::Create(_)) => Some(ObjectKey::CreatedBy(line)),
        (None, operation) => operation.class().map(ObjectKey::DefaultOf),
    }
}

/// The object that an `AT` means. `earlier` holds the lines to which it may refer.
fn object_at<'c>(earlier: &'c [Step], at: &'c Address) -> Option<ObjectKey<'c>> {
    match at {
        Address::Name(name) => Some(ObjectKey::Named(name)),
        Address::Deferred(reference) if reference.is_whole_line() => {
            let line = earlier.iter().position(|step| step.form.label.as_ref() == Some(&reference.label))?;
            object_of(earlier, line)
        }
        Address::Deferred(reference) => Some(ObjectKey::Referenced(reference)),
    }
}
