//! Association control PDUs (X.227), and the CMIP information that they carry.

use specline_asn1::{Oid, Tag};

use crate::failure::reason_text;
use crate::presentation::encodings;
use crate::tlv::{
    EXTERNAL, Error, Fields, INTEGER, OID, Reader, SEQUENCE, Tlv, constructed, context, definite, encode_oid, explicit,
    integer, primitive, read_integer, read_oid, tagged,
};
use crate::{Credentials, External, Layer, LayerFailure, ManagerProfile, Title, Units};

const AARQ: Tag = Tag::application(0);
const AARE: Tag = Tag::application(1);
const RLRQ: Tag = Tag::application(2);
const RLRE: Tag = Tag::application(3);
const ABRT: Tag = Tag::application(4);
const USER_INFORMATION: u32 = 30;

const ACSE_VERSION_1: [u8; 4] = [0x80, 2, 7, 0x80];
/// The bits of CMIP's protocol versions. A peer that states no version means version 1.
const CMIP_VERSION_1: u8 = 0x80;
const CMIP_VERSION_2: u8 = 0x40;
/// X.227's authentication mechanism for a plain password.
const PASSWORD_MECHANISM: [u128; 4] = [2, 2, 3, 1];

pub(crate) const NO_REASON: i64 = 1;
pub(crate) const UNKNOWN_CALLED_TITLE: i64 = 7;
pub(crate) const UNKNOWN_CALLED_QUALIFIER: i64 = 9;
pub(crate) const AUTHENTICATION_FAILED: i64 = 13;
pub(crate) const AUTHENTICATION_REQUIRED: i64 = 14;
const USER_DIAGNOSTICS: [&str; 15] = [
    "no reason given",
    "no reason given",
    "it does not support that application context",
    "it does not know the calling AP title",
    "it does not know the calling AP invocation",
    "it does not know the calling AE qualifier",
    "it does not know the calling AE invocation",
    "it does not know the called AP title",
    "it does not know the called AP invocation",
    "it does not know the called AE qualifier",
    "it does not know the called AE invocation",
    "it does not know that authentication mechanism",
    "it requires an authentication mechanism",
    "authentication failed",
    "it requires authentication",
];
const PROVIDER_DIAGNOSTICS: [&str; 3] = ["no reason given", "no reason given", "there is no common ACSE version"];

/// The contents of a `CMIPUserInfo`.
#[derive(Clone)]
pub(crate) struct CmipInfo {
    versions: u8,
    pub units: Units,
    /// The encoded value of its access control.
    pub access_control: Option<Vec<u8>>,
}

impl CmipInfo {
    /// What an agent answers to this proposal: the highest version and the functional units that both sides support.
    pub(crate) fn agreed(&self) -> Self {
        let versions = if self.versions & CMIP_VERSION_2 != 0 { CMIP_VERSION_2 } else { CMIP_VERSION_1 };
        Self { versions, units: Units(self.units.0 & Units::USUAL.0), access_control: None }
    }

    pub(crate) fn version(&self) -> u8 {
        if self.versions & CMIP_VERSION_2 != 0 { 2 } else { 1 }
    }

    fn encode(&self, credentials: &Credentials) -> Vec<u8> {
        let bits = |number, octet: u8| match octet {
            0 => vec![],
            _ => primitive(context(number), &[octet.trailing_zeros() as u8, octet]),
        };
        let external =
            |number, value: &Option<External>| explicit(context(number), value.as_ref().map(External::encode));
        let access_control = external(2, &credentials.access_control);
        let user_info = external(3, &credentials.user_info);
        constructed(SEQUENCE, &[&bits(0, self.versions), &bits(1, self.units.0), &access_control, &user_info])
    }

    /// Finds it in a PDU's user information: in the `EXTERNAL` with CMIP's presentation context, or else in the first
    /// that names no context.
    fn find(pdu: &Fields<'_>, cmip: i64) -> Result<Self, Error> {
        let externals = pdu.each(USER_INFORMATION, read_external)?;
        let found =
            externals.iter().find(|(id, _)| *id == Some(cmip)).or(externals.iter().find(|(id, _)| id.is_none()));
        let Some((_, value)) = found else {
            return Ok(Self { versions: CMIP_VERSION_1, units: Units::default(), access_control: None });
        };
        let fields = Fields::of(Reader::new(value).only()?)?;
        let bits = |number| Ok::<_, Error>(fields.octets(number)?.get(1).copied());
        let access_control =
            fields.inside(2)?.map(|external| definite(&Reader::new(read_external(external)?.1).only()?));
        Ok(Self {
            versions: bits(0)?.unwrap_or(CMIP_VERSION_1),
            units: Units(bits(1)?.unwrap_or(0)),
            access_control: access_control.transpose()?,
        })
    }
}

/// An `EXTERNAL`'s presentation context, if it names one, and its value.
fn read_external(element: Tlv<'_>) -> Result<(Option<i64>, &[u8]), Error> {
    let fields = Fields::of(tagged(element, EXTERNAL)?)?;
    Ok((fields.integer(INTEGER)?, encodings(&fields)?.first().ok_or_else(|| fields.missing("encoding"))?))
}

fn user_information(cmip: i64, value: &[u8]) -> Vec<u8> {
    let external = constructed(EXTERNAL, &[&integer(INTEGER, cmip), &constructed(context(0), &[value])]);
    constructed(context(USER_INFORMATION), &[&external])
}

/// Encodes an AP title under the tag `number`, and its AE qualifier under the next tag.
fn title(number: u32, title: Option<&Title>) -> Vec<u8> {
    let process = title.map(|title| &title.process);
    let qualifier = title.and_then(|title| title.qualifier.as_ref());
    [explicit(context(number), process), explicit(context(number + 1), qualifier)].concat()
}

