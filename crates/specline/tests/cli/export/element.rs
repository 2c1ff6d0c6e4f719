//! A simulated element that notes each request, and whose answers a test may tamper with.

use std::path::Path;
use std::sync::{Arc, Mutex};

use specline_case::script::Script;
use specline_element::{Agent, Event, Reply, Request, Response, RigError, Scope};
use specline_gdmo::{Definitions, Model};
use specline_sim::{Fault, Session, Simulator};
use specline_source::Disk;

/// A way of misbehaving. It answers a request, and may use its second argument to have the simulator carry out any.
pub(crate) type Quirk = fn(&Request, &mut dyn FnMut(&Request) -> Vec<Reply>) -> Vec<Reply>;

pub(crate) const PLAIN: Quirk = |request, simulator| simulator(request);

#[derive(Clone)]
pub(crate) struct RecordingElement {
    pub simulator: Simulator,
    quirk: Quirk,
    /// All but those that ask which objects there are.
    requests: Arc<Mutex<Vec<Request>>>,
}

/// One association with a [`RecordingElement`].
pub(crate) struct Association(RecordingElement, Session);

pub(crate) fn model(path: &Path) -> Arc<Model> {
    Arc::new(Definitions::read(&Disk, &[path.to_owned()], &[]).resolve())
}

impl RecordingElement {
    /// With the objects that these lines of a script address.
    pub(crate) fn new(model: &Arc<Model>, lines: &'static str, faults: &[&str], quirk: Quirk) -> Self {
        let simulator = Simulator::new(Arc::clone(model));
        let mut cases = Script::new("objects".as_ref(), lines.as_bytes()).unwrap().cases(model);
        simulator.provide(&cases.next().unwrap().unwrap().steps);
        for fault in faults {
            simulator.add_fault(Fault::parse(model, fault).unwrap());
        }
        Self { simulator, quirk, requests: Arc::default() }
    }

    pub(crate) fn connect(&self, title: Option<Vec<u8>>) -> Association {
        Association(self.clone(), self.simulator.connect_as(title))
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Association {
    pub(crate) fn replies(&mut self, request: &Request) -> Vec<Reply> {
        let Self(rack, session) = self;
        if request.scope == Scope::BaseObject {
            rack.requests.lock().unwrap().push(request.clone());
        }
        (rack.quirk)(request, &mut |request| match session.respond(request) {
            Response::Replies(replies, _) => replies,
            other => panic!("{other:?}"),
        })
    }
}

impl Agent for Association {
    fn respond(&mut self, request: &Request) -> Response {
        Response::Replies(self.replies(request), Default::default())
    }

    fn due_event(&mut self) -> Result<Option<Event>, RigError> {
        self.1.due_event()
    }
}
