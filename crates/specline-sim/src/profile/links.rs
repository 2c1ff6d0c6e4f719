//! An index of the cross-connections, GTPs and pools in the tree.

use std::collections::{BTreeMap, BTreeSet};

use specline_asn1::Value;
use specline_gdmo::{Model, ObjectName, m3100};

use crate::tree::ManagedObject;

/// A `crossConnection` or an `mpCrossConnection`.
#[derive(Clone)]
pub(super) struct Link {
    pub name: ObjectName,
    pub fabric: ObjectName,
    /// For a leg, this is the source of the `mpCrossConnection` that contains it.
    pub from: ObjectName,
    /// `None` for an `mpCrossConnection`.
    pub to: Option<ObjectName>,
    pub is_bidirectional: bool,
    /// The `mpCrossConnection` of which it is a leg.
    pub multipoint: Option<ObjectName>,
}

impl Link {
    pub(super) fn ends(&self) -> impl Iterator<Item = &ObjectName> {
        std::iter::once(&self.from).chain(&self.to)
    }

    /// Whether it takes the signal that `end` sends.
    pub(super) fn is_fed_by(&self, end: &ObjectName) -> bool {
        self.from == *end || self.is_bidirectional && self.to.as_ref() == Some(end)
    }

    /// Whether it delivers a signal to `end`.
    pub(super) fn feeds(&self, end: &ObjectName) -> bool {
        self.to.as_ref() == Some(end) || self.is_bidirectional && self.from == *end
    }

    /// The end that is not `end`.
    pub(super) fn peer_of(&self, end: &ObjectName) -> Option<&ObjectName> {
        if self.from == *end { self.to.as_ref() } else { Some(&self.from) }
    }
}

#[derive(Default)]
pub(super) struct Links {
    by_name: BTreeMap<ObjectName, Link>,
    /// For each termination point or GTP, the names of its links.
    by_end: BTreeMap<ObjectName, BTreeSet<ObjectName>>,
    /// The members of each GTP.
    groups: BTreeMap<ObjectName, Vec<ObjectName>>,
    /// The GTP of each termination point that is in one.
    group_of: BTreeMap<ObjectName, ObjectName>,
    pub pools: BTreeSet<ObjectName>,
    /// The number in the name that was last given to an object in a fabric.
    pub last_number: u32,
}

impl Links {
    pub(super) fn add(&mut self, model: &Model, name: &ObjectName, object: &ManagedObject) {
        if object.is(model, m3100::TP_POOL) {
            self.pools.insert(name.clone());
        } else if object.is(model, m3100::GTP) {
            let members = object.names_in(model, m3100::TPS_IN_GTP_LIST);
            self.group_of.extend(members.iter().map(|member| (member.clone(), name.clone())));
            self.groups.insert(name.clone(), members);
        } else if let Some(link) = self.read(model, name, object) {
            self.insert(link);
        }
    }

    /// The link that an object's attributes describe.
    fn read(&self, model: &Model, name: &ObjectName, object: &ManagedObject) -> Option<Link> {
        let to = if object.is(model, m3100::CROSS_CONNECTION) {
            Some(object.names_in(model, m3100::TO_TERMINATION).pop()?)
        } else if object.is(model, m3100::MP_CROSS_CONNECTION) {
            None
        } else {
            return None;
        };
        let superior = name.superior()?;
        if let Some(multipoint) = self.get(&superior) {
            return Some(Link { name: name.clone(), to, multipoint: Some(superior), ..multipoint.clone() });
        }
        let from = object.names_in(model, m3100::FROM_TERMINATION).pop()?;
        let direction = object.read(model, m3100::DIRECTIONALITY);
        let is_bidirectional = matches!(direction, Some((_, Value::Enumerated(item))) if &*item == "bidirectional");
        Some(Link { name: name.clone(), fabric: superior, from, to, is_bidirectional, multipoint: None })
    }

    pub(super) fn insert(&mut self, link: Link) {
        for end in link.ends() {
            self.by_end.entry(end.clone()).or_default().insert(link.name.clone());
        }
        self.by_name.insert(link.name.clone(), link);
    }

    pub(super) fn remove(&mut self, name: &ObjectName) {
        self.pools.remove(name);
        for member in self.groups.remove(name).into_iter().flatten() {
            self.group_of.remove(&member);
        }
        for end in self.by_name.remove(name).iter().flat_map(Link::ends) {
            if let Some(names) = self.by_end.get_mut(end) {
                names.remove(name);
            }
        }
    }

    pub(super) fn get(&self, name: &ObjectName) -> Option<&Link> {
        self.by_name.get(name)
    }

    pub(super) fn is_multipoint(&self, name: &ObjectName) -> bool {
        self.get(name).is_some_and(|link| link.to.is_none())
    }

    /// The links of a termination point or GTP.
    pub(super) fn at(&self, end: &ObjectName) -> impl Iterator<Item = &Link> + Clone {
        self.by_end.get(end).into_iter().flatten().filter_map(|name| self.get(name))
    }

    /// The links that are this object, or are contained in it.
    pub(super) fn within(&self, top: &ObjectName) -> Vec<Link> {
        let inside = self.by_name.range(top.clone()..).take_while(|(name, _)| top.contains(name));
        inside.map(|(_, link)| link.clone()).collect()
    }

    /// The link of this name and its legs. The list is empty if the object is no link.
    pub(super) fn under(&self, name: &ObjectName) -> Vec<Link> {
        if self.by_name.contains_key(name) { self.within(name) } else { vec![] }
    }

    /// The members of a GTP, or else the termination point itself.
    pub(super) fn members<'l>(&'l self, end: &'l ObjectName) -> &'l [ObjectName] {
        self.groups.get(end).map_or(std::slice::from_ref(end), Vec::as_slice)
    }

    pub(super) fn group_of(&self, member: &ObjectName) -> Option<&ObjectName> {
        self.group_of.get(member)
    }
}
