//! Makes the objects exist that a case's triggers address.

use specline_case::element::{CmipError, Service};
use specline_case::{Address, Expected, Operation, Step};
use specline_gdmo::{Class, Id, Model, NameBinding, ObjectName};

use specline_rules::Rules;

use crate::naming;
use crate::tree::{Source, Tree};

pub(crate) fn provide(model: &Model, tree: &mut Tree, steps: &[Step], rules: Option<&Rules>) {
    let mut provider = Provider { model, tree };
    let ruled = || rules.into_iter().flat_map(Rules::objects).filter(|(.., exists)| *exists);
    for (class, name) in ruled().filter_map(|(class, name, _)| Some((class, name?))) {
        provider.object(class, name, Source::Provided);
    }
    provide_addressed(&mut provider, steps);
    let is_created = |class| {
        steps.iter().any(|step| matches!(step.form.operation, Operation::Create(own) if model.is_a(own, class)))
    };
    for (class, ..) in ruled().filter(|&(class, name, _)| name.is_none() && !is_created(class)) {
        provider.instance(class, Source::Provided);
    }
}

fn provide_addressed(provider: &mut Provider<'_>, steps: &[Step]) {
    let model = provider.model;
    for (index, step) in steps.iter().enumerate() {
        // What an action or a CREATE may have made is theirs to make.
        let may_make = |step: &Step| matches!(step.form.operation, Operation::Action(..) | Operation::Create(_));
        let mut is_gone = false;
        for expectation in &step.form.expectations {
            let is_own = expectation.is_about_own_object(step.form.operation);
            match (expectation.what, &expectation.at) {
                (Expected::NoObject(_), _) => is_gone |= is_own && expectation.attributes.is_empty(),
                (Expected::Object(class), None) if !is_own && !steps[..=index].iter().any(may_make) => {
                    provider.instance(class, Source::Provided);
                }
                (Expected::Object(class), Some(Address::Name(name))) if !steps[..=index].iter().any(may_make) => {
                    provider.object(class, name, Source::Provided);
                }
                _ => {}
            }
        }
        let Some(class) = step.form.operation.class() else { continue };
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
            provider.object(class, &reference, Source::Provided);
        }
        let is_missed = expects(CmipError::NoSuchObjectInstance) || expects(CmipError::InvalidObjectInstance);
        let mut created = steps[..index].iter().filter_map(|earlier| match earlier.form.operation {
            Operation::Create(class) if !earlier.form.expects_error() && earlier.invalid.is_none() => {
                Some((class, &earlier.at))
            }
            _ => None,
        });
        match &step.at {
            _ if is_missed || is_gone && matches!(step.form.operation, Operation::Wait(..)) => {}
            Some(Address::Deferred(_)) => {}
            Some(Address::Name(name))
                if created.any(|(_, at)| matches!(at, Some(Address::Name(made)) if made.contains(name))) => {}
            Some(Address::Name(name)) if is_create && !expects(CmipError::DuplicateManagedObjectInstance) => {
                provider.vacancy(class, name);
            }
            Some(Address::Name(name)) => provider.object(class, name, Source::Provided),
            None if is_create => drop(provider.superior_for(class, &naming::automatic_bindings(model, class))),
            None if created.any(|(made, _)| model.is_a(made, class)) => {}
            None => provider.instance(class, Source::Provided),
        }
    }
}

struct Provider<'p> {
    model: &'p Model,
    tree: &'p mut Tree,
}

impl Provider<'_> {
    /// Makes this object exist. One that was only made up for another trigger may change its class for this one.
    fn object(&mut self, class: Id<Class>, name: &ObjectName, source: Source) {
        let model = self.model;
        let Some(oid) = model[class].head.known_oid() else { return };
        match self.tree.get_mut(name) {
            None => self.superiors(class, name),
            Some(_) if source == Source::Presumed => return,
            Some(object) if object.is_a(model, oid) => {
                if object.source == Source::Presumed {
                    object.source = source;
                }
                return;
            }
            Some(object) if object.source == Source::Presumed => {}
            Some(object)
                if object.source == Source::Provided && object.class.is_some_and(|own| model.is_a(class, own)) => {}
            Some(_) => return,
        }
        if let Some(object) = self.tree.fresh(model, class, name, source) {
            self.tree.insert(model, name.clone(), object);
        }
    }

    fn superiors(&mut self, class: Id<Class>, name: &ObjectName) {
        if let ([.., above, own], Some(superior)) = (&name.0[..], name.superior())
            && self.tree.get(&superior).is_none()
            && let Some(class) = naming::superior_class(self.model, class, &own.attribute, &above.attribute)
        {
            self.object(class, &superior, Source::Presumed);
        }
    }

    /// Makes room for a CREATE: the superiors are there, and nothing made up for an earlier case has the name.
    fn vacancy(&mut self, class: Id<Class>, name: &ObjectName) {
        self.superiors(class, name);
        if self.tree.subtree(name).all(|(_, object)| matches!(object.source, Source::Provided | Source::Presumed)) {
            let names: Vec<_> = self.tree.subtree(name).map(|(name, _)| name.clone()).collect();
            names.iter().for_each(|name| self.tree.remove(name));
        }
    }

    /// Makes some object of this class exist.
    fn instance(&mut self, class: Id<Class>, source: Source) {
        if self.tree.instance_of(self.model, class).is_none()
            && let Some(name) = self.superior_for(class, &self.model.bindings_of(class).collect::<Vec<_>>())
        {
            self.object(class, &name, source);
        }
    }

    /// Makes a superior for an object of this class exist under one of these bindings, and gives a free name there.
    fn superior_for(&mut self, class: Id<Class>, bindings: &[&NameBinding]) -> Option<ObjectName> {
        let model = self.model;
        let mut name = ObjectName::default();
        let way = naming::way_up(model, class, bindings);
        let top = way.last().map_or(Some(class), |binding| binding.superior.clone().ok())?;
        let mut attribute = naming::own_attribute(model, top)?;
        for binding in way.into_iter().rev() {
            let superior = binding.superior.clone().ok()?;
            name = match self.tree.instance_of(model, superior) {
                Some(found) => found.clone(),
                None => {
                    let made = self.tree.free_name(model, &name, &attribute)?;
                    self.object(superior, &made, Source::Presumed);
                    made
                }
            };
            attribute = naming::attribute_of(model, binding)?;
        }
        self.tree.free_name(model, &name, &attribute)
    }
}
