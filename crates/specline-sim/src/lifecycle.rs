//! M-CREATE and M-DELETE.

use itertools::Itertools;
use specline_asn1::{Oid, Strictness, ber};
use specline_case::element::{AttributeValue, CmipError, Naming, Refusal, Reply};
use specline_case::{Operation, attribute_record};
use specline_gdmo::{Class, Id, Model, NameBinding, ObjectName, Rdn};

use crate::fault::Effect;
use crate::serve::{Rack, Served};
use crate::tree::{Object, Source};
use crate::{naming, x721};

impl<'r> Rack<'r> {
    pub(crate) fn create(
        &mut self,
        class: &Oid,
        name: &ObjectName,
        naming: Naming,
        given: &[AttributeValue],
        effect: Option<Effect>,
    ) -> Served {
        let model = self.model;
        let class = naming::class_registered_as(model, class).ok_or(CmipError::NoSuchObjectClass)?;
        if self.tree.is_full() {
            return Err(CmipError::ProcessingFailure.into());
        }
        let name = match naming {
            Naming::Instance => name.clone(),
            Naming::Superior => self.choose_name(class, Some(name), given)?,
            Naming::Automatic => self.choose_name(class, None, given)?,
        };
        if self.tree.get(&name).is_some() {
            return Err(CmipError::DuplicateManagedObjectInstance.into());
        }
        let mut object = self.tree.fresh(model, class, &name, Source::Real).ok_or(CmipError::InvalidObjectInstance)?;
        if !self.bindings_for(&object, &name)?.is_none_or(|bindings| bindings.iter().any(|one| one.allows_create)) {
            return Err(CmipError::AccessDenied.into());
        }
        for held in given {
            let value = admit(model, &object, &name, held, effect)
                .map_err(|error| naming_attributes(error, [&held.attribute]))?;
            object.store(&held.attribute, value);
        }
        let missing =
            due_attributes(model, class).filter(|&due| given.iter().all(|held| held.attribute != *due)).collect_vec();
        if !missing.is_empty() && effect != Some(Effect::Accept) {
            return Err(naming_attributes(CmipError::MissingAttributeValue, missing));
        }
        let is_readable =
            |held: &&AttributeValue| object.field(model, &held.attribute).is_none_or(|field| field.access.get);
        let attributes = object.attributes.iter().filter(is_readable).cloned().collect();
        if effect != Some(Effect::Ignore) {
            self.meet(class, &name);
            let record = self.actor.is_some().then(|| attribute_record(model, class, given));
            let acted = self.consult(&name, Operation::Create(class), record.as_ref());
            let refusal = self.denial(&acted);
            if refusal.is_none() {
                if !self.emits(&acted.deeds, &name, x721::OBJECT_CREATION) {
                    self.report_life(&name, &object, x721::OBJECT_CREATION);
                }
                self.tree.insert(model, name.clone(), object);
            }
            self.carry_out(&acted.deeds, vec![]);
            refusal.map_or(Ok(()), Err)?;
        }
        Ok(Reply { name: Some(name), attributes, ..Reply::default() })
    }

    pub(crate) fn delete(&mut self, name: &ObjectName, effect: Option<Effect>) -> Served {
        let object = self.tree.get(name).ok_or(CmipError::NoSuchObjectInstance)?;
        let bindings = self.bindings_for(object, name).ok().flatten();
        let permits = |what: fn(&NameBinding) -> bool| bindings.as_ref().map(|all| all.iter().any(|one| what(one)));
        let is_deletable = permits(|binding| binding.allows_delete) != Some(false);
        if !is_deletable && !matches!(object.source, Source::Connection(_)) {
            return Err(CmipError::AccessDenied.into());
        }
        if self.tree.subtree(name).nth(1).is_some()
            && permits(|binding| binding.contained == specline_gdmo::ContainedObjects::AreDeleted) != Some(true)
        {
            return Err(CmipError::ProcessingFailure.into());
        }
        if effect != Some(Effect::Ignore) {
            let acted =
                object.class.map(|class| self.consult(name, Operation::Delete(class), None)).unwrap_or_default();
            self.carry_out(&acted.deeds, vec![]);
            self.denial(&acted).map_or(Ok(()), Err)?;
            self.remove(name);
        }
        Ok(Reply::default())
    }

    /// Takes an object away with all that it contains, and reports each.
    pub(crate) fn remove(&mut self, name: &ObjectName) {
        let doomed = self.tree.subtree(name).map(|(name, object)| (name.clone(), object.clone())).collect_vec();
        for (name, object) in doomed.iter().rev() {
            self.tree.remove(name);
            self.report_life(name, object, x721::OBJECT_DELETION);
        }
    }