fn read_title(fields: &Fields<'_>, number: u32) -> Result<Option<Title>, Error> {
    let part = |number| fields.inside(number)?.as_ref().map(definite).transpose();
    let qualifier = part(number + 1)?;
    Ok(part(number)?.map(|process| Title { process, qualifier }))
}

fn application_context(oid: &Oid) -> Vec<u8> {
    constructed(context(1), &[&encode_oid(OID, oid)])
}

fn read_application_context(fields: &Fields<'_>) -> Result<Oid, Error> {
    read_oid(&fields.require(context(1), "application-context-name")?.only_child()?)
}

/// Encodes an AARQ. Here and below, `cmip` is the number of CMIP's presentation context.
pub(crate) fn request(profile: &ManagerProfile, cmip: i64) -> Vec<u8> {
    let authentication = profile.credentials.password.as_ref().map(|password| {
        let requirements = primitive(context(10), &[7, 0x80]);
        let mechanism = encode_oid(context(11), &Oid::new(PASSWORD_MECHANISM));
        [requirements, mechanism, Credentials::authentication_value(password)].concat()
    });
    let info = CmipInfo { versions: CMIP_VERSION_2, units: profile.units, access_control: None };
    constructed(
        AARQ,
        &[
            &ACSE_VERSION_1,
            &application_context(&profile.context),
            &title(2, profile.called.title.as_ref()),
            &title(6, profile.calling.title.as_ref()),
            &authentication.unwrap_or_default(),
            &user_information(cmip, &info.encode(&profile.credentials)),
        ],
    )
}

/// A decoded AARQ.
pub(crate) struct AssociationRequest {
    pub context: Oid,
    pub called: Option<Title>,
    pub calling: Option<Title>,
    pub password: Option<Vec<u8>>,
    pub info: CmipInfo,
}

impl AssociationRequest {
    pub(crate) fn decode(octets: &[u8], cmip: i64) -> Result<Self, Error> {
        let fields = Fields::of(tagged(Reader::new(octets).only()?, AARQ)?)?;
        Ok(Self {
            context: read_application_context(&fields)?,
            called: read_title(&fields, 2)?,
            calling: read_title(&fields, 6)?,
            password: fields.inside(12)?.map(|value| value.octets().map(Vec::from)).transpose()?,
            info: CmipInfo::find(&fields, cmip)?,
        })
    }

    /// Encodes the AARE for this request. It accepts, unless `rejection` gives the diagnostic for a permanent
    /// rejection.
    pub(crate) fn response(&self, rejection: Option<i64>, own: Option<&Title>, cmip: i64) -> Vec<u8> {
        let wrapped = |number, value| constructed(context(number), &[&integer(INTEGER, value)]);
        constructed(
            AARE,
            &[
                &ACSE_VERSION_1,
                &application_context(&self.context),
                &wrapped(2, rejection.is_some().into()),
                &constructed(context(3), &[&wrapped(1, rejection.unwrap_or(0))]),
                &title(4, own),
                &user_information(cmip, &self.info.agreed().encode(&Credentials::default())),
            ],
        )
    }
}

/// Decodes an AARE. Returns its application context and CMIP information, or a failure if it rejects the association.
pub(crate) fn read_response(octets: &[u8], cmip: i64) -> Result<(Oid, CmipInfo), LayerFailure> {
    let read = || {
        let fields = Fields::of(tagged(Reader::new(octets).only()?, AARE)?)?;
        let how = match read_integer(&fields.require(context(2), "result")?.only_child()?)? {
            0 => return Ok(Ok((read_application_context(&fields)?, CmipInfo::find(&fields, cmip)?))),
            2 => " for now",
            _ => "",
        };
        let source = fields.require(context(3), "result-source-diagnostic")?.only_child()?;
        let meanings = if source.tag == context(1) { &USER_DIAGNOSTICS[..] } else { &PROVIDER_DIAGNOSTICS };
        let why = reason_text(read_integer(&source.only_child()?)?, meanings);
        Ok::<_, Error>(Err(Layer::Association.failure(format!("the peer rejected the association{how}: {why}"))))
    };
    read().map_err(|error| Layer::Association.unreadable(error))?
}

/// The failure that an agent reports when it rejects a manager with this diagnostic.
pub(crate) fn rejection(diagnostic: i64) -> LayerFailure {
    Layer::Association.failure(format!("the manager was turned away: {}", reason_text(diagnostic, &USER_DIAGNOSTICS)))
}

/// Encodes an RLRQ with the reason `normal`.
pub(crate) fn release_request() -> Vec<u8> {
    constructed(RLRQ, &[&integer(context(0), 0)])
}

/// Encodes an RLRE with the reason `normal`.
pub(crate) fn release_response() -> Vec<u8> {
    constructed(RLRE, &[&integer(context(0), 0)])
}

/// Encodes an ABRT from the service user, with a `CMIPAbortInfo`.
pub(crate) fn abort(cmip: i64) -> Vec<u8> {
    let by_user = integer(context(0), 0);
    constructed(ABRT, &[&by_user, &user_information(cmip, &constructed(SEQUENCE, &[&by_user]))])
}

/// Decodes an ABRT into a failure that says who aborted.
pub(crate) fn read_abort(octets: &[u8]) -> LayerFailure {
    let source = Reader::new(octets).only().and_then(Fields::of).and_then(|fields| fields.integer(context(0)));
    let who = if source == Ok(Some(1)) { "the peer's protocol stack" } else { "the peer" };
    Layer::Association.failure(format!("{who} aborted the association"))
}
