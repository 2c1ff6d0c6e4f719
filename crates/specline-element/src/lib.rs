//! The trait that every network element implements, and the CMIS messages (X.710) that are exchanged with it.
//!
//! Values are passed as BER. So an element in this process decodes what it gets, just as one in a rack does.

pub mod defaults;
mod device;
mod error;
pub mod filter;
pub mod filter_tags;
pub mod invent;
pub mod inventory;
mod message;

use std::fmt;
use std::time::Duration;

use specline_gdmo::ObjectName;

pub use self::device::{Device, MessageSyntax, Reception, ReplyTimes};
pub use self::error::CmipError;
pub use self::inventory::{Inventory, InventoryObject};
pub use self::message::{
    AttributeValue, Event, Modification, ModifyOperator, Naming, Refusal, Reply, Request, Scope, Service, actual_class,
    global_form, object_class,
};

/// A network element, real or simulated. Its callers always see an object's name in one form and one encoding.
pub trait Element: Send {
    /// Sends a request and waits for all its replies. There is one reply, unless a scope or filter selects several
    /// objects or none.
    fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError>;

    /// The oldest event not yet taken, waiting up to `wait` for one to come.
    fn next_event(&mut self, wait: Duration) -> Result<Option<Event>, RigError>;

    /// How many event reports have been lost so far, because there was no room for them or they could not be read.
    fn dropped_events(&self) -> u64 {
        0
    }

    /// Whether the element has agreed to requests with a scope. If not, it cannot be asked which objects it has.
    fn takes_scopes(&mut self) -> Result<bool, RigError> {
        Ok(true)
    }

    /// Whether the element has agreed to requests with a filter.
    fn takes_filters(&mut self) -> Result<bool, RigError> {
        Ok(true)
    }

    /// The octets in which the element itself sent an attribute's value, if sending `held` back would produce different
    /// octets.
    fn original(&self, _object: &ObjectName, _held: &AttributeValue) -> Option<Vec<u8>> {
        None
    }

    /// Makes the next SET of `held` send the octets `original`. They come from [`Element::original`], perhaps in
    /// another process.
    fn expect_restore(&mut self, _object: &ObjectName, _held: &AttributeValue, _original: &[u8]) {}

    /// The name of the object at the top of the tree that holds `object`.
    fn top_object(&self, object: &ObjectName) -> ObjectName {
        ObjectName(object.0.iter().take(1).cloned().collect())
    }

    /// The encoding of the AE title by which the element knows this manager.
    fn manager_title(&self) -> Vec<u8>;

    /// Lets time pass, as between two polls. An element with no clock of its own need not wait.
    fn pause(&mut self, time: Duration) {
        std::thread::sleep(time);
    }

    /// The time on the element's own clock, if it does not follow real time.
    fn virtual_time(&self) -> Option<Duration> {
        None
    }

    /// Whether the element's time passes only on request, so that waiting for it costs nothing.
    fn is_virtual(&self) -> bool {
        false
    }

    /// Another association with the same element, for a parallel branch.
    fn associate(&self) -> Result<Box<dyn Element>, RigError> {
        Err(RigError::own("the element takes only one association, and parallel branches need more"))
    }

    /// The way to send it the messages of VALUE lines, if it takes them.
    fn device(&mut self) -> Option<&mut dyn Device> {
        None
    }

    /// Closes the association in an orderly way.
    fn close(&mut self) -> Result<(), RigError> {
        Ok(())
    }
}

/// The element's side of one association. A server calls it for each request.
pub trait Agent: Send {
    /// Carries out a request, and says how the server is to respond.
    fn respond(&mut self, request: &Request) -> Response;

    /// The oldest event that is due for this manager. After an error, the server drops the link without sending
    /// anything.
    fn due_event(&mut self) -> Result<Option<Event>, RigError>;
}

/// What an [`Agent`] does about a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    /// The agent sends these replies after this delay.
    Replies(Vec<Reply>, Duration),
    /// The agent never answers.
    Silence,
    /// The agent rejects the request.
    Reject,
    /// The agent aborts the association.
    Abort,
    /// The agent drops the link.
    Crash,
}

/// The link or the lab failed, so nothing is known about the element's behaviour.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RigError {
    /// What went wrong.
    pub message: String,
    /// Whether the element dropped the link or stopped answering. If not, the trouble is on the tester's side.
    pub is_link: bool,
}

impl RigError {
    /// The element cannot be reached, dropped the link or stopped answering.
    pub fn link(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_link: true }
    }

    /// The tester or a command of the lab failed.
    pub fn own(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_link: false }
    }
}

impl fmt::Display for RigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for RigError {}
