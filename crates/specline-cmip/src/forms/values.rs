//! Translates the names and identifiers inside values.

use specline_asn1::{Open, Role, TypeId, Value, ber};
use specline_gdmo::ObjectName;

use super::translator::outside_mark;
use super::{Translator, View};

const GLOBAL: &str = "distinguishedName";
const LOCAL: &str = "localDistinguishedName";

impl Translator<'_> {
    /// The translation of a value that came. None if it does not decode, or holds nothing to translate.
    ///
    /// In either view each name becomes a `distinguishedName`, which is how plans write names.
    pub fn read_value(&self, syntax: TypeId, octets: &[u8]) -> Option<Vec<u8>> {
        let schema = &self.model.schema;
        let mut value = ber::decode(schema, syntax, octets).ok()?;
        let mut has_changed = false;
        // A global identifier lets the open type beside it be decoded, and that may hold more local ones.
        while !self.identifiers.is_empty() && self.resolve_identifiers(syntax, &mut value) {
            value = schema.canonical(syntax, value);
            has_changed = true;
        }
        has_changed |= self.change_names(syntax, &mut value, &|ty, name| self.read_instance(ty, name));
        has_changed.then(|| ber::encode(schema, syntax, &schema.canonical(syntax, value)))
    }

    /// The form in which a value's names go out. None if that is the form they have.
    pub fn write_value(&self, syntax: TypeId, octets: &[u8]) -> Option<Vec<u8>> {
        if self.view == View::Global {
            return None;
        }
        let schema = &self.model.schema;
        let mut value = ber::decode(schema, syntax, octets).ok()?;
        let has_names = self.change_names(syntax, &mut value, &|ty, name| self.write_instance(ty, name));
        has_names.then(|| ber::encode(schema, syntax, &schema.canonical(syntax, value)))
    }

    /// Says whether it resolved any.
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

    /// Replaces each `ObjectInstance` for which `change` gives another. Says whether there was any.
    fn change_names(&self, ty: TypeId, value: &mut Value, change: &dyn Fn(TypeId, &Value) -> Option<Value>) -> bool {
        let schema = &self.model.schema;
        if schema[ty].role != Some(Role::ObjectInstance) {
            return schema.change_parts(ty, value, &mut |ty, part| self.change_names(ty, part, change));
        }
        let Some(changed) = change(ty, value) else { return false };
        *value = changed;
        true
    }

    /// The steps are kept as values, since one may have several attributes, which an [`ObjectName`] cannot hold.
    fn read_instance(&self, ty: TypeId, instance: &Value) -> Option<Value> {
        let Value::Choice(form, name) = instance else { return None };
        let Value::List(mut steps) = Value::clone(name) else { return None };
        steps.iter_mut().for_each(normalize_encodings);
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

/// Joins the segments of strings in the steps whose attributes the model lacks. Decoding has done so for the others.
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
