//! Encodes and decodes CMIP's errors and their parameters.

use specline_asn1::{Oid, Tag};
use specline_element::{AttributeValue, CmipError, Refusal, Reply, Request, Service, filter_tags};
use specline_gdmo::x721;

use super::common::{self, ACTION_TYPE, ATTRIBUTE_ID, CLASS};
use super::result::{head, read_head};
use super::{ACTION_CONFIRMED, CANCEL_GET, CREATE, DELETE, EVENT_REPORT_CONFIRMED, GET, SET_CONFIRMED};
use crate::tlv::{
    ENUMERATED, Error, Fields, NULL, OID, Reader, SEQUENCE, SET, Tlv, constructed, context, encode_oid, explicit,
    integer, list, primitive, read_integer, read_oid,
};

/// Whether X.711 lets this confirmed operation end with this error.
pub(crate) fn is_allowed(operation: i64, error: CmipError) -> bool {
    use CmipError::*;
    match error {
        ProcessingFailure => true,
        NoSuchObjectClass | NoSuchObjectInstance => operation != CANCEL_GET,
        AccessDenied | ClassInstanceConflict => (GET..=DELETE).contains(&operation),
        SyncNotSupported | InvalidFilter | InvalidScope | ComplexityLimitation => {
            matches!(operation, GET | SET_CONFIRMED | ACTION_CONFIRMED | DELETE)
        }
        GetListError | OperationCancelled => operation == GET,
        SetListError => operation == SET_CONFIRMED,
        NoSuchAction => operation == ACTION_CONFIRMED,
        NoSuchArgument | InvalidArgumentValue => matches!(operation, ACTION_CONFIRMED | EVENT_REPORT_CONFIRMED),
        NoSuchAttribute
        | InvalidAttributeValue
        | DuplicateManagedObjectInstance
        | NoSuchReferenceObject
        | InvalidObjectInstance
        | MissingAttributeValue => operation == CREATE,
        NoSuchEventType => operation == EVENT_REPORT_CONFIRMED,
        MistypedOperation | NoSuchInvokeId => operation == CANCEL_GET,
        InvalidOperation | InvalidOperator | MistypedArgument => false,
    }
}

/// Whether X.711 gives this error a parameter that is not optional.
pub(crate) fn needs_parameter(error: CmipError) -> bool {
    use CmipError::*;
    !matches!(error, AccessDenied | ProcessingFailure | ComplexityLimitation | MistypedOperation | OperationCancelled)
}

/// Returns the error to send and its encoded parameter. An error that the operation cannot have becomes a processing
/// failure.
pub(crate) fn encode(request: &Request, reply: &Reply, refusal: &Refusal) -> (CmipError, Vec<u8>) {
    use CmipError::*;
    let error =
        if is_allowed(super::operation(&request.service), refusal.error) { refusal.error } else { ProcessingFailure };
    let class = CLASS.encode(&request.class);
    let name = common::instance(&request.name);
    let blamed = blamed_attribute(request, refusal);
    let parameter = match error {
        NoSuchObjectClass => class,
        NoSuchReferenceObject if let Service::Create { reference: Some(reference), .. } = &request.service => {
            common::instance(reference)
        }
        NoSuchObjectInstance | DuplicateManagedObjectInstance | NoSuchReferenceObject | InvalidObjectInstance => name,
        ClassInstanceConflict => constructed(SEQUENCE, &[&class, &name]),
        SyncNotSupported => integer(ENUMERATED, 0),
        InvalidFilter => request.filter.clone().unwrap_or_else(|| constructed(context(filter_tags::AND), &[])),
        InvalidScope => common::scope(request.scope),
        NoSuchAttribute => ATTRIBUTE_ID.encode(&blamed.attribute),
        InvalidAttributeValue => common::attribute(SEQUENCE, &blamed),
        MissingAttributeValue => list(SET, refusal.attributes.iter().map(|(oid, _)| ATTRIBUTE_ID.encode(oid))),
        GetListError | SetListError => list_error(SEQUENCE, request, reply, refusal),
        NoSuchAction => constructed(SEQUENCE, &[&class, &action_info(request).0]),
        NoSuchArgument | InvalidArgumentValue => argument_at_fault(request, error),
        ProcessingFailure if refusal.specific.is_some() => processing_failure(SEQUENCE, request, reply, refusal),
        _ => vec![],
    };
    (error, parameter)
}

/// The attribute to name in the error for a CREATE: the one that the refusal names, or else the request's first, or
/// else `objectClass`.
fn blamed_attribute(request: &Request, refusal: &Refusal) -> AttributeValue {
    let given = if let Service::Create { attributes, .. } = &request.service { &attributes[..] } else { &[] };
    let named = given.iter().find(|held| refusal.attributes.iter().any(|(oid, _)| *oid == held.attribute));
    let class = || AttributeValue { attribute: specline_element::object_class(), value: CLASS.encode(&request.class) };
    named.or(given.first()).cloned().unwrap_or_else(class)
}

/// The encoded type and information of a request's action.
fn action_info(request: &Request) -> (Vec<u8>, Vec<u8>) {
    match &request.service {
        Service::Action { action, information } => {
            (ACTION_TYPE.encode(action), explicit(context(4), information.as_ref()))
        }
        _ => Default::default(),
    }
}

