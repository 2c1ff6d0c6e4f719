//! Works out which objects a case needs the element to have.

use specline_case::{Address, Expected, Operation, Phase, Step};
use specline_element::{CmipError, Service};
use specline_gdmo::{Class, Id, Model, ObjectName};
use specline_rules::Rules;

use crate::profile::{ConnectionEnds, connection_ends};

/// Something that must be true of the element before a case begins.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Precondition {
    pub class: Id<Class>,
    pub kind: PreconditionKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PreconditionKind {
    /// The object of this name exists.
    Object(ObjectName),
    /// An object can be created with this name.
    Vacancy(ObjectName),
    /// Some object of the class exists.
    Instance,
    /// A superior exists, so that an object can be created with a name that the element chooses.
    Superior,
    /// The objects exist that a fabric of the class is asked to connect.
    Ends(ConnectionEnds),
}

/// The name of a line's object, if it is known before the case runs.
pub(crate) fn name_of(step: &Step) -> Option<&ObjectName> {
    if let Some(Address::Name(name)) = &step.at { Some(name) } else { None }
}

/// The preconditions of a case's lines, and of the objects that its rules declare.
pub(crate) fn of_case(model: &Model, steps: &[Step], rules: Option<&Rules>) -> Vec<Precondition> {
    let ruled = || rules.into_iter().flat_map(Rules::objects).filter(|(.., exists)| *exists);
    let named = ruled()
        .filter_map(|(class, name, _)| Some(Precondition { class, kind: PreconditionKind::Object(name?.clone()) }));
    let is_created = |class| {
        steps.iter().any(|step| matches!(step.form.operation, Operation::Create(own) if model.is_a(own, class)))
    };
    let unnamed = ruled().filter(|&(class, name, _)| name.is_none() && !is_created(class));
    let unnamed = unnamed.map(|(class, ..)| Precondition { class, kind: PreconditionKind::Instance });
    named.chain(of_lines(model, steps)).chain(unnamed).collect()
}

fn of_lines(model: &Model, steps: &[Step]) -> Vec<Precondition> {
    let mut preconditions = vec![];
    let mut require = |class, kind| preconditions.push(Precondition { class, kind });
    for (index, step) in steps.iter().enumerate() {
        // An object that an earlier action or CREATE may make is not provided: making it is that line's job.
        let may_make = |step: &Step| matches!(step.form.operation, Operation::Action(..) | Operation::Create(_));
        let mut is_gone = false;
        for expectation in &step.form.expectations {
            let is_own = expectation.is_about_own_object(step.form.operation);
            match (expectation.what, &expectation.at) {
                (Expected::NoObject(_), _) => is_gone |= is_own && expectation.attributes.is_empty(),
                (Expected::Object(class), None) if !is_own && !steps[..=index].iter().any(may_make) => {
                    require(class, PreconditionKind::Instance);
                }
                (Expected::Object(class), Some(Address::Name(name))) if !steps[..=index].iter().any(may_make) => {
                    require(class, PreconditionKind::Object(name.clone()));
                }
                _ => {}
            }
        }
        let Some(class) = step.form.addressed_class() else { continue };
        // A scoped line gets one object to select, unless it counts them or an earlier line may make one.
        if let Some(selected) = step.form.operation.class().filter(|&selected| !model.is_a(class, selected))
            && !step.form.counts_its_objects()
            && !steps[..index].iter().any(may_make)
            && step.form.phase == Phase::Main
        {
            require(selected, PreconditionKind::Instance);
        }
        if let Some(mut ends) = connection_ends(model, &steps[..=index]) {
            let creations =
                steps[..index].iter().filter(|earlier| matches!(earlier.form.operation, Operation::Create(_)));
            for created in creations.filter_map(name_of) {
                ends.leave_out(created);
            }
            require(class, PreconditionKind::Ends(ends));
        }
        let expects = |error| {
            let mut expectations = step.form.expectations.iter();
            expectations.any(|expectation| matches!(expectation.what, Expected::Error(Some(own)) if own == error))
        };
        let is_create = matches!(step.form.operation, Operation::Create(_));
        if is_create
            && let Some(Service::Create { reference: Some(reference), .. }) = step.service(model, None)
            && !expects(CmipError::NoSuchReferenceObject)
            && !steps[..index].iter().any(may_make)
        {
            require(class, PreconditionKind::Object(reference));
        }
        let is_missed = expects(CmipError::NoSuchObjectInstance) || expects(CmipError::InvalidObjectInstance);
        let mut created = steps[..index].iter().filter_map(|earlier| match earlier.form.operation {
            Operation::Create(class) if !earlier.form.expects_error() && earlier.invalid.is_none() => {
                Some((class, &earlier.at))
            }
            _ => None,
        });
        let frees_name = |earlier: &Step| {
            matches!(earlier.form.operation, Operation::Delete(_)) && earlier.is_change() && earlier.at == step.at
        };
        match &step.at {
            // The line expects its object to be missing.
            _ if is_missed || is_gone && matches!(step.form.operation, Operation::Wait(..)) => {}
            Some(Address::Deferred(_)) => {}
            // The case itself frees the name, or creates the object.
            Some(Address::Name(_)) if is_create && steps[..index].iter().any(frees_name) => {}
            Some(Address::Name(name))
                if created.any(|(_, at)| matches!(at, Some(Address::Name(made)) if made.contains(name))) => {}
            Some(Address::Name(name)) if is_create && !expects(CmipError::DuplicateManagedObjectInstance) => {
                require(class, PreconditionKind::Vacancy(name.clone()));
            }
            Some(Address::Name(name)) => require(class, PreconditionKind::Object(name.clone())),
            None if is_create => require(class, PreconditionKind::Superior),
            None if created.any(|(made, _)| model.is_a(made, class)) => {}
            None => require(class, PreconditionKind::Instance),
        }
    }
    preconditions
}
