//! The settings of a manager or an agent: addresses, titles and functional units.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use specline_asn1::Oid;
use specline_element::{Request, Scope};
use specline_gdmo::Model;

use crate::Credentials;
use crate::tlv::{self, INTEGER, OID, Reader, constructed, encode_oid};

/// How a manager calls an agent.
#[derive(Clone, Debug)]
pub struct ManagerProfile {
    /// The agent's address.
    pub called: Endpoint,
    /// The manager's own address. Events are forwarded to its title.
    pub calling: Endpoint,
    /// The application context.
    pub context: Oid,
    /// The functional units to propose.
    pub units: Units,
    /// The password and other secrets to send.
    pub credentials: Credentials,
    /// Whether the access control goes with every request too.
    pub access_control_on_requests: bool,
    /// How long the agent may take to connect, and for each reply.
    pub timeout: Duration,
}

impl ManagerProfile {
    /// The encoded AE title by which the agent knows the manager.
    pub fn manager_title(&self) -> Vec<u8> {
        self.calling.title.as_ref().map_or_else(|| Title::example().entity(), Title::entity)
    }

    /// The manager's title with its AE qualifier raised by `step`. `None` for a title in the name form.
    pub fn neighbouring_title(&self, step: u32) -> Option<Title> {
        let Title { process, qualifier } = self.calling.title.clone().unwrap_or_else(Title::example);
        if Reader::new(&process).only().ok()?.constructed {
            return None;
        }
        let number = match qualifier {
            Some(encoded) => tlv::read_integer(&Reader::new(&encoded).only().ok()?).ok()?,
            None => 0,
        };
        Some(Title { process, qualifier: Some(tlv::integer(INTEGER, number.checked_add(step.into())?)) })
    }
}

impl Default for ManagerProfile {
    fn default() -> Self {
        Self {
            called: Endpoint::default(),
            calling: Endpoint { title: Some(Title::example()), ..Endpoint::default() },
            context: Oid::new([2, 9, 0, 0, 2]),
            units: Units::USUAL,
            credentials: Credentials::default(),
            access_control_on_requests: false,
            timeout: Duration::from_secs(10),
        }
    }
}

/// What an agent requires of its managers, and how it answers them. The default requires nothing.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// The agent's address. An empty part matches whatever the manager sends.
    pub own: Endpoint,
    /// The password and access control that a manager must give.
    pub credentials: Credentials,
    /// How long every reply is held back.
    pub delay: Duration,
    /// Whether event reports ask for a confirmation.
    pub confirmed_events: bool,
    /// The definitions, which are needed to find local names inside values. Without them, values are not translated.
    pub model: Option<Arc<Model>>,
}

/// One end's address above TCP. An empty selector is not sent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Endpoint {
    /// The transport selector.
    pub transport: Vec<u8>,
    /// The session selector.
    pub session: Vec<u8>,
    /// The presentation selector.
    pub presentation: Vec<u8>,
    /// The application's title.
    pub title: Option<Title>,
}

/// An AP title and an AE qualifier, each encoded, in one of ACSE's two forms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Title {
    /// The AP title: a name in the first form, or an object identifier in the second.
    pub process: Vec<u8>,
    /// The AE qualifier: a relative name in the first form, or a number in the second.
    pub qualifier: Option<Vec<u8>>,
}

impl Title {
    /// The manager's default title. It is under X.660's arc for examples.
    fn example() -> Self {
        Self::numeric(&Oid::new([2, 999, 2]), Some(1))
    }

    /// Makes a title in the second form, from an object identifier and a number.
    pub fn numeric(process: &Oid, qualifier: Option<u32>) -> Self {
        Self {
            process: encode_oid(OID, process),
            qualifier: qualifier.map(|number| tlv::integer(INTEGER, number.into())),
        }
    }

    /// The encoded AE title: the AP title with the qualifier as one more arc or step (X.227).
    pub fn entity(&self) -> Vec<u8> {
        let joined = |qualifier: &Vec<u8>| {
            let process = Reader::new(&self.process).only().ok()?;
            let step = Reader::new(qualifier).only().ok()?;
            if process.constructed {
                return Some(constructed(process.tag, &[process.contents, step.whole]));
            }
            let arc = u128::try_from(tlv::read_integer(&step).ok()?).ok()?;
            Some(encode_oid(OID, &Oid::new([tlv::read_oid(&process).ok()?.arcs(), &[arc]].concat())))
        };
        self.qualifier.as_ref().and_then(joined).unwrap_or_else(|| self.process.clone())
    }
}

/// A set of CMIP's optional functional units, as the first octet of their bit string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Units(pub(crate) u8);

impl Units {
    /// The names of the units in X.711, in the order of their bits.
    pub const NAMES: [&str; 5] = ["multipleObjectSelection", "filter", "multipleReply", "extendedService", "cancelGet"];
    /// All but `extendedService`.
    pub const USUAL: Self = Self(0xE8);
    /// `multipleObjectSelection`, together with `multipleReply`, without which it is of no use.
    pub(crate) const SCOPE: Self = Self(0xA0);
    /// Filters.
    pub const FILTER: Self = Self(0x40);
    /// `cancelGet`, for M-CANCEL-GET.
    pub(crate) const CANCEL_GET: Self = Self(0x08);

    /// Adds the unit with this name. Returns `None` if there is no such unit.
    pub fn with(self, name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|own| *own == name).map(|bit| Self(self.0 | 0x80 >> bit))
    }

    /// The units that a request needs: one set for its scope, and one for its filter.
    pub(crate) fn needed_by(request: &Request) -> impl Iterator<Item = Self> {
        let for_scope = (request.scope != Scope::BaseObject).then_some(Self::SCOPE);
        let for_filter = request.filter.is_some().then_some(Self::FILTER);
        for_scope.into_iter().chain(for_filter)
    }

    /// The message for a request that needs these units when they were not agreed.
    pub(crate) fn not_agreed(self) -> String {
        format!("the request needs functional units that were not agreed: {self}")
    }

    /// Whether all of `others` are among these.
    pub fn has(self, others: Self) -> bool {
        self.0 & others.0 == others.0
    }
}

impl fmt::Display for Units {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> =
            (0..).zip(Self::NAMES).filter(|(bit, _)| self.0 & 0x80 >> bit != 0).map(|(_, name)| name).collect();
        f.write_str(&if names.is_empty() { "kernel only".into() } else { names.join(", ") })
    }
}
