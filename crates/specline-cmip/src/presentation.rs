//! Presentation PDUs (X.226) in normal mode, with BER as the only transfer syntax.

use specline_asn1::Tag;

use crate::failure::reason_text;
use crate::tlv::{
    Error, Fields, INTEGER, OID, Reader, SEQUENCE, SET, Tlv, constructed, context, integer, list, object_identifier,
    primitive, read_oid, tagged,
};
use crate::{Layer, LayerFailure};

const BER: &[u128] = &[2, 1, 1];
const ACSE: &[u128] = &[2, 2, 1, 0, 1];
const CMIP: &[u128] = &[2, 9, 1, 1, 4];
const SMASE: &[u128] = &[2, 9, 0, 1, 1];

const USER_DATA: Tag = Tag::application(1);
const NORMAL_MODE: [u8; 5] = [0xA0, 3, 0x80, 1, 1];
/// How many proposed contexts are answered. The answer must fit in a session parameter, and no peer needs this many.
const MAX_CONTEXTS: usize = 64;

// The reasons for rejecting one context.
const UNSUPPORTED_ABSTRACT_SYNTAX: i64 = 1;
const UNSUPPORTED_TRANSFER_SYNTAX: i64 = 2;

// The reasons for refusing the connection.
pub(crate) const UNKNOWN_ADDRESS: i64 = 3;
pub(crate) const UNREADABLE_USER_DATA: i64 = 6;
const REFUSAL_REASONS: [&str; 8] = [
    "no reason given",
    "it is congested",
    "a local limit is exceeded",
    "it does not know that presentation selector",
    "it does not speak this protocol version",
    "it does not support the default context",
    "it cannot read the user data",
    "no service access point is available",
];

/// The ids of the presentation contexts for ACSE and CMIP on one connection.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contexts {
    pub acse: i64,
    pub cmip: i64,
}

impl Contexts {
    pub(crate) const PROPOSED: Self = Self { acse: 1, cmip: 3 };
}

/// A presentation data value: the id of its context, and its encoding.
pub(crate) type DataValue<'a> = (i64, &'a [u8]);

pub(crate) fn user_data((id, value): DataValue<'_>) -> Vec<u8> {
    constructed(USER_DATA, &[&constructed(SEQUENCE, &[&integer(INTEGER, id), &constructed(context(0), &[value])])])
}

pub(crate) fn read_user_data(octets: &[u8]) -> Result<Vec<DataValue<'_>>, Error> {
    values(tagged(Reader::new(octets).only()?, USER_DATA)?)
}

fn values(user_data: Tlv<'_>) -> Result<Vec<DataValue<'_>>, Error> {
    let mut values = vec![];
    for item in user_data.children()? {
        let fields = Fields::of(item?)?;
        let id = fields.integer(INTEGER)?.ok_or_else(|| fields.missing("presentation-context-identifier"))?;
        values.extend(encodings(&fields)?.into_iter().map(|value| (id, value)));
    }
    Ok(values)
}

/// The encoded values in a PDV list or an EXTERNAL. `single-ASN1-type` holds one, and `octet-aligned` may hold several.
pub(crate) fn encodings<'a>(fields: &Fields<'a>) -> Result<Vec<&'a [u8]>, Error> {
    let held = fields.any_of(&[0, 1]).ok_or_else(|| fields.missing("encoding"))?;
    let is_segmented =
        held.tag == context(1) && held.constructed && held.children()?.next_tag()? == Some(Tag::OCTET_STRING);
    let pieces = if is_segmented { held.segments()? } else { vec![held.contents] };
    pieces.into_iter().flat_map(Reader::new).map(|value| Ok(value?.whole)).collect()
}

fn selector(number: u32, octets: &[u8]) -> Vec<u8> {
    if octets.is_empty() { vec![] } else { primitive(context(number), octets) }
}

fn normal_mode_parameters(octets: &[u8]) -> Result<Fields<'_>, Error> {
    Fields::of(Fields::of(tagged(Reader::new(octets).only()?, SET)?)?.require(context(2), "normal-mode-parameters")?)
}

