//! The things in a model that can be tested.

use specline_asn1::Name;
use specline_case::Verb;
use specline_gdmo::{Class, Head, Id, Model, Template, TemplateKind};

/// The sorts of item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ItemKind {
    /// The class as a whole.
    Class,
    /// One operation on an attribute.
    Attribute,
    /// An action.
    Action,
    /// A notification.
    Notification,
    /// A name binding, or the CREATE or DELETE that it permits.
    NameBinding,
    /// An alternative of a CHOICE in a value that a manager sends.
    Alternative,
}

impl ItemKind {
    pub(crate) fn plural(self) -> &'static str {
        match self {
            Self::Class => "classes",
            Self::Attribute => "attribute operations",
            Self::Action => "actions",
            Self::Notification => "notifications",
            Self::NameBinding => "name bindings",
            Self::Alternative => "alternatives",
        }
    }
}

/// One thing that can be tested on one class of a model.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModelItem {
    pub(crate) class: Id<Class>,
    pub(crate) kind: ItemKind,
    /// The keyword of its verb, if it has one.
    pub(crate) operation: Option<&'static str>,
    /// The kind and index of its attribute, action, notification or name binding. For a class, it is the class again.
    pub(crate) template: (TemplateKind, usize),
    /// For an alternative, the names that lead to it.
    pub(crate) path: Vec<Name>,
}

/// Identifies an item by labels and registrations, which stay the same when its model is read again.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemKey {
    templates: [(String, Option<String>); 2],
    kind: ItemKind,
    operation: Option<&'static str>,
    path: Vec<Name>,
}

impl ModelItem {
    pub(crate) fn new<T: Template>(class: Id<Class>, kind: ItemKind, template: Id<T>) -> Self {
        Self { class, kind, operation: None, template: (T::KIND, template.index()), path: vec![] }
    }

    pub(crate) fn with_verb(self, verb: Verb) -> Self {
        Self { operation: Some(verb.keyword()), ..self }
    }

    pub(crate) fn alternative<T: Template>(class: Id<Class>, template: Id<T>, path: &[Name]) -> Self {
        Self { path: path.to_vec(), ..Self::new(class, ItemKind::Alternative, template) }
    }

    /// Its key. `model` is the model that it is of.
    pub fn key(&self, model: &Model) -> ItemKey {
        self.key_of(
            model.head_of(TemplateKind::Class, self.class.index()),
            model.head_of(self.template.0, self.template.1),
        )
    }

    /// Its key in another release. `counterpart` gives the index that a template has there.
    pub fn key_in(&self, other: &Model, counterpart: impl Fn(TemplateKind, usize) -> Option<usize>) -> Option<ItemKey> {
        let head = |(kind, index)| Some(other.head_of(kind, counterpart(kind, index)?));
        Some(self.key_of(head((TemplateKind::Class, self.class.index()))?, head(self.template)?))
    }

    fn key_of(&self, class: &Head, template: &Head) -> ItemKey {
        let templates =
            [class, template].map(|head| (head.name().to_owned(), head.known_oid().map(ToString::to_string)));
        ItemKey { templates, kind: self.kind, operation: self.operation, path: self.path.clone() }
    }
}
