//! Remembers what a capture has revealed about each agent's objects, and finds the faults that only this reveals.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use specline_asn1::Oid;
use specline_element::{CmipError, Event, Naming, Reply, Request, Scope, Service};
use specline_gdmo::{Class, DefinitionLookup, Id, NameBinding, ObjectName, PackageList, x721};

use crate::packages::PackageCheck;
use crate::{AuditFindingKind, CapturedExchange, filters};

/// Roughly how many octets may be held for all agents' objects. Beyond that, all are forgotten.
const MAX_OCTETS: usize = 32 << 20;

#[derive(Default)]
pub(crate) struct KnownObjects {
    agents: BTreeMap<SocketAddr, AgentObjects>,
    /// Roughly how many octets have been stored since all were last forgotten.
    octets: usize,
}

/// What is known about one agent's objects.
#[derive(Default)]
struct AgentObjects {
    /// In the order of names, each object is directly followed by all the objects that it contains.
    objects: BTreeMap<ObjectName, KnownObject>,
    /// The unanswered DELETEs that the agent must refuse, by the name of the object to delete.
    obstacles: BTreeMap<ObjectName, Obstacle>,
    /// How many actions the agent has been sent.
    actions: u64,
}

/// Why a DELETE must be refused: `container` is ONLY-IF-NO-CONTAINED-OBJECTS, and `contained` is inside it.
struct Obstacle {
    container: ObjectName,
    contained: ObjectName,
}

#[derive(Default)]
struct KnownObject {
    /// Its actual class, if a reply has given it.
    class: Option<Oid>,
    packages: PackageList,
    /// How many actions had been sent when the object was last known to exist. A later action may have deleted it.
    seen_after: Option<u64>,
}

impl KnownObjects {
    /// Notes a request when it is sent. Its answer would be too late, because answers may come in any order.
    pub(crate) fn request(&mut self, catalog: &DefinitionLookup<'_>, agent: SocketAddr, request: &Request) {
        let Some(tree) = self.agents.get_mut(&agent) else { return };
        match request.service {
            Service::Delete => {
                let is_plain = request.scope == Scope::BaseObject && request.filter.is_none();
                match tree.obstacle(catalog, request).filter(|_| is_plain) {
                    Some(obstacle) => {
                        tree.obstacles.insert(request.name.clone(), obstacle);
                    }
                    None => tree.forget(&request.name),
                }
            }
            // The definitions describe an action's effect only in prose, so any action may delete objects.
            Service::Action { .. } => {
                tree.obstacles.clear();
                tree.actions += 1;
            }
            _ => {}
        }
    }

    /// Learns from an exchange, and returns its faults.
    pub(crate) fn exchange(
        &mut self,
        catalog: &DefinitionLookup<'_>,
        exchange: &CapturedExchange<'_>,
    ) -> Vec<(AuditFindingKind, String)> {
        let &CapturedExchange { agent, request, replies, answered, .. } = exchange;
        let mut faults = vec![];
        if answered.is_some()
            && let Some(message) = filters::check(catalog.model, request, replies)
        {
            faults.push((AuditFindingKind::Model, message));
        }
        if self.octets > MAX_OCTETS {
            *self = Self::default();
        }
        for reply in replies {
            let is_about_base = request.scope == Scope::BaseObject
                && !matches!(request.service, Service::Create { naming: Naming::Superior | Naming::Automatic, .. });
            let name = reply.name.as_ref().or(is_about_base.then_some(&request.name));
            if let Some(name) = name {
                faults.extend(self.learn(catalog, agent, name, request, reply));
            }
            let unknown = KnownObject::default();
            let object = name.and_then(|name| self.agents.get(&agent)?.objects.get(name)).unwrap_or(&unknown);
            let stated = (request.scope == Scope::BaseObject).then_some(&request.class);
            if let Some(class) = only_edition(catalog, object.class.as_ref().or(stated)) {
                faults.extend(PackageCheck { catalog, class, packages: &object.packages }.reply(request, reply));
            }
        }
        faults
    }

