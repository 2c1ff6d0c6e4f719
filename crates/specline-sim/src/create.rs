//! M-CREATE.

use itertools::Itertools;
use specline_asn1::{Oid, ber};
use specline_case::{Operation, attribute_record};
use specline_element::{AttributeValue, CmipError, Naming, Refusal, Reply};
use specline_gdmo::{Class, Id, Model, NameBinding, ObjectName, Rdn};

use crate::attributes::is_valid;
use crate::fault::FaultEffect;
use crate::serve::{ServiceResult, SimulatedElement};
use crate::tree::{ManagedObject, ObjectOrigin};
use crate::{naming, x721};

/// What a CREATE request asks for.
#[derive(Clone, Copy)]
pub(crate) struct Creation<'c> {
    pub class: &'c Oid,
    pub name: &'c ObjectName,
    pub naming: Naming,
    pub reference: Option<&'c ObjectName>,
    pub attributes: &'c [AttributeValue],
}

impl<'r> SimulatedElement<'r> {
    pub(crate) fn create(&mut self, creation: Creation<'_>, effect: Option<FaultEffect>) -> ServiceResult {
        let model = self.model;
        let class = naming::class_registered_as(model, creation.class).ok_or(CmipError::NoSuchObjectClass)?;
        if self.tree.is_full() {
            return Err(CmipError::ProcessingFailure.into());
        }
        let name = match creation.naming {
            Naming::Instance => creation.name.clone(),
            Naming::Superior => self.choose_name(class, Some(creation.name), creation.attributes)?,
            Naming::Automatic => self.choose_name(class, None, creation.attributes)?,
        };
        if self.tree.get(&name).is_some() {
            return Err(CmipError::DuplicateManagedObjectInstance.into());
        }
        let mut object =
            self.tree.new_object(model, class, &name, ObjectOrigin::Created).ok_or(CmipError::InvalidObjectInstance)?;
        check_bindings(&self.bindings_for(&object, &name)?, creation, &name)?;
        let mut given = self.copied_values(creation, &name)?;
        for held in &given {
            object.store(&held.attribute, held.value.clone());
        }
        for held in creation.attributes {
            let value = check_given_value(model, &object, &name, held, effect)
                .map_err(|error| refusal_listing(error, [&held.attribute]))?;
            object.store(&held.attribute, value);
        }
        given.extend_from_slice(creation.attributes);
        let missing = required_attributes(model, class)
            .filter(|&due| given.iter().all(|held| held.attribute != *due))
            .collect_vec();
        if !missing.is_empty() && effect != Some(FaultEffect::Accept) {
            return Err(refusal_listing(CmipError::MissingAttributeValue, missing));
        }
        let readable = object.attributes.iter().filter(|held| object.is_readable(model, &held.attribute));
        let attributes = readable.cloned().collect();
        if effect != Some(FaultEffect::Ignore) {
            self.introduce_to_rules(class, &name);
            let record = self.actor.is_some().then(|| attribute_record(model, class, &given));
            let acted = self.ask_rules(&name, Operation::Create(class), record.as_ref());
            let refusal = self.refusal_by_rules(&acted);
            if refusal.is_none() {
                if !self.emits(&acted.effects, &name, x721::OBJECT_CREATION) {
                    self.report_creation_or_deletion(&name, &object, x721::OBJECT_CREATION);
                }
                self.tree.insert(model, name.clone(), object);
                self.add_augmenting_rows(&name);
            }
            self.apply_rule_effects(&acted.effects, vec![]);
            if let Some(refusal) = refusal {
                return Err(refusal);
            }
        }
        Ok(Reply { name: Some(name), attributes, ..Reply::default() })
    }

