//! What a capture has shown of each agent's objects, and the faults that only this knowledge reveals.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use specline_asn1::Oid;
use specline_element::{CmipError, Event, Naming, Reply, Request, Scope, Service};
use specline_gdmo::{Class, Id, NameBinding, ObjectName, PackageList, x721};

use crate::catalog::Catalog;
use crate::packages::PackageJudge;
use crate::{Exchange, Kind, filters};

/// Roughly how many octets may be held for all agents' objects. Beyond that, all are forgotten and learnt anew.
const MOST_OCTETS: usize = 32 << 20;

#[derive(Default)]
pub(crate) struct Objects {
    agents: BTreeMap<SocketAddr, Tree>,
    /// Roughly how many octets have been stored since all were last forgotten.
    octets: usize,
}

#[derive(Default)]
struct Tree {
    /// In this order an object is followed at once by all that it contains.
    objects: BTreeMap<ObjectName, Object>,
    /// For each DELETE that is on its way and must be refused: an object that must be empty, and one inside it.
    obstacles: BTreeMap<ObjectName, [ObjectName; 2]>,
    /// How many actions the agent has been sent.
    actions: u64,
}

#[derive(Default)]
struct Object {
    /// Its actual class, if a reply has given it.
    class: Option<Oid>,
    packages: PackageList,
    /// How many actions had been sent when it was last known to be there. A later one may have deleted it.
    seen_after: Option<u64>,
}

impl Objects {
    /// Takes note of a request as it is sent, since the answers to several may come in any order.
    pub(crate) fn request(&mut self, catalog: &Catalog<'_>, agent: SocketAddr, request: &Request) {
        let Some(tree) = self.agents.get_mut(&agent) else { return };
        match request.service {
            Service::Delete => {
                let is_plain = request.scope == Scope::BaseObject && request.filter.is_none();
                match tree.obstacle(catalog, request).filter(|_| is_plain) {
                    Some(obstacle) => drop(tree.obstacles.insert(request.name.clone(), obstacle)),
                    None => tree.forget(&request.name),
                }
            }
            // Only prose says what an action does, and it may delete objects.
            Service::Action { .. } => {
                tree.obstacles.clear();
                tree.actions += 1;
            }
            _ => {}
        }
    }

    /// Learns from an exchange, and gives what is wrong with it.
    pub(crate) fn exchange(&mut self, catalog: &Catalog<'_>, exchange: &Exchange<'_>) -> Vec<(Kind, String)> {
        let &Exchange { agent, request, replies, answered, .. } = exchange;
        let mut faults = vec![];
        if answered.is_some() {
            faults.extend(filters::judge(catalog.model, request, replies).map(|message| (Kind::Model, message)));
        }
        if self.octets > MOST_OCTETS {
            *self = Self::default();
        }
        for reply in replies {
            let is_about_base = request.scope == Scope::BaseObject
                && !matches!(request.service, Service::Create { naming: Naming::Superior | Naming::Automatic, .. });
            let name = reply.name.as_ref().or(is_about_base.then_some(&request.name));
            if let Some(name) = name {
                faults.extend(self.learn(catalog, agent, name, request, reply));
            }
            let unknown = Object::default();
            let object = name.and_then(|name| self.agents.get(&agent)?.objects.get(name)).unwrap_or(&unknown);
            let stated = (request.scope == Scope::BaseObject).then_some(&request.class);
            if let Some(class) = only_edition(catalog, object.class.as_ref().or(stated)) {
                faults.extend(PackageJudge { catalog, class, packages: &object.packages }.reply(request, reply));
            }
        }
        faults
    }

    /// Learns from an event, and gives what is wrong with it.
    pub(crate) fn event(&mut self, catalog: &Catalog<'_>, agent: SocketAddr, event: &Event) -> Option<(Kind, String)> {
        let tree = self.agents.get_mut(&agent)?;
        if x721::OBJECT_DELETION.is(&event.event_type) || x721::OBJECT_CREATION.is(&event.event_type) {
            tree.forget(&event.name);
        }
        let object = tree.objects.get(&event.name)?;
        let class = only_edition(catalog, object.class.as_ref())?;
        PackageJudge { catalog, class, packages: &object.packages }.event(event)
    }

