//! What differs from one peer to the next: addresses, titles, functional units and credentials.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use specline_asn1::Oid;
use specline_element::{Request, Scope};
use specline_gdmo::Model;

use crate::tlv::{self, EXTERNAL, Element, INTEGER, OID, Reader, constructed, context, encode_oid};

/// How a manager calls an agent.
#[derive(Clone, Debug)]
pub struct Profile {
    /// The agent's address.
    pub called: Endpoint,
    /// The manager's own. Events are forwarded to its title.
    pub calling: Endpoint,
    /// The application context.
    pub context: Oid,
    /// The functional units to propose.
    pub units: Units,
    /// What proves who is calling.
    pub credentials: Credentials,
    /// Whether the access control goes with every request too.
    pub access_control_on_requests: bool,
    /// How long the agent may take to connect, and for each reply.
    pub timeout: Duration,
}

impl Profile {
    /// The encoded AE title by which the agent knows the manager.
    pub fn manager_title(&self) -> Vec<u8> {
        self.calling.title.as_ref().map_or_else(|| Title::example().entity(), Title::entity)
    }
}

impl Default for Profile {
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

/// What an agent asks of its managers, and how it treats them. By default it asks nothing.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Its address. A part that is left empty matches any.
    pub own: Endpoint,
    /// The password and access control that a manager must give.
    pub credentials: Credentials,
    /// How long every reply is held back.
    pub delay: Duration,
    /// Whether event reports ask for a confirmation.
    pub confirmed_events: bool,
    /// The definitions by which to find local names inside values. Without them, values pass as they are.
    pub model: Option<Arc<Model>>,
}

/// One end's address above TCP. An empty selector is an absent one.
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
    /// A name, or an object identifier.
    pub process: Vec<u8>,
    /// A relative name, or a number.
    pub qualifier: Option<Vec<u8>>,
}

impl Title {
    /// The manager's where the lab gives none, under X.660's arc for examples.
    fn example() -> Self {
        Self::numeric(&Oid::new([2, 999, 2]), Some(1))
    }

    /// A title in the second form.
    pub fn numeric(process: &Oid, qualifier: Option<u32>) -> Self {
        Self {
            process: encode_oid(OID, process),
            qualifier: qualifier.map(|number| tlv::integer(INTEGER, number.into())),
        }
    }

    /// The encoded AE title: the AP title with the qualifier as one more arc or step (X.227).
    pub fn entity(&self) -> Vec<u8> {
        let joined = |qualifier: &Vec<u8>| {
            let (process, step) = (Reader::new(&self.process).only().ok()?, Reader::new(qualifier).only().ok()?);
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
    /// Each unit's name in X.711, by its bit.
    pub const NAMES: [&str; 5] = ["multipleObjectSelection", "filter", "multipleReply", "extendedService", "cancelGet"];
    /// All but `extendedService`.
    pub const USUAL: Self = Self(0xE8);
    /// Scoping, which is of no use without multiple replies.
    pub(crate) const SCOPE: Self = Self(0xA0);
    /// Filters.
    pub const FILTER: Self = Self(0x40);
    /// M-CANCEL-GET
    pub(crate) const CANCEL_GET: Self = Self(0x08);

    /// These and the one of this name, if there is such a unit.
    pub fn with(self, name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|own| *own == name).map(|bit| Self(self.0 | 0x80 >> bit))
    }

    /// Those that a request needs, each set by itself.
    pub(crate) fn needed_by(request: &Request) -> impl Iterator<Item = Self> {
        let (is_scoped, is_filtered) = (request.scope != Scope::BaseObject, request.filter.is_some());
        is_scoped.then_some(Self::SCOPE).into_iter().chain(is_filtered.then_some(Self::FILTER))
    }

    /// What to say of a request that needs these, where they were not agreed.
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

/// A value of some syntax that two peers have agreed on: an `EXTERNAL`.
#[derive(Clone, PartialEq, Eq)]
pub struct External {
    /// Which syntax.
    pub syntax: Oid,
    /// The encoded value.
    pub value: Vec<u8>,
}

impl External {
    pub(crate) fn encode(&self) -> Vec<u8> {
        constructed(EXTERNAL, &[&encode_oid(OID, &self.syntax), &constructed(context(0), &[&self.value])])
    }
}

/// The secrets of an association. They are never shown, and are blanked in a capture.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Credentials {
    /// ACSE's authentication value.
    pub password: Option<Vec<u8>>,
    /// CMIP's access control.
    pub access_control: Option<External>,
    /// CMIP's user information.
    pub user_info: Option<External>,
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

impl Credentials {
    /// ACSE's `calling-authentication-value`.
    pub(crate) fn authentication_value(password: &[u8]) -> Vec<u8> {
        constructed(context(12), &[&tlv::primitive(context(0), password)])
    }

    /// Octets that must not be recorded, each with a blank of the same length that is still well-formed.
    pub(crate) fn blanks(&self) -> Vec<(Vec<u8>, Vec<u8>)> {
        /// A shorter run may be anything, so it is blanked only in the place where it is sent.
        const DISTINCTIVE: usize = 4;
        let (mut blanks, mut bare) = (vec![], vec![]);
        if let Some(password) = &self.password {
            blanks
                .push((Self::authentication_value(password), Self::authentication_value(&vec![BLANK; password.len()])));
            bare.push(password.clone());
        }
        for external in self.access_control.iter().chain(&self.user_info) {
            let mut value = external.value.clone();
            match Reader::new(&external.value).only() {
                Ok(element) => blank(&element, 0, &mut value, &mut bare),
                Err(_) => value.fill(BLANK),
            }
            blanks.push((external.encode(), External { value, ..external.clone() }.encode()));
        }
        let bare = bare.into_iter().filter(|secret| secret.len() >= DISTINCTIVE);
        blanks.extend(bare.map(|secret| (secret.clone(), vec![BLANK; secret.len()])));
        blanks
    }
}

const BLANK: u8 = b'*';

/// Overwrites the contents of each primitive in an element that begins at `start` of `out`, and notes what they were.
fn blank(element: &Element<'_>, start: usize, out: &mut [u8], contents: &mut Vec<Vec<u8>>) {
    let mut at = start + (element.contents.as_ptr().addr() - element.whole.as_ptr().addr());
    match element.children().and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(children) => children.iter().for_each(|child| {
            blank(child, at, out, contents);
            at += child.whole.len();
        }),
        Err(_) => {
            out[at..at + element.contents.len()].fill(BLANK);
            contents.push(element.contents.to_vec());
        }
    }
}
