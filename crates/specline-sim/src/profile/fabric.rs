//! M.3100's actions `connect` and `disconnect`.

use std::collections::BTreeSet;

use itertools::Itertools;
use specline_asn1::Value;
use specline_gdmo::x721::Registration;
use specline_gdmo::{Class, Id, Model, ObjectName, m3100};

use super::connect_request::{ConnectRequest, RequestedEnd, RequestedSource};
use super::links::Link;
use super::node::Node;
use super::sketch::Sketch;
use super::{class_of, has_field};
use crate::serve::SimulatedElement;
use crate::tree::{ManagedObject, ObjectOrigin};
use crate::{naming, x721};

/// M.3100's values of `ProblemCause`.
#[derive(Clone, Copy)]
pub(super) enum ProblemCause {
    NoSuchTpInstance = 0,
    NoSuchTpPoolInstance = 2,
    MismatchingTpInstance = 3,
    MismatchingGtpInstance = 4,
    PartOfGtp = 5,
    InvolvedInCrossConnection = 6,
    NoTpInTpPool = 9,
    AlreadyConnected = 12,
    NotAlreadyConnected = 13,
}

/// Why one element of a request is not carried out.
pub(super) enum Problem {
    /// The request is at fault, with these objects.
    Logical(ProblemCause, Vec<ObjectName>),
    /// The request is at fault, and M.3100 has no cause for it.
    Unknown(Vec<ObjectName>),
    /// The fabric is out of service, or full.
    Resource,
}

impl Problem {
    fn of(cause: ProblemCause, name: &ObjectName) -> Self {
        Self::Logical(cause, vec![name.clone()])
    }

    /// The result that reports it.
    pub(super) fn result(self) -> Sketch {
        let (cause, names) = match self {
            Self::Logical(cause, names) => (Sketch::number(cause as usize), names),
            Self::Unknown(names) => (Sketch::NULL, names),
            Self::Resource => return Sketch::NULL.within("resourceProblem").within("failed"),
        };
        let instances = (!names.is_empty()).then(|| ("incorrectInstances", Sketch::names(names.iter().unique())));
        let parts = std::iter::once(("problemCause", cause)).chain(instances);
        Sketch::Record(parts.collect()).within("logicalProblem").within("failed")
    }
}

/// A termination point or GTP that may be connected.
enum End {
    Existing(ObjectName),
    /// A GTP of these members, which is made only if the whole request is in order.
    NewGroup(Vec<ObjectName>),
}

/// What a connection would ask of one of its ends.
#[derive(Clone, Copy)]
struct Duty {
    sends: bool,
    receives: bool,
}

