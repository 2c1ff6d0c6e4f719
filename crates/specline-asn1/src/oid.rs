//! Object identifiers.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;

/// An object identifier. An arc has up to 128 bits, which the UUIDs under `2.25` need.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Oid(Arc<[u128]>);

impl Oid {
    /// The identifier with these arcs.
    pub fn new(arcs: impl Into<Arc<[u128]>>) -> Self {
        Self(arcs.into())
    }

    /// Its arcs.
    pub fn arcs(&self) -> &[u128] {
        &self.0
    }

    /// Whether its first two arcs are valid under X.660. Otherwise it cannot be encoded.
    pub fn is_absolute(&self) -> bool {
        matches!(*self.0, [0 | 1, 0..40, ..]) || matches!(*self.0, [2, second, ..] if second <= u128::MAX - 80)
    }

    /// The number of an arc that X.660 allows to be written by name alone, such as `iso`. `above` holds the arcs before
    /// it.
    pub(crate) fn well_known_arc(above: &[u128], name: &str) -> Option<u128> {
        Some(match (above, name.as_bytes()) {
            ([], b"itu-t" | b"ccitt" | b"itu-r") | ([0], b"recommendation") | ([1], b"standard") => 0,
            ([], b"iso") | ([0], b"question") | ([1], b"registration-authority") => 1,
            ([], b"joint-iso-itu-t" | b"joint-iso-ccitt") | ([0], b"administration") | ([1], b"member-body") => 2,
            ([0], b"network-operator") | ([1], b"identified-organization") => 3,
            ([0], b"identified-organization") => 4,
            ([0, 0], &[letter @ b'a'..=b'z']) => u128::from(letter - b'a' + 1),
            _ => return None,
        })
    }
}

/// Writes the arcs with dots: `2.9.3.2.7.31`.
impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.iter().format("."))
    }
}

impl fmt::Debug for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl FromStr for Oid {
    type Err = String;

    fn from_str(dotted: &str) -> Result<Self, String> {
        let arcs: Option<Vec<u128>> = dotted.split('.').map(|arc| arc.parse().ok()).collect();
        arcs.map(Self::new)
            .filter(Self::is_absolute)
            .ok_or_else(|| format!("`{dotted}` is not an object identifier such as 2.9.3.2.7.31"))
    }
}