/// The first value in the user data of a connect or abort PDU, if there is one.
fn only_value<'a>(fields: &Fields<'a>) -> Result<Option<&'a [u8]>, Error> {
    Ok(fields.get(USER_DATA).map(values).transpose()?.and_then(|values| Some(values.first()?.1)))
}

/// Encodes a CP (connect) PDU, which proposes the abstract syntaxes of ACSE, CMIP and systems management.
pub(crate) fn connect(calling: &[u8], called: &[u8], request: &[u8]) -> Vec<u8> {
    let Contexts { acse, cmip } = Contexts::PROPOSED;
    let proposals = [(acse, ACSE), (cmip, CMIP), (5, SMASE)].map(|(id, syntax)| {
        constructed(
            SEQUENCE,
            &[&integer(INTEGER, id), &object_identifier(syntax), &list(SEQUENCE, [object_identifier(BER)])],
        )
    });
    let parameters =
        [&selector(1, calling), &selector(2, called), &list(context(4), proposals), &user_data((acse, request))[..]];
    constructed(SET, &[&NORMAL_MODE, &constructed(context(2), &parameters)])
}

/// A decoded CP (connect) PDU.
pub(crate) struct Proposal<'a> {
    /// The called presentation selector.
    pub called: Vec<u8>,
    /// `None` unless both ACSE and CMIP were proposed in BER.
    pub contexts: Option<Contexts>,
    /// The id of each context, in the order proposed.
    pub ids: Vec<Option<i64>>,
    /// The encoded list that accepts or rejects each context, for the answer.
    results: Vec<u8>,
    /// The encoded AARQ.
    pub request: &'a [u8],
}

impl<'a> Proposal<'a> {
    pub(crate) fn decode(octets: &'a [u8]) -> Result<Self, Error> {
        let fields = normal_mode_parameters(octets)?;
        let mut acse = None;
        let mut cmip = None;
        let mut ids = vec![];
        let mut results = fields.each(4, |item| {
            let item = Fields::of(item)?;
            let id = item.integer(INTEGER)?;
            let syntax = read_oid(&item.require(OID, "abstract-syntax-name")?)?;
            ids.push(id);
            let mut transfers = item.require(SEQUENCE, "transfer-syntax-name-list")?.children()?.flatten();
            let rejected = |reason| constructed(SEQUENCE, &[&integer(context(0), 2), &integer(context(2), reason)]);
            if !transfers.any(|name| read_oid(&name).is_ok_and(|name| name.arcs() == BER)) {
                return Ok(rejected(UNSUPPORTED_TRANSFER_SYNTAX));
            }
            match syntax.arcs() {
                ACSE => acse = id,
                CMIP => cmip = id,
                SMASE => {}
                _ => return Ok(rejected(UNSUPPORTED_ABSTRACT_SYNTAX)),
            }
            Ok(constructed(SEQUENCE, &[&integer(context(0), 0), &primitive(context(1), &object_identifier(BER)[2..])]))
        })?;
        results.truncate(MAX_CONTEXTS);
        Ok(Self {
            called: fields.octets(2)?,
            contexts: acse.zip(cmip).map(|(acse, cmip)| Contexts { acse, cmip }),
            ids,
            results: list(context(5), results),
            request: only_value(&fields)?.unwrap_or_default(),
        })
    }

    /// The contexts that the association needs.
    pub(crate) fn needed(&self) -> Vec<NeededContext> {
        let Some(Contexts { acse, cmip }) = self.contexts else { return vec![] };
        let place = |(id, name)| Some((self.ids.iter().position(|own| *own == Some(id))?, name));
        [(acse, "ACSE"), (cmip, "CMIP")].into_iter().filter_map(place).collect()
    }

    /// Encodes a CPA (accept) PDU.
    pub(crate) fn accept(&self, response: DataValue<'_>) -> Vec<u8> {
        let responding = selector(3, &self.called);
        constructed(SET, &[&NORMAL_MODE, &constructed(context(2), &[&responding, &self.results, &user_data(response)])])
    }

