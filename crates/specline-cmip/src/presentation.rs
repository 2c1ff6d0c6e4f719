//! Presentation PDUs (X.226) in normal mode, with BER as the only transfer syntax.

use specline_asn1::Tag;

use crate::failure::in_words;
use crate::tlv::{
    Element, Error, Fields, INTEGER, OID, Reader, SEQUENCE, SET, constructed, context, integer, list,
    object_identifier, primitive, read_oid, tagged,
};
use crate::{Failure, Layer};

const BER: &[u128] = &[2, 1, 1];
const ACSE: &[u128] = &[2, 2, 1, 0, 1];
const CMIP: &[u128] = &[2, 9, 1, 1, 4];
const SMASE: &[u128] = &[2, 9, 0, 1, 1];

const USER_DATA: Tag = Tag::application(1);
const NORMAL_MODE: [u8; 5] = [0xA0, 3, 0x80, 1, 1];
/// No peer needs nearly as many, and the answer must fit a session parameter.
const MOST_CONTEXTS: usize = 64;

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

/// The numbers by which one connection knows its two abstract syntaxes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contexts {
    pub acse: i64,
    pub cmip: i64,
}

impl Contexts {
    pub(crate) const PROPOSED: Self = Self { acse: 1, cmip: 3 };
}

/// One value of the layer above, and the context that it is in.
pub(crate) type Value<'a> = (i64, &'a [u8]);

pub(crate) fn user_data((id, value): Value<'_>) -> Vec<u8> {
    constructed(USER_DATA, &[&constructed(SEQUENCE, &[&integer(INTEGER, id), &constructed(context(0), &[value])])])
}

pub(crate) fn read_user_data(octets: &[u8]) -> Result<Vec<Value<'_>>, Error> {
    values(tagged(Reader::new(octets).only()?, USER_DATA)?)
}

fn values(user_data: Element<'_>) -> Result<Vec<Value<'_>>, Error> {
    let mut values = vec![];
    for item in user_data.children()? {
        let fields = Fields::of(item?)?;
        let id = fields.integer(INTEGER)?.ok_or_else(|| fields.missing("presentation-context-identifier"))?;
        values.extend(encodings(&fields)?.into_iter().map(|value| (id, value)));
    }
    Ok(values)
}

/// The values in a PDV list or an EXTERNAL: a single type, or octets that may hold several.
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

/// The one value that a connecting or aborting PDU carries, if any.
fn only_value<'a>(fields: &Fields<'a>) -> Result<Option<&'a [u8]>, Error> {
    Ok(fields.get(USER_DATA).map(values).transpose()?.and_then(|values| Some(values.first()?.1)))
}

/// A CP, which proposes ACSE, CMIP and the systems management syntax.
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

/// A CP as it was received.
pub(crate) struct Proposal<'a> {
    pub called: Vec<u8>,
    /// None unless both ACSE and CMIP were proposed in BER.
    pub contexts: Option<Contexts>,
    /// The number of each context, in the order proposed.
    pub ids: Vec<Option<i64>>,
    /// The verdict on each context, in the order proposed.
    results: Vec<u8>,
    pub request: &'a [u8],
}

impl<'a> Proposal<'a> {
    pub(crate) fn decode(octets: &'a [u8]) -> Result<Self, Error> {
        let (fields, mut acse, mut cmip) = (normal_mode_parameters(octets)?, None, None);
        let mut ids = vec![];
        let mut results = fields.each(4, |item| {
            let item = Fields::of(item)?;
            let (id, syntax) = (item.integer(INTEGER)?, read_oid(&item.require(OID, "abstract-syntax-name")?)?);
            ids.push(id);
            let mut transfers = item.require(SEQUENCE, "transfer-syntax-name-list")?.children()?.flatten();
            let rejected = |reason| constructed(SEQUENCE, &[&integer(context(0), 2), &integer(context(2), reason)]);
            match syntax.arcs() {
                _ if !transfers.any(|name| read_oid(&name).is_ok_and(|name| name.arcs() == BER)) => {
                    return Ok(rejected(2));
                }
                ACSE => acse = id,
                CMIP => cmip = id,
                SMASE => {}
                _ => return Ok(rejected(1)),
            }
            Ok(constructed(SEQUENCE, &[&integer(context(0), 0), &primitive(context(1), &object_identifier(BER)[2..])]))
        })?;
        results.truncate(MOST_CONTEXTS);
        Ok(Self {
            called: fields.octets(2)?,
            contexts: acse.zip(cmip).map(|(acse, cmip)| Contexts { acse, cmip }),
            ids,
            results: list(context(5), results),
            request: only_value(&fields)?.unwrap_or_default(),
        })
    }

