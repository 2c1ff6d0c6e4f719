//! Asks an element for the global name of its top object.

use itertools::Itertools;
use specline_asn1::ber;
use specline_cmip::forms::{LocalIdentifiers, TopObject, Translator, View, local};
use specline_element::{CmipError, Reply, Request, RigError, Service, actual_class};
use specline_gdmo::{Class, Model, ObjectName, Rdn};

use crate::translation::SendRequest;

/// How many guessed names are tried on the element.
const MAX_GUESSES: usize = 3;

/// Reads the object with the empty local name. If the reply does not give its global name, guesses that name from the
/// object's naming attributes.
pub(crate) fn search(
    model: &Model,
    identifiers: &LocalIdentifiers,
    top: &mut TopObject,
    ask: SendRequest<'_>,
) -> Result<(), RigError> {
    let request = Request::to(actual_class(), local(&[]), Service::Get(None));
    let Some(mut reply) = ask(&request)?.into_iter().find(shows_object) else { return Ok(()) };
    top.learn_from_reply(&request, &reply);
    if top.known().is_some() {
        return Ok(());
    }
    Translator::new(model, identifiers, View::Global, None).read_reply(&request.service, &mut reply);
    let steps = possible_last_steps(model, &reply);
    if let Some(name) = steps.iter().find_map(|step| top.name_ending_with(step)) {
        top.learn(name);
        return Ok(());
    }
    for step in steps.into_iter().take(MAX_GUESSES) {
        let guess =
            Request::to(actual_class(), ObjectName(vec![step.clone()]), Service::Get(Some(vec![step.attribute])));
        if ask(&guess)?.iter().any(shows_object) {
            top.learn(guess.name);
            break;
        }
    }
    Ok(())
}

fn shows_object(reply: &Reply) -> bool {
    reply.refusal.as_ref().is_none_or(|refusal| refusal.error == CmipError::GetListError)
}

/// The steps that could end an object's name. They are made from the naming attributes of its name bindings, and then
/// from its attributes whose labels end in `Id`.
fn possible_last_steps(model: &Model, object: &Reply) -> Vec<Rdn> {
    let Some(class) = object.object_class() else { return vec![] };
    let editions = model.registered_as::<Class>(&class);
    let bindings = editions.iter().flat_map(|&class| model.bindings_of(class));
    let bound = bindings.filter_map(|binding| binding.attribute.clone().ok());
    let fields = editions.iter().flat_map(|&class| &model[class].fields);
    let identifiers = fields.map(|field| field.attribute).filter(|&id| model[id].head.name().ends_with("Id"));
    let step = |attribute: &specline_asn1::Oid| {
        Some(Rdn { attribute: attribute.clone(), value: ber::normalized(object.attribute(attribute)?).ok()? })
    };
    bound.chain(identifiers).filter_map(|id| model[id].head.known_oid()).unique().filter_map(step).collect()
}
