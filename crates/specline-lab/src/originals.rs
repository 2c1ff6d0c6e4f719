//! The octets behind translated values, so that a restore writes back exactly what was read.

use std::collections::BTreeMap;

use specline_asn1::{Oid, ber};
use specline_cmip::forms::Translator;
use specline_element::AttributeValue;
use specline_gdmo::ObjectName;

/// How many attributes are remembered. The runner asks for an original as soon as it has read it.
const MOST_ATTRIBUTES: usize = 10_000;

/// One value on both sides of the translation.
#[derive(Clone)]
struct Pair {
    runner: Vec<u8>,
    wire: Vec<u8>,
}

#[derive(Clone, Default)]
struct History {
    /// What the attribute was last read to hold, if sending that would not give the same octets.
    read: Option<Pair>,
    /// What the restore that is about to be sent must write.
    restoring: Option<Pair>,
    /// What last replaced its value.
    written: Option<Pair>,
}

/// What was read from and written to each attribute of each object.
#[derive(Clone, Default)]
pub(crate) struct Originals(BTreeMap<(ObjectName, Oid), History>);

impl Originals {
    /// Takes note that `wire` was read and translated to `held`.
    ///
    /// A plan may write a value in a local form on purpose. If that value is read back, `held` gets the plan's form.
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
        history.read = is_at_risk.then(|| Pair { runner: held.value.clone(), wire: wire.to_vec() });
    }

    /// The octets that were last read, if they were translated to `held`.
    pub(crate) fn of(&self, object: &ObjectName, held: &AttributeValue) -> Option<Vec<u8>> {
        let read = self.0.get(&(object.clone(), held.attribute.clone()))?.read.as_ref()?;
        (read.runner == held.value).then(|| read.wire.clone())
    }

    /// Takes note that a restore to `held` is about to be sent, and must write the `original` octets.
    pub(crate) fn expect_restore(&mut self, object: &ObjectName, held: &AttributeValue, original: &[u8]) {
        let history = self.history((object.clone(), held.attribute.clone()));
        history.restoring = Some(Pair { runner: held.value.clone(), wire: original.to_vec() });
    }

    /// Takes note of a change. `replacement` is the new value as the runner gave it and as it was sent.
    pub(crate) fn changed(&mut self, object: &ObjectName, attribute: &Oid, replacement: Option<(Vec<u8>, Vec<u8>)>) {
        let history = self.history((object.clone(), attribute.clone()));
        history.written = replacement.map(|(runner, wire)| Pair { runner, wire });
    }

    /// The octets to write, if a restore to `value` is expected.
    pub(crate) fn take_for_restore(&mut self, object: &ObjectName, attribute: &Oid, value: &[u8]) -> Option<Vec<u8>> {
        let history = self.0.get_mut(&(object.clone(), attribute.clone()))?;
        let restoring = history.restoring.take_if(|restoring| restoring.runner == value)?;
        *history = History::default();
        Some(restoring.wire)
    }

    fn history(&mut self, key: (ObjectName, Oid)) -> &mut History {
        if self.0.len() >= MOST_ATTRIBUTES && !self.0.contains_key(&key) {
            self.0.clear();
        }
        self.0.entry(key).or_default()
    }
}