    /// The contexts that its association cannot do without.
    pub(crate) fn needed(&self) -> Vec<Needed> {
        let Some(Contexts { acse, cmip }) = self.contexts else { return vec![] };
        let place = |(id, name)| Some((self.ids.iter().position(|own| *own == Some(id))?, name));
        [(acse, "ACSE"), (cmip, "CMIP")].into_iter().filter_map(place).collect()
    }

    /// A CPA.
    pub(crate) fn accept(&self, response: Value<'_>) -> Vec<u8> {
        let responding = selector(3, &self.called);
        constructed(SET, &[&NORMAL_MODE, &constructed(context(2), &[&responding, &self.results, &user_data(response)])])
    }

    /// A CPR that carries the association's refusal.
    pub(crate) fn refuse_for_user(&self, response: Value<'_>) -> Vec<u8> {
        constructed(SEQUENCE, &[&self.results, &user_data(response)])
    }

    /// A CPR of this layer's own.
    pub(crate) fn refuse(&self, reason: i64) -> Vec<u8> {
        constructed(SEQUENCE, &[&self.results, &integer(context(10), reason)])
    }
}

/// A context that an association cannot do without: its place among those proposed, and the name of its syntax.
pub(crate) type Needed = (usize, &'static str);

/// Those of [`connect`].
pub(crate) const NEEDED: [Needed; 2] = [(0, "ACSE"), (1, "CMIP")];

/// Whether a CPA or CPR takes each context, in the order proposed.
fn verdicts(fields: &Fields<'_>) -> Result<Vec<bool>, Error> {
    fields.each(5, |result| Ok(Fields::of(result)?.integer(context(0))? == Some(0)))
}

/// Fails if a needed context is rejected.
pub(crate) fn require_contexts(verdicts: &[bool], needed: &[Needed]) -> Result<(), Failure> {
    match needed.iter().find(|(place, _)| verdicts.get(*place) == Some(&false)) {
        Some((_, syntax)) => Err(Layer::Presentation.failure(format!("the peer does not take {syntax} in BER"))),
        None => Ok(()),
    }
}

/// Whether a CPA takes each context, in the order proposed; and the association's response.
pub(crate) fn read_verdicts(octets: &[u8]) -> Result<(Vec<bool>, &[u8]), Failure> {
    let read = || {
        let fields = normal_mode_parameters(octets)?;
        Ok::<_, Error>((verdicts(&fields)?, only_value(&fields)?.ok_or_else(|| fields.missing("user-data"))?))
    };
    read().map_err(|error| Layer::Presentation.unreadable(error))
}

/// The association's response in the CPA that answers [`connect`].
pub(crate) fn read_acceptance(octets: &[u8]) -> Result<&[u8], Failure> {
    let (verdicts, response) = read_verdicts(octets)?;
    require_contexts(&verdicts, &NEEDED).map(|()| response)
}

/// The association's response in a CPR; the failure, if it is this layer that refuses.
pub(crate) fn read_refusal<'a>(octets: &'a [u8], needed: &[Needed]) -> Result<&'a [u8], Failure> {
    let read = || {
        let fields = Fields::of(Reader::new(octets).only()?)?;
        Ok::<_, Error>((fields.integer(context(10))?, verdicts(&fields)?, only_value(&fields)?))
    };
    let (reason, verdicts, response) = read().map_err(|error| Layer::Presentation.unreadable(error))?;
    let refused = |reason| {
        Layer::Presentation.failure(format!("the peer refused the connection: {}", in_words(reason, &REFUSAL_REASONS)))
    };
    // Reason 0 says nothing, so a response of the layer above says more.
    if let Some(reason) = reason.filter(|&reason| reason != 0) {
        return Err(refused(reason));
    }
    require_contexts(&verdicts, needed)?;
    response.ok_or_else(|| refused(0))
}

/// An ARU.
pub(crate) fn abort(value: Value<'_>) -> Vec<u8> {
    constructed(context(0), &[&user_data(value)])
}

/// The association's abort in an ARU; none in an ARP, which is the presentation layer's own.
pub(crate) fn read_abort(octets: &[u8]) -> Option<&[u8]> {
    only_value(&Fields::of(Reader::new(octets).only().ok()?).ok()?).ok()?
}