/// Encodes the `NoSuchArgument` or `InvalidArgumentValue` of an action.
fn argument_at_fault(request: &Request, error: CmipError) -> Vec<u8> {
    let (action, information) = action_info(request);
    constructed(context(0), &[&action, if error == CmipError::InvalidArgumentValue { &information } else { &[] }])
}

pub(super) fn action_error_info(request: &Request, status: CmipError) -> Vec<u8> {
    let info = match status {
        CmipError::NoSuchArgument => constructed(context(0), &[&argument_at_fault(request, status)]),
        CmipError::InvalidArgumentValue => constructed(context(1), &[&argument_at_fault(request, status)]),
        _ => action_info(request).0,
    };
    constructed(context(6), &[&constructed(SEQUENCE, &[&integer(ENUMERATED, status as i64), &info])])
}

pub(super) fn delete_error_info() -> Vec<u8> {
    constructed(context(6), &[&integer(ENUMERATED, CmipError::AccessDenied as i64)])
}

/// Encodes a `GetListError` or a `SetListError`.
pub(super) fn list_error(tag: Tag, request: &Request, reply: &Reply, refusal: &Refusal) -> Vec<u8> {
    let changes = if let Service::Set(changes) = &request.service { &changes[..] } else { &[] };
    let failed = refusal.attributes.iter().map(|(oid, status)| {
        let change = changes.iter().find(|change| change.attribute == *oid);
        let (operator, value) = match (status, change) {
            (CmipError::InvalidOperation | CmipError::InvalidOperator, Some(change)) => {
                (integer(context(2), change.operator as i64), None)
            }
            (CmipError::InvalidAttributeValue, Some(change)) => (vec![], change.value.as_deref()),
            _ => (vec![], None),
        };
        constructed(
            context(0),
            &[&integer(ENUMERATED, *status as i64), &operator, &ATTRIBUTE_ID.encode(oid), value.unwrap_or_default()],
        )
    });
    let done = reply.attributes.iter().map(|held| common::attribute(context(1), held));
    constructed(tag, &[&head(reply), &list(context(6), failed.chain(done))])
}

pub(super) fn processing_failure(tag: Tag, request: &Request, reply: &Reply, refusal: &Refusal) -> Vec<u8> {
    // X.711 requires a specific error here. If the refusal has none, send X.721's `miscellaneousError`.
    let (id, info) =
        refusal.specific.clone().unwrap_or_else(|| (x721::MISCELLANEOUS_ERROR.oid(), primitive(NULL, &[])));
    let class = Some(reply.class.as_ref().unwrap_or(&request.class).clone());
    let head = head(&Reply { class, name: reply.name.clone(), ..Reply::default() });
    constructed(tag, &[&head, &constructed(context(5), &[&constructed(SEQUENCE, &[&encode_oid(OID, &id), &info])])])
}

/// Looks up an error by its code.
pub(crate) fn numbered(code: i64) -> Option<CmipError> {
    CmipError::ALL.iter().copied().find(|error| *error as i64 == code)
}

/// Reads an error status. X.711's lists of statuses are extensible, so an unknown one is read as `otherwise`.
pub(super) fn read_status(element: &Tlv<'_>, otherwise: CmipError) -> Result<CmipError, Error> {
    Ok(numbered(read_integer(element)?).unwrap_or(otherwise))
}

pub(crate) fn decode(error: CmipError, parameter: &[u8]) -> Result<Reply, Error> {
    match parameter {
        [] => Ok(Reply { refusal: Some(error.into()), ..Reply::default() }),
        _ => read(error, Reader::new(parameter).only()?),
    }
}

pub(super) fn read(error: CmipError, parameter: Tlv<'_>) -> Result<Reply, Error> {
    let mut reply = Reply::default();
    let mut refusal = Refusal::from(error);
    match error {
        CmipError::NoSuchAttribute => refusal.attributes.push((ATTRIBUTE_ID.read(&parameter)?, error)),
        CmipError::InvalidAttributeValue => {
            refusal.attributes.push((common::read_attribute(parameter)?.attribute, error))
        }
        CmipError::MissingAttributeValue => {
            refusal.attributes =
                parameter.children()?.map(|id| Ok((ATTRIBUTE_ID.read(&id?)?, error))).collect::<Result<_, _>>()?;
        }
        CmipError::GetListError | CmipError::SetListError => {
            let fields = Fields::of(parameter)?;
            reply = read_head(&fields)?;
            for item in fields.each(6, Ok)? {
                if item.tag == context(1) {
                    reply.attributes.push(common::read_attribute(item)?);
                    continue;
                }
                let mut parts = item.children()?;
                let status = read_status(&parts.element()?, error)?;
                parts.optional(context(2))?;
                refusal.attributes.push((ATTRIBUTE_ID.read(&parts.element()?)?, status));
            }
        }
        CmipError::ProcessingFailure => {
            let fields = Fields::of(parameter)?;
            reply = read_head(&fields)?;
            refusal.specific = fields.get(context(5)).map(read_specific).transpose()?;
        }
        _ => {}
    }
    Ok(Reply { refusal: Some(refusal), ..reply })
}

/// Reads a specific error. Its tag is explicit in X.711, but some stacks encode it as implicit, so both are accepted.
fn read_specific(tagged: Tlv<'_>) -> Result<(Oid, Vec<u8>), Error> {
    let mut parts = tagged.children()?;
    if let Some(inner) = parts.optional(SEQUENCE)? {
        parts = inner.children()?;
    }
    Ok((read_oid(&parts.element()?)?, parts.element()?.whole.to_vec()))
}
