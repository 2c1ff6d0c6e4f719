//! The current alarms of each object, which M.3100's `currentProblemList` and `alarmStatus` show.

use std::collections::BTreeMap;

use itertools::Itertools;
use specline_asn1::{Name, Oid, Value};
use specline_gdmo::{Model, Notification, ObjectName, m3100};
use specline_rules::GivenPart;

use super::sketch::Sketch;
use crate::serve::SimulatedElement;
use crate::tree::ManagedObject;
use crate::{invent, x721};

/// The severity of a problem that a profile says not to report.
const NON_ALARMED: &str = "non-alarmed";

/// Each severity of an outstanding alarm with its `AlarmStatus`, from the highest to the lowest.
const STATUSES: [(&str, &str); 6] = [
    ("critical", "activeReportable-Critical"),
    ("major", "activeReportable-Major"),
    ("minor", "activeReportable-Minor"),
    ("indeterminate", "activeReportable-Indeterminate"),
    ("warning", "activeReportable-Warning"),
    (NON_ALARMED, "activePending"),
];

/// The most alarms that one object has at a time. A further one replaces the oldest.
const MOST_ALARMS: usize = 1000;

/// An alarm that has been raised and not cleared.
pub(super) struct Alarm {
    /// The notification that raised it. `None` for a problem that an inventory lists.
    event_type: Option<Oid>,
    pub cause: Value,
    specific_problems: Option<Value>,
    identifier: Option<Value>,
    /// An index into [`STATUSES`].
    rank: usize,
}

impl Alarm {
    pub(super) fn status(&self) -> &'static str {
        STATUSES[self.rank].1
    }

    /// Its `PerceivedSeverity`, unless it is not reported.
    pub(super) fn severity(&self) -> Option<&'static str> {
        Some(STATUSES[self.rank].0).filter(|&severity| severity != NON_ALARMED)
    }
}

#[derive(Default)]
pub(super) struct Alarms(pub BTreeMap<ObjectName, Vec<Alarm>>);

impl Alarms {
    /// Takes over the problems that a new object lists.
    pub(super) fn add(&mut self, model: &Model, name: &ObjectName, object: &ManagedObject) {
        let Some((_, Value::List(problems))) = object.read(model, m3100::CURRENT_PROBLEM_LIST) else { return };
        for problem in &problems {
            if let (Some(cause), Some(Value::Enumerated(status))) =
                (problem.member("problem"), problem.member("alarmStatus"))
                && let Some(rank) = STATUSES.iter().position(|(_, own)| **own == **status)
            {
                let alarm =
                    Alarm { event_type: None, cause: cause.clone(), specific_problems: None, identifier: None, rank };
                self.0.entry(name.clone()).or_default().push(alarm);
            }
        }
    }

    pub(super) fn remove(&mut self, name: &ObjectName) {
        self.0.remove(name);
    }
}

