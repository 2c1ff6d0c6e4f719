//! Reads the parts of a standard's value by their names, whatever edition its type is from.

use num_traits::ToPrimitive;
use specline_asn1::{TypeId, Value, part_type};
use specline_gdmo::{Model, ObjectName};

/// A value, or a part of one, with its type.
#[derive(Clone, Copy)]
pub(super) struct Node<'n> {
    pub model: &'n Model,
    pub ty: TypeId,
    pub value: &'n Value,
}

impl<'n> Node<'n> {
    /// The nodes directly inside it. An object's name has none.
    fn parts(self) -> impl Iterator<Item = (Option<&'n str>, Self)> {
        let schema = &self.model.schema;
        let parts = self.value.parts().filter(move |_| schema[self.ty].role.is_none());
        parts.filter_map(move |(name, value)| {
            let ty = part_type(schema, self.ty, self.value, name)?;
            Some((name.map(|name| &**name), Self { ty, value, ..self }))
        })
    }

    /// The elements of a list.
    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        self.parts().map(|(_, part)| part)
    }

    /// The first node of this name inside it, at any depth.
    pub(super) fn find(self, wanted: &str) -> Option<Self> {
        self.parts().find_map(|(name, part)| if name == Some(wanted) { Some(part) } else { part.find(wanted) })
    }

    /// The object that it names. That is the empty name if it names none.
    pub(super) fn name(self) -> ObjectName {
        self.names().into_iter().next().unwrap_or_default()
    }

    /// The object names in it, without the empty name.
    pub(super) fn names(self) -> Vec<ObjectName> {
        match self.model.value_as_name(self.ty, self.value) {
            Some(name) if name.0.is_empty() => vec![],
            Some(name) => vec![name],
            None => self.items().flat_map(Self::names).collect(),
        }
    }
}

/// The number that a value holds, perhaps inside a CHOICE, unless it is negative or huge.
pub(super) fn number(value: &Value) -> Option<u64> {
    if let Value::Integer(number) = value.innermost() { number.to_u64() } else { None }
}
