//! Encodes and decodes results and linked replies.

use specline_asn1::Tag;
use specline_element::{CmipError, Reply, Request, Scope, Service};

use super::common::{self, ACTION_TYPE, CLASS};
use super::error;
use crate::tlv::{Error, Fields, Reader, SEQUENCE, Tlv, constructed, context, tagged};

// The tags of the alternatives of `LinkedReplyArgument`.
const GET_RESULT: u32 = 0;
const GET_LIST_ERROR: u32 = 1;
const SET_RESULT: u32 = 2;
const SET_LIST_ERROR: u32 = 3;
const ACTION_RESULT: u32 = 4;
const PROCESSING_FAILURE: u32 = 5;
const DELETE_RESULT: u32 = 6;
const ACTION_ERROR: u32 = 7;
const DELETE_ERROR: u32 = 8;

/// Encodes the class and the name, with which results and most errors begin.
pub(super) fn head(reply: &Reply) -> Vec<u8> {
    let mut head = reply.class.as_ref().map(|class| CLASS.encode(class)).unwrap_or_default();
    head.extend(reply.name.iter().flat_map(common::instance));
    head
}

/// Reads the class and the name. `currentTime` is not read, so an impossible date cannot make a reply unreadable.
pub(super) fn read_head(fields: &Fields<'_>) -> Result<Reply, Error> {
    Ok(Reply { class: CLASS.find(fields)?, name: common::find_instance(fields)?, ..Reply::default() })
}

pub(crate) fn encode(request: &Request, reply: &Reply) -> Vec<u8> {
    encode_as(SEQUENCE, request, reply)
}

fn encode_as(tag: Tag, request: &Request, reply: &Reply) -> Vec<u8> {
    let body = match (&request.service, &reply.action_reply) {
        (Service::Action { action, .. }, Some(value)) => {
            constructed(context(6), &[&ACTION_TYPE.encode(action), &constructed(context(4), &[value])])
        }
        (Service::Action { .. } | Service::Delete, _) => vec![],
        _ => common::attributes(6, &reply.attributes),
    };
    constructed(tag, &[&head(reply), &body])
}

pub(crate) fn decode(service: &Service, octets: &[u8]) -> Result<Reply, Error> {
    read(service, tagged(Reader::new(octets).only()?, SEQUENCE)?)
}

fn read(service: &Service, element: Tlv<'_>) -> Result<Reply, Error> {
    let fields = Fields::of(element)?;
    let mut reply = read_head(&fields)?;
    match (service, fields.get(context(6))) {
        (Service::Action { .. }, Some(body)) => {
            reply.action_reply = Fields::of(body)?.inside(4)?.map(|value| value.whole.to_vec())
        }
        _ => reply.attributes = fields.each(6, common::read_attribute)?,
    }
    Ok(reply)
}

/// Encodes a `LinkedReplyArgument`. An error for which that has no alternative is sent as a processing failure.
pub(crate) fn encode_linked(request: &Request, reply: &Reply) -> Vec<u8> {
    use CmipError::*;
    let Some(refusal) = &reply.refusal else {
        let number = match request.service {
            Service::Set(_) => SET_RESULT,
            Service::Action { .. } => ACTION_RESULT,
            Service::Delete => DELETE_RESULT,
            _ => GET_RESULT,
        };
        return encode_as(context(number), request, reply);
    };
    match (&request.service, refusal.error) {
        (Service::Get(_), GetListError) => error::list_error(context(GET_LIST_ERROR), request, reply, refusal),
        (Service::Set(_), SetListError) => error::list_error(context(SET_LIST_ERROR), request, reply, refusal),
        (Service::Action { .. }, status @ (AccessDenied | NoSuchAction | NoSuchArgument | InvalidArgumentValue)) => {
            constructed(context(ACTION_ERROR), &[&head(reply), &error::action_error_info(request, status)])
        }
        (Service::Delete, AccessDenied) => {
            constructed(context(DELETE_ERROR), &[&head(reply), &error::delete_error_info()])
        }
        _ => error::processing_failure(context(PROCESSING_FAILURE), request, reply, refusal),
    }
}

/// Whether an empty final result means that the request succeeded on the base object. Otherwise it only ends the linked
/// replies, or says that no object was selected.
pub(crate) fn empty_result_is_reply(request: &Request, has_linked_replies: bool) -> bool {
    !has_linked_replies && request.scope == Scope::BaseObject && request.filter.is_none()
}

/// Whether a linked reply is of a kind that this service can have.
pub(crate) fn is_linked_to(service: &Service, octets: &[u8]) -> bool {
    let kinds: &[u32] = match service {
        Service::Get(_) => &[GET_RESULT, GET_LIST_ERROR, PROCESSING_FAILURE],
        Service::Set(_) => &[SET_RESULT, SET_LIST_ERROR, PROCESSING_FAILURE],
        Service::Action { .. } => &[ACTION_RESULT, ACTION_ERROR, PROCESSING_FAILURE],
        Service::Delete => &[DELETE_RESULT, DELETE_ERROR, PROCESSING_FAILURE],
        Service::Create { .. } => &[],
    };
    kinds.iter().any(|&kind| Reader::new(octets).next_tag() == Ok(Some(context(kind))))
}

pub(crate) fn decode_linked(service: &Service, octets: &[u8]) -> Result<Reply, Error> {
    let element = Reader::new(octets).only()?;
    match (GET_RESULT..=DELETE_ERROR).find(|&number| element.tag == context(number)) {
        Some(GET_LIST_ERROR) => error::read(CmipError::GetListError, element),
        Some(SET_LIST_ERROR) => error::read(CmipError::SetListError, element),
        Some(PROCESSING_FAILURE) => error::read(CmipError::ProcessingFailure, element),
        Some(ACTION_ERROR | DELETE_ERROR) => {
            let fields = Fields::of(element)?;
            let info = fields.require(context(6), "error information")?.only_child()?;
            let status = if info.constructed { info.children()?.element()? } else { info };
            let status = error::read_status(&status, CmipError::ProcessingFailure)?;
            Ok(Reply { refusal: Some(status.into()), ..read_head(&fields)? })
        }
        Some(_) => read(service, element),
        None => Err(element.error(format!("{} is no linked reply", element.tag))),
    }
}
