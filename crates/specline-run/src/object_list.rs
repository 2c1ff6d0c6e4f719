//! Asks the element which objects it has, and caches the answers.
//!
//! The runner filters on `objectClass` if the element supports filters. Otherwise it reads the names of the whole tree.

use std::collections::BTreeMap;

use itertools::Itertools;
use specline_asn1::Oid;
use specline_element::filter::Filter;
use specline_element::{Reply, Request, Scope, Service, actual_class, object_class};
use specline_gdmo::{Class, Id, Model, ObjectName};

use crate::executor::{Executor, StepError, StepResult};
use crate::record::Purpose;
use crate::{Object, Symptom, describe};

/// The most objects that one error message names.
const MOST_NAMED: usize = 5;

/// The element's answer to one request for its objects.
#[derive(Debug, Default)]
pub(crate) struct ObjectList {
    /// The classes that were asked for, or `None` if the whole tree was read.
    classes: Option<Vec<Oid>>,
    /// The names of the objects, by class.
    objects: BTreeMap<Oid, Vec<ObjectName>>,
    /// The reason, if the element did not list all the objects.
    refusal: Option<String>,
    /// Whether objects may have appeared or gone since the list was fetched, for example through an action.
    is_outdated: bool,
}

/// The object lists that a run has cached.
#[derive(Debug, Default)]
pub(crate) struct ObjectLists {
    /// The newest is last.
    lists: Vec<ObjectList>,
    /// Whether the element has refused a filter, or has left out objects that pass one. No more filters are then sent.
    distrusts_filters: bool,
}

impl ObjectLists {
    pub(crate) fn mark_outdated(&mut self) {
        for list in &mut self.lists {
            list.is_outdated = true;
        }
    }

    pub(crate) fn is_outdated(&self, classes: &[Oid]) -> bool {
        self.position(classes).is_some_and(|index| self.lists[index].is_outdated)
    }

    /// The index of the newest list that covers all these classes.
    fn position(&self, classes: &[Oid]) -> Option<usize> {
        let covers = |own: &Vec<Oid>| classes.iter().all(|class| own.contains(class));
        self.lists.iter().rposition(|list| list.classes.as_ref().is_none_or(covers))
    }

    /// Caches a list, drops the lists that it supersedes, and returns its index.
    fn keep(&mut self, list: ObjectList) -> usize {
        self.lists.retain(|older| list.classes.is_some() && older.classes != list.classes);
        self.lists.push(list);
        self.lists.len() - 1
    }
}

impl ObjectList {
    /// The objects of exactly this class, or `None` if the element did not list all its objects.
    pub(crate) fn all_of_class(&self, class: &Oid) -> Option<Vec<Object>> {
        self.refusal.is_none().then(|| self.of_classes(std::slice::from_ref(class)).collect())
    }

    /// Whether the element has listed all its objects, and none is of these classes.
    pub(crate) fn has_none(&self, classes: &[Oid]) -> bool {
        self.refusal.is_none() && self.of_classes(classes).next().is_none()
    }

    fn of_classes(&self, classes: &[Oid]) -> impl Iterator<Item = Object> {
        let groups = self.objects.iter().filter(|(class, _)| classes.contains(class));
        groups.flat_map(|(class, names)| names.iter().map(|name| Object { class: class.clone(), name: name.clone() }))
    }

    /// The only instance of a class. If there are none or several, the case is blocked. `family` holds the identifiers
    /// of the class and its subclasses.
    pub(crate) fn only_instance(&self, model: &Model, class: Id<Class>, family: &[Oid]) -> StepResult<Object> {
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
        Err(StepError::blocked(Symptom::NoObject, expected, actual))
    }
}

impl Executor<'_> {
    /// The cached list for these classes, even if it is outdated. It is fetched when the run first needs it.
    pub(crate) fn cached_object_list(&mut self, classes: &[Oid]) -> StepResult<&ObjectList> {
        let index = match self.state.object_lists.position(classes) {
            Some(index) => index,
            None => self.renew_object_list(classes)?,
        };
        Ok(&self.state.object_lists.lists[index])
    }

    /// Makes sure that a list for these classes is cached, and is not outdated.
    pub(crate) fn update_object_list(&mut self, classes: &[Oid]) -> StepResult {
        if self.state.object_lists.is_outdated(classes) {
            self.renew_object_list(classes)?;
        }
        self.cached_object_list(classes).map(drop)
    }

    /// Fetches a list, caches it, and returns its index.
    pub(crate) fn renew_object_list(&mut self, classes: &[Oid]) -> StepResult<usize> {
        let list = self.fetch_object_list(classes)?;
        Ok(self.state.object_lists.keep(list))
    }

    /// If a filter found no object of these classes, reads the whole tree to see whether the element's filtering is at
    /// fault. This is done at most once in a run.
    pub(crate) fn verify_empty_filter_result(&mut self, classes: &[Oid]) -> StepResult {
        let has_none = self.cached_object_list(classes)?.has_none(classes);
        let has_read_whole_tree = self.state.object_lists.lists.iter().any(|list| list.classes.is_none());
        if !has_none || has_read_whole_tree {
            return Ok(());
        }
        let whole = self.ask_for_objects(None)?;
        self.state.object_lists.distrusts_filters |= whole.of_classes(classes).next().is_some();
        self.state.object_lists.keep(whole);
        Ok(())
    }

    /// Asks the element for the objects of these classes, without using the cache. The list may hold other classes too.
    pub(crate) fn fetch_object_list(&mut self, classes: &[Oid]) -> StepResult<ObjectList> {
        if !self.state.unlocked(|| self.element.takes_scopes())? {
            return Ok(ObjectList { refusal: Some("it has not agreed to scoping".into()), ..ObjectList::default() });
        }
        if !self.state.object_lists.distrusts_filters && self.state.unlocked(|| self.element.takes_filters())? {
            let list = self.ask_for_objects(Some(classes));
            // The filter is not sent again if the element refuses it, rejects the request or crashes.
            self.state.object_lists.distrusts_filters = match &list {
                Ok(list) => list.refusal.is_some(),
                Err(error) => matches!(error, StepError::Rig(_)),
            };
            if !list.as_ref().is_ok_and(|list| list.refusal.is_some()) {
                return list;
            }
        }
        self.ask_for_objects(None)
    }

    /// Sends one scoped GET for the objects of these classes, or for all objects.
    fn ask_for_objects(&mut self, classes: Option<&[Oid]>) -> StepResult<ObjectList> {
        let request = Request {
            scope: Scope::WholeSubtree,
            filter: classes.map(|classes| Filter::of_classes(classes).encode()),
            ..Request::to(actual_class(), ObjectName::default(), Service::Get(Some(vec![object_class()])))
        };
        let replies = self.submit(Purpose::Probe, &request)?;
        // An error from one object still shows that the object exists. Any other error means that the list is
        // incomplete.
        let names_no_object = |reply: &&Reply| reply.object_class().is_none() || reply.name.is_none();
        let refusal = replies.iter().filter(names_no_object).find_map(|reply| reply.refusal.as_ref());
        let mut list = ObjectList {
            classes: classes.map(Vec::from),
            refusal: refusal.map(|why| describe::refusal(self.model, why)),
            ..ObjectList::default()
        };
        for (class, name) in replies.into_iter().filter_map(|reply| reply.object_class().zip(reply.name)) {
            list.objects.entry(class).or_default().push(name);
        }
        Ok(list)
    }
}