    /// The values that a new object copies from its reference object. It copies all but those that the request gives,
    /// the naming attributes, `nameBinding`, and those that have an INITIAL VALUE.
    fn copied_values(&self, creation: Creation<'_>, name: &ObjectName) -> Result<Vec<AttributeValue>, CmipError> {
        let Some(reference) = creation.reference else { return Ok(vec![]) };
        let original = self.tree.get(reference).ok_or(CmipError::NoSuchReferenceObject)?;
        if original.class_oid != *creation.class {
            return Err(CmipError::ClassInstanceConflict);
        }
        let is_copied = |held: &&AttributeValue| {
            let attribute = &held.attribute;
            let is_given = creation.attributes.iter().any(|given| given.attribute == *attribute);
            let is_naming =
                [name, reference].iter().filter_map(|own| own.0.last()).any(|rdn| rdn.attribute == *attribute);
            let has_initial = original.field(self.model, attribute).is_some_and(|field| field.initial.is_some());
            !(is_given || is_naming || has_initial || x721::NAME_BINDING.is(attribute))
        };
        Ok(original.attributes.iter().filter(is_copied).cloned().collect())
    }

    /// The bindings under which an object may have this name. The list is empty if its class has no usable binding.
    pub(crate) fn bindings_for(
        &self,
        object: &ManagedObject,
        name: &ObjectName,
    ) -> Result<Vec<&'r NameBinding>, CmipError> {
        let model = self.model;
        let (Some(rdn), Some(above)) = (name.0.last(), name.superior()) else {
            return Err(CmipError::InvalidObjectInstance);
        };
        let superior = self.tree.get(&above);
        if superior.is_none() && !above.0.is_empty() {
            return Err(CmipError::NoSuchObjectInstance);
        }
        let has_usable_binding =
            |&class: &Id<Class>| model.bindings_of(class).any(|binding| naming::attribute_of(model, binding).is_some());
        let Some(class) = object.class.filter(has_usable_binding) else { return Ok(vec![]) };
        // The superior's class is not checked if the simulator made it up, or for a discriminator, which may be created
        // anywhere.
        let checked = superior.filter(|superior| {
            matches!(superior.origin, ObjectOrigin::Created | ObjectOrigin::Listed) && !object.is_discriminator(model)
        });
        let bindings = naming::bindings(model, class, &rdn.attribute)
            .filter(|binding| checked.is_none_or(|superior| naming::admits(model, binding, superior)))
            .collect_vec();
        if bindings.is_empty() { Err(CmipError::InvalidObjectInstance) } else { Ok(bindings) }
    }

    /// Chooses a name for a new object. It goes under `superior` if that is given, else under the first object that may
    /// contain it, else at the top of the tree.
    fn choose_name(
        &self,
        class: Id<Class>,
        superior: Option<&ObjectName>,
        given: &[AttributeValue],
    ) -> Result<ObjectName, CmipError> {
        let model = self.model;
        let root = ObjectName::default();
        let bindings = match superior {
            Some(_) => {
                model.bindings_of(class).sorted_by_key(|own| (!own.names_automatically, !own.allows_create)).collect()
            }
            None => naming::automatic_bindings(model, class),
        };
        let place = bindings.iter().find_map(|binding| {
            let mut objects = self.tree.subtree(superior.unwrap_or(&root)).take(superior.map_or(usize::MAX, |_| 1));
            let (name, _) = objects.find(|(_, object)| naming::admits(model, binding, object))?;
            Some((superior.unwrap_or(name), naming::attribute_of(model, binding)?))
        });
        let anywhere = || {
            let bound = bindings.iter().find_map(|binding| naming::attribute_of(model, binding));
            Some((superior.unwrap_or(&root), bound.or_else(|| naming::own_attribute(model, class))?))
        };
        let (superior, attribute) = place.or_else(anywhere).ok_or(CmipError::InvalidObjectInstance)?;
        match given.iter().find(|held| held.attribute == attribute.0) {
            Some(held) => {
                Ok(naming::child(superior, Rdn { attribute: held.attribute.clone(), value: held.value.clone() }))
            }
            None => self.tree.free_name(model, superior, &attribute, &[]).ok_or(CmipError::ProcessingFailure),
        }
    }
}

