//! Converts between CMIP's arguments, results and errors (X.711) and the messages of `specline_element`.

pub(crate) mod argument;
mod common;
pub(crate) mod error;
pub(crate) mod event;
pub(crate) mod result;

use specline_element::Service;

pub(crate) const EVENT_REPORT: i64 = 0;
pub(crate) const EVENT_REPORT_CONFIRMED: i64 = 1;
pub(crate) const LINKED_REPLY: i64 = 2;
pub(crate) const GET: i64 = 3;
pub(crate) const SET_UNCONFIRMED: i64 = 4;
pub(crate) const SET_CONFIRMED: i64 = 5;
pub(crate) const ACTION_UNCONFIRMED: i64 = 6;
pub(crate) const ACTION_CONFIRMED: i64 = 7;
pub(crate) const CREATE: i64 = 8;
pub(crate) const DELETE: i64 = 9;
pub(crate) const CANCEL_GET: i64 = 10;

/// The operation that carries a service in its confirmed mode.
pub(crate) fn operation(service: &Service) -> i64 {
    match service {
        Service::Get(_) => GET,
        Service::Set(_) => SET_CONFIRMED,
        Service::Action { .. } => ACTION_CONFIRMED,
        Service::Create { .. } => CREATE,
        Service::Delete => DELETE,
    }
}

/// Whether an operation is answered.
pub(crate) fn is_confirmed(operation: i64) -> bool {
    !matches!(operation, EVENT_REPORT | LINKED_REPLY | SET_UNCONFIRMED | ACTION_UNCONFIRMED)
}

/// The name of an operation, for messages to the user.
pub(crate) fn name(operation: i64) -> String {
    match operation {
        EVENT_REPORT | EVENT_REPORT_CONFIRMED => "M-EVENT-REPORT",
        LINKED_REPLY => "linked reply",
        GET => "M-GET",
        SET_UNCONFIRMED | SET_CONFIRMED => "M-SET",
        ACTION_UNCONFIRMED | ACTION_CONFIRMED => "M-ACTION",
        CREATE => "M-CREATE",
        DELETE => "M-DELETE",
        CANCEL_GET => "M-CANCEL-GET",
        other => return format!("operation {other}"),
    }
    .into()
}
