//! X.735's logs. A log keeps a record of each event that passes its filter.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;
use specline_asn1::{Oid, Value};
use specline_element::defaults::package_list;
use specline_element::{AttributeValue, Event};
use specline_gdmo::{Class, Id, Model, Notification, ObjectName, PackageUse};

use super::node::number;
use super::sketch::Sketch;
use super::{class_of, derives_from};
use crate::events::{event_attribute, forwards};
use crate::serve::SimulatedElement;
use crate::tree::{ManagedObject, ObjectOrigin};
use crate::{naming, x721};

/// The most records that a log holds, whatever its `maxLogSize`. It is then full.
const MOST_RECORDS: usize = 10_000;
/// The member `logFull` of an `AvailabilityStatus`.
const LOG_FULL: u8 = 8;

#[derive(Default)]
pub(super) struct Logs(BTreeMap<ObjectName, Book>);

/// The records of one log.
#[derive(Default)]
struct Book {
    /// Their names, oldest first. The key counts the records that the log has ever had.
    by_age: BTreeMap<u64, ObjectName>,
    /// Each record's key in `by_age`, and its size.
    by_name: BTreeMap<ObjectName, (u64, usize)>,
    /// Their size in octets.
    size: usize,
    /// The highest `logRecordId` so far.
    last_id: u32,
    /// Whether a record has been turned away since room was last made.
    is_halted: bool,
}

impl Logs {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn add(&mut self, model: &Model, name: &ObjectName, object: &ManagedObject) {
        if object.is(model, x721::LOG) {
            self.0.entry(name.clone()).or_default();
        } else if object.is(model, x721::LOG_RECORD)
            && let Some(book) = name.superior().and_then(|log| self.0.get_mut(&log))
        {
            let id = object.read(model, x721::LOG_RECORD_ID).and_then(|(_, id)| number(&id)?.try_into().ok());
            let age = book.by_age.last_key_value().map_or(0, |(age, _)| age + 1);
            book.last_id = book.last_id.max(id.unwrap_or_default());
            book.size += size_of(object);
            book.by_age.insert(age, name.clone());
            book.by_name.insert(name.clone(), (age, size_of(object)));
        }
    }

    pub(super) fn remove(&mut self, name: &ObjectName) {
        self.0.remove(name);
        if let Some(book) = name.superior().and_then(|log| self.0.get_mut(&log))
            && let Some((age, size)) = book.by_name.remove(name)
        {
            book.by_age.remove(&age);
            book.size -= size;
        }
    }
}

/// A record's size: the octets of its attributes' values.
fn size_of(record: &ManagedObject) -> usize {
    record.attributes.iter().map(|held| held.value.len()).sum()
}

