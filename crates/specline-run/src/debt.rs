//! Debts: what must be done to restore an element, in a form that another process can read from the journal.

use serde::{Deserialize, Serialize};
use specline_asn1::Oid;
use specline_element::{Request, Service};
use specline_gdmo::{Model, ObjectName};
use specline_procedure::RestoreMethod;

use crate::describe;

/// A managed object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    /// The class by which it is addressed.
    #[serde(with = "dotted")]
    pub class: Oid,
    /// Its name.
    #[serde(with = "steps")]
    pub name: ObjectName,
}

impl Object {
    pub(crate) fn request(&self, service: Service) -> Request {
        Request::to(self.class.clone(), self.name.clone(), service)
    }
}

/// One thing that must be done to restore an element.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Debt {
    /// An attribute's old value must be written back.
    Attribute {
        /// The object that has the attribute.
        object: Object,
        /// The attribute's identifier.
        #[serde(with = "dotted")]
        attribute: Oid,
        /// The encoding of the old value.
        #[serde(with = "hex")]
        value: Vec<u8>,
        /// The octets that the element sent, if it uses other forms of names or REALs than `value` does. Otherwise
        /// empty.
        #[serde(default, with = "hex", skip_serializing_if = "Vec::is_empty")]
        original: Vec<u8>,
        /// How the attribute can be written.
        #[serde(with = "StoredWay")]
        way: RestoreMethod,
    },
    /// An object must be deleted.
    Object(Object),
    /// A CREATE of this class was sent, and the element has not yet said which object it made.
    Unnamed(#[serde(with = "dotted")] Oid),
    /// A CREATE of the runner's discriminator was sent, and its name is not yet known. The list holds the
    /// discriminators that existed before.
    Forwarding(Vec<Object>),
    /// This TEARDOWN line, in script notation, must be sent.
    Teardown(String),
    /// This line was sent and has no reply yet. It is sent again only if a GET shows that it had no effect.
    Unanswered(String),
    /// A closing check must pass.
    Check {
        /// The check, in script notation.
        line: String,
        /// Whether this check alone decides that the TEARDOWN is done.
        is_decisive: bool,
    },
}

/// The serialized form of a [`RestoreMethod`].
#[derive(Serialize, Deserialize)]
#[serde(remote = "RestoreMethod", rename_all = "kebab-case")]
enum StoredWay {
    Replace,
    Members,
    Reset,
}

impl Debt {
    /// The object to delete, if this is a debt to delete one.
    pub(crate) fn created(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    /// Whether two debts are about the same object and the same attribute.
    pub(crate) fn is_about_the_same(&self, other: &Self) -> bool {
        self.object() == other.object() && self.attribute() == other.attribute()
    }

    fn attribute(&self) -> Option<&Oid> {
        if let Self::Attribute { attribute, .. } = self { Some(attribute) } else { None }
    }

    pub(crate) fn object(&self) -> Option<&Object> {
        if let Self::Attribute { object, .. } | Self::Object(object) = self { Some(object) } else { None }
    }

    /// Whether the debt is due only after its case has sent a trigger.
    pub fn awaits_trigger(&self) -> bool {
        matches!(self, Self::Teardown(_) | Self::Check { .. })
    }

    /// Describes the debt as a task for a person.
    pub fn to_string(&self, model: &Model) -> String {
        match self {
            Self::Attribute { object, attribute, value, .. } => format!(
                "set {} of {} back to {}",
                describe::attribute(model, attribute),
                model.name_to_string(&object.name),
                describe::attribute_value(model, attribute, value)
            ),
            Self::Object(object) => format!("delete {}", model.name_to_string(&object.name)),
            Self::Unnamed(class) => {
                format!("look for a new {}, whose name the element did not give", describe::class(model, class))
            }
            Self::Forwarding(_) => "look for a new eventForwardingDiscriminator that forwards to the tester".into(),
            Self::Teardown(line) => format!("send {line}"),
            Self::Unanswered(line) => format!("find out whether this was carried out: {line}"),
            Self::Check { line, .. } => format!("make this check hold: {line}"),
        }
    }
}

/// Serializes an object identifier in dotted form.
mod dotted {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};
    use specline_asn1::Oid;

    pub(super) fn serialize<S: Serializer>(oid: &Oid, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(oid)
    }

    pub(super) fn deserialize<'d, D: Deserializer<'d>>(from: D) -> Result<Oid, D::Error> {
        String::deserialize(from)?.parse().map_err(Error::custom)
    }
}

/// Serializes an object's name as a list of pairs: a naming attribute, and the encoding of its value.
mod steps {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use specline_asn1::Oid;
    use specline_gdmo::{ObjectName, Rdn};

    #[derive(Serialize, Deserialize)]
    struct Step(#[serde(with = "super::dotted")] Oid, #[serde(with = "hex")] Vec<u8>);

    pub(super) fn serialize<S: Serializer>(name: &ObjectName, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(name.0.iter().map(|rdn| Step(rdn.attribute.clone(), rdn.value.clone())))
    }

    pub(super) fn deserialize<'d, D: Deserializer<'d>>(from: D) -> Result<ObjectName, D::Error> {
        let steps = Vec::<Step>::deserialize(from)?;
        Ok(ObjectName(steps.into_iter().map(|Step(attribute, value)| Rdn { attribute, value }).collect()))
    }
}
