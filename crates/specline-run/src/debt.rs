//! What must be done to put an element back as it was, in a form that outlasts the process.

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

/// One thing to be done to put an element back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Debt {
    /// An attribute must get its value back.
    Attribute {
        /// Whose.
        object: Object,
        /// Which.
        #[serde(with = "dotted")]
        attribute: Oid,
        /// The encoding of what it held.
        #[serde(with = "hex")]
        value: Vec<u8>,
        /// The octets in which the element gave that, where it has other forms of names or REALs.
        #[serde(default, with = "hex", skip_serializing_if = "Vec::is_empty")]
        original: Vec<u8>,
        /// How it can be written.
        #[serde(with = "StoredWay")]
        way: RestoreMethod,
    },
    /// An object must be deleted.
    Object(Object),
    /// The element is creating an object of this class, and has yet to say under which name.
    Unnamed(#[serde(with = "dotted")] Oid),
    /// It is creating a discriminator for the runner, which is none of these that it had before.
    Forwarding(Vec<Object>),
    /// This TEARDOWN line of a script must be sent.
    Teardown(String),
    /// This one is being sent. If no answer comes, it is sent again only if a reading shows that it had no effect.
    Unanswered(String),
    /// A closing check must hold.
    Check {
        /// The check, as a line of a script.
        line: String,
        /// Whether it alone says that the TEARDOWN lines have done their work.
        is_decisive: bool,
    },
}

/// How a journal spells a [`RestoreMethod`].
#[derive(Serialize, Deserialize)]
#[serde(remote = "RestoreMethod", rename_all = "kebab-case")]
enum StoredWay {
    Replace,
    Members,
    Reset,
}

impl Debt {
    /// The object that it is to delete.
    pub(crate) fn created(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub(crate) fn is_about_the_same(&self, other: &Self) -> bool {
        let attribute =
            |debt: &Self| if let Self::Attribute { attribute, .. } = debt { Some(attribute.clone()) } else { None };
        self.object() == other.object() && attribute(self) == attribute(other)
    }

    pub(crate) fn object(&self) -> Option<&Object> {
        if let Self::Attribute { object, .. } | Self::Object(object) = self { Some(object) } else { None }
    }

    /// Whether it is due only once its case has sent a trigger.
    pub fn awaits_trigger(&self) -> bool {
        matches!(self, Self::Teardown(_) | Self::Check { .. })
    }

    /// What someone would have to do by hand.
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