    /// Learns from an event, and returns its fault, if it has one.
    pub(crate) fn event(
        &mut self,
        catalog: &DefinitionLookup<'_>,
        agent: SocketAddr,
        event: &Event,
    ) -> Option<(AuditFindingKind, String)> {
        let tree = self.agents.get_mut(&agent)?;
        if x721::OBJECT_DELETION.is(&event.event_type) || x721::OBJECT_CREATION.is(&event.event_type) {
            tree.forget(&event.name);
        }
        let object = tree.objects.get(&event.name)?;
        let class = only_edition(catalog, object.class.as_ref())?;
        PackageCheck { catalog, class, packages: &object.packages }.event(event)
    }

    /// Forgets all about the agent at either of these addresses, because some of their traffic was missed.
    pub(crate) fn lose_track(&mut self, ends: [SocketAddr; 2]) {
        for end in ends {
            self.agents.remove(&end);
        }
    }

    /// Notes what a reply says about the object `name`. Returns a fault if it accepts a DELETE that had to be refused.
    fn learn(
        &mut self,
        catalog: &DefinitionLookup<'_>,
        agent: SocketAddr,
        name: &ObjectName,
        request: &Request,
        reply: &Reply,
    ) -> Option<(AuditFindingKind, String)> {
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
            let obstacle = obstacle?;
            let container = catalog.model.name_to_string(&obstacle.container);
            let contained = catalog.model.name_to_string(&obstacle.contained);
            let message = format!(
                "the agent accepted a DELETE, although {container} is ONLY-IF-NO-CONTAINED-OBJECTS and contains {contained}"
            );
            return Some((AuditFindingKind::Model, message));
        }
        let object = tree.objects.entry(name.clone()).or_insert_with(|| {
            self.octets += name.0.iter().map(|rdn| rdn.value.len() + 200).sum::<usize>() + 200;
            KnownObject::default()
        });
        object.seen_after = (!matches!(request.service, Service::Action { .. })).then_some(tree.actions);
        // A reply may repeat a superclass that the request named. So only `objectClass` replaces a known class.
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

impl AgentObjects {
    fn subtree<'t>(&'t self, top: &'t ObjectName) -> impl Iterator<Item = (&'t ObjectName, &'t KnownObject)> {
        self.objects.range(top.clone()..).take_while(move |(name, _)| top.contains(name))
    }

    fn forget(&mut self, top: &ObjectName) {
        let names: Vec<_> = self.subtree(top).map(|(name, _)| name.clone()).collect();
        for name in &names {
            self.objects.remove(name);
        }
    }

    /// Looks for a reason to refuse a DELETE, in the object to delete and in all the objects under it.
    fn obstacle(&self, catalog: &DefinitionLookup<'_>, request: &Request) -> Option<Obstacle> {
        let target = &request.name;
        let target_class = self.objects.get(target).and_then(|object| object.class.as_ref()).or(Some(&request.class));
        let below = self.subtree(target).filter(|(name, _)| *name != target);
        let mut containers =
            [(target, target_class)].into_iter().chain(below.map(|(name, object)| (name, object.class.as_ref())));
        containers.find_map(|(container, class)| {
            let editions = catalog.editions::<Class>(class?).iter();
            let bindings: Vec<_> = editions.flat_map(|&id| catalog.model.bindings_of_name(id, container)).collect();
            if !NameBinding::all_demand_emptiness(&bindings) {
                return None;
            }
            let (contained, _) = self
                .subtree(container)
                .find(|(name, object)| *name != container && object.seen_after == Some(self.actions))?;
            Some(Obstacle { container: container.clone(), contained: contained.clone() })
        })
    }
}

/// The class, if it has exactly one edition and that is complete. Packages are checked only then, because they may
/// differ between editions.
fn only_edition(catalog: &DefinitionLookup<'_>, class: Option<&Oid>) -> Option<Id<Class>> {
    match catalog.editions::<Class>(class?) {
        editions @ &[only] if catalog.is_complete(editions) => Some(only),
        _ => None,
    }
}