impl SimulatedElement<'_> {
    /// Carries out one element of a `connect`, and returns its result.
    pub(super) fn connect(&mut self, fabric: &ObjectName, item: Node<'_>) -> Sketch {
        let request = ConnectRequest::read(item).ok_or(Problem::Unknown(vec![]));
        let result = request.and_then(|request| self.make_connection(fabric, &request));
        result.map_or_else(Problem::result, |connected| connected.within("connected"))
    }

    /// Carries out one element of a `disconnect`, and returns its result. It may name an end or the connection itself.
    pub(super) fn disconnect(&mut self, fabric: &ObjectName, item: Node<'_>) -> Sketch {
        let name = self.resolve(fabric, &item.name());
        let links = &self.tree.profile.links;
        let named = links.get(&name).into_iter().chain(links.at(&name)).filter(|link| link.fabric == *fabric);
        let doomed = named.map(|link| link.name.clone()).collect_vec();
        if !self.is_in_service(fabric) {
            return Problem::Resource.result();
        }
        if doomed.is_empty() {
            let cause = if links.group_of(&name).is_some() {
                ProblemCause::PartOfGtp
            } else if self.is_connectable(&name) {
                ProblemCause::NotAlreadyConnected
            } else {
                ProblemCause::NoSuchTpInstance
            };
            return Problem::of(cause, &name).result();
        }
        for link in doomed {
            self.remove(&link);
        }
        Sketch::Name(name).within("disconnected")
    }

    fn is_in_service(&self, fabric: &ObjectName) -> bool {
        !self.has_state(fabric, x721::ADMINISTRATIVE_STATE, "locked")
            && !self.has_state(fabric, x721::OPERATIONAL_STATE, "disabled")
    }

    /// The name of an object in the tree. A local name is relative to one of the objects above the fabric.
    fn resolve(&self, fabric: &ObjectName, name: &ObjectName) -> ObjectName {
        let candidates = (0..fabric.0.len()).map(|depth| ObjectName([&fabric.0[..depth], &name.0].concat()));
        let found = candidates.filter(|_| !name.0.is_empty()).find(|whole| self.tree.get(whole).is_some());
        found.unwrap_or_else(|| name.clone())
    }

    /// Whether an object is a termination point or a GTP. If the model has no termination points, any name will do.
    fn is_connectable(&self, name: &ObjectName) -> bool {
        let model = self.model;
        let is_end =
            |object: &ManagedObject| object.is(model, m3100::TERMINATION_POINT) || object.is(model, m3100::GTP);
        self.tree.get(name).is_some_and(is_end) || class_of(model, m3100::TERMINATION_POINT).is_none()
    }

    fn make_connection(&mut self, fabric: &ObjectName, request: &ConnectRequest) -> Result<Sketch, Problem> {
        if !self.is_in_service(fabric) || self.tree.is_full() {
            return Err(Problem::Resource);
        }
        let (source, sinks) = self.check_request(fabric, request)?;
        let from = self.make_end(fabric, source)?;
        let sinks: Vec<ObjectName> = sinks.into_iter().map(|sink| self.make_end(fabric, sink)).try_collect()?;
        let mut link = Link {
            name: ObjectName::default(),
            fabric: fabric.clone(),
            from: from.clone(),
            to: None,
            is_bidirectional: request.is_bidirectional,
            multipoint: None,
        };
        let multipoint = match &request.source {
            RequestedSource::PointToPoint(_) => None,
            RequestedSource::PointToMultipoint(_) => Some(self.make_link(link.clone(), request)?),
            RequestedSource::AddedLegs(name) => Some(self.resolve(fabric, name)),
        };
        link.multipoint.clone_from(&multipoint);
        let made: Result<Vec<_>, _> =
            sinks.iter().map(|to| self.make_link(Link { to: Some(to.clone()), ..link.clone() }, request)).collect();
        for end in std::iter::once(&from).chain(&sinks) {
            self.update_end(fabric, end);
        }
        let made = made?;
        let from = ("fromTp", Sketch::Name(from));
        let Some(multipoint) = multipoint else {
            let parts = vec![from, ("toTp", Sketch::name(&sinks[0])), ("xCon", Sketch::name(&made[0]))];
            return Ok(Sketch::Record(parts).within("pointToPoint"));
        };
        let leg = |(to, link)| Sketch::Record(vec![("tp", Sketch::Name(to)), ("xConnection", Sketch::Name(link))]);
        let legs = Sketch::List(sinks.into_iter().zip(made).map(leg).collect());
        let parts = vec![from, ("toTps", legs), ("mpXCon", Sketch::Name(multipoint))];
        Ok(Sketch::Record(parts).within("pointToMultipoint"))
    }

    /// Finds the source and at least one sink, and makes sure that they can all be connected. Changes nothing.
    fn check_request(&self, fabric: &ObjectName, request: &ConnectRequest) -> Result<(End, Vec<End>), Problem> {
        let links = &self.tree.profile.links;
        let named = request.ends().flat_map(RequestedEnd::termination_points).map(|name| self.resolve(fabric, name));
        let named: BTreeSet<ObjectName> = named.collect();
        let missing = named.iter().filter(|name| !self.is_connectable(name)).cloned().collect_vec();
        if !missing.is_empty() {
            return Err(Problem::Logical(ProblemCause::NoSuchTpInstance, missing));
        }
        let source_duty = Duty { sends: true, receives: request.is_bidirectional };
        let sink_duty = Duty { sends: request.is_bidirectional, receives: true };
        let mut taken = named;
        let (source, is_new_source) = match &request.source {
            RequestedSource::PointToPoint(end) | RequestedSource::PointToMultipoint(end) => {
                (self.find_ends(fabric, end, source_duty, &mut taken)?.pop(), true)
            }
            RequestedSource::AddedLegs(name) => {
                let name = self.resolve(fabric, name);
                let multipoint = links.get(&name).filter(|link| link.to.is_none() && link.fabric == *fabric);
                let from = multipoint.ok_or(Problem::Unknown(vec![name]))?.from.clone();
                taken.insert(from.clone());
                (Some(End::Existing(from)), false)
            }
        };
        let mut sinks = vec![];
        for end in &request.sinks {
            sinks.extend(self.find_ends(fabric, end, sink_duty, &mut taken)?);
        }
        let Some(source) = source.filter(|_| !sinks.is_empty()) else { return Err(Problem::Unknown(vec![])) };

        let duties = sinks.iter().map(|sink| (sink, sink_duty));
        let duties = is_new_source.then_some((&source, source_duty)).into_iter().chain(duties).collect_vec();
        let faulty = |is_faulty: &dyn Fn(&ObjectName, Duty) -> bool| {
            let all = duties.iter().flat_map(|(end, duty)| end.names().iter().map(move |name| (name, *duty)));
            all.filter(|(name, duty)| is_faulty(name, *duty)).map(|(name, _)| name.clone()).collect_vec()
        };
        let refuse =
            |cause, names: Vec<ObjectName>| if names.is_empty() { Ok(()) } else { Err(Problem::Logical(cause, names)) };
        refuse(ProblemCause::PartOfGtp, faulty(&|name, _| links.group_of(name).is_some()))?;
        refuse(ProblemCause::MismatchingTpInstance, faulty(&|name, duty| !self.is_able(name, duty)))?;
        let mut busy = faulty(&|name, duty| self.is_busy(name, duty));
        // A termination point that joins a GTP must be free in both directions, and can join only one.
        let joining = duties.iter().filter(|(end, _)| matches!(end, End::NewGroup(_))).flat_map(|(end, _)| end.names());
        let repeated = duties.iter().flat_map(|(end, _)| end.names()).duplicates().collect_vec();
        busy.extend(joining.filter(|name| links.at(name).next().is_some() || repeated.contains(name)).cloned());
        busy.extend(sinks.iter().flat_map(End::names).duplicates().cloned());
        let is_joined = |sink: &End| match (&source, sink) {
            (End::Existing(from), End::Existing(to)) => links.at(to).any(|link| link.feeds(to) && link.is_fed_by(from)),
            _ => false,
        };
        let is_repeat = sinks.iter().all(is_joined) && defines_already_connected(self.model);
        refuse(if is_repeat { ProblemCause::AlreadyConnected } else { ProblemCause::InvolvedInCrossConnection }, busy)?;
        let width = |end: &End| end.names().iter().map(|name| links.members(name).len()).sum::<usize>();
        let unequal = sinks.iter().filter(|sink| width(sink) != width(&source)).flat_map(End::names);
        refuse(ProblemCause::MismatchingGtpInstance, unequal.cloned().collect())?;
        Ok((source, sinks))
    }

    /// The ends that a request means. Members of a pool are chosen from those not yet `taken`.
    fn find_ends(
        &self,
        fabric: &ObjectName,
        end: &RequestedEnd,
        duty: Duty,
        taken: &mut BTreeSet<ObjectName>,
    ) -> Result<Vec<End>, Problem> {
        let links = &self.tree.profile.links;
        match end {
            RequestedEnd::One(name) => Ok(vec![End::Existing(self.resolve(fabric, name))]),
            RequestedEnd::Group(names) => {
                let members = names.iter().map(|name| self.resolve(fabric, name)).collect_vec();
                let first = members.first().ok_or(Problem::Unknown(vec![]))?;
                // A GTP outlives its connection, so the same list means the same GTP again.
                let existing = links.group_of(first).filter(|group| links.members(group) == members);
                Ok(vec![existing.cloned().map_or(End::NewGroup(members), End::Existing)])
            }
            RequestedEnd::Pool(pool, count) => {
                let pool = self.resolve(fabric, pool);
                if !links.pools.contains(&pool) {
                    return Err(Problem::of(ProblemCause::NoSuchTpPoolInstance, &pool));
                }
                let is_idle = |name: &ObjectName| {
                    self.is_connectable(name) && self.is_able(name, duty) && links.at(name).next().is_none()
                };
                let members = self.names_in(&pool, m3100::TPS_IN_TP_POOL_LIST).into_iter();
                let chosen =
                    members.filter(|name| is_idle(name) && taken.insert(name.clone())).take(*count).collect_vec();
                if chosen.len() < *count {
                    return Err(Problem::of(ProblemCause::NoTpInTpPool, &pool));
                }
                Ok(chosen.into_iter().map(End::Existing).collect())
            }
        }
    }

    /// Whether an end works in these directions. Its class tells by the connectivity pointers that it has, if any.
    fn is_able(&self, end: &ObjectName, duty: Duty) -> bool {
        let classes = self.tree.profile.links.members(end).iter().filter_map(|name| self.tree.get(name)?.class);
        classes.into_iter().all(|class| {
            let sends = has_field(self.model, class, m3100::DOWNSTREAM_CONNECTIVITY_POINTER);
            let receives = has_field(self.model, class, m3100::UPSTREAM_CONNECTIVITY_POINTER);
            sends == receives || (sends, receives) == (duty.sends, duty.receives)
        })
    }

    /// Whether an end is in use in one of these directions.
    fn is_busy(&self, end: &ObjectName, duty: Duty) -> bool {
        self.tree
            .profile
            .links
            .at(end)
            .any(|link| duty.sends && link.is_fed_by(end) || duty.receives && link.feeds(end))
    }

    fn make_end(&mut self, fabric: &ObjectName, end: End) -> Result<ObjectName, Problem> {
        match end {
            End::Existing(name) => Ok(name),
            End::NewGroup(members) => {
                let (name, mut group) = self.new_member(fabric, &[m3100::GTP])?;
                group.fill(self.model, m3100::TPS_IN_GTP_LIST, &Sketch::names(&members));
                self.add_member(&name, group, &members);
                Ok(name)
            }
        }
    }

    /// Creates the object for a link that has no name yet, and returns its name.
    fn make_link(&mut self, link: Link, request: &ConnectRequest) -> Result<ObjectName, Problem> {
        let model = self.model;
        let [named, labelled, plain] = match link.to {
            Some(_) => [m3100::NAMED_CROSS_CONNECTION, m3100::CROSS_CONNECTION_R1, m3100::CROSS_CONNECTION],
            None => [m3100::NAMED_MP_CROSS_CONNECTION, m3100::MP_CROSS_CONNECTION_R1, m3100::MP_CROSS_CONNECTION],
        };
        let classes = match (&request.name, request.user_label.as_ref().or(request.redline.as_ref())) {
            (Some(_), _) => [named, plain],
            (None, Some(_)) => [labelled, plain],
            (None, None) => [plain, labelled],
        };
        let (name, mut object) = self.new_member(link.multipoint.as_ref().unwrap_or(&link.fabric), &classes)?;
        let inherited =
            link.multipoint.as_ref().and_then(|multipoint| self.read(multipoint, x721::ADMINISTRATIVE_STATE));
        let state = request.administrative_state.clone().or(inherited.map(|(_, state)| state));
        let from = if link.multipoint.is_some() { Sketch::NULL } else { Sketch::name(&link.from) };
        let direction = if link.is_bidirectional { "bidirectional" } else { "unidirectional" };
        for (attribute, value) in [
            (m3100::FROM_TERMINATION, Some(from)),
            (m3100::TO_TERMINATION, link.to.as_ref().map(Sketch::name)),
            (m3100::DIRECTIONALITY, Some(Sketch::item(direction))),
            (x721::ADMINISTRATIVE_STATE, state.map(Sketch::Value)),
            (m3100::CROSS_CONNECTION_NAME, request.name.clone().map(Sketch::Value)),
            (m3100::USER_LABEL, request.user_label.clone().map(Sketch::Value)),
            (m3100::REDLINE, request.redline.clone().map(Sketch::Value)),
        ] {
            if let Some(value) = value {
                object.fill(model, attribute, &value);
            }
        }
        let members = self.tree.profile.links.members(&link.from).to_vec();
        self.add_member(&name, object, &members);
        self.tree.profile.links.insert(Link { name: name.clone(), ..link });
        Ok(name)
    }

    /// A new object of the first of these classes that a binding permits under `superior`, with a free name.
    fn new_member(
        &mut self,
        superior: &ObjectName,
        classes: &[Registration],
    ) -> Result<(ObjectName, ManagedObject), Problem> {
        let model = self.model;
        let container = self.tree.get(superior).and_then(|object| object.class).ok_or(Problem::Resource)?;
        let naming_attribute = |class: Id<Class>| {
            let mut bindings = model.bindings_of(class);
            let bound = bindings.find(|binding| binding.superior.as_ref().is_ok_and(|&own| model.is_a(container, own)));
            bound
                .and_then(|binding| naming::attribute_of(model, binding))
                .or_else(|| naming::own_attribute(model, class))
        };
        let mut known = classes.iter().filter_map(|&class| class_of(model, class));
        let (class, attribute) =
            known.find_map(|class| Some((class, naming_attribute(class)?))).ok_or(Problem::Resource)?;
        let is_leg = self.tree.profile.links.is_multipoint(superior);
        let first = if is_leg { 1 } else { self.tree.profile.links.last_number.saturating_add(1) };
        let onward = (first..u32::MAX)
            .map_while(|number| Some((number, naming::numbered(model, superior, &attribute, number)?)));
        let name = match onward.into_iter().find(|(_, name)| self.tree.get(name).is_none()) {
            Some((number, name)) => {
                if !is_leg {
                    self.tree.profile.links.last_number = number;
                }
                name
            }
            None => self.tree.free_name(model, superior, &attribute, &[]).ok_or(Problem::Resource)?,
        };
        let object = self.tree.new_object(model, class, &name, ObjectOrigin::Created).ok_or(Problem::Resource)?;
        Ok((name, object))
    }

    /// Puts a new link or GTP into the tree. It takes its signal type from the termination points that feed it.
    fn add_member(&mut self, name: &ObjectName, mut object: ManagedObject, sources: &[ObjectName]) {
        if let Some((_, signal)) = sources.first().and_then(|first| self.read(first, m3100::CHARACTERISTIC_INFORMATION))
        {
            let signal = Sketch::Value(signal);
            let signal_type = if sources.len() == 1 {
                signal.within("simple")
            } else {
                let factor = Sketch::Value(Value::integer(sources.len()));
                Sketch::Record(vec![("characteristicInfoType", signal), ("bundlingFactor", factor)]).within("bundle")
            };
            object.fill(self.model, m3100::SIGNAL_TYPE, &signal_type);
        }
        self.report_creation_or_deletion(name, &object, x721::OBJECT_CREATION);
        self.tree.insert(self.model, name.clone(), object);
    }
}

impl End {
    fn names(&self) -> &[ObjectName] {
        match self {
            Self::Existing(name) => std::slice::from_ref(name),
            Self::NewGroup(members) => members,
        }
    }
}

/// Whether the model's edition of M.3100 has the problem cause `alreadyConnected`. The early ones do not.
fn defines_already_connected(model: &Model) -> bool {
    model.schema.modules().any(|(id, _)| model.schema.lookup(id, "alreadyConnected").is_some())
}
