//! A made-up list: one value that stands for all the lists of its length, and has no node for any element.

use std::sync::Arc;

use specline_asn1::Value;

/// One list, which is written out only when it is needed.
#[derive(Clone, Debug)]
pub(crate) struct LongList {
    pub length: usize,
    /// The values that the elements take in turn.
    pub cycle: Arc<[Value]>,
    /// The elements that have values of their own, by position.
    pub placed: Vec<(usize, Value)>,
}

impl LongList {
    pub(crate) fn value(&self) -> Value {
        let mut elements: Vec<Value> = self.cycle.iter().cycle().take(self.length).cloned().collect();
        for (position, value) in &self.placed {
            if let Some(element) = elements.get_mut(position - 1) {
                element.clone_from(value);
            }
        }
        Value::List(elements)
    }

    /// The values that its elements have, each at least once.
    pub(crate) fn elements(&self) -> impl Iterator<Item = &Value> {
        self.cycle.iter().chain(self.placed.iter().map(|(_, value)| value))
    }
}

/// A measure of the memory that a value takes: the number of its parts, and one more for every 16 units of a string.
pub(crate) fn weight(value: &Value) -> usize {
    match value {
        Value::Text(_) | Value::Octets(_) | Value::Bits(_) => 1 + value.size().unwrap_or_default() / 16,
        _ => 1 + value.parts().map(|(_, part)| weight(part)).sum::<usize>(),
    }
}
