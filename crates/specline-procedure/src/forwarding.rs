//! When events are forwarded to the tester, and how its discriminator (X.734) is named.

use specline_asn1::{Strictness, Value, ber, notation};
use specline_gdmo::x721::EVENT_FORWARDING_DISCRIMINATOR;
use specline_gdmo::{Class, Model, NameBinding, Rdn};

/// Events are forwarded only while they are expected, so that other lines leave none behind.
///
/// Once a case has created a discriminator of its own for the tester, no other is kept, since it would mask that one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forwarding {
    /// The line watches for events.
    On,
    /// It does not.
    Off,
    /// It stands in a block, for which that was decided as a whole.
    AsArranged,
}

/// The last step of the name of the tester's discriminator, where no name binding lets the element choose one.
///
/// Otherwise the element is asked to choose the whole name, and then to choose one under its top object.
pub fn discriminator_step(model: &Model) -> Option<Rdn> {
    /// A lab numbers its own discriminators from 1, so this is unlikely to be taken.
    const NUMBER: u32 = 32_001;
    let classes = model.registered_as::<Class>(&EVENT_FORWARDING_DISCRIMINATOR.oid());
    let creating =
        || classes.iter().flat_map(|&class| model.bindings_of(class)).filter(|binding| binding.allows_create);
    let has_own = creating().any(|binding| model.is_users(&binding.head));
    let bindings: Vec<&NameBinding> = creating().filter(|binding| !has_own || model.is_users(&binding.head)).collect();
    if bindings.iter().any(|binding| binding.names_automatically) {
        return None;
    }
    let attribute = &model[*bindings.first()?.attribute.as_ref().ok()?];
    let (schema, syntax) = (&model.schema, *attribute.syntax.as_ref().ok()?);
    let number = notation::adapt(&mut model.scope(), syntax, schema.built_in("INTEGER")?, Value::integer(NUMBER));
    let value = number
        .filter(|number| schema.conform(syntax, number, Strictness::Known).is_ok())
        .or_else(|| schema.stand_in(syntax))?;
    Some(Rdn { attribute: attribute.head.known_oid()?.clone(), value: ber::encode(schema, syntax, &value) })
}
