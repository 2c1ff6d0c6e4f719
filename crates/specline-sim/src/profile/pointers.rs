//! Keeps the pointers of termination points, and the counts of pools, in step with the cross-connections.

use itertools::Itertools;
use specline_gdmo::x721::Registration;
use specline_gdmo::{ObjectName, m3100};

use super::links::Link;
use super::sketch::Sketch;
use crate::serve::SimulatedElement;
use crate::x721;

impl SimulatedElement<'_> {
    /// Updates the ends of a link that has been made, locked, unlocked or deleted.
    pub(super) fn update_ends(&mut self, link: &Link) {
        for end in link.ends() {
            self.update_end(&link.fabric, end);
        }
    }

    /// Works out the pointers of a termination point or GTP from the links that it has now.
    pub(super) fn update_end(&mut self, fabric: &ObjectName, end: &ObjectName) {
        let links = &self.tree.profile.links;
        let own = links.at(end);
        let sending = own.clone().find(|link| link.is_fed_by(end) && link.multipoint.is_none());
        let receiving = own.clone().find(|link| link.feeds(end));
        let connection = match (sending, receiving) {
            (None, None) => Sketch::name(fabric).within("notConnected"),
            (Some(sending), Some(receiving)) if sending.name != receiving.name => {
                let downstream = Sketch::name(&sending.name).within("downstreamConnected");
                let upstream = Sketch::name(&receiving.name).within("upstreamConnected");
                Sketch::List(vec![downstream, upstream]).within("multipleConnections")
            }
            (Some(link), _) | (_, Some(link)) => Sketch::name(&link.name).within("connected"),
        };
        let is_broadcast = sending.is_some_and(|link| link.to.is_none());
        let carrying = own.filter(|link| self.carries_traffic(link)).collect_vec();
        let mut pointers = vec![];
        if links.members(end) != std::slice::from_ref(end) {
            pointers.push((end.clone(), vec![(m3100::CROSS_CONNECTION_OBJECT_POINTER, connection.clone())]));
        }
        // The n-th member of one GTP is connected to the n-th member of the other.
        for (index, member) in links.members(end).iter().enumerate() {
            let peers = |is_meant: fn(&Link, &ObjectName) -> bool| {
                let meant = carrying.iter().filter(|link| is_meant(link, end));
                meant.filter_map(|link| links.members(link.peer_of(end)?).get(index)).collect_vec()
            };
            let upstream = peers(Link::feeds).first().map_or(Sketch::NULL, |peer| Sketch::name(peer));
            let downstream = match &peers(Link::is_fed_by)[..] {
                [] => Sketch::NULL,
                [peer] if !is_broadcast => Sketch::name(peer),
                several => Sketch::names(several.iter().copied()).within("broadcast"),
            };
            let object = if member == end { connection.clone() } else { Sketch::name(end).within("connected") };
            let values = vec![
                (m3100::UPSTREAM_CONNECTIVITY_POINTER, upstream),
                (m3100::DOWNSTREAM_CONNECTIVITY_POINTER, downstream),
                (m3100::CROSS_CONNECTION_OBJECT_POINTER, object),
            ];
            pointers.push((member.clone(), values));
        }
        for (name, values) in pointers {
            self.write_and_report(&name, &values);
        }
        self.update_pools(end);
    }

    /// A locked cross-connection keeps its ends reserved, but their connectivity pointers are null.
    fn carries_traffic(&self, link: &Link) -> bool {
        let mut owners = std::iter::once(&link.name).chain(&link.multipoint);
        !owners.any(|name| self.has_state(name, x721::ADMINISTRATIVE_STATE, "locked"))
    }

    fn update_pools(&mut self, end: &ObjectName) {
        for pool in self.tree.profile.links.pools.clone() {
            let members = self.names_in(&pool, m3100::TPS_IN_TP_POOL_LIST);
            if members.contains(end) {
                let links = &self.tree.profile.links;
                let connected = members.iter().filter(|member| links.at(member).next().is_some()).count();
                let counts = [
                    (m3100::TOTAL_TP_COUNT, Sketch::number(members.len())),
                    (m3100::CONNECTED_TP_COUNT, Sketch::number(connected)),
                    (m3100::IDLE_TP_COUNT, Sketch::number(members.len() - connected)),
                ];
                self.write_and_report(&pool, &counts);
            }
        }
    }

    /// Changes some attributes of an object, and reports them in one `attributeValueChange`.
    fn write_and_report(&mut self, name: &ObjectName, values: &[(Registration, Sketch)]) {
        let changes = values.iter().filter_map(|(attribute, value)| self.write(name, *attribute, value)).collect_vec();
        if !changes.is_empty() {
            self.report_changes(name, x721::ATTRIBUTE_VALUE_CHANGE, &changes);
        }
    }
}
