//! Remembers the octets of values before translation, so that a restore writes back exactly what was read.

use std::collections::BTreeMap;

use specline_asn1::{Oid, ber};
use specline_cmip::forms::Translator;
use specline_element::AttributeValue;
use specline_gdmo::ObjectName;

/// How many attributes are remembered before all are forgotten. That loses nothing, because the runner asks for an
/// original straight after it reads the value.
const MAX_ATTRIBUTES: usize = 10_000;

/// One value, encoded as the runner sees it and as it crosses the wire.
#[derive(Clone)]
struct TranslatedValue {
    runner: Vec<u8>,
    wire: Vec<u8>,
}

#[derive(Clone, Default)]
struct AttributeHistory {
    /// The value that was last read, if sending the runner's form of it might give other octets.
    read: Option<TranslatedValue>,
    /// The value that the next restore must write.
    restoring: Option<TranslatedValue>,
    /// The value that was last written, if the last change was a replacement.
    written: Option<TranslatedValue>,
}

/// What was read from and written to each attribute of each object.
#[derive(Clone, Default)]
pub(crate) struct Originals(BTreeMap<(ObjectName, Oid), AttributeHistory>);

impl Originals {
    /// Notes that the octets `wire` were read and translated to `held`.
    ///
    /// A plan may write a value in a local form on purpose. If that value is read back, `held` is changed to the plan's
    /// form, so that the two compare equal.
    pub(crate) fn read(
        &mut self,
        object: &ObjectName,
        held: &mut AttributeValue,
        wire: &[u8],
        translator: &Translator<'_>,
    ) {
        let is_at_risk = held.value != wire || ber::may_hold_decimal_real(wire);
        let key = (object.clone(), held.attribute.clone());
        if !is_at_risk && !self.0.contains_key(&key) {
            return;
        }
        let history = self.history(key);
        if let Some(written) = history.written.as_ref().filter(|written| written.runner != held.value) {
            let mut sent = AttributeValue { attribute: held.attribute.clone(), value: written.wire.clone() };
            translator.read_attribute(&mut sent);
            if sent.value != written.wire && sent.value == held.value {
                held.value.clone_from(&written.runner);
            }
        }
        history.read = is_at_risk.then(|| TranslatedValue { runner: held.value.clone(), wire: wire.to_vec() });
    }

    /// The octets that were last read, if they were translated to `held`.
    pub(crate) fn of(&self, object: &ObjectName, held: &AttributeValue) -> Option<Vec<u8>> {
        let read = self.0.get(&(object.clone(), held.attribute.clone()))?.read.as_ref()?;
        (read.runner == held.value).then(|| read.wire.clone())
    }

    /// Notes that a restore to `held` is about to be sent, and that it must write the `original` octets.
    pub(crate) fn expect_restore(&mut self, object: &ObjectName, held: &AttributeValue, original: &[u8]) {
        let history = self.history((object.clone(), held.attribute.clone()));
        history.restoring = Some(TranslatedValue { runner: held.value.clone(), wire: original.to_vec() });
    }

    /// Notes a change. If it replaces the value, `replacement` has the runner's octets and then those that were sent.
    pub(crate) fn changed(&mut self, object: &ObjectName, attribute: &Oid, replacement: Option<(Vec<u8>, Vec<u8>)>) {
        let history = self.history((object.clone(), attribute.clone()));
        history.written = replacement.map(|(runner, wire)| TranslatedValue { runner, wire });
    }

    /// The octets to write, if a restore to `value` is expected.
    pub(crate) fn take_for_restore(&mut self, object: &ObjectName, attribute: &Oid, value: &[u8]) -> Option<Vec<u8>> {
        let history = self.0.get_mut(&(object.clone(), attribute.clone()))?;
        let restoring = history.restoring.take_if(|restoring| restoring.runner == value)?;
        *history = AttributeHistory::default();
        Some(restoring.wire)
    }

    fn history(&mut self, key: (ObjectName, Oid)) -> &mut AttributeHistory {
        if self.0.len() >= MAX_ATTRIBUTES && !self.0.contains_key(&key) {
            self.0.clear();
        }
        self.0.entry(key).or_default()
    }
}
