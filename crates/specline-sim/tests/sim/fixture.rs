//! A test fixture: a simulator on a small model, which takes requests as the lines of a trigger script.

use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use specline_asn1::ber;
use specline_case::script::Script;
use specline_case::{Address, Operation, Step};
use specline_element::{Element, Modification, Naming, Reply, Request, RigError, Service};
use specline_gdmo::{Definitions, Model, Notification};
use specline_sim::{Fault, Session, Simulator};
use specline_source::Disk;

pub(crate) const UNIT: &str = "AT /shelfId=1/unitId=1";

pub(crate) struct Fixture {
    pub model: Arc<Model>,
    pub simulator: Simulator,
    pub session: Session,
}

impl Fixture {
    /// A simulator with one unit in one shelf.
    pub(crate) fn new() -> Self {
        let fixture = Self::empty();
        assert!(fixture.model.problems.is_empty(), "{}", fixture.model.problems.iter().join("\n"));
        fixture.provide(&format!("GET route {UNIT}"));
        fixture
    }

    pub(crate) fn empty() -> Self {
        Self::on("tests/sim/card.gdmo", &[])
    }

    /// A simulator on the model of racks, shelves, cards and ports, with the objects that these lines address.
    pub(crate) fn rack(lines: &str) -> Self {
        let fixture = Self::on("../../tests/data/rack.gdmo", &[]);
        assert!(fixture.model.problems.is_empty(), "{}", fixture.model.problems.iter().join("\n"));
        fixture.provide(lines);
        fixture
    }

    pub(crate) fn on(path: &str, fixes: &[&str]) -> Self {
        let full = |path: &&str| Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
        let model = Arc::new(Definitions::read(&Disk, &[full(&path)], &fixes.iter().map(full).collect_vec()).resolve());
        let simulator = Simulator::new(Arc::clone(&model));
        Self { model, session: simulator.connect(), simulator }
    }

    pub(crate) fn with_fault(text: &str) -> Self {
        let fixture = Self::new();
        fixture.add_fault(text);
        fixture
    }

    pub(crate) fn add_fault(&self, text: &str) {
        self.simulator.add_fault(Fault::parse(&self.model, text).unwrap_or_else(|problem| panic!("{problem}")));
    }

    pub(crate) fn steps(&self, lines: &str) -> Vec<Step> {
        let script = Script::new(Path::new("test.trig"), Cursor::new(lines.to_owned())).unwrap();
        script.cases(&self.model).next().unwrap().unwrap_or_else(|problem| panic!("{problem}")).steps
    }

    pub(crate) fn provide(&self, lines: &str) {
        self.simulator.provide(&self.steps(lines));
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.simulator.inventory().objects.iter().map(|object| self.model.name_to_string(&object.name)).collect()
    }

    /// The request for a line, which the model need not permit.
    pub(crate) fn request(&self, line: &str) -> Request {
        let model = &*self.model;
        let step = self.steps(&format!("{line} EXPECT ERROR ANY")).remove(0);
        let value = step.value.as_ref().and(step.ber(model));
        let service = match step.form.operation {
            Operation::Modify(_, id, operator) => {
                Service::Set(vec![Modification { operator, attribute: model[id].head.oid().unwrap().clone(), value }])
            }
            Operation::Get(_, id) => Service::Get(Some(vec![model[id].head.oid().unwrap().clone()])),
            Operation::Action(_, id) => {
                Service::Action { action: model[id].head.oid().unwrap().clone(), information: value }
            }
            Operation::Create(_) => Service::Create {
                reference: None,
                naming: if step.at.is_some() { Naming::Instance } else { Naming::Automatic },
                attributes: step.form.attribute_list(model, step.value.as_ref().unwrap()),
            },
            _ => Service::Delete,
        };
        let name = if let Some(Address::Name(name)) = step.at { name } else { Default::default() };
        Request::to(model[step.form.operation.class().unwrap()].head.oid().unwrap().clone(), name, service)
    }

    pub(crate) fn submit(&mut self, line: &str) -> Result<Reply, RigError> {
        let request = self.request(line);
        Ok(self.session.submit(&request)?.into_iter().exactly_one().unwrap())
    }

    /// Sends a line, and describes the answer: the refusal, else the value that came back, else `done`.
    pub(crate) fn ask(&mut self, line: &str) -> String {
        let reply = self.submit(line).unwrap();
        let step = self.steps(&format!("{line} EXPECT ERROR ANY")).remove(0);
        let octets = match (&reply.refusal, step.form.operation) {
            (Some(refusal), _) => return refusal.to_string(),
            (_, Operation::Get(..)) => Some(&reply.attributes[0].value),
            _ => reply.action_reply.as_ref(),
        };
        let show = |(octets, ty): (&Vec<u8>, _)| match ber::decode(&self.model.schema, ty, octets) {
            Ok(value) => self.model.value_to_string(ty, &value),
            Err(_) => "undecodable".into(),
        };
        octets.zip(step.form.reply).map_or("done".into(), show)
    }

    /// Like [`Fixture::ask`], for a line that goes to the only unit.
    pub(crate) fn unit(&mut self, line: &str) -> String {
        self.ask(&format!("{line} ON unit {UNIT}"))
    }

    /// Creates a discriminator that forwards to this fixture's session, and returns its name.
    pub(crate) fn forward(&mut self, filter: &str) -> String {
        let title = ber::read_oid(&ber::Reader::new(&self.session.manager_title()).only().unwrap()).unwrap();
        let destination = format!("destination single : ae-title-form2 : {{ {} }}", title.arcs().iter().join(" "));
        let line =
            format!("CREATE eventForwardingDiscriminator ({{ discriminatorConstruct {filter}, {destination} }})");
        let reply = self.submit(&line).unwrap();
        assert_eq!(reply.refusal, None);
        self.model.name_to_string(&reply.name.unwrap())
    }

    /// The labels of the events that come within this many seconds of each other.
    pub(crate) fn events(&mut self, seconds: u64) -> Vec<String> {
        let events = std::iter::from_fn(|| self.session.next_event(Duration::from_secs(seconds)).unwrap());
        let label = |event: specline_element::Event| {
            let mut all = self.model.all::<Notification>().map(|(_, notification)| notification);
            let notification = all.find(|own| own.head.known_oid() == Some(&event.event_type)).unwrap();
            let syntax = notification.information.clone().unwrap().unwrap();
            let value = ber::decode(&self.model.schema, syntax, &event.information.unwrap()).unwrap();
            self.model.schema.conform(syntax, &value, specline_asn1::Strictness::Known).unwrap();
            notification.head.name().to_owned()
        };
        events.map(label).collect()
    }
}
