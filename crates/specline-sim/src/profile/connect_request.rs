//! One element of the information of M.3100's `connect`.

use specline_asn1::Value;
use specline_gdmo::ObjectName;

use super::node::{Node, number};

/// How a request says what to connect.
pub(super) enum RequestedEnd {
    /// One termination point or GTP.
    One(ObjectName),
    /// Several termination points, which are to form a GTP.
    Group(Vec<ObjectName>),
    /// This many idle members of a pool.
    Pool(ObjectName, usize),
}

/// Where the signal comes from.
pub(super) enum RequestedSource {
    PointToPoint(RequestedEnd),
    PointToMultipoint(RequestedEnd),
    /// The source of this `mpCrossConnection`.
    AddedLegs(ObjectName),
}

pub(super) struct ConnectRequest {
    pub source: RequestedSource,
    pub sinks: Vec<RequestedEnd>,
    pub is_bidirectional: bool,
    pub administrative_state: Option<Value>,
    /// The name in `namedCrossConnection`.
    pub name: Option<Value>,
    pub user_label: Option<Value>,
    pub redline: Option<Value>,
}

impl ConnectRequest {
    /// Returns `None` if the element has none of the forms that M.3100 defines.
    pub(super) fn read(item: Node<'_>) -> Option<Self> {
        let from = || item.find("fromTp").map(end);
        let (source, sinks) = if let Some(legs) = item.find("legs") {
            (RequestedSource::AddedLegs(item.find("mpCrossConnection")?.name()), legs.items().map(end).collect())
        } else if let Some(sinks) = item.find("toTPs").or_else(|| item.find("toTPPools")) {
            (RequestedSource::PointToMultipoint(from()?), sinks.items().map(end).collect())
        } else if let Some(pool) = item.find("toTpPool") {
            (RequestedSource::PointToPoint(from()?), vec![RequestedEnd::Pool(pool.name(), 1)])
        } else {
            (RequestedSource::PointToPoint(from()?), vec![end(item.find("toTp")?)])
        };
        let value = |name| item.find(name).map(|node| node.value.clone());
        Some(Self {
            source,
            sinks,
            is_bidirectional: item.find("bidirectional").is_some(),
            administrative_state: value("administrativeState"),
            name: value("name"),
            user_label: value("userLabel"),
            redline: value("redline"),
        })
    }

    /// The source, unless legs are added, and then the sinks.
    pub(super) fn ends(&self) -> impl Iterator<Item = &RequestedEnd> {
        let source = match &self.source {
            RequestedSource::PointToPoint(end) | RequestedSource::PointToMultipoint(end) => Some(end),
            RequestedSource::AddedLegs(_) => None,
        };
        source.into_iter().chain(&self.sinks)
    }
}

fn end(node: Node<'_>) -> RequestedEnd {
    if let Some(list) = node.find("listofTPs") {
        RequestedEnd::Group(list.items().map(Node::name).collect())
    } else if let Some(pool) = node.find("toPool").or_else(|| node.find("tpPoolId")) {
        let count = node.find("numberOfTPs").map_or(Some(1), |count| number(count.value)?.try_into().ok());
        RequestedEnd::Pool(pool.name(), count.unwrap_or(usize::MAX))
    } else {
        RequestedEnd::One(node.name())
    }
}

impl RequestedEnd {
    /// The termination points and GTPs that it names.
    pub(super) fn termination_points(&self) -> &[ObjectName] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Group(names) => names,
            Self::Pool(..) => &[],
        }
    }
}
