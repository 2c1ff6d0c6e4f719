//! Q.821's `retrieveCurrentAlarmSummary`.

use specline_asn1::{Value, ber};
use specline_gdmo::x721::Registration;
use specline_gdmo::{ObjectName, m3100};

use super::alarms::Alarm;
use super::node::{Node, number};
use super::sketch::Sketch;
use crate::serve::SimulatedElement;

impl SimulatedElement<'_> {
    /// For each object, the current alarms that meet the criteria of a `currentAlarmSummaryControl`. An empty list of
    /// criteria excludes nothing. `contents` says what to tell about each alarm.
    pub(super) fn alarm_summary(&self, control: &ObjectName, contents: &Value) -> Vec<Sketch> {
        let criteria = |attribute: Registration| match self.read(control, attribute) {
            Some((_, Value::List(members))) => members,
            _ => vec![],
        };
        let statuses = criteria(m3100::ALARM_STATUS_LIST);
        let severities = criteria(m3100::PERCEIVED_SEVERITY_LIST);
        let causes = criteria(m3100::PROBABLE_CAUSE_LIST);
        let objects = self.read(control, m3100::OBJECT_LIST);
        let admits =
            |list: &[Value], value: Option<Value>| list.is_empty() || value.is_some_and(|own| list.contains(&own));
        let item = |name: &str| Value::Enumerated(name.into());
        let is_wanted = |alarm: &&Alarm| {
            admits(&statuses, Some(item(alarm.status())))
                && admits(&severities, alarm.severity().map(item))
                && admits(&causes, Some(alarm.cause.clone()))
        };
        let includes = |bit: usize| matches!(contents, Value::Bits(bits) if bits.iter().nth(bit) == Some(true));
        let describe = |alarm: &Alarm| {
            let parts = [
                alarm.severity().map(|severity| ("perceivedSeverity", Sketch::item(severity))),
                Some(("alarmStatus", Sketch::item(alarm.status()))),
                Some(("probableCause", Sketch::Value(alarm.cause.clone()))),
            ];
            Sketch::Record(
                parts.into_iter().enumerate().filter_map(|(bit, part)| part.filter(|_| includes(bit))).collect(),
            )
        };
        let mut summary = vec![];
        for (name, alarms) in &self.tree.profile.alarms.0 {
            let is_listed = objects.as_ref().is_none_or(|(ty, value)| {
                let list = Node { model: self.model, ty: *ty, value };
                list.items().next().is_none() || list.items().any(|entry| covers(entry, name))
            });
            let described: Vec<Sketch> = alarms.iter().filter(is_wanted).map(describe).collect();
            if is_listed && !described.is_empty() {
                let parts = vec![("objectOfReference", Sketch::name(name)), ("summaryInfo", Sketch::List(described))];
                summary.push(Sketch::Record(parts));
            }
        }
        summary
    }
}

/// Whether an entry of an `ObjectList` is this object, or is a range that holds it.
fn covers(entry: Node<'_>, name: &ObjectName) -> bool {
    let Some(range) = entry.find("terminalRDNRange") else { return entry.name() == *name };
    let schema = &entry.model.schema;
    let is_within = || {
        let rdn = name.0.last()?;
        let own = number(&ber::decode(schema, schema.registered(&rdn.attribute)?, &rdn.value).ok()?)?;
        let bound = |name| number(range.find(name)?.value);
        let is_attribute = *range.find("attributeId")?.value == Value::Oid(rdn.attribute.clone());
        Some(is_attribute && (bound("firstObjectInRange")?..=bound("lastObjectInRange")?).contains(&own))
    };
    name.superior() == Some(entry.name()) && is_within() == Some(true)
}
