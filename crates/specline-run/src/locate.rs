//! Finds a line's object: by its address, or for a line that has none, by asking the element.

use specline_asn1::Oid;
use specline_case::{Address, Operation, Step};
use specline_gdmo::{Class, Id, Model};

use crate::Object;
use crate::conversation::{Attempt, Conversation, Setback, registration};
use crate::record::Purpose;

/// The registrations of a class and its subclasses.
fn family(model: &Model, wanted: Id<Class>) -> Vec<Oid> {
    let classes = model.all::<Class>().filter(|&(id, _)| model.is_a(id, wanted));
    classes.filter_map(|(_, class)| class.head.known_oid().cloned()).collect()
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
        let (model, family) = (self.model, family(self.model, class));
        self.usual_census(&family)?.only(model, class, &family)
    }

    /// Finds the usual object of a class, before a case has sent any trigger. What an earlier test found is kept,
    /// unless an action or a deletion since then has removed that object, or may have made it.
    pub(crate) fn find_usual_object(&mut self, class: Id<Class>) -> Attempt {
        if self.state.entries.contains_key(&class) || !self.state.located.insert(class) {
            return Ok(());
        }
        let (model, family) = (self.model, family(self.model, class));
        if self.state.censuses.is_outdated(&family) {
            let is_there = match self.usual_census(&family)?.only(model, class, &family) {
                Ok(object) => self.exists(Purpose::Probe, &object)? == Ok(true),
                Err(_) => false,
            };
            if !is_there {
                self.renew_census(&family)?;
            }
        }
        self.rule_out_filter(&family)
    }

    /// The same, for a case that may have created or deleted one since.
    pub(crate) fn present_object(&mut self, class: Id<Class>) -> Attempt<Object> {
        if self.state.entries.contains_key(&class) {
            return self.usual_object(class);
        }
        let family = family(self.model, class);
        self.take_census(&family)?.only(self.model, class, &family)
    }

    /// The one instance that the element reports now; none if it lists its objects, and none is of this class.
    pub(crate) fn present_object_if_any(&mut self, class: Id<Class>) -> Attempt<Option<Object>> {
        let family = family(self.model, class);
        let census = self.take_census(&family)?;
        (!census.has_none(&family)).then(|| census.only(self.model, class, &family)).transpose()
    }

    /// The objects of exactly this class that are there now; none if the element does not list them. The element is
    /// asked only if it may have made or removed some that the runner does not know of.
    pub(crate) fn objects_of(&mut self, class: &Oid) -> Attempt<Option<Vec<Object>>> {
        let classes = std::slice::from_ref(class);
        if self.state.censuses.is_outdated(classes) {
            return self.objects_now(class);
        }
        let mut objects = self.usual_census(classes)?.complete(class);
        let created = self.state.ledger.debts().filter_map(|(_, debt)| debt.created());
        if let Some(objects) = &mut objects {
            objects.extend(created.filter(|object| object.class == *class).cloned());
        }
        Ok(objects)
    }

    /// The same, and the element is always asked.
    pub(crate) fn objects_now(&mut self, class: &Oid) -> Attempt<Option<Vec<Object>>> {
        Ok(self.take_census(std::slice::from_ref(class))?.complete(class))
    }
}
