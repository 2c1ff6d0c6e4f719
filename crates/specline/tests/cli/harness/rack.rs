//! The simulator on a loopback socket, with a hand on each request.

use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;

use specline_case::Address;
use specline_case::script::Script;
use specline_cmip::{Policy, Server, Stopper};
use specline_element::{Agent, Element, Event, Inventory, Request, Response, RigError, Service};
use specline_gdmo::Definitions;
use specline_lab::Route;
use specline_sim::{Session, Simulator};
use specline_source::Disk;

use crate::desk::{Desk, Ran, card};

/// Gets each request, with the means to have it carried out.
type Hand = Box<dyn FnMut(&Request, &mut dyn FnMut() -> Response) -> Response + Send>;

pub(crate) struct Rack {
    simulator: Simulator,
    hand: Arc<Mutex<Hand>>,
    stopper: Stopper,
    thread: Option<JoinHandle<()>>,
    /// As a target is written.
    pub address: String,
}

/// One association.
struct Handled {
    session: Session,
    hand: Arc<Mutex<Hand>>,
    /// After one silence it answers no more.
    is_wedged: bool,
}

impl Agent for Handled {
    fn respond(&mut self, request: &Request) -> Response {
        if self.is_wedged {
            return Response::Silence;
        }
        let response = self.hand.lock().unwrap()(request, &mut || self.session.respond(request));
        self.is_wedged = response == Response::Silence;
        response
    }

    fn due_event(&mut self) -> Result<Option<Event>, RigError> {
        self.session.due_event()
    }
}

/// What a line of a script sends.
fn request(line: &'static str) -> Request {
    let model = Definitions::read(&Disk, &[card()], &[]).resolve();
    let mut cases = Script::new("hand".as_ref(), line.as_bytes()).unwrap().cases(&model);
    let step = cases.next().unwrap().unwrap().steps.remove(0);
    let (Some(class), Some(Address::Name(name))) = (step.form.operation.class(), step.at.clone()) else {
        panic!("{line}")
    };
    Request::to(model[class].head.oid().unwrap().clone(), name, step.service(&model, step.value.as_ref()).unwrap())
}

impl Rack {
    /// Serves one unit as the desk's target `rack`, which has these further `settings`.
    pub(crate) fn serve(desk: &Desk, settings: &str) -> Self {
        let model = Arc::new(Definitions::read(&Disk, &[card()], &[]).resolve());
        let simulator = Simulator::new(Arc::clone(&model));
        let mut cases = Script::new("unit".as_ref(), &b"GET level AT /shelfId=1/unitId=1"[..]).unwrap().cases(&model);
        simulator.provide(&cases.next().unwrap().unwrap().steps);
        let server = Server::bind("127.0.0.1:0", Policy::default()).unwrap();
        let address = format!("cmip://{}", server.address());
        let target = format!("address = '{address}'\nallow = ['action', 'create', 'delete']");
        desk.write("lab.toml", &format!("[targets.rack]\n{target}\n{settings}"));
        let hand: Arc<Mutex<Hand>> = Arc::new(Mutex::new(Box::new(|_, carry_out| carry_out())));
        let (stopper, served, shared) = (server.stopper(), simulator.clone(), Arc::clone(&hand));
        let open =
            move |title| Handled { session: served.connect_as(title), hand: Arc::clone(&shared), is_wedged: false };
        let thread = Some(std::thread::spawn(move || server.serve(open, |_, _| {})));
        let rack = Self { simulator, hand, stopper, thread, address };
        rack.lose_debts();
        rack
    }

    /// Removes what this machine keeps on the element's address.
    pub(crate) fn lose_debts(&self) {
        let route = Route::parse(&self.address, "".as_ref()).unwrap();
        for extension in ["owed", "overruled"] {
            let _ = std::fs::remove_file(route.shared_file(extension));
        }
    }

    /// Runs a command, and gives the requests that came.
    pub(crate) fn observe(&self, desk: &Desk, words: &str) -> (Ran, Vec<Request>) {
        let (tell, told) = mpsc::channel();
        self.handle(move |request, carry_out| {
            let _ = tell.send(request.clone());
            carry_out()
        });
        (desk.specline(words), told.try_iter().collect())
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

    /// The way in for another manager, or for a side effect.
    pub(crate) fn manager(&self) -> Simulator {
        self.simulator.clone()
    }

    pub(crate) fn handle(&self, hand: impl FnMut(&Request, &mut dyn FnMut() -> Response) -> Response + Send + 'static) {
        *self.hand.lock().unwrap() = Box::new(hand);
    }

    pub(crate) fn objects(&self) -> Inventory {
        self.simulator.inventory()
    }
}

impl Drop for Rack {
    fn drop(&mut self) {
        self.lose_debts();
        self.stopper.stop();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