impl SimulatedElement<'_> {
    /// Records an event in every log that is in service, and whose filter it passes.
    pub(super) fn log(&mut self, notification: &Notification, event: &Event) {
        let takes = |log: &&ObjectName| {
            self.tree.get(log).is_some_and(|object| forwards(self.model, object, notification, event))
                && !self.has_state(log, x721::OPERATIONAL_STATE, "disabled")
        };
        for log in self.tree.profile.logs.0.keys().filter(takes).cloned().collect_vec() {
            let Some((name, record)) = self.new_record(&log, notification, event) else { continue };
            let is_halted = self.tree.profile.logs.0.get(&log).is_some_and(|book| book.is_halted);
            let has_room = !is_halted && self.make_room(&log, Some(size_of(&record)));
            if has_room {
                self.tree.insert(self.model, name, record);
            }
            let is_halted = !has_room && self.has_state(&log, x721::LOG_FULL_ACTION, "halt");
            self.show_log(&log, is_halted);
        }
    }

    /// Brings a log's attributes up to date after its limit has changed, or a record has been deleted.
    pub(super) fn update_log(&mut self, log: &ObjectName) {
        if self.tree.profile.logs.0.contains_key(log) {
            let is_overfull = !self.make_room(log, None);
            self.show_log(log, is_overfull);
        }
    }

    /// Whether a log is within its limits, with a new record of this size if one is given. A log that wraps drops its
    /// oldest records until it is.
    fn make_room(&mut self, log: &ObjectName, record: Option<usize>) -> bool {
        let stated = self.read(log, x721::MAX_LOG_SIZE).and_then(|(_, size)| usize::try_from(number(&size)?).ok());
        let limit = stated.filter(|&size| size > 0).unwrap_or(usize::MAX);
        let Some(room) = limit.checked_sub(record.unwrap_or_default()) else { return false };
        let most_records = MOST_RECORDS - usize::from(record.is_some());
        let halts = self.has_state(log, x721::LOG_FULL_ACTION, "halt");
        while let Some(book) = self.tree.profile.logs.0.get(log)
            && (book.size > room || book.by_age.len() > most_records)
        {
            match book.by_age.values().next().cloned() {
                Some(oldest) if !halts => self.tree.remove_subtree(&oldest),
                _ => return false,
            }
        }
        true
    }

    fn show_log(&mut self, log: &ObjectName, is_halted: bool) {
        let Some(book) = self.tree.profile.logs.0.get_mut(log) else { return };
        book.is_halted = is_halted;
        let count = Sketch::number(book.by_age.len());
        let size = Sketch::number(book.size);
        self.write(log, x721::NUMBER_OF_RECORDS, &count);
        self.write(log, x721::CURRENT_LOG_SIZE, &size);
        if let Some((_, Value::List(mut status))) = self.read(log, x721::AVAILABILITY_STATUS) {
            let log_full = Value::integer(LOG_FULL);
            status.retain(|member| *member != log_full);
            status.extend(is_halted.then_some(log_full));
            self.write(log, x721::AVAILABILITY_STATUS, &Sketch::Value(Value::List(status)));
        }
    }

    /// The record of an event, and its name. It has the conditional packages for which the event has values.
    fn new_record(
        &mut self,
        log: &ObjectName,
        notification: &Notification,
        event: &Event,
    ) -> Option<(ObjectName, ManagedObject)> {
        let model = self.model;
        let class = record_class(model, notification)?;
        let id = x721::LOG_RECORD_ID.oid();
        let naming = (id.clone(), model.schema.registered(&id)?);
        let name = naming::numbered(model, log, &naming, self.tree.profile.logs.0.get(log)?.last_id.checked_add(1)?)?;
        let mut record = self.tree.new_object(model, class, &name, ObjectOrigin::Created)?;
        // While timers fire, their own clock tells the moment of each.
        let now = if self.actor.is_some() { self.clock.of_timers } else { self.clock.now };
        let time = Sketch::Value(Value::Text(generalized_time(now)));
        record.fill(model, x721::LOGGING_TIME, &time);
        record.fill(model, x721::EVENT_TIME, &time);
        let mut attributes = vec![];
        for held in &record.attributes {
            let is_due = record.field(model, &held.attribute).is_none_or(|field| !field.is_conditional)
                || x721::EVENT_TIME.is(&held.attribute)
                || x721::PACKAGES.is(&held.attribute);
            let value = event_attribute(model, notification, event, &held.attribute);
            let value = value.or_else(|| is_due.then(|| held.value.clone()));
            attributes.extend(value.map(|value| AttributeValue { attribute: held.attribute.clone(), value }));
        }
        record.attributes = attributes;
        let is_held = |oid: Option<&Oid>| oid.is_some_and(|oid| record.value(oid).is_some());
        let is_present = |used: &&PackageUse| {
            model[used.package].fields.iter().all(|field| is_held(model[field.attribute].head.known_oid()))
        };
        let packages = package_list(model, model[class].packages.iter().filter(is_present));
        if is_held(Some(&x721::PACKAGES.oid())) {
            record.store(&x721::PACKAGES.oid(), packages);
        }
        Some((name, record))
    }
}

/// The class of the records of a notification. For one that X.721 does not define, it is the subclass of
/// `eventLogRecord` that holds the most of its attributes, and demands no others.
fn record_class(model: &Model, notification: &Notification) -> Option<Id<Class>> {
    let event_type = notification.head.known_oid()?;
    let standard = [
        (x721::is_alarm(event_type), x721::ALARM_RECORD),
        (x721::is_security_alarm(event_type), x721::SECURITY_ALARM_REPORT_RECORD),
        (x721::ATTRIBUTE_VALUE_CHANGE.is(event_type), x721::ATTRIBUTE_VALUE_CHANGE_RECORD),
        (x721::OBJECT_CREATION.is(event_type), x721::OBJECT_CREATION_RECORD),
        (x721::OBJECT_DELETION.is(event_type), x721::OBJECT_DELETION_RECORD),
        (x721::RELATIONSHIP_CHANGE.is(event_type), x721::RELATIONSHIP_CHANGE_RECORD),
        (x721::STATE_CHANGE.is(event_type), x721::STATE_CHANGE_RECORD),
    ];
    let general = class_of(model, x721::EVENT_LOG_RECORD);
    if let Some((_, class)) = standard.into_iter().find(|(is_meant, _)| *is_meant) {
        return class_of(model, class).or(general);
    }
    let general = general?;
    let carried = notification.attribute_ids.iter().map(|&(_, attribute)| attribute).collect_vec();
    let subclasses = model
        .all::<Class>()
        .filter(|(id, class)| class.head.known_oid().is_some() && derives_from(model, *id, x721::EVENT_LOG_RECORD));
    let scored = subclasses.filter_map(|(id, class)| {
        let own = class.fields.iter().filter(|field| model[general].field(field.attribute).is_none());
        let (held, lacking): (Vec<_>, Vec<_>) = own.partition(|field| carried.contains(&field.attribute));
        let fits = !held.is_empty() && lacking.iter().all(|field| field.is_conditional);
        fits.then_some((std::cmp::Reverse(held.len()), lacking.len(), id))
    });
    Some(scored.min().map_or(general, |(.., id)| id))
}

/// The simulator's calendar starts at the beginning of 2000, so that a run does not depend on the day.
fn generalized_time(since_start: Duration) -> String {
    let start = jiff::civil::date(2000, 1, 1).at(0, 0, 0, 0);
    start.saturating_add(since_start).strftime("%Y%m%d%H%M%SZ").to_string()
}
