//! Maps the numbers in `localForm` to registrations. X.711 leaves their meaning to each application context.

use std::collections::{BTreeMap, BTreeSet};

use num_traits::ToPrimitive;
use specline_asn1::{Definition, Oid, ShapeId, Value};
use specline_gdmo::{Action, Attribute, Class, Model, Notification, Template};

/// The things that CMIP may identify by a number. Each kind has numbers of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is the template of that name")]
pub enum IdentifierKind {
    Class,
    Attribute,
    Action,
    Notification,
}

impl IdentifierKind {
    /// The kind that X.711's type of this name identifies.
    fn of_type(name: &str) -> Option<Self> {
        Some(match name {
            "ObjectClass" => Self::Class,
            "AttributeId" => Self::Attribute,
            "ActionTypeId" => Self::Action,
            "EventTypeId" => Self::Notification,
            _ => return None,
        })
    }

    /// The registrations of the templates of this kind that have this label.
    fn registrations<'m>(self, model: &'m Model, label: &str) -> BTreeSet<&'m Oid> {
        fn of<'m, T: Template + 'm>(model: &'m Model, label: &str) -> BTreeSet<&'m Oid> {
            let heads = model.all::<T>().map(|(_, template)| template.head());
            heads.filter(|head| head.name() == label).filter_map(|head| head.known_oid()).collect()
        }
        match self {
            Self::Class => of::<Class>(model, label),
            Self::Attribute => of::<Attribute>(model, label),
            Self::Action => of::<Action>(model, label),
            Self::Notification => of::<Notification>(model, label),
        }
    }
}

/// The registrations for which an agent's numbers stand.
#[derive(Clone, Debug, Default)]
pub struct LocalIdentifiers {
    registrations: BTreeMap<(IdentifierKind, i64), Oid>,
    /// Which kind each ASN.1 type identifies. The definitions may hold several copies of CMIP's module, so a kind may
    /// have several types.
    shapes: BTreeMap<ShapeId, IdentifierKind>,
}

impl LocalIdentifiers {
    /// Collects the local identifiers that the definitions give. Each is an ASN.1 value with a template's label as its
    /// name, such as `stateChange EventTypeId ::= localForm : 14`. A number with two meanings is left out.
    pub fn of_model(model: &Model) -> Self {
        let schema = &model.schema;
        let definitions = || schema.modules().flat_map(|(_, module)| &module.definitions);
        let mut shapes = BTreeMap::new();
        for (name, definition) in definitions() {
            if let (Some(kind), Definition::Type(ty)) = (IdentifierKind::of_type(name.text()), definition) {
                shapes.insert(schema[*ty].shape, kind);
            }
        }
        let mut meanings: BTreeMap<_, BTreeSet<&Oid>> = BTreeMap::new();
        for (name, definition) in definitions() {
            if let Definition::Value(Ok((ty, value))) = definition
                && let Some(&kind) = shapes.get(&schema[*ty].shape)
                && let Some(number) = local_number(value)
            {
                meanings.entry((kind, number)).or_default().extend(kind.registrations(model, name.text()));
            }
        }
        meanings.retain(|_, registrations| registrations.len() == 1);
        let registrations = meanings.into_iter().filter_map(|(key, only)| Some((key, (*only.first()?).clone())));
        Self { registrations: registrations.collect(), shapes }
    }

    /// Maps a number to a registration, replacing any earlier mapping.
    pub fn insert(&mut self, kind: IdentifierKind, number: i64, registration: Oid) {
        self.registrations.insert((kind, number), registration);
    }

    /// Whether no number is mapped.
    pub fn is_empty(&self) -> bool {
        self.registrations.is_empty()
    }

    /// Replaces a decoded local identifier with its registration, if its number is mapped.
    pub(super) fn resolve(&self, kind: IdentifierKind, identifier: &mut Oid) {
        if let [number] = *identifier.arcs()
            && let Some(registration) = self.registrations.get(&(kind, number as i64))
        {
            *identifier = registration.clone();
        }
    }

    /// The registration for a value in `localForm`, whose type has this shape.
    pub(super) fn of_value(&self, shape: ShapeId, value: &Value) -> Option<&Oid> {
        self.registrations.get(&(*self.shapes.get(&shape)?, local_number(value)?))
    }
}

fn local_number(value: &Value) -> Option<i64> {
    let Value::Integer(number) = value.member("localForm")? else { return None };
    number.to_i64()
}