/// Fails unless one of the bindings permits all that the request asks. With no bindings, everything is permitted.
fn check_bindings(bindings: &[&NameBinding], creation: Creation<'_>, name: &ObjectName) -> Result<(), CmipError> {
    if bindings.is_empty() {
        return Ok(());
    }
    let is_in_attributes = |rdn: &Rdn| creation.attributes.iter().any(|held| held.attribute == rdn.attribute);
    let is_named = match creation.naming {
        Naming::Instance => true,
        Naming::Superior => name.0.last().is_some_and(is_in_attributes),
        Naming::Automatic => false,
    };
    let permits =
        |binding: &&&NameBinding| binding.allows_create && (binding.takes_reference || creation.reference.is_none());
    let permitting = bindings.iter().filter(permits).collect_vec();
    if permitting.is_empty() {
        return Err(CmipError::AccessDenied);
    }
    if !is_named && !permitting.iter().any(|binding| binding.names_automatically) {
        return Err(CmipError::InvalidObjectInstance);
    }
    Ok(())
}

/// Checks that the new object may have a value that the CREATE gives, and returns its canonical encoding.
fn check_given_value(
    model: &Model,
    object: &ManagedObject,
    name: &ObjectName,
    given: &AttributeValue,
    effect: Option<FaultEffect>,
) -> Result<Vec<u8>, CmipError> {
    let schema = &model.schema;
    if let Some(rdn) = name.0.last().filter(|rdn| rdn.attribute == given.attribute) {
        return if rdn.value == given.value { Ok(rdn.value.clone()) } else { Err(CmipError::InvalidAttributeValue) };
    }
    let Some(field) = object.field(model, &given.attribute) else {
        // Accept a discriminator's main attributes even if the user's copy of X.721 lacks their registrations, so that
        // events can still be forwarded.
        let steering = [x721::ADMINISTRATIVE_STATE, x721::DESTINATION, x721::DISCRIMINATOR_CONSTRUCT];
        let is_known = object.is_discriminator(model) && steering.iter().any(|own| own.is(&given.attribute));
        return if is_known { Ok(given.value.clone()) } else { Err(CmipError::NoSuchAttribute) };
    };
    let capabilities = object.capabilities(model, field).ok_or(CmipError::NoSuchAttribute)?;
    let syntax = field.widest_syntax.clone().map_err(|_| CmipError::NoSuchAttribute)?;
    let value = ber::decode(schema, syntax, &given.value).map_err(|_| CmipError::InvalidAttributeValue)?;
    // Models older than SET-BY-CREATE let a CREATE give any attribute that has no INITIAL VALUE.
    let is_fixed =
        !capabilities.access.at_creation() && field.initial.as_ref().is_some_and(|initial| *initial != value);
    if effect != Some(FaultEffect::Accept) && (is_fixed || !is_valid(model, syntax, &capabilities, &value)) {
        return Err(CmipError::InvalidAttributeValue);
    }
    Ok(ber::encode(schema, syntax, &value))
}

/// The attributes that a CREATE must give: the mandatory ones that have no starting value and cannot be set later, and
/// a discriminator's `destination`. Naming attributes are not included.
fn required_attributes(model: &Model, class: Id<Class>) -> impl Iterator<Item = &Oid> {
    model[class].fields.iter().filter_map(move |field| {
        let oid = model[field.attribute].head.known_oid()?;
        let is_set_by_create = model.mandatory_access(class, field.attribute).set_by_create;
        let is_once_only = (is_set_by_create && !field.access.replace) || x721::DESTINATION.is(oid);
        let is_due = is_once_only && !field.is_initialized && !field.is_conditional && field.syntax.is_ok();
        (is_due && naming::bindings(model, class, oid).next().is_none()).then_some(oid)
    })
}

/// A refusal that lists the attributes which caused the error.
fn refusal_listing<'a>(error: CmipError, attributes: impl IntoIterator<Item = &'a Oid>) -> Refusal {
    Refusal { attributes: attributes.into_iter().map(|oid| (oid.clone(), error)).collect(), ..error.into() }
}
