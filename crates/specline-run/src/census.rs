//! Asks the element which objects it has: by a filter on their classes where it takes one, and as seldom as is right.

use std::collections::BTreeMap;

use itertools::Itertools;
use specline_asn1::Oid;
use specline_element::filter::{Filter, Relation};
use specline_element::{AttributeValue, Reply, Request, Scope, Service, actual_class, global_form, object_class};
use specline_gdmo::{Class, Id, Model, ObjectName};

use crate::conversation::{Attempt, Conversation, Setback};
use crate::record::Purpose;
use crate::{Object, Symptom, describe};

/// How many of several objects a message names.
const MOST_NAMED: usize = 5;

/// The objects that an element reports.
#[derive(Debug, Default)]
pub(crate) struct Census {
    /// The classes that it was asked for. None if it was asked for all.
    classes: Option<Vec<Oid>>,
    /// By class.
    objects: BTreeMap<Oid, Vec<ObjectName>>,
    /// Why the element did not list them all.
    refusal: Option<String>,
    /// Whether an action or a deletion may have changed which objects there are since it was taken.
    is_outdated: bool,
}

/// Those that are kept for a run.
#[derive(Debug, Default)]
pub(crate) struct Censuses {
    /// The newest is last.
    taken: Vec<Census>,
    /// Whether the element has refused a filter, or has left out objects that pass it.
    distrusts_filters: bool,
}

impl Censuses {
    pub(crate) fn outdate(&mut self) {
        self.taken.iter_mut().for_each(|census| census.is_outdated = true);
    }

    pub(crate) fn is_outdated(&self, classes: &[Oid]) -> bool {
        self.position(classes).is_some_and(|index| self.taken[index].is_outdated)
    }

    /// Where the newest is that covers these classes.
    fn position(&self, classes: &[Oid]) -> Option<usize> {
        let covers = |own: &Vec<Oid>| classes.iter().all(|class| own.contains(class));
        self.taken.iter().rposition(|census| census.classes.as_ref().is_none_or(covers))
    }

    /// Gives its place.
    fn keep(&mut self, census: Census) -> usize {
        self.taken.retain(|older| census.classes.is_some() && older.classes != census.classes);
        self.taken.push(census);
        self.taken.len() - 1
    }
}

impl Census {
    /// The objects of exactly this class; none if the element did not list them all.
    pub(crate) fn complete(&self, class: &Oid) -> Option<Vec<Object>> {
        self.refusal.is_none().then(|| self.of_classes(std::slice::from_ref(class)).collect())
    }

    /// Whether the element has listed its objects, and none is of these classes.
    pub(crate) fn has_none(&self, classes: &[Oid]) -> bool {
        self.refusal.is_none() && self.of_classes(classes).next().is_none()
    }

    fn of_classes(&self, classes: &[Oid]) -> impl Iterator<Item = Object> {
        let groups = self.objects.iter().filter(|(class, _)| classes.contains(class));
        groups.flat_map(|(class, names)| names.iter().map(|name| Object { class: class.clone(), name: name.clone() }))
    }

    /// The one instance of a class, whose own and whose subclasses' registrations are `family`.
    pub(crate) fn only(&self, model: &Model, class: Id<Class>, family: &[Oid]) -> Attempt<Object> {
        let first = self.of_classes(family).take(MOST_NAMED).collect_vec();
        let actual = match (&first[..], &self.refusal) {
            ([only], _) => return Ok(only.clone()),
            ([], Some(refusal)) => format!("the element does not list its objects: {refusal}"),
            ([], None) => "the element reports none".into(),
            (several, _) => {
                let count: usize = family.iter().unique().filter_map(|own| self.objects.get(own)).map(Vec::len).sum();
                let names = several.iter().map(|object| model.name_to_string(&object.name)).join(", ");
                format!("the element reports {count}: {names}{}", if count > MOST_NAMED { ", ..." } else { "" })
            }
        };
        let class = model[class].head.name();
        let expected = format!("one {class}; else name it with AT, or in the target's entry for the class");
        Err(Setback::blocked(Symptom::NoObject, expected, actual))
    }
}