impl SimulatedElement<'_> {
    /// Raises or clears an alarm, if the notification is one. Returns the parts with the severity added, or `None` if
    /// the object's profile says that the alarm is not reported.
    pub(super) fn follow_alarm(
        &mut self,
        name: &ObjectName,
        notification: &Notification,
        parts: &[GivenPart],
    ) -> Option<Vec<GivenPart>> {
        let mut parts = parts.to_vec();
        let event_type = notification.head.known_oid().filter(|oid| x721::is_alarm(oid));
        let syntax = event_type.and(notification.information.clone().ok().flatten());
        let Some(information) = syntax.and_then(|ty| invent::with_parts(&self.model.schema, ty, &parts)) else {
            return Some(parts);
        };
        let (Some(cause), Some(Value::Enumerated(stated))) =
            (information.member("probableCause"), information.member("perceivedSeverity"))
        else {
            return Some(parts);
        };
        // The runner expects a severity that a rule gives, so the profile decides only where the rule gives none.
        let is_given = parts.iter().any(|(path, _)| path.first().is_none_or(|first| &**first == "perceivedSeverity"));
        let assigned = if is_given { None } else { self.assigned_severity(name, cause) };
        let severity = assigned.as_ref().unwrap_or(stated);
        let specific_problems = information.member("specificProblems");
        let is_of_kind = |alarm: &Alarm| {
            alarm.cause == *cause && alarm.event_type.as_ref().is_none_or(|own| Some(own) == event_type)
        };

        let alarms = self.tree.profile.alarms.0.entry(name.clone()).or_default();
        let mut is_reported = &**severity != NON_ALARMED;
        if let Some(rank) = STATUSES.iter().position(|(own, _)| **own == **severity) {
            alarms.retain(|alarm| !(is_of_kind(alarm) && alarm.specific_problems.as_ref() == specific_problems));
            if alarms.len() >= MOST_ALARMS {
                alarms.remove(0);
            }
            alarms.push(Alarm {
                event_type: event_type.cloned(),
                cause: cause.clone(),
                specific_problems: specific_problems.cloned(),
                identifier: information.member("notificationIdentifier").cloned(),
                rank,
            });
        } else {
            let correlated = information.member("correlatedNotifications").map(correlated_identifiers);
            let is_cleared = |alarm: &mut Alarm| match &correlated {
                Some(identifiers) => alarm.identifier.as_ref().is_some_and(|own| identifiers.contains(&own)),
                None => {
                    is_of_kind(alarm)
                        && specific_problems.is_none_or(|own| alarm.specific_problems.as_ref() == Some(own))
                }
            };
            let cleared: Vec<Alarm> = alarms.extract_if(.., is_cleared).collect();
            // The end of a problem whose beginning was not reported is not reported either.
            is_reported = cleared.is_empty() || cleared.iter().any(|alarm| alarm.severity().is_some());
        }
        self.show_alarms(name);
        parts.extend(assigned.map(|severity| (vec!["perceivedSeverity".into()], Value::Enumerated(severity))));
        is_reported.then_some(parts)
    }

    /// The severity that the object's `alarmSeverityAssignmentProfile` gives a probable cause.
    fn assigned_severity(&self, name: &ObjectName, cause: &Value) -> Option<Name> {
        let profile = self.names_in(name, m3100::ALARM_SEVERITY_ASSIGNMENT_PROFILE_POINTER).pop()?;
        let (_, list) = self.read(&profile, m3100::ALARM_SEVERITY_ASSIGNMENT_LIST)?;
        let entries = || list.parts().map(|(_, entry)| entry).filter(|entry| entry.member("problem") == Some(cause));
        let columns = [
            "severityAssignedServiceAffecting",
            "severityAssignedServiceIndependent",
            "severityAssignedNonServiceAffecting",
            "severityAssignedNotServiceAffecting",
        ];
        match columns.into_iter().find_map(|column| entries().find_map(|entry| entry.member(column)))? {
            Value::Enumerated(severity) => Some(severity.clone()),
            _ => None,
        }
    }

    /// Updates an object's `currentProblemList` and `alarmStatus`. The list has each cause once, at its worst.
    fn show_alarms(&mut self, name: &ObjectName) {
        let mut alarms: Vec<&Alarm> = self.tree.profile.alarms.0.get(name).into_iter().flatten().collect();
        alarms.sort_by_key(|alarm| alarm.rank);
        let status = Sketch::item(alarms.first().map_or("cleared", |worst| worst.status()));
        let problem = |alarm: &Alarm| {
            let cause = Sketch::Value(alarm.cause.clone());
            Sketch::Record(vec![("problem", cause), ("alarmStatus", Sketch::item(alarm.status()))])
        };
        let worst = alarms.into_iter().unique_by(|alarm| &alarm.cause);
        let problems = Sketch::List(worst.map(problem).collect());
        self.write(name, m3100::CURRENT_PROBLEM_LIST, &problems);
        self.write(name, m3100::ALARM_STATUS, &status);
    }
}

/// The notification identifiers in a value of `CorrelatedNotifications`.
fn correlated_identifiers(correlated: &Value) -> Vec<&Value> {
    let sets = correlated.parts().filter_map(|(_, entry)| entry.member("correlatedNotifications"));
    sets.flat_map(Value::parts).map(|(_, identifier)| identifier).collect()
}
