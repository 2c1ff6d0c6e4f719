//! Lists the objects that a scoped line might reach, works out which it selects, and saves those.

use std::collections::BTreeMap;

use itertools::Itertools;
use specline_asn1::Oid;
use specline_case::{Operation, Scoping};
use specline_element::{AttributeValue, CmipError, Refusal, Reply, Request, Scope, Service};
use specline_gdmo::{Class, Field, Model, ObjectName};
use specline_procedure::{Listing, RestoreMethod};

use crate::answer::TriggerReply;
use crate::executor::{Executor, StepError, StepResult, merge_replies};
use crate::read_back::why_unread;
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Object, Reason, Symptom, Verdict, describe};

/// The most objects that one line may change or delete.
const MOST_CHANGED: usize = 10_000;

/// The objects at and under a base object, as one GET showed them.
pub(crate) type Listed = BTreeMap<ObjectName, ListedObject>;

pub(crate) struct ListedObject {
    pub class: Oid,
    pub reply: Reply,
    /// Whether the line selects it. `None` if that cannot be worked out from what was read.
    pub is_selected: Option<bool>,
}

/// What a running scoped line knows about its objects.
#[derive(Default)]
pub(crate) struct SelectedObjects {
    /// The objects before the trigger.
    pub before: Listed,
    /// The objects after the trigger, once they have been read.
    pub after: Option<Listed>,
    /// The object of each of the line's replies, in the same order. `None` for a refusal of the whole request.
    pub answered: Vec<Option<Object>>,
}

impl SelectedObjects {
    /// The objects before the trigger, and as they were last listed.
    pub(crate) fn both(&self) -> (&Listed, &Listed) {
        (&self.before, self.after.as_ref().unwrap_or(&self.before))
    }
}

impl ListedObject {
    /// Whether the element said that the object does not have this attribute.
    pub(crate) fn lacks(&self, attribute: &Oid) -> bool {
        let status = self.reply.refusal.as_ref().and_then(|refusal| refusal.status_of(attribute));
        status == Some(CmipError::NoSuchAttribute)
    }

    pub(crate) fn object(&self, name: &ObjectName) -> Object {
        Object { class: self.class.clone(), name: name.clone() }
    }
}

/// Whether an object that was listed with this reply is in the scope and passes the filter.
fn is_selected(model: &Model, scoping: &Scoping, level: usize, object: &ListedObject) -> Option<bool> {
    if !scoping.scope.levels().contains(&level) {
        return Some(false);
    }
    let Some(filter) = &scoping.sent_filter else { return Some(true) };
    filter.evaluate(&model.schema, &|attribute| match object.reply.attribute(attribute) {
        Some(value) => Some(Some(value.to_vec())),
        None => object.lacks(attribute).then_some(None),
    })
}

/// Whether a refusal is the answer to the whole request, and not that of one selected object.
fn refuses_request(reply: &Reply) -> bool {
    use CmipError::{ComplexityLimitation, InvalidFilter, InvalidScope, SyncNotSupported};
    reply.refusal.as_ref().is_some_and(|refusal| {
        let is_about_request = [ComplexityLimitation, InvalidFilter, InvalidScope, SyncNotSupported];
        let names_nothing = reply.name.is_none() && refusal.attributes.is_empty();
        names_nothing || refusal.is_wrong_object() || is_about_request.contains(&refusal.error)
    })
}