    /// Encodes a CPR (refuse) PDU that carries a rejecting AARE.
    pub(crate) fn refuse_for_user(&self, response: DataValue<'_>) -> Vec<u8> {
        constructed(SEQUENCE, &[&self.results, &user_data(response)])
    }

    /// Encodes a CPR (refuse) PDU for a refusal by the presentation layer itself.
    pub(crate) fn refuse(&self, reason: i64) -> Vec<u8> {
        constructed(SEQUENCE, &[&self.results, &integer(context(10), reason)])
    }
}

/// A context that an association needs: its index among those proposed, and the name of its abstract syntax.
pub(crate) type NeededContext = (usize, &'static str);

/// The needed contexts among those that [`connect`] proposes.
pub(crate) const NEEDED: [NeededContext; 2] = [(0, "ACSE"), (1, "CMIP")];

/// Whether a CPA or CPR accepts each context, in the order proposed.
fn verdicts(fields: &Fields<'_>) -> Result<Vec<bool>, Error> {
    fields.each(5, |result| Ok(Fields::of(result)?.integer(context(0))? == Some(0)))
}

/// Fails if a needed context is rejected.
pub(crate) fn require_contexts(verdicts: &[bool], needed: &[NeededContext]) -> Result<(), LayerFailure> {
    match needed.iter().find(|(place, _)| verdicts.get(*place) == Some(&false)) {
        Some((_, syntax)) => Err(Layer::Presentation.failure(format!("the peer does not take {syntax} in BER"))),
        None => Ok(()),
    }
}

/// Decodes a CPA. Returns whether it accepts each context, in the order proposed, and the encoded AARE.
pub(crate) fn read_verdicts(octets: &[u8]) -> Result<(Vec<bool>, &[u8]), LayerFailure> {
    let read = || {
        let fields = normal_mode_parameters(octets)?;
        Ok::<_, Error>((verdicts(&fields)?, only_value(&fields)?.ok_or_else(|| fields.missing("user-data"))?))
    };
    read().map_err(|error| Layer::Presentation.unreadable(error))
}

/// Returns the encoded AARE from the CPA that answers [`connect`].
pub(crate) fn read_acceptance(octets: &[u8]) -> Result<&[u8], LayerFailure> {
    let (verdicts, response) = read_verdicts(octets)?;
    require_contexts(&verdicts, &NEEDED).map(|()| response)
}

/// Returns the encoded AARE from a CPR, or a failure if the presentation layer itself refused.
pub(crate) fn read_refusal<'a>(octets: &'a [u8], needed: &[NeededContext]) -> Result<&'a [u8], LayerFailure> {
    let read = || {
        let fields = Fields::of(Reader::new(octets).only()?)?;
        Ok::<_, Error>((fields.integer(context(10))?, verdicts(&fields)?, only_value(&fields)?))
    };
    let (reason, verdicts, response) = read().map_err(|error| Layer::Presentation.unreadable(error))?;
    let refused = |reason| {
        Layer::Presentation
            .failure(format!("the peer refused the connection: {}", reason_text(reason, &REFUSAL_REASONS)))
    };
    // Reason 0 is "not specified", so an AARE says more if there is one.
    if let Some(reason) = reason.filter(|&reason| reason != 0) {
        return Err(refused(reason));
    }
    require_contexts(&verdicts, needed)?;
    response.ok_or_else(|| refused(0))
}

/// Encodes an ARU (user abort) PDU.
pub(crate) fn abort(value: DataValue<'_>) -> Vec<u8> {
    constructed(context(0), &[&user_data(value)])
}

/// Returns the encoded ABRT from an ARU. Returns `None` for an ARP, which is an abort by the presentation layer itself.
pub(crate) fn read_abort(octets: &[u8]) -> Option<&[u8]> {
    only_value(&Fields::of(Reader::new(octets).only().ok()?).ok()?).ok()?
}
