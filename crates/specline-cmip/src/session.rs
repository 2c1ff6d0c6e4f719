//! Session protocol data units (X.225), version 2, with the kernel and duplex functional units. They are not BER.

use crate::{Layer, LayerFailure};

const DATA: u8 = 0x01;
const NOT_FINISHED: u8 = 0x08;
const FINISH: u8 = 0x09;
const DISCONNECT: u8 = 0x0A;
const REFUSE: u8 = 0x0C;
const CONNECT: u8 = 0x0D;
const ACCEPT: u8 = 0x0E;
const ABORT: u8 = 0x19;

const CONNECT_ITEM: u8 = 0x05;
const TRANSPORT_DISCONNECT: u8 = 0x11;
const PROTOCOL_OPTIONS: u8 = 0x13;
const REQUIREMENTS: u8 = 0x14;
const VERSION: u8 = 0x16;
const REASON: u8 = 0x32;
const CALLING_SELECTOR: u8 = 0x33;
const CALLED_SELECTOR: u8 = 0x34;
const USER_DATA: u8 = 0xC1;
const EXTENDED_USER_DATA: u8 = 0xC2;

const VERSION_2: u8 = 0x02;
const DUPLEX: u8 = 0x02;
const RELEASE_TRANSPORT: u8 = 0x01;
const BY_USER: u8 = 0x02;
const PROTOCOL_ERROR: u8 = 0x04;

/// The most user data that a CONNECT holds in `USER_DATA`. More must go in `EXTENDED_USER_DATA`.
const PLAIN_CONNECT_DATA: usize = 512;
/// The most user data that a CONNECT can hold at all.
pub(crate) const MAX_CONNECT_DATA: usize = 10_240;

/// The reason in a REFUSE whose user data holds the real reason, from a higher layer.
pub(crate) const REFUSED_BY_USER: u8 = 0x02;
pub(crate) const UNKNOWN_SELECTOR: u8 = 0x81;
pub(crate) const UNSUPPORTED_VERSION: u8 = 0x84;

