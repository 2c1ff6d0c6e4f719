//! Translates the names and identifiers inside values.

use specline_asn1::{Open, Role, TypeId, Value, ber};
use specline_gdmo::ObjectName;

use super::translator::outside_mark;
use super::{Translator, View};

const GLOBAL: &str = "distinguishedName";
const LOCAL: &str = "localDistinguishedName";

impl Translator<'_> {
    /// Translates a received value. Returns `None` if it does not decode, or holds nothing to translate.
    ///
    /// In both views each name becomes a `distinguishedName`, because plans write names in that form.
    pub fn read_value(&self, syntax: TypeId, octets: &[u8]) -> Option<Vec<u8>> {
        let schema = &self.model.schema;
        let mut value = ber::decode(schema, syntax, octets).ok()?;
        let mut has_changed = false;
        // Once an identifier is global, the open type that it governs can be decoded. That may hold more local
        // identifiers.
        while !self.identifiers.is_empty() && self.resolve_identifiers(syntax, &mut value) {
            value = schema.canonical(syntax, value);
            has_changed = true;
        }
        has_changed |= self.change_names(syntax, &mut value, &|ty, name| self.read_instance(ty, name));
        has_changed.then(|| ber::encode(schema, syntax, &schema.canonical(syntax, value)))
    }

    /// Translates the names in a value for sending. Returns `None` if there is nothing to translate.
    pub fn write_value(&self, syntax: TypeId, octets: &[u8]) -> Option<Vec<u8>> {
        if self.view == View::Global {
            return None;
        }
        let schema = &self.model.schema;
        let mut value = ber::decode(schema, syntax, octets).ok()?;
        let has_names = self.change_names(syntax, &mut value, &|ty, name| self.write_instance(ty, name));
        has_names.then(|| ber::encode(schema, syntax, &schema.canonical(syntax, value)))
    }

    /// Replaces the local identifiers in a value, and returns whether it replaced any.
    fn resolve_identifiers(&self, ty: TypeId, value: &mut Value) -> bool {
        let schema = &self.model.schema;
        if let Some(registration) = self.identifiers.of_value(schema[ty].shape, value)
            && let Some(form) = schema.kind(ty).member("globalForm")
        {
            *value = Value::choice(form.name.clone(), Value::Oid(registration.clone()));
            return true;
        }
        schema.change_parts(ty, value, &mut |ty, part| self.resolve_identifiers(ty, part))
    }

    /// Replaces each `ObjectInstance` for which `change` returns a new value, and returns whether it replaced any.
    fn change_names(&self, ty: TypeId, value: &mut Value, change: &dyn Fn(TypeId, &Value) -> Option<Value>) -> bool {
        let schema = &self.model.schema;
        if schema[ty].role != Some(Role::ObjectInstance) {
            return schema.change_parts(ty, value, &mut |ty, part| self.change_names(ty, part, change));
        }
        let Some(changed) = change(ty, value) else { return false };
        *value = changed;
        true
    }

    /// Translates a received `ObjectInstance`. It works on values, because a step may have several attributes and an
    /// [`ObjectName`] cannot hold that.
    fn read_instance(&self, ty: TypeId, instance: &Value) -> Option<Value> {
        let Value::Choice(form, name) = instance else { return None };
        let Value::List(mut steps) = Value::clone(name) else { return None };
        for step in &mut steps {
            normalize_encodings(step);
        }
        match (self.view, &**form) {
            (View::Global, LOCAL) => {
                steps.splice(..0, self.steps(ty, self.top()?)?);
            }
            (View::Relative, GLOBAL) => {
                let top = self.top_of(steps.is_empty()).and_then(|top| self.steps(ty, top));
                steps = match top.and_then(|top| steps.strip_prefix(&top[..])) {
                    Some(rest) => rest.to_vec(),
                    None => [self.steps(ty, &ObjectName(vec![outside_mark()]))?, steps].concat(),
                };
            }
            (_, GLOBAL | LOCAL) => {}
            _ => return None,
        }
        self.instance(ty, GLOBAL, steps)
    }

    fn write_instance(&self, ty: TypeId, instance: &Value) -> Option<Value> {
        let Value::List(steps) = instance.member(GLOBAL)? else { return None };
        let mark = self.steps(ty, &ObjectName(vec![outside_mark()]))?;
        match steps.strip_prefix(&mark[..]) {
            Some(global) => self.instance(ty, GLOBAL, global.to_vec()),
            None => self.instance(ty, LOCAL, steps.clone()),
        }
    }

    fn steps(&self, ty: TypeId, name: &ObjectName) -> Option<Vec<Value>> {
        let instance = self.model.name_as_value(ty, name)?;
        let Value::List(steps) = instance.innermost() else { return None };
        Some(steps.clone())
    }

    fn instance(&self, ty: TypeId, form: &str, steps: Vec<Value>) -> Option<Value> {
        let form = self.model.schema.kind(ty).member(form)?;
        Some(Value::choice(form.name.clone(), Value::List(steps)))
    }
}

/// Joins segmented strings in the steps whose attributes the model lacks. Decoding has already joined the others.
fn normalize_encodings(value: &mut Value) {
    if let Value::Open(Open::Encoded(octets)) = value
        && let Ok(normalized) = ber::normalized(octets)
    {
        *octets = normalized;
    }
    let mut index = 0;
    while let Some(part) = value.part_mut(index) {
        normalize_encodings(part);
        index += 1;
    }
}
