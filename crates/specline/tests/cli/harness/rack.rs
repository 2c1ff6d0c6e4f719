//! A served simulator of the card, whose every request a test can watch, refuse or answer itself.

use std::sync::{Arc, Mutex, mpsc};

use specline_case::Address;
use specline_case::script::Script;
use specline_element::{Agent, Element, Event, Inventory, Request, Response, RigError, Service};
use specline_gdmo::Definitions;
use specline_sim::{Session, Simulator};
use specline_source::Disk;

use super::{Lab, Outcome, Served, card};

/// Answers a request. Its second argument has the simulator carry the request out, and returns the answer.
type Handler = Box<dyn FnMut(&Request, &mut dyn FnMut() -> Response) -> Response + Send>;

/// One unit of card.gdmo, on a loopback port.
pub(crate) struct Rack {
    simulator: Simulator,
    handler: Arc<Mutex<Handler>>,
    pub served: Served,
}

/// One manager's connection to the rack.
struct Association {
    session: Session,
    handler: Arc<Mutex<Handler>>,
    /// Once the handler has been silent, this association never answers again.
    is_wedged: bool,
}

impl Agent for Association {
    fn respond(&mut self, request: &Request) -> Response {
        if self.is_wedged {
            return Response::Silence;
        }
        let response = self.handler.lock().unwrap()(request, &mut || self.session.respond(request));
        self.is_wedged = response == Response::Silence;
        response
    }

    fn due_event(&mut self) -> Result<Option<Event>, RigError> {
        self.session.due_event()
    }
}

/// What a line of a script sends.
pub(crate) fn request(line: &'static str) -> Request {
    let model = Definitions::read(&Disk, &[card()], &[]).resolve();
    let mut cases = Script::new("hand".as_ref(), line.as_bytes()).unwrap().cases(&model);
    let step = cases.next().unwrap().unwrap().steps.remove(0);
    let (Some(class), Some(Address::Name(name))) = (step.form.operation.class(), step.at.clone()) else {
        panic!("{line}")
    };
    Request::to(model[class].head.oid().unwrap().clone(), name, step.service(&model, step.value.as_ref()).unwrap())
}

impl Rack {
    /// Serves the unit, and writes a lab.toml that names it `rack`, with these further `settings`.
    pub(crate) fn serve(lab: &Lab, settings: &str) -> Self {
        Self::serve_edition(card(), lab, settings)
    }

    /// Like [`Rack::serve`], with this edition of the card's definitions.
    pub(crate) fn serve_edition(definitions: std::path::PathBuf, lab: &Lab, settings: &str) -> Self {
        let model = Arc::new(Definitions::read(&Disk, &[definitions], &[]).resolve());
        let simulator = Simulator::new(Arc::clone(&model));
        let mut cases = Script::new("unit".as_ref(), &b"GET level AT /shelfId=1/unitId=1"[..]).unwrap().cases(&model);
        simulator.provide(&cases.next().unwrap().unwrap().steps);
        let handler: Arc<Mutex<Handler>> = Arc::new(Mutex::new(Box::new(|_, carry_out| carry_out())));
        let served = Served::by_thread({
            let simulator = simulator.clone();
            let handler = Arc::clone(&handler);
            move |title| Association {
                session: simulator.connect_as(title),
                handler: Arc::clone(&handler),
                is_wedged: false,
            }
        });
        let target = format!("address = '{}'\nallow = ['action', 'create', 'delete']", served.address);
        lab.write("lab.toml", format!("[targets.rack]\n{target}\n{settings}"));
        Self { simulator, handler, served }
    }

    /// Runs `specline`, and returns the requests that reached the rack too. This replaces the handler.
    pub(crate) fn observe(&self, lab: &Lab, words: &str) -> (Outcome, Vec<Request>) {
        let (tell, told) = mpsc::channel();
        self.handle(move |request, carry_out| {
            let _ = tell.send(request.clone());
            carry_out()
        });
        (lab.specline(words), told.try_iter().collect())
    }

    /// Sends a line of a script behind the runner's back, as another manager would.
    pub(crate) fn change_by_hand(&self, line: &'static str) {
        assert_eq!(self.simulator.connect().submit(&request(line)).unwrap()[0].refusal, None);
    }

    /// After any SET of the attribute in the first line of a pair, the element carries out the second line.
    pub(crate) fn add_side_effects(&self, pairs: &[(&'static str, &'static str)]) {
        let written = |request: &Request| match &request.service {
            Service::Set(changes) => changes.iter().map(|change| change.attribute.clone()).collect(),
            _ => vec![],
        };
        let effects: Vec<_> = pairs.iter().map(|(cause, effect)| (written(&request(cause)), request(effect))).collect();
        let simulator = self.simulator.clone();
        self.handle(move |request, carry_out| {
            let response = carry_out();
            for (_, effect) in effects.iter().filter(|(cause, _)| written(request).contains(&cause[0])) {
                simulator.connect().submit(effect).unwrap();
            }
            response
        });
    }

    /// The simulator itself, through which a test can act as another manager.
    pub(crate) fn manager(&self) -> Simulator {
        self.simulator.clone()
    }

    /// Has this function answer every request from now on.
    pub(crate) fn handle(
        &self,
        handler: impl FnMut(&Request, &mut dyn FnMut() -> Response) -> Response + Send + 'static,
    ) {
        *self.handler.lock().unwrap() = Box::new(handler);
    }

    /// The element's whole state.
    pub(crate) fn objects(&self) -> Inventory {
        self.simulator.inventory()
    }
}
