//! One manager's session with the simulator. Inside the process its time is virtual, so nothing really waits.

use std::time::Duration;

use specline_element::{Agent, Element, Event, Reply, Request, Response, RigError};

use crate::Simulator;
use crate::outbox::Outbox;

/// How long a manager in this process waits for a reply, in virtual time.
const TIMEOUT: Duration = Duration::from_secs(10);

/// One manager's session. It is an [`Element`] for a runner in this process, and an [`Agent`] for a server.
pub struct Session {
    simulator: Simulator,
    number: u64,
    title: Vec<u8>,
}

impl Session {
    pub(crate) fn new(simulator: Simulator, number: u64, title: Vec<u8>) -> Self {
        Self { simulator, number, title }
    }

    fn with_outbox<T>(&self, work: impl FnOnce(&mut Outbox) -> T) -> Result<T, RigError> {
        self.simulator.state().outboxes.get(self.number).map(work).ok_or_else(link_lost)
    }

    fn perform(&self, request: &Request) -> Response {
        self.simulator.with_element(|element| {
            let response =
                if element.outboxes.get(self.number).is_some() { element.respond(request) } else { Response::Crash };
            if response == Response::Abort {
                element.outboxes.close(self.number);
            }
            response
        })
    }

    fn catch_up_with_real_time(&mut self) {
        let now = self.simulator.0.switched_on.elapsed();
        self.pause(now.saturating_sub(self.virtual_time().unwrap_or(now)));
    }
}

fn link_lost() -> RigError {
    RigError::link("the simulated element dropped the link")
}

impl Element for Session {
    fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError> {
        match self.perform(request) {
            Response::Replies(replies, Duration::ZERO) => Ok(replies),
            Response::Replies(replies, delay) if delay <= TIMEOUT => {
                self.pause(delay);
                Ok(replies)
            }
            Response::Replies(..) | Response::Silence => {
                self.pause(TIMEOUT);
                Err(RigError::link(format!("the simulated element did not reply within {TIMEOUT:?}")))
            }
            Response::Reject => Err(RigError::link("the simulated element rejected the request")),
            Response::Abort => Err(RigError::link("the simulated element aborted the association")),
            Response::Crash => Err(link_lost()),
        }
    }

    fn next_event(&mut self, wait: Duration) -> Result<Option<Event>, RigError> {
        self.simulator.with_element(|element| element.await_event(self.number, wait)).ok_or_else(link_lost)
    }

    fn dropped_events(&self) -> u64 {
        // A lost link shows at the next request.
        self.with_outbox(|outbox| outbox.dropped).unwrap_or_default()
    }

    fn manager_title(&self) -> Vec<u8> {
        self.title.clone()
    }

    fn pause(&mut self, time: Duration) {
        // A lost link shows at the next request.
        let now = self.with_outbox(|outbox| {
            outbox.now = outbox.now.saturating_add(time);
            outbox.now
        });
        if let Ok(now) = now {
            self.simulator.with_element(|element| element.advance(now));
        }
    }

    fn virtual_time(&self) -> Option<Duration> {
        self.with_outbox(|outbox| outbox.now).ok()
    }

    fn is_virtual(&self) -> bool {
        true
    }

    fn associate(&self) -> Result<Box<dyn Element>, RigError> {
        Ok(Box::new(self.simulator.connect_as(Some(self.title.clone()))))
    }
}

impl Agent for Session {
    fn respond(&mut self, request: &Request) -> Response {
        self.catch_up_with_real_time();
        self.perform(request)
    }

    fn due_event(&mut self) -> Result<Option<Event>, RigError> {
        self.catch_up_with_real_time();
        self.next_event(Duration::ZERO)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.simulator.state().outboxes.close(self.number);
    }
}