    /// Something has passed between these ends that the capture does not show.
    pub(crate) fn lose_track(&mut self, ends: [SocketAddr; 2]) {
        for end in ends {
            self.agents.remove(&end);
        }
    }

    /// Takes note of what a reply says of the object `name`. A DELETE that had to be refused and was not is a fault.
    fn learn(
        &mut self,
        catalog: &Catalog<'_>,
        agent: SocketAddr,
        name: &ObjectName,
        request: &Request,
        reply: &Reply,
    ) -> Option<(Kind, String)> {
        let tree = self.agents.entry(agent).or_default();
        let obstacle = if request.service == Service::Delete { tree.obstacles.remove(name) } else { None };
        if let Some(refusal) = &reply.refusal {
            if refusal.is(CmipError::NoSuchObjectInstance) {
                tree.forget(name);
            }
            return None;
        }
        if matches!(request.service, Service::Delete | Service::Create { .. }) {
            tree.forget(name);
        }
        if request.service == Service::Delete {
            let [holder, inner] = obstacle?.map(|name| catalog.model.name_to_string(&name));
            let message = format!(
                "the agent accepted a DELETE, although {holder} is ONLY-IF-NO-CONTAINED-OBJECTS and contains {inner}"
            );
            return Some((Kind::Model, message));
        }
        let object = tree.objects.entry(name.clone()).or_insert_with(|| {
            self.octets += name.0.iter().map(|rdn| rdn.value.len() + 200).sum::<usize>() + 200;
            Object::default()
        });
        object.seen_after = (!matches!(request.service, Service::Action { .. })).then_some(tree.actions);
        // A reply may repeat the superclass that was asked for, which says less than what is known.
        let stated =
            reply.object_class().or(matches!(request.service, Service::Create { .. }).then(|| request.class.clone()));
        if object.class.is_none() || reply.attribute(&x721::OBJECT_CLASS.oid()).is_some() {
            object.class = stated;
        }
        if let Some(octets) = reply.attribute(&x721::PACKAGES.oid()) {
            let packages = PackageList::decode(Some(octets));
            if packages != object.packages {
                self.octets += 16 * octets.len();
                object.packages = packages;
            }
        }
        None
    }
}

impl Tree {
    fn subtree<'t>(&'t self, top: &'t ObjectName) -> impl Iterator<Item = (&'t ObjectName, &'t Object)> {
        self.objects.range(top.clone()..).take_while(move |(name, _)| top.contains(name))
    }

    fn forget(&mut self, top: &ObjectName) {
        let names: Vec<_> = self.subtree(top).map(|(name, _)| name.clone()).collect();
        for name in &names {
            self.objects.remove(name);
        }
    }

    /// An object at or under the one to delete that must be empty, and an object that it contains.
    fn obstacle(&self, catalog: &Catalog<'_>, request: &Request) -> Option<[ObjectName; 2]> {
        let target = &request.name;
        let target_class = self.objects.get(target).and_then(|object| object.class.as_ref()).or(Some(&request.class));
        let below = self.subtree(target).filter(|(name, _)| *name != target);
        let mut holders =
            [(target, target_class)].into_iter().chain(below.map(|(name, object)| (name, object.class.as_ref())));
        holders.find_map(|(holder, class)| {
            let editions = catalog.editions::<Class>(class?).iter();
            let bindings: Vec<_> = editions.flat_map(|&id| catalog.model.bindings_of_name(id, holder)).collect();
            if !NameBinding::all_demand_emptiness(&bindings) {
                return None;
            }
            let (inner, _) = self
                .subtree(holder)
                .find(|(name, object)| *name != holder && object.seen_after == Some(self.actions))?;
            Some([holder.clone(), inner.clone()])
        })
    }
}

/// Editions of a class may differ in their packages, so only a class that has one is judged by them.
fn only_edition(catalog: &Catalog<'_>, class: Option<&Oid>) -> Option<Id<Class>> {
    match catalog.editions::<Class>(class?) {
        editions @ &[only] if catalog.is_complete(editions) => Some(only),
        _ => None,
    }
}
