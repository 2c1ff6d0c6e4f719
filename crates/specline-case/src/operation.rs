//! What a spec-line does, and to what.

use std::time::Duration;

use specline_asn1::{Strictness, TypeId, Value, Violation};
use specline_element::ModifyOperator;
use specline_gdmo::{Access, Action, Attribute, Class, Field, Id, Model, NameBinding};

/// The keyword that says what a line does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the verb of that name")]
pub enum Verb {
    Set,
    Add,
    Remove,
    Reset,
    Get,
    Action,
    Create,
    Delete,
    Value,
    Wait,
}

impl Verb {
    /// Every verb.
    pub const ALL: [Self; 10] = [
        Self::Set,
        Self::Add,
        Self::Remove,
        Self::Reset,
        Self::Get,
        Self::Action,
        Self::Create,
        Self::Delete,
        Self::Value,
        Self::Wait,
    ];

    /// As a plan writes it.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Set => "SET",
            Self::Add => "ADD",
            Self::Remove => "REMOVE",
            Self::Reset => "RESET",
            Self::Get => "GET",
            Self::Action => "ACTION",
            Self::Create => "CREATE",
            Self::Delete => "DELETE",
            Self::Value => "VALUE",
            Self::Wait => "WAIT",
        }
    }

    /// The CMIS operator, if the verb changes an attribute.
    pub fn operator(self) -> Option<ModifyOperator> {
        ModifyOperator::ALL.into_iter().find(|&operator| Verb::from(operator) == self)
    }

    /// Whether it may be used on an attribute to which a class gives this access.
    pub fn is_permitted(self, access: Access) -> bool {
        self.operator().map_or(self == Self::Get && access.get, |operator| operator.is_permitted(access))
    }
}

/// The verb by which a plan asks for this change.
impl From<ModifyOperator> for Verb {
    fn from(operator: ModifyOperator) -> Self {
        match operator {
            ModifyOperator::Replace => Self::Set,
            ModifyOperator::AddValues => Self::Add,
            ModifyOperator::RemoveValues => Self::Remove,
            ModifyOperator::SetToDefault => Self::Reset,
        }
    }
}

/// What a trigger does, and to what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// `SET`, `ADD`, `REMOVE` or `RESET`
    Modify(Id<Class>, Id<Attribute>, ModifyOperator),
    /// `GET`
    Get(Id<Class>, Id<Attribute>),
    /// `ACTION`
    Action(Id<Class>, Id<Action>),
    /// `CREATE`
    Create(Id<Class>),
    /// `DELETE`
    Delete(Id<Class>),
    /// `VALUE`, which involves no element.
    Value(TypeId),
    /// `WAIT`, which sends nothing. The class is that of the object which it watches.
    Wait(Option<Id<Class>>, Duration),
}

impl Operation {
    /// Whether it is a `CREATE` or a `DELETE`.
    pub fn creates_or_deletes(self) -> bool {
        matches!(self, Self::Create(_) | Self::Delete(_))
    }

    /// Its verb.
    pub fn verb(self) -> Verb {
        match self {
            Self::Modify(.., operator) => Verb::from(operator),
            Self::Get(..) => Verb::Get,
            Self::Action(..) => Verb::Action,
            Self::Create(_) => Verb::Create,
            Self::Delete(_) => Verb::Delete,
            Self::Value(_) => Verb::Value,
            Self::Wait(..) => Verb::Wait,
        }
    }

    /// The class of its object.
    pub fn class(self) -> Option<Id<Class>> {
        match self {
            Self::Modify(class, ..)
            | Self::Get(class, _)
            | Self::Action(class, _)
            | Self::Create(class)
            | Self::Delete(class) => Some(class),
            Self::Value(_) => None,
            Self::Wait(class, _) => class,
        }
    }

    /// How long it lets time pass. Only a WAIT does.
    pub fn pause(self) -> Duration {
        if let Self::Wait(_, time) = self { time } else { Duration::ZERO }
    }

    /// The attribute that it changes or reads.
    pub fn attribute(self) -> Option<Id<Attribute>> {
        if let Self::Modify(_, attribute, _) | Self::Get(_, attribute) = self { Some(attribute) } else { None }
    }

    /// The class's entry for the attribute, if the class lets the attribute be read.
    pub fn readable_field(self, model: &Model) -> Option<&Field> {
        model[self.class()?].field(self.attribute()?).filter(|field| field.access.get)
    }

    /// Whether the model permits the operation. The class must have the attribute or action and permit the verb. For
    /// CREATE and DELETE a name binding must permit it, if the class has any.
    pub fn is_permitted(self, model: &Model) -> bool {
        let is_bound = |class, permits: fn(&NameBinding) -> bool| {
            let mut bindings = model.bindings_of(class).peekable();
            bindings.peek().is_none() || bindings.any(permits)
        };
        match self {
            Self::Modify(class, attribute, _) | Self::Get(class, attribute) => {
                model[class].field(attribute).is_some_and(|field| self.verb().is_permitted(field.access))
            }
            Self::Action(class, action) => model[class].actions.iter().any(|offer| offer.id == action),
            Self::Create(class) => is_bound(class, |binding| binding.allows_create),
            Self::Delete(class) => is_bound(class, |binding| binding.allows_delete),
            Self::Value(_) | Self::Wait(..) => true,
        }
    }

    /// Checks the operation's value against `ty`. ADD and REMOVE do not carry the whole set, so only their elements
    /// must conform.
    pub fn conform(self, model: &Model, ty: TypeId, value: &Value, strictness: Strictness) -> Result<(), Violation> {
        match (self.verb(), value) {
            (Verb::Add | Verb::Remove, Value::List(elements)) => {
                model.schema.conform_elements(ty, elements, strictness)
            }
            _ => model.schema.conform(ty, value, strictness),
        }
    }

    /// Whether it sends a request to the element.
    pub fn is_request(self) -> bool {
        !matches!(self, Self::Value(_) | Self::Wait(..))
    }

    /// The label of its attribute, action or class, or the name of its type. A WAIT has none.
    pub fn name(self, model: &Model) -> &str {
        match self {
            Self::Modify(_, attribute, _) | Self::Get(_, attribute) => model[attribute].head.name(),
            Self::Action(_, action) => model[action].head.name(),
            Self::Create(class) | Self::Delete(class) => model[class].head.name(),
            Self::Value(ty) => model.schema.type_name(ty),
            Self::Wait(..) => "",
        }
    }
}
