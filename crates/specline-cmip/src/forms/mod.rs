//! The local forms of names and identifiers, and their translation into one form.
//!
//! A local name is relative to the top object of the agent's tree, whose own local name is empty (X.720). The codec
//! cannot know that object, so it hands a local name on with a mark: see [`local`]. It hands an identifier in
//! `localForm` on as an identifier of one arc. A [`Translator`] takes both out again, in messages and in their values.

mod identifiers;
mod top;
mod translator;
mod values;

use specline_asn1::Oid;
use specline_gdmo::{ObjectName, Rdn};

pub use identifiers::{IdentifierKind, LocalIdentifiers};
pub use top::TopObject;
pub use translator::{Translator, View};

/// No attribute is registered under a single arc, so a first step with this one is no real step.
const LOCAL_MARK: [u128; 1] = [1];
/// The same for the single step of a name that has no steps to compare, such as one in `nonSpecificForm`.
const OPAQUE_MARK: [u128; 1] = [0];

/// The name that crosses the wire as a `localDistinguishedName` with these steps.
pub fn local(steps: &[Rdn]) -> ObjectName {
    let mark = Rdn { attribute: Oid::new(LOCAL_MARK), value: vec![] };
    ObjectName([&[mark], steps].concat())
}

/// The steps of a name that [`local`] made.
pub fn as_local(name: &ObjectName) -> Option<&[Rdn]> {
    let (first, steps) = name.0.split_first()?;
    (first.attribute.arcs() == LOCAL_MARK).then_some(steps)
}

/// The name that crosses the wire as exactly this `ObjectInstance`.
pub(crate) fn opaque(encoding: Vec<u8>) -> ObjectName {
    ObjectName(vec![Rdn { attribute: Oid::new(OPAQUE_MARK), value: encoding }])
}

/// The encoding in a name that [`opaque`] made.
pub(crate) fn as_opaque(name: &ObjectName) -> Option<&[u8]> {
    let [only] = &name.0[..] else { return None };
    (only.attribute.arcs() == OPAQUE_MARK).then_some(&only.value)
}
