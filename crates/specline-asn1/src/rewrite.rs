//! Walks over the parts of a value, and over the types inside a type.

use crate::{Kind, Open, Schema, TypeId, Value};

impl Schema {
    /// Calls `change` on each value directly inside `value`, with its type. Returns whether any call returned true.
    pub fn change_parts(
        &self,
        ty: TypeId,
        value: &mut Value,
        change: &mut dyn FnMut(TypeId, &mut Value) -> bool,
    ) -> bool {
        let kind = self.kind(ty);
        let mut has_changed = false;
        match (value, kind) {
            (Value::Record(components), _) => {
                for (name, part) in components {
                    has_changed |= kind.member(name).is_some_and(|member| change(member.ty, part));
                }
            }
            (Value::Choice(name, part), _) => {
                has_changed = kind.member(name).is_some_and(|member| change(member.ty, part));
            }
            (Value::List(elements), &Kind::List { element, .. }) => {
                for part in elements {
                    has_changed |= change(element, part);
                }
            }
            (Value::Open(Open::Typed(syntax, part)), _) => has_changed = change(*syntax, part),
            _ => {}
        }
        has_changed
    }

    /// Whether `test` is true of `ty`, or of any type that its values can contain.
    pub fn reaches(&self, ty: TypeId, test: impl Fn(TypeId) -> bool) -> bool {
        self.find_within(ty, test).is_some()
    }

    /// A type of which `test` is true, among `ty` and the types that its values can contain.
    pub(crate) fn find_within(&self, ty: TypeId, test: impl Fn(TypeId) -> bool) -> Option<TypeId> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut waiting = vec![ty];
        while let Some(ty) = waiting.pop() {
            if test(ty) {
                return Some(ty);
            }
            if seen.insert(self[ty].shape) {
                waiting.extend(self.kind(ty).members().iter().map(|member| member.ty).chain(self.inner_level(ty)));
            }
        }
        None
    }
}