impl Conversation<'_> {
    /// The one that is kept for these classes. It is taken when the run first needs it.
    pub(crate) fn usual_census(&mut self, classes: &[Oid]) -> Attempt<&Census> {
        let index = match self.state.censuses.position(classes) {
            Some(index) => index,
            None => self.renew_census(classes)?,
        };
        Ok(&self.state.censuses.taken[index])
    }

    /// Makes sure that the one kept for these classes is not outdated.
    pub(crate) fn update_census(&mut self, classes: &[Oid]) -> Attempt {
        if self.state.censuses.is_outdated(classes) {
            self.renew_census(classes)?;
        }
        self.usual_census(classes).map(drop)
    }

    /// Takes one, keeps it, and gives its place.
    pub(crate) fn renew_census(&mut self, classes: &[Oid]) -> Attempt<usize> {
        let census = self.take_census(classes)?;
        Ok(self.state.censuses.keep(census))
    }

    /// If a filter finds no object of these classes, the whole tree is read to see whether the filter is at fault.
    /// That is done at most once for a run.
    pub(crate) fn rule_out_filter(&mut self, classes: &[Oid]) -> Attempt {
        let has_none = self.usual_census(classes)?.has_none(classes);
        if !has_none || self.state.censuses.taken.iter().any(|census| census.classes.is_none()) {
            return Ok(());
        }
        let whole = self.ask_for_objects(None)?;
        self.state.censuses.distrusts_filters |= whole.of_classes(classes).next().is_some();
        self.state.censuses.keep(whole);
        Ok(())
    }

    /// Asks for at least the objects of these classes.
    pub(crate) fn take_census(&mut self, classes: &[Oid]) -> Attempt<Census> {
        if !self.state.released(|| self.element.takes_scopes())? {
            return Ok(Census { refusal: Some("it has not agreed to scoping".into()), ..Census::default() });
        }
        if !self.state.censuses.distrusts_filters && self.state.released(|| self.element.takes_filters())? {
            let census = self.ask_for_objects(Some(classes));
            // A request that the element rejects, or dies of, is not tried again either.
            self.state.censuses.distrusts_filters = match &census {
                Ok(census) => census.refusal.is_some(),
                Err(setback) => matches!(setback, Setback::Rig(_)),
            };
            if !census.as_ref().is_ok_and(|census| census.refusal.is_some()) {
                return census;
            }
        }
        self.ask_for_objects(None)
    }

    fn ask_for_objects(&mut self, classes: Option<&[Oid]>) -> Attempt<Census> {
        let request = Request {
            scope: Scope::WholeSubtree,
            filter: classes.map(|classes| is_of_any(classes).encode()),
            ..Request::to(actual_class(), ObjectName::default(), Service::Get(Some(vec![object_class()])))
        };
        let replies = self.submit(Purpose::Probe, &request)?;
        let is_unplaced = |reply: &&Reply| reply.object_class().is_none() || reply.name.is_none();
        let refusal = replies.iter().filter(is_unplaced).find_map(|reply| reply.refusal.as_ref());
        let mut census = Census {
            classes: classes.map(Vec::from),
            refusal: refusal.map(|why| describe::refusal(self.model, why)),
            ..Census::default()
        };
        for (class, name) in replies.into_iter().filter_map(|reply| reply.object_class().zip(reply.name)) {
            census.objects.entry(class).or_default().push(name);
        }
        Ok(census)
    }
}

/// The filter that objects of these classes pass.
fn is_of_any(classes: &[Oid]) -> Filter {
    let is_of = |class| {
        Filter::Compare(Relation::Equality, AttributeValue { attribute: object_class(), value: global_form(class) })
    };
    classes.iter().unique().map(is_of).exactly_one().unwrap_or_else(|several| Filter::Or(several.collect()))
}