    /// The bindings under which an object may have this name; none at all where the model does not say.
    fn bindings_for(&self, object: &Object, name: &ObjectName) -> Result<Option<Vec<&'r NameBinding>>, CmipError> {
        let model = self.model;
        let (Some(rdn), Some(above)) = (name.0.last(), name.superior()) else {
            return Err(CmipError::InvalidObjectInstance);
        };
        let superior = self.tree.get(&above);
        if superior.is_none() && !above.0.is_empty() {
            return Err(CmipError::NoSuchObjectInstance);
        }
        let Some(class) = object
            .class
            .filter(|&class| model.bindings_of(class).any(|binding| naming::attribute_of(model, binding).is_some()))
        else {
            return Ok(None);
        };
        // Events can be asked for anywhere, and a made-up superior's class is no ground for a refusal.
        let checked = superior.filter(|superior| superior.source == Source::Real && !object.is_discriminator(model));
        let bindings = naming::bindings(model, class, &rdn.attribute)
            .filter(|binding| checked.is_none_or(|superior| naming::admits(model, binding, superior)))
            .collect_vec();
        if bindings.is_empty() { Err(CmipError::InvalidObjectInstance) } else { Ok(Some(bindings)) }
    }

    /// A name for a new object: under `superior`, else under the first object that may contain it, else at the top.
    fn choose_name(
        &self,
        class: Id<Class>,
        superior: Option<&ObjectName>,
        given: &[AttributeValue],
    ) -> Result<ObjectName, CmipError> {
        let (model, root) = (self.model, ObjectName::default());
        let place = model.bindings_of(class).sorted_by_key(|binding| !binding.allows_create).find_map(|binding| {
            let mut objects = self.tree.subtree(superior.unwrap_or(&root)).take(superior.map_or(usize::MAX, |_| 1));
            let (name, _) = objects.find(|(_, object)| naming::admits(model, binding, object))?;
            Some((superior.unwrap_or(name), naming::attribute_of(model, binding)?))
        });
        let anywhere = || Some((superior.unwrap_or(&root), naming::own_attribute(model, class)?));
        let (superior, attribute) = place.or_else(anywhere).ok_or(CmipError::InvalidObjectInstance)?;
        match given.iter().find(|held| held.attribute == attribute.0) {
            Some(held) => {
                Ok(naming::child(superior, Rdn { attribute: held.attribute.clone(), value: held.value.clone() }))
            }
            None => self.tree.free_name(model, superior, &attribute).ok_or(CmipError::ProcessingFailure),
        }
    }
}

/// The canonical encoding of a value that a CREATE gives, if the new object may have it.
fn admit(
    model: &Model,
    object: &Object,
    name: &ObjectName,
    given: &AttributeValue,
    effect: Option<Effect>,
) -> Result<Vec<u8>, CmipError> {
    let schema = &model.schema;
    if let Some(rdn) = name.0.last().filter(|rdn| rdn.attribute == given.attribute) {
        return if rdn.value == given.value { Ok(rdn.value.clone()) } else { Err(CmipError::InvalidAttributeValue) };
    }
    let Some(field) = object.field(model, &given.attribute) else {
        // Events flow even where the folder's copy of X.721 has lost its registrations.
        let steering = [x721::ADMINISTRATIVE_STATE, x721::DESTINATION, x721::DISCRIMINATOR_CONSTRUCT];
        let is_known = object.is_discriminator(model) && steering.iter().any(|own| own.is(&given.attribute));
        return if is_known { Ok(given.value.clone()) } else { Err(CmipError::NoSuchAttribute) };
    };
    let syntax = field.syntax.clone().map_err(|_| CmipError::NoSuchAttribute)?;
    let value = ber::decode(schema, syntax, &given.value).map_err(|_| CmipError::InvalidAttributeValue)?;
    // Models older than SET-BY-CREATE let a CREATE give any attribute that has no INITIAL VALUE.
    let is_fixed = !field.access.at_creation() && field.initial.as_ref().is_some_and(|initial| *initial != value);
    if effect != Some(Effect::Accept) && (is_fixed || schema.conform(syntax, &value, Strictness::Known).is_err()) {
        return Err(CmipError::InvalidAttributeValue);
    }
    Ok(ber::encode(schema, syntax, &value))
}

/// The attributes without which there can be no such object: those that only a CREATE can give, and a destination.
fn due_attributes(model: &Model, class: Id<Class>) -> impl Iterator<Item = &Oid> {
    model[class].fields.iter().filter_map(move |field| {
        let oid = model[field.attribute].head.known_oid()?;
        let is_once_only = field.access.set_by_create && !field.access.replace || x721::DESTINATION.is(oid);
        let is_due = is_once_only && !field.is_initialized && !field.is_conditional && field.syntax.is_ok();
        (is_due && naming::bindings(model, class, oid).next().is_none()).then_some(oid)
    })
}

fn naming_attributes<'a>(error: CmipError, attributes: impl IntoIterator<Item = &'a Oid>) -> Refusal {
    Refusal { attributes: attributes.into_iter().map(|oid| (oid.clone(), error)).collect(), ..error.into() }
}