/// A session PDU. `data` is the presentation PDU that it carries.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Spdu<'a> {
    Connect {
        calling: &'a [u8],
        called: &'a [u8],
        /// Whether it offers version 2 and the duplex functional unit.
        is_supported: bool,
        data: &'a [u8],
    },
    Accept {
        responding: &'a [u8],
        data: &'a [u8],
    },
    Refuse {
        reason: u8,
        data: &'a [u8],
    },
    Data(&'a [u8]),
    Finish(&'a [u8]),
    NotFinished,
    Disconnect(&'a [u8]),
    /// An abort with no data comes from the session layer itself, after a protocol error.
    Abort(&'a [u8]),
}

impl<'a> Spdu<'a> {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let terms = || {
            [unit(CONNECT_ITEM, &[PROTOCOL_OPTIONS, 1, 0, VERSION, 1, VERSION_2]), unit(REQUIREMENTS, &[0, DUPLEX])]
                .concat()
        };
        let optional = |code, value: &[u8]| if value.is_empty() { vec![] } else { unit(code, value) };
        let ending = |flags| unit(TRANSPORT_DISCONNECT, &[RELEASE_TRANSPORT | flags]);
        let (code, parameters) = match *self {
            // An empty GIVE TOKENS, which has the same type as DATA TRANSFER, must go before it.
            Self::Data(data) => return [&[DATA, 0, DATA, 0], data].concat(),
            Self::Connect { calling, called, data, .. } => {
                let data = unit(if data.len() > PLAIN_CONNECT_DATA { EXTENDED_USER_DATA } else { USER_DATA }, data);
                (CONNECT, vec![terms(), optional(CALLING_SELECTOR, calling), optional(CALLED_SELECTOR, called), data])
            }
            Self::Accept { responding, data } => {
                (ACCEPT, vec![terms(), optional(CALLED_SELECTOR, responding), unit(USER_DATA, data)])
            }
            Self::Refuse { reason, data } => (REFUSE, vec![ending(0), unit(REASON, &[&[reason], data].concat())]),
            Self::Finish(data) => (FINISH, vec![ending(0), unit(USER_DATA, data)]),
            Self::NotFinished => (NOT_FINISHED, vec![]),
            Self::Disconnect(data) => (DISCONNECT, vec![unit(USER_DATA, data)]),
            Self::Abort([]) => (ABORT, vec![ending(PROTOCOL_ERROR)]),
            Self::Abort(data) => (ABORT, vec![ending(BY_USER), unit(USER_DATA, data)]),
        };
        unit(code, &parameters.concat())
    }

    pub(crate) fn decode(message: &'a [u8]) -> Result<Self, LayerFailure> {
        let (code, parameters, rest) = split_unit(message)?;
        let get = |code| parameter(parameters, code);
        Ok(match code {
            DATA => match split_unit(rest)? {
                (DATA, _, data) => Self::Data(data),
                (other, ..) => return Err(unknown(other)),
            },
            CONNECT => {
                let versions = parameter(get(CONNECT_ITEM)?, VERSION)?;
                let has = |flags: &[u8], wanted| flags.last().is_some_and(|flags| flags & wanted != 0);
                let data = match get(USER_DATA)? {
                    [] => get(EXTENDED_USER_DATA)?,
                    data => data,
                };
                let is_supported = has(versions, VERSION_2) && has(get(REQUIREMENTS)?, DUPLEX);
                Self::Connect { calling: get(CALLING_SELECTOR)?, called: get(CALLED_SELECTOR)?, is_supported, data }
            }
            ACCEPT => Self::Accept { responding: get(CALLED_SELECTOR)?, data: get(USER_DATA)? },
            REFUSE => {
                let (&reason, data) = get(REASON)?.split_first().unwrap_or((&0, &[]));
                Self::Refuse { reason, data }
            }
            FINISH => Self::Finish(get(USER_DATA)?),
            NOT_FINISHED => Self::NotFinished,
            DISCONNECT => Self::Disconnect(get(USER_DATA)?),
            ABORT => Self::Abort(get(USER_DATA)?),
            other => return Err(unknown(other)),
        })
    }

    /// The failure to report if this SPDU arrives when another was expected.
    pub(crate) fn out_of_turn(&self) -> LayerFailure {
        Layer::Session.failure(format!("the peer sent {} out of turn", self.name()))
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Connect { .. } => "CONNECT",
            Self::Accept { .. } => "ACCEPT",
            Self::Refuse { .. } => "REFUSE",
            Self::Data(_) => "data",
            Self::Finish(_) => "FINISH",
            Self::NotFinished => "NOT FINISHED",
            Self::Disconnect(_) => "DISCONNECT",
            Self::Abort(_) => "ABORT",
        }
    }
}

/// Whether these octets look like a complete SPDU. After a gap, they may be only the last segments of one.
pub(crate) fn is_whole(message: &[u8]) -> bool {
    message.starts_with(&[DATA, 0, DATA, 0])
        || matches!(split_unit(message), Ok((_, [_, ..], []))) && Spdu::decode(message).is_ok()
}

/// Whether a REFUSE with this reason comes from the session layer itself, and not from its user.
pub(crate) fn is_own_refusal(reason: u8) -> bool {
    reason >= UNKNOWN_SELECTOR
}

/// The failure for a REFUSE from the session layer itself.
pub(crate) fn refusal(reason: u8) -> LayerFailure {
    let why = match reason {
        0x00 | REFUSED_BY_USER | 0x85 => "no reason given".into(),
        0x01 | 0x83 => "it is congested".into(),
        UNKNOWN_SELECTOR => "it does not know that session selector".into(),
        0x82 => "nothing is attached to that session selector".into(),
        UNSUPPORTED_VERSION => "it does not speak session version 2".into(),
        other => format!("reason {other:02X}"),
    };
    Layer::Session.failure(format!("the peer refused the connection: {why}"))
}

fn unknown(code: u8) -> LayerFailure {
    Layer::Session.unreadable(format!("an SPDU of type {code:02X}"))
}

/// Encodes an SPDU or a parameter. It uses the long form of the length only if it must, because some peers refuse it.
fn unit(code: u8, value: &[u8]) -> Vec<u8> {
    let [high, low] = (value.len() as u16).to_be_bytes();
    if value.len() < 0xFF { [&[code, low], value].concat() } else { [&[code, 0xFF, high, low], value].concat() }
}

/// Splits off the first SPDU or parameter. Returns its code, its value and the remaining octets.
fn split_unit(octets: &[u8]) -> Result<(u8, &[u8], &[u8]), LayerFailure> {
    let split = match *octets {
        [code, 0xFF, high, low, ref rest @ ..] => {
            Some(code).zip(rest.split_at_checked(u16::from_be_bytes([high, low]).into()))
        }
        [code, length @ 0..=0xFE, ref rest @ ..] => Some(code).zip(rest.split_at_checked(length.into())),
        _ => None,
    };
    split
        .map(|(code, (value, rest))| (code, value, rest))
        .ok_or_else(|| Layer::Session.unreadable("an SPDU is cut short"))
}

/// Finds a parameter's value, which is empty if the parameter is absent.
fn parameter(mut parameters: &[u8], wanted: u8) -> Result<&[u8], LayerFailure> {
    while !parameters.is_empty() {
        let (code, value, rest) = split_unit(parameters)?;
        if code == wanted {
            return Ok(value);
        }
        parameters = rest;
    }
    Ok(&[])
}
