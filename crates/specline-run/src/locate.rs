//! Finds the object that a line goes to.
//!
//! A line with no `AT` goes to the *default object* of its class. That is the target's entry for the class, or else the
//! only instance that the element reports.

use specline_asn1::Oid;
use specline_case::{Address, Operation, Step};
use specline_gdmo::{Class, Id};

use crate::Object;
use crate::executor::{Executor, StepError, StepResult, registration};
use crate::record::Purpose;

impl Executor<'_> {
    /// The object of the line at `index`. `None` for a CREATE that leaves the name to the element.
    pub(crate) fn object_of(&mut self, step: &Step, index: usize, class: Id<Class>) -> StepResult<Option<Object>> {
        match (&step.at, step.form.operation) {
            (None, Operation::Create(_)) => Ok(None),
            (at, _) => self.find(index, class, at.as_ref()).map(Some),
        }
    }

    /// The object that an address means after the first `index` lines have run.
    pub(crate) fn find(&mut self, index: usize, class: Id<Class>, at: Option<&Address>) -> StepResult<Object> {
        let model = self.model;
        let name = match at {
            Some(Address::Name(name)) => name.clone(),
            Some(Address::Deferred(reference)) => {
                let name = self.past().name(reference)?;
                if reference.is_reply {
                    self.state.named_in_replies.push(name.clone());
                }
                name
            }
            None => {
                let mut earlier = self.state.progress.history[..index].iter().map(|line| line.form.operation);
                let has_changed_class = earlier.clone().any(|operation| {
                    matches!(operation, Operation::Create(own) | Operation::Delete(own) if model.is_a(own, class))
                });
                let has_acted = earlier.any(|operation| matches!(operation, Operation::Action(..)));
                // Ask the element again if an earlier line created or deleted an object of this class. Also ask again
                // if no default object was found, and an earlier action may have made one.
                return match self.default_object(class) {
                    Ok(_) | Err(StepError::Judged(..)) if has_changed_class => self.current_default_object(class),
                    Err(StepError::Judged(..)) if has_acted => self.current_default_object(class),
                    usual => usual,
                };
            }
        };
        Ok(Object { class: registration(&model[class].head)?, name })
    }

    /// The default object of a class, as the element was before the case.
    pub(crate) fn default_object(&mut self, class: Id<Class>) -> StepResult<Object> {
        if let Some(name) = self.state.target_objects.get(&class) {
            return Ok(Object { class: registration(&self.model[class].head)?, name: name.clone() });
        }
        let model = self.model;
        let family = model.family(class);
        self.cached_object_list(&family)?.only_instance(model, class, &family)
    }

    /// Finds the default object of a class, before the case sends any trigger. This is done once in each test. What an
    /// earlier test found is kept, unless an action or a deletion has since removed that object, or may have made one.
    pub(crate) fn locate_default_object(&mut self, class: Id<Class>) -> StepResult {
        if self.state.target_objects.contains_key(&class) || !self.state.located.insert(class) {
            return Ok(());
        }
        let model = self.model;
        let family = model.family(class);
        if self.state.object_lists.is_outdated(&family) {
            let is_there = match self.cached_object_list(&family)?.only_instance(model, class, &family) {
                Ok(object) => self.exists(Purpose::Probe, &object)? == Ok(true),
                Err(_) => false,
            };
            if !is_there {
                self.renew_object_list(&family)?;
            }
        }
        self.verify_empty_filter_result(&family)
    }

    /// The default object of a class as the element is now, for a case that may have created or deleted an instance.
    pub(crate) fn current_default_object(&mut self, class: Id<Class>) -> StepResult<Object> {
        if self.state.target_objects.contains_key(&class) {
            return self.default_object(class);
        }
        let family = self.model.family(class);
        self.fetch_object_list(&family)?.only_instance(self.model, class, &family)
    }

    /// The only instance that the element reports now. `None` if it lists all its objects and none is of this class.
    pub(crate) fn only_instance_if_any(&mut self, class: Id<Class>) -> StepResult<Option<Object>> {
        let family = self.model.family(class);
        let list = self.fetch_object_list(&family)?;
        if list.has_none(&family) { Ok(None) } else { list.only_instance(self.model, class, &family).map(Some) }
    }

    /// The objects of exactly this class that exist now, or `None` if the element does not list them. The element is
    /// asked only if the cached list is outdated. Otherwise the objects that the case created are added to that list.
    pub(crate) fn known_objects_of(&mut self, class: &Oid) -> StepResult<Option<Vec<Object>>> {
        let classes = std::slice::from_ref(class);
        if self.state.object_lists.is_outdated(classes) {
            return self.fetch_objects_of(class);
        }
        let mut objects = self.cached_object_list(classes)?.all_of_class(class);
        let created = self.state.ledger.debts().filter_map(|(_, debt)| debt.created());
        if let Some(objects) = &mut objects {
            objects.extend(created.filter(|object| object.class == *class).cloned());
        }
        Ok(objects)
    }

    /// Asks the element for the objects of exactly this class. `None` if it does not list them.
    pub(crate) fn fetch_objects_of(&mut self, class: &Oid) -> StepResult<Option<Vec<Object>>> {
        Ok(self.fetch_object_list(std::slice::from_ref(class))?.all_of_class(class))
    }
}
