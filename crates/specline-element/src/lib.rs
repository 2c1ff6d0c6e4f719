//! The one trait behind which every network element stands, and the CMIS messages (X.710) that cross it.
//!
//! Values cross as BER, so an element in this process decodes what it gets just as one in a rack does.

mod error;
pub mod filter;
pub mod filter_tags;
mod inventory;
mod message;

use std::fmt;
use std::time::Duration;

use specline_gdmo::ObjectName;

pub use self::error::CmipError;
pub use self::inventory::{Inventory, InventoryObject};
pub use self::message::{
    AttributeValue, Event, Modification, Naming, Operator, Refusal, Reply, Request, Scope, Service, actual_class,
    global_form, object_class,
};

/// A network element, real or simulated. On this side of the trait an object has one name, in one form and encoding.
pub trait Element: Send {
    /// Sends a request and waits for all its replies: one, unless a scope or filter selects more objects or none.
    fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError>;

    /// The oldest event not yet taken, waiting up to `wait` for one to come.
    fn next_event(&mut self, wait: Duration) -> Result<Option<Event>, RigError>;

    /// How many event reports have been lost so far, because there was no room for them or they could not be read.
    fn dropped_events(&self) -> u64 {
        0
    }

    /// Whether it has agreed to requests with a scope. If not, it cannot be asked which objects it has.
    fn takes_scopes(&mut self) -> Result<bool, RigError> {
        Ok(true)
    }

    /// Whether it has agreed to requests with a filter.
    fn takes_filters(&mut self) -> Result<bool, RigError> {
        Ok(true)
    }

    /// The octets in which the element itself gave an attribute's value, if sending that value would give others.
    fn original(&self, _object: &ObjectName, _held: &AttributeValue) -> Option<Vec<u8>> {
        None
    }

    /// Has the next SET to this value send those octets, which another process may have read.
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

    /// The time on its own clock, if it keeps one that is not the wall's.
    fn virtual_time(&self) -> Option<Duration> {
        None
    }

    /// Whether its time passes only when it is asked to, so that waiting for it costs nothing.
    fn is_virtual(&self) -> bool {
        false
    }

    /// Another association with the same element, for a parallel branch.
    fn associate(&self) -> Result<Box<dyn Element>, RigError> {
        Err(RigError::own("the element takes only one association, and parallel branches need more"))
    }

    /// Ends the conversation in good order.
    fn close(&mut self) -> Result<(), RigError> {
        Ok(())
    }
}

/// The element's own side of one conversation, as a server drives it.
pub trait Agent: Send {
    /// Carries out a request, and says how the manager is to hear of it.
    fn respond(&mut self, request: &Request) -> Response;

    /// The oldest event that is due for this manager. An error ends the conversation without a word.
    fn due_event(&mut self) -> Result<Option<Event>, RigError>;
}

/// What an [`Agent`] does about a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    /// It answers after this long.
    Replies(Vec<Reply>, Duration),
    /// It never answers.
    Silence,
    /// It says that it cannot take the request.
    Reject,
    /// It says that the conversation is over.
    Abort,
    /// It drops the link.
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
