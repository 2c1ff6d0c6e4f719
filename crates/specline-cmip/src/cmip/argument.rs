//! Encodes and decodes the arguments of M-GET, M-SET, M-ACTION, M-CREATE and M-DELETE.

use specline_element::filter_tags::{AND, ITEM, NOT, OR};
use specline_element::{CmipError, Modification, ModifyOperator, Naming, Request, Scope, Service};
use specline_gdmo::ObjectName;

use super::common::{self, ACTION_TYPE, ATTRIBUTE_ID, CLASS};
use super::{ACTION_CONFIRMED, ACTION_UNCONFIRMED, CREATE, GET, SET_CONFIRMED, SET_UNCONFIRMED};
use crate::tlv::{
    ENUMERATED, Error, Fields, Reader, SEQUENCE, Tlv, constructed, context, definite, explicit, integer, list,
    read_integer, tagged,
};
use crate::{External, ManagerProfile};

/// The tags of `CMISFilter`.
const FILTER: [u32; 4] = [ITEM, AND, OR, NOT];
/// The default filter, which selects every object.
const EMPTY_AND: [u8; 2] = [0xA9, 0];
/// The `atomic` value of `CMISSync`.
pub(crate) const ATOMIC: i64 = 1;

pub(crate) fn encode(request: &Request, profile: &ManagerProfile) -> Vec<u8> {
    let class = CLASS.encode(&request.class);
    let name = common::instance(&request.name);
    let access_control = profile.credentials.access_control.as_ref().filter(|_| profile.access_control_on_requests);
    let access_control = explicit(context(5), access_control.map(External::encode));
    let detail = match &request.service {
        Service::Create { naming, reference, attributes } => {
            let name = match naming {
                Naming::Instance => name,
                Naming::Superior => constructed(context(8), &[&name]),
                Naming::Automatic => vec![],
            };
            let reference = explicit(context(6), reference.as_ref().map(common::instance));
            let attributes = common::attributes(7, attributes);
            return constructed(SEQUENCE, &[&class, &name, &access_control, &reference, &attributes]);
        }
        Service::Get(None) | Service::Delete => vec![],
        Service::Get(Some(wanted)) => list(context(12), wanted.iter().map(|oid| ATTRIBUTE_ID.encode(oid))),
        Service::Set(changes) => list(context(12), changes.iter().map(modification)),
        Service::Action { action, information } => {
            constructed(context(12), &[&ACTION_TYPE.encode(action), &explicit(context(4), information.as_ref())])
        }
    };
    let scope = explicit(context(7), (request.scope != Scope::BaseObject).then(|| common::scope(request.scope)));
    let filter = request.filter.as_deref().filter(|filter| *filter != EMPTY_AND).unwrap_or_default();
    constructed(SEQUENCE, &[&class, &name, &access_control, &scope, filter, &detail])
}

fn modification(change: &Modification) -> Vec<u8> {
    let operator =
        if change.operator == ModifyOperator::Replace { vec![] } else { integer(context(2), change.operator as i64) };
    constructed(
        SEQUENCE,
        &[&operator, &ATTRIBUTE_ID.encode(&change.attribute), change.value.as_deref().unwrap_or_default()],
    )
}

/// A decoded argument.
pub(crate) struct Argument {
    pub request: Request,
    /// Whether the request must succeed on all the objects in its scope or on none.
    pub is_atomic: bool,
}

/// Why an argument cannot be turned into a request.
pub(crate) enum ArgumentError {
    /// It does not decode.
    Mistyped(Error),
    /// It decodes, but must be refused with this error and this encoded parameter.
    Refused(CmipError, Vec<u8>),
}

impl From<Error> for ArgumentError {
    fn from(error: Error) -> Self {
        Self::Mistyped(error)
    }
}

/// Reads the argument of an operation from M-GET to M-DELETE.
pub(crate) fn decode(operation: i64, octets: &[u8]) -> Result<Argument, ArgumentError> {
    let fields = Fields::of(tagged(Reader::new(octets).only()?, SEQUENCE)?)?;
    let class = CLASS.find(&fields)?.ok_or_else(|| fields.missing("managedObjectClass"))?;
    let name = common::find_instance(&fields)?;
    if operation == CREATE {
        let (naming, name) = match (name, fields.inside(8)?) {
            (Some(name), _) => (Naming::Instance, name),
            (None, Some(superior)) => (Naming::Superior, common::read_instance(superior)?),
            (None, None) => (Naming::Automatic, ObjectName::default()),
        };
        let reference = fields.inside(6)?.map(common::read_instance).transpose()?;
        let service = Service::Create { naming, reference, attributes: fields.each(7, common::read_attribute)? };
        return Ok(Argument { request: Request::to(class, name, service), is_atomic: false });
    }
    let scope = match fields.inside(7)? {
        Some(given) => {
            common::read_scope(&given)?.ok_or(ArgumentError::Refused(CmipError::InvalidScope, definite(&given)?))?
        }
        None => Scope::BaseObject,
    };
    let is_atomic = scope != Scope::BaseObject && fields.integer(context(6))? == Some(ATOMIC);
    let detail = fields.get(context(12));
    let service = match operation {
        GET => Service::Get(detail.map(|_| fields.each(12, |id| ATTRIBUTE_ID.read(&id))).transpose()?),
        SET_UNCONFIRMED | SET_CONFIRMED => {
            let items = detail.ok_or_else(|| fields.missing("modificationList"))?.children()?;
            Service::Set(items.map(|item| read_modification(item?)).collect::<Result<_, _>>()?)
        }
        ACTION_UNCONFIRMED | ACTION_CONFIRMED => {
            let info = Fields::of(detail.ok_or_else(|| fields.missing("actionInfo"))?)?;
            let information = info.inside(4)?.map(|value| value.whole.to_vec());
            Service::Action { action: ACTION_TYPE.find(&info)?.ok_or_else(|| info.missing("actionType"))?, information }
        }
        _ => Service::Delete,
    };
    let filter = fields.any_of(&FILTER).as_ref().map(definite).transpose()?.filter(|filter| *filter != EMPTY_AND);
    let name = name.ok_or_else(|| fields.missing("baseManagedObjectInstance"))?;
    Ok(Argument { request: Request { class, name, scope, filter, service }, is_atomic })
}

fn read_modification(element: Tlv<'_>) -> Result<Modification, ArgumentError> {
    let mut parts = element.children()?;
    let number = parts.optional(context(2))?.as_ref().map(read_integer).transpose()?.unwrap_or(0);
    let attribute = ATTRIBUTE_ID.read(&parts.element()?)?;
    let Some(operator) = ModifyOperator::ALL.into_iter().find(|operator| *operator as i64 == number) else {
        let status = integer(ENUMERATED, CmipError::InvalidOperator as i64);
        let error = constructed(context(0), &[&status, &integer(context(2), number), &ATTRIBUTE_ID.encode(&attribute)]);
        return Err(ArgumentError::Refused(
            CmipError::SetListError,
            constructed(SEQUENCE, &[&list(context(6), [error])]),
        ));
    };
    Ok(Modification { operator, attribute, value: parts.next().transpose()?.map(|value| value.whole.to_vec()) })
}
