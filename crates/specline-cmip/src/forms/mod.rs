//! Translates the local forms of names and identifiers, so that the layers above see only one form.
//!
//! A local name is relative to the *top object* of the agent's tree, whose own local name is empty (X.720). The decoder
//! does not know that object, so it marks the name as local: see [`local`]. It decodes an identifier in `localForm` as
//! an object identifier with one arc. A [`Translator`] replaces both, in messages and in their values.

mod identifiers;
mod top;
mod translator;
mod values;

use specline_asn1::Oid;
use specline_gdmo::{ObjectName, Rdn};

pub use identifiers::{IdentifierKind, LocalIdentifiers};
pub use top::TopObject;
pub use translator::{Translator, View};

/// The attribute of the first step that marks a local name. No real attribute is registered with only one arc.
const LOCAL_MARK: [u128; 1] = [1];
/// The attribute of the only step of an *opaque* name, which has no steps to compare. One in `nonSpecificForm` is
/// opaque.
const OPAQUE_MARK: [u128; 1] = [0];

/// Makes the name that is sent as a `localDistinguishedName` with these steps.
pub fn local(steps: &[Rdn]) -> ObjectName {
    let mark = Rdn { attribute: Oid::new(LOCAL_MARK), value: vec![] };
    ObjectName([&[mark], steps].concat())
}

/// The steps of a name that [`local`] made.
pub fn as_local(name: &ObjectName) -> Option<&[Rdn]> {
    let (first, steps) = name.0.split_first()?;
    (first.attribute.arcs() == LOCAL_MARK).then_some(steps)
}

/// Makes the name that is sent as exactly this encoded `ObjectInstance`.
pub(crate) fn opaque(encoding: Vec<u8>) -> ObjectName {
    ObjectName(vec![Rdn { attribute: Oid::new(OPAQUE_MARK), value: encoding }])
}

/// The encoding in a name that [`opaque`] made.
pub(crate) fn as_opaque(name: &ObjectName) -> Option<&[u8]> {
    let [only] = &name.0[..] else { return None };
    (only.attribute.arcs() == OPAQUE_MARK).then_some(&only.value)
}
