//! Builds a standard's value for a type of the user's model, which may be from any edition.

use specline_asn1::{Kind, TypeId, Value};
use specline_gdmo::{Model, ObjectName};

use crate::invent;

/// A value that is not tied to a type yet.
#[derive(Clone)]
pub(super) enum Sketch {
    /// An object's name. In a CHOICE, it takes the first alternative that holds a name.
    Name(ObjectName),
    /// A value. In a CHOICE that it does not fit, it takes the first alternative that it fits.
    Value(Value),
    /// An alternative. If the type is no CHOICE, only what the alternative holds is used.
    Chosen(&'static str, Box<Sketch>),
    /// Components. Those that the type lacks are dropped, and its other mandatory ones are made up.
    Record(Vec<(&'static str, Sketch)>),
    List(Vec<Sketch>),
}

impl Sketch {
    pub(super) const NULL: Self = Self::Value(Value::Null);

    pub(super) fn name(name: &ObjectName) -> Self {
        Self::Name(name.clone())
    }

    pub(super) fn names<'n>(names: impl IntoIterator<Item = &'n ObjectName>) -> Self {
        Self::List(names.into_iter().map(Self::name).collect())
    }

    pub(super) fn item(name: &str) -> Self {
        Self::Value(Value::Enumerated(name.into()))
    }

    pub(super) fn number(number: usize) -> Self {
        Self::Value(Value::integer(number))
    }

    /// This value, as the alternative of that name.
    pub(super) fn within(self, alternative: &'static str) -> Self {
        Self::Chosen(alternative, Box::new(self))
    }

    /// The value of `ty` that it describes, if there is one.
    pub(super) fn fit(&self, model: &Model, ty: TypeId) -> Option<Value> {
        let schema = &model.schema;
        let kind = schema.kind(ty);
        let in_alternative = |fit: &dyn Fn(TypeId) -> Option<Value>| {
            let mut alternatives = kind.members().iter().filter(|_| matches!(kind, Kind::Choice(_)));
            alternatives.find_map(|member| Some(Value::choice(member.name.clone(), fit(member.ty)?)))
        };
        match (self, kind) {
            (Self::Name(name), _) => {
                let fit = |ty| model.name_as_value(ty, name);
                fit(ty).or_else(|| in_alternative(&fit))
            }
            (Self::Value(value), _) => {
                let fit = |ty| invent::first_conforming(schema, ty, [value.clone()]);
                fit(ty).or_else(|| in_alternative(&fit))
            }
            (Self::Chosen(name, inner), Kind::Choice(_)) => {
                let member = kind.member(name)?;
                Some(Value::choice(member.name.clone(), inner.fit(model, member.ty)?))
            }
            (Self::Chosen(..), Kind::Null) => Some(Value::Null),
            (Self::Chosen(_, inner), _) => inner.fit(model, ty),
            (Self::Record(given), Kind::Record { components, .. }) => {
                let mut values = vec![];
                for component in components.items.iter() {
                    let value = match given.iter().find(|(name, _)| **name == *component.name) {
                        Some((_, sketch)) => sketch.fit(model, component.ty)?,
                        None if component.may_be_missing() => continue,
                        None => invent::value(schema, component.ty)?,
                    };
                    values.push((component.name.clone(), value));
                }
                Some(Value::Record(values))
            }
            (Self::List(items), &Kind::List { element, .. }) => {
                items.iter().map(|item| item.fit(model, element)).collect::<Option<_>>().map(Value::List)
            }
            _ => None,
        }
    }
}
