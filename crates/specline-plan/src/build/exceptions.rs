//! Tests values against the terms after a set's `EXCEPT`.

use rustc_hash::{FxHashMap, FxHashSet};
use specline_asn1::{Name, Oid, TypeId, Value, ber};
use specline_case::{SetTerm, ValueSet};
use specline_gdmo::{Model, ObjectName, Rdn};

/// The terms after `EXCEPT`. An inventory can give thousands of single names, so those are looked up and not searched.
pub(super) struct Exceptions<'e> {
    model: &'e Model,
    ty: TypeId,
    /// The single names, by the alternatives that lead to them and by their type.
    names: FxHashMap<(&'e [Name], TypeId), FxHashSet<ObjectName>>,
    others: Vec<&'e SetTerm>,
}

impl<'e> Exceptions<'e> {
    /// The exceptions of a set of values of `ty`.
    pub(super) fn new(model: &'e Model, ty: TypeId, set: &'e ValueSet) -> Self {
        let mut exceptions = Self { model, ty, names: FxHashMap::default(), others: vec![] };
        for (term, _) in &set.except {
            if let SetTerm::Names(alternatives, name_type, steps) = term
                && let Some(name) = steps.iter().map(|step| single_step(model, step)).collect()
            {
                exceptions.names.entry((alternatives, *name_type)).or_default().insert(ObjectName(name));
            } else {
                exceptions.others.push(term);
            }
        }
        exceptions
    }

    pub(super) fn contains(&self, value: &Value) -> bool {
        let is_listed = |(&(alternatives, ty), names): (&(&[Name], TypeId), &FxHashSet<ObjectName>)| {
            let name = value.inside(alternatives).and_then(|value| self.model.value_as_name(ty, value));
            name.is_some_and(|name| names.contains(&name))
        };
        self.names.iter().any(is_listed) || self.others.iter().any(|term| term.contains(self.model, self.ty, value))
    }
}

/// The step, if it has just one value.
fn single_step(model: &Model, (attribute, syntax, set): &(Oid, TypeId, ValueSet)) -> Option<Rdn> {
    let ([(SetTerm::Value(value), _)], []) = (&set.terms[..], &set.except[..]) else { return None };
    let encoded = || Rdn { attribute: attribute.clone(), value: ber::encode(&model.schema, *syntax, value) };
    (!value.is_deferred()).then(encoded)
}
