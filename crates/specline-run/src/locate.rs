//! Finds a line's object: by its address, or for a line that has none, by asking the element.

use itertools::Itertools;
use specline_asn1::Oid;
use specline_case::element::{Reply, Request, Scope, Service, actual_class, object_class};
use specline_case::{Address, Operation, Step};
use specline_gdmo::{Class, Id, Model, ObjectName};

use crate::conversation::{Attempt, Conversation, Setback, registration};
use crate::record::Purpose;
use crate::{Object, Symptom, describe};

/// How many of several objects a message names.
const MOST_NAMED: usize = 5;

/// The objects that an element reports.
#[derive(Debug)]
pub(crate) struct Census {
    /// By class.
    objects: Vec<(Oid, Vec<ObjectName>)>,
    /// Why the element did not list them all.
    refusal: Option<String>,
}

impl Census {
    fn new(model: &Model, replies: Vec<Reply>) -> Self {
        let refused = replies.iter().filter(|reply| reply.object_class().is_none() || reply.name.is_none());
        let refusal = refused.flat_map(|reply| &reply.refusal).next().map(|why| describe::refusal(model, why));
        let found = replies.into_iter().filter_map(|reply| reply.object_class().zip(reply.name));
        Self { objects: found.into_group_map().into_iter().sorted().collect(), refusal }
    }

    fn instances(&self, model: &Model, wanted: Id<Class>) -> Vec<Object> {
        let family = model.all::<Class>().filter(|&(id, _)| model.is_a(id, wanted));
        self.of_classes(&family.filter_map(|(_, class)| class.head.known_oid()).collect_vec())
    }

    /// The objects of exactly this class; none if the element did not list them all.
    pub(crate) fn complete(&self, class: &Oid) -> Option<Vec<Object>> {
        self.refusal.is_none().then(|| self.of_classes(&[class]))
    }

    fn of_classes(&self, family: &[&Oid]) -> Vec<Object> {
        let groups = self.objects.iter().filter(|(class, _)| family.contains(&class));
        groups
            .flat_map(|(class, names)| names.iter().map(|name| Object { class: class.clone(), name: name.clone() }))
            .collect()
    }

    fn only(&self, model: &Model, class: Id<Class>) -> Attempt<Object> {
        let actual = match (&self.instances(model, class)[..], &self.refusal) {
            ([only], _) => return Ok(only.clone()),
            ([], Some(refusal)) => format!("the element does not list its objects: {refusal}"),
            ([], None) => "the element reports none".into(),
            (several, _) => format!(
                "the element reports {}: {}{}",
                several.len(),
                several.iter().take(MOST_NAMED).map(|object| model.name_to_string(&object.name)).join(", "),
                if several.len() > MOST_NAMED { ", ..." } else { "" }
            ),
        };
        let class = model[class].head.name();
        let expected = format!("one {class}; else name it with AT, or in the target's entry for the class");
        Err(Setback::blocked(Symptom::NoObject, expected, actual))
    }
}

impl Conversation<'_> {
    /// The object of the line at `index`. None for a CREATE that leaves the name to the element.
    pub(crate) fn object_of(&mut self, step: &Step, index: usize, class: Id<Class>) -> Attempt<Option<Object>> {
        match (&step.at, step.form.operation) {
            (None, Operation::Create(_)) => Ok(None),
            (at, _) => self.find(index, class, at.as_ref()).map(Some),
        }
    }

    /// The object that an address means after the first `index` lines.
    pub(crate) fn find(&mut self, index: usize, class: Id<Class>, at: Option<&Address>) -> Attempt<Object> {
        let model = self.model;
        let name = match at {
            Some(Address::Name(name)) => name.clone(),
            Some(Address::Deferred(reference)) => {
                let name = self.past().name(reference)?;
                self.state.named_in_replies.extend(reference.is_reply.then(|| name.clone()));
                name
            }
            None => {
                let mut earlier = self.state.progress.history[..index].iter().map(|line| line.form.operation);
                let has_changed_class = earlier.clone().any(|operation| {
                    matches!(operation, Operation::Create(own) | Operation::Delete(own) if model.is_a(own, class))
                });
                let has_acted = earlier.any(|operation| matches!(operation, Operation::Action(..)));
                return match self.usual_object(class) {
                    Ok(_) | Err(Setback::Judged(..)) if has_changed_class => self.present_object(class),
                    Err(Setback::Judged(..)) if has_acted => self.present_object(class),
                    usual => usual,
                };
            }
        };
        Ok(Object { class: registration(&model[class].head)?, name })
    }

    /// The target's entry for a class, or else its one instance as the element was before the case.
    pub(crate) fn usual_object(&mut self, class: Id<Class>) -> Attempt<Object> {
        if let Some(name) = self.state.entries.get(&class) {
            return Ok(Object { class: registration(&self.model[class].head)?, name: name.clone() });
        }
        let model = self.model;
        self.usual_census()?.only(model, class)
    }

    /// The same, for a case that may have created or deleted one since.
    pub(crate) fn present_object(&mut self, class: Id<Class>) -> Attempt<Object> {
        if self.state.entries.contains_key(&class) {
            return self.usual_object(class);
        }
        self.take_census()?.only(self.model, class)
    }

    /// The one instance that the element reports now; none if it lists its objects, and none is of this class.
    pub(crate) fn present_object_if_any(&mut self, class: Id<Class>) -> Attempt<Option<Object>> {
        let census = self.take_census()?;
        let has_none = census.refusal.is_none() && census.instances(self.model, class).is_empty();
        (!has_none).then(|| census.only(self.model, class)).transpose()
    }

    /// The objects of exactly this class that are there now; none if the element does not list them.
    pub(crate) fn objects_of(&mut self, class: &Oid) -> Attempt<Option<Vec<Object>>> {
        if self.state.is_census_outdated {
            return Ok(self.take_census()?.complete(class));
        }
        let mut objects = self.usual_census()?.complete(class);
        let created = self.state.ledger.debts().filter_map(|(_, debt)| debt.created());
        if let Some(objects) = &mut objects {
            objects.extend(created.filter(|object| object.class == *class).cloned());
        }
        Ok(objects)
    }

    /// The one that was taken for this test.
    pub(crate) fn usual_census(&mut self) -> Attempt<&Census> {
        self.state.is_census_outdated &= self.state.census.is_some();
        let census = self.state.census.take().map_or_else(|| self.take_census(), Ok)?;
        Ok(self.state.census.insert(census))
    }

    pub(crate) fn take_census(&mut self) -> Attempt<Census> {
        if !self.state.released(|| self.element.takes_scopes())? {
            return Ok(Census { objects: vec![], refusal: Some("it has not agreed to scoping".into()) });
        }
        let request = Request::to(actual_class(), ObjectName::default(), Service::Get(Some(vec![object_class()])));
        let replies = self.submit(Purpose::Probe, &Request { scope: Scope::WholeSubtree, ..request })?;
        Ok(Census::new(self.model, replies))
    }
}
