//! When events are forwarded to the tester, and how its discriminator (X.734) is named.

use specline_asn1::{Strictness, Value, ber, notation};
use specline_gdmo::x721::EVENT_FORWARDING_DISCRIMINATOR;
use specline_gdmo::{Class, Model, NameBinding, Rdn};

/// Whether events are forwarded during a line. They are forwarded only while they are expected, so that other lines
/// leave no events behind.
///
/// Once a case has created its own discriminator for the tester, the runner keeps no other. A second one would hide a
/// failure of the case's discriminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forwarding {
    /// The line watches for events.
    On,
    /// The line does not watch for events.
    Off,
    /// The line is in a block, and forwarding was decided for the block as a whole.
    AsArranged,
}

/// The last step of the name of the tester's discriminator. `None` if a name binding lets the element choose the name.
///
/// In that case the element is first asked to choose the whole name, and then to choose one under its top object.
pub fn discriminator_step(model: &Model) -> Option<Rdn> {
    further_discriminator_step(model, 0)
}

/// Like [`discriminator_step`], for discriminators that exist beside the tester's own. Their `ordinal` counts from 1.
pub fn further_discriminator_step(model: &Model, ordinal: u32) -> Option<Rdn> {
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
    let schema = &model.schema;
    let syntax = *attribute.syntax.as_ref().ok()?;
    let fitted = |source: &str, value: Value| {
        let value = notation::adapt(&mut model.scope(), syntax, schema.built_in(source)?, value)?;
        schema.conform(syntax, &value, Strictness::Known).is_ok().then_some(value)
    };
    let number = NUMBER + ordinal;
    // The tester's own discriminator falls back on the stand-in, so the further ones must differ from that.
    let other = || {
        let text = fitted("GraphicString", Value::Text(number.to_string()));
        text.or_else(|| fitted("INTEGER", Value::integer(1 + ordinal))).filter(|_| ordinal > 0)
    };
    let value = fitted("INTEGER", Value::integer(number)).or_else(other).or_else(|| schema.stand_in(syntax))?;
    Some(Rdn { attribute: attribute.head.known_oid()?.clone(), value: ber::encode(schema, syntax, &value) })
}