impl Executor<'_> {
    /// Lists the objects before the trigger, and saves the attribute of those that the line may change.
    pub(crate) fn select(&mut self, listing: &Listing<'_>, line: &mut RunningLine<'_>) -> StepResult {
        self.check_functional_units(listing.scoping)?;
        let operation = line.step.form.operation;
        let is_get = matches!(operation, Operation::Get(..));
        if is_get && line.step.must_be_refused() {
            return Ok(());
        }
        let listed = match self.list(Purpose::Save, listing, line.object()?)? {
            Ok(listed) => listed,
            // A missing base object may be just the error that the line expects.
            Err(refusal) if refusal.is_wrong_object() && line.step.form.expects_error() => Listed::new(),
            Err(refusal) if refusal.is_wrong_object() => {
                let actual = describe::refusal(self.model, &refusal);
                return Err(StepError::blocked(Symptom::NoObject, "the base object", actual));
            }
            Err(refusal) => return Err(self.unlisted(&refusal)),
        };
        let reached = listed.values().filter(|object| object.is_selected != Some(false)).count();
        if reached == 0 && listing.needs_object {
            let expected = "an object to select; if there may be none, say so with `EXPECT NONE SELECTED`";
            let actual = format!("the scope and the filter select none of the {} listed", listed.len());
            return Err(StepError::blocked(Symptom::NoObject, expected, actual));
        }
        if reached > MOST_CHANGED && !is_get {
            let expected = format!("at most {MOST_CHANGED} objects for one change");
            return Err(StepError::blocked(Symptom::NoObject, expected, format!("the line selects {reached}")));
        }
        if let Some(field) = listing.saved {
            self.check_readable(field, &listed)?;
            self.save_selected(field, &listed);
        }
        line.selected.before = listed;
        Ok(())
    }

    /// Saves the attribute of the objects that a line would select now, before other lines can change it.
    pub(crate) fn save_selected_early(&mut self, listing: &Listing<'_>, base: &Object) -> StepResult {
        let Some(field) = listing.saved else { return Ok(()) };
        self.check_functional_units(listing.scoping)?;
        if let Ok(listed) = self.list(Purpose::Save, listing, base)?
            && listed.values().filter(|object| object.is_selected != Some(false)).count() <= MOST_CHANGED
        {
            self.save_selected(field, &listed);
        }
        Ok(())
    }

    /// Skips the case if the element has not agreed to scopes or filters. X.710 makes both optional.
    fn check_functional_units(&mut self, scoping: &Scoping) -> StepResult {
        let lacking = if scoping.scope != Scope::BaseObject && !self.state.unlocked(|| self.element.takes_scopes())? {
            "scopes"
        } else if scoping.sent_filter.is_some() && !self.state.unlocked(|| self.element.takes_filters())? {
            "filters"
        } else {
            return Ok(());
        };
        let reason = Reason::new(Symptom::AbsentUnit, format!("a target that takes {lacking}"), "one that does not");
        Err(StepError::Judged(Verdict::Skip, reason))
    }

    /// Sends the GET of a listing. The inner error is a refusal of the whole GET.
    pub(crate) fn list(
        &mut self,
        purpose: Purpose,
        listing: &Listing<'_>,
        base: &Object,
    ) -> StepResult<Result<Listed, Refusal>> {
        let request = Request { scope: listing.scope, ..base.request(Service::Get(Some(listing.attributes.clone()))) };
        let replies = self.submit(purpose, &request)?;
        if let Some(refusal) = replies.iter().find(|reply| refuses_request(reply)).and_then(|own| own.refusal.clone()) {
            return Ok(Err(refusal));
        }
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for reply in replies {
            by_name.entry(reply.name.clone().unwrap_or_else(|| base.name.clone())).or_default().push(reply);
        }
        let changes = self.state.readings.changes;
        let mut listed = Listed::new();
        for (name, replies) in by_name.into_iter().filter(|(name, _)| base.name.contains(name)) {
            let class = replies.iter().find_map(Reply::object_class).unwrap_or_else(|| base.class.clone());
            let mut object = ListedObject { class, reply: merge_replies(replies), is_selected: None };
            object.is_selected = is_selected(self.model, listing.scoping, name.0.len() - base.name.0.len(), &object);
            if listing.saved.is_some() && object.is_selected != Some(false) {
                self.state.readings.note(self.model, &name, &object.reply, changes);
            }
            listed.insert(name, object);
        }
        Ok(Ok(listed))
    }

    pub(crate) fn unlisted(&self, refusal: &Refusal) -> StepError {
        let actual = describe::refusal(self.model, refusal);
        StepError::failure(Symptom::Unreadable, "to list the objects under the base object", actual)
    }

    /// Fails if an object that the line may change has the attribute, and will not give its value.
    fn check_readable(&self, field: &Field, listed: &Listed) -> StepResult {
        let head = &self.model[field.attribute].head;
        let Some(attribute) = head.known_oid() else { return Ok(()) };
        let is_unread = |object: &ListedObject| object.reply.attribute(attribute).is_none() && !object.lacks(attribute);
        let unread = listed.iter().find(|(_, object)| object.is_selected != Some(false) && is_unread(object));
        let Some((name, object)) = unread else { return Ok(()) };
        let expected = format!("to read {} of {} before the trigger", head.name(), self.model.name_to_string(name));
        Err(StepError::failure(Symptom::Unreadable, expected, why_unread(self.model, &object.reply)))
    }

    fn save_selected(&mut self, field: &Field, listed: &Listed) {
        let selected = listed.iter().filter(|(_, object)| object.is_selected != Some(false));
        self.save_listed(field, selected);
    }

    /// Adds a debt to write back the listed value of an attribute, for each of these objects that has none.
    pub(crate) fn save_listed<'l>(
        &mut self,
        field: &Field,
        objects: impl Iterator<Item = (&'l ObjectName, &'l ListedObject)>,
    ) {
        let model = self.model;
        let Some(attribute) = model[field.attribute].head.known_oid() else { return };
        let covered = self.state.ledger.objects_covering(attribute);
        for (name, listed) in objects.filter(|(name, _)| !covered.contains(name)) {
            let Some(value) = listed.reply.attribute(attribute).map(Vec::from) else { continue };
            let own_field = model.registered::<Class>(&listed.class).and_then(|class| class.field(field.attribute));
            let way = RestoreMethod::of(own_field.unwrap_or(field).access);
            self.owe_attribute(listed.object(name), AttributeValue { attribute: attribute.clone(), value }, way);
        }
    }

    /// Stores the replies to a scoped trigger, and updates the debts for the objects that it reached.
    pub(crate) fn note_selected(&mut self, line: &mut RunningLine<'_>, base: &Object, mut replies: Vec<Reply>) {
        let operation = line.step.form.operation;
        let before = &line.selected.before;
        // An empty result names no object. It comes from the base object if that alone is selected, and otherwise it
        // says that nothing was.
        let selected = before.iter().filter(|(_, object)| object.is_selected == Some(true)).map(|(name, _)| name);
        let is_base_alone = selected.eq([&base.name]);
        replies.retain(|reply| *reply != Reply::default());
        if replies.is_empty() && is_base_alone && !matches!(operation, Operation::Get(..)) {
            replies.push(Reply::default());
        }
        let object_of = |reply: &Reply| {
            let name = reply.name.clone().unwrap_or_else(|| base.name.clone());
            let class = before.get(&name).map(|listed| listed.class.clone()).or_else(|| reply.object_class());
            (!refuses_request(reply)).then(|| Object { class: class.unwrap_or_else(|| base.class.clone()), name })
        };
        let answered = replies.iter().map(object_of).collect_vec();
        // The element may have reached an object that the line does not select. That one must be put back too.
        if let (Operation::Modify(..), Some(field)) = (operation, operation.readable_field(self.model)) {
            self.save_listed(field, answered.iter().flatten().filter_map(|own| before.get_key_value(&own.name)));
        }
        if let Operation::Delete(_) = operation {
            let done = answered.iter().zip(&replies).filter(|(_, reply)| reply.refusal.is_none());
            for object in done.filter_map(|(object, _)| object.as_ref()) {
                self.note_deleted(&object.name);
            }
        }
        line.selected.answered = answered;
        line.replies = replies.into_iter().map(|reply| TriggerReply::new(self.model, line.step, reply)).collect();
    }
}
