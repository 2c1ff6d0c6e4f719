//! The instructions that a line is made of.

use std::time::Duration;

use specline_asn1::{Extent, TypeId};
use specline_case::{Expectation, Step};
use specline_gdmo::{Access, Class, Field, Id, Model, Notification, ObjectName};

use crate::{Answer, Effect, Excuse, Forwarding};

/// One thing to do for a line.
#[derive(Clone, Debug)]
pub enum Instruction<'c> {
    /// Checks that a bare value decodes from its own encoding, or that its type forbids an invalid one.
    RoundTrip,
    /// Finds the line's object, which is of this class.
    Locate(Id<Class>),
    /// Starts or ends the forwarding of events.
    Forward(Forwarding),
    /// Reads attributes before the trigger.
    Save(Save<'c>),
    /// Looks whether the object to create or delete is there. Where the element is to choose the name, notes which
    /// objects of the class there are.
    LookUp,
    /// Reads the attributes that the object to create must take from its reference object.
    ReadReference(&'c ObjectName, Vec<&'c Field>),
    /// Sends the trigger. Only events from now on count for the line.
    Send,
    /// Judges every reply to the trigger.
    Answer(Answer<'c>),
    /// Begins a pause. It ends with the [`Instruction::Events`] that follow. Only events from now on count for the line.
    Wait(Duration),
    /// Waits until each expected event has come, and the time of each forbidden one is over.
    Events(Vec<EventCheck<'c>>),
    /// Reads the line's attribute, or all attributes of the object that it created.
    ReadBack,
    /// Judges what was read back by what the trigger should have done.
    Compare(Effect<'c>),
    /// Judges that the new object, as it was read back, holds what was read of its reference object.
    CompareWithReference,
    /// Judges what was read by an `EXPECT VALUE`, and reads again while its time lasts.
    Match(&'c Expectation),
    /// Reads the saved attributes again. They must be as they were.
    Unchanged,
    /// Looks whether the line's object is there.
    Presence(PresenceCheck),
    /// Judges an `EXPECT OBJECT` or `EXPECT NO OBJECT`, and reads again while its time lasts.
    Object(ObjectCheck<'c>),
}

/// Attributes to read before a trigger. The first reading of each is what it is put back to.
#[derive(Clone, Debug)]
pub struct Save<'c> {
    /// The attributes.
    pub fields: Vec<&'c Field>,
    /// Whether the line compares them afterwards, and so needs a reading that no change has followed.
    pub is_compared: bool,
    /// What it means if the object or an attribute is not there.
    pub if_missing: IfMissing,
}

/// What becomes of a line whose object or attribute is not there. An absent conditional package gives a skip instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfMissing {
    /// It fails.
    Fail,
    /// A missing object blocks it, since a refusal would then show nothing.
    Block,
    /// It goes on, since it may expect to hear just that.
    Proceed,
}

/// How an attribute is given its value back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RestoreMethod {
    /// By replacing it.
    Replace,
    /// By removing and adding the members that differ. They take turns where the set would else get smaller than
    /// [`RestoreMethod::least_members`], or larger than it must.
    Members,
    /// By setting it to its default, which is all that its class permits.
    Reset,
}

impl RestoreMethod {
    /// The way for an attribute to which a class gives this access.
    pub fn of(access: Access) -> Self {
        match access {
            Access { replace: false, add: true, .. } | Access { replace: false, remove: true, .. } => Self::Members,
            Access { replace: false, reset: true, .. } => Self::Reset,
            _ => Self::Replace,
        }
    }

    /// How many members a set of this type must have at every moment.
    pub fn least_members(model: &Model, ty: TypeId) -> usize {
        model.schema.sizes(ty, Extent::Root).least().and_then(|least| least.try_into().ok()).unwrap_or(0)
    }
}

/// An event that must come, or must not. One event meets one expectation.
#[derive(Clone, Debug)]
pub struct EventCheck<'c> {
    /// Its pattern and its words.
    pub expectation: &'c Expectation,
    /// Which notification.
    pub notification: Id<Notification>,
    /// Whether it must come.
    pub is_wanted: bool,
    /// Whose events count.
    pub source: EventSource<'c>,
    /// For how long it is watched, from the reply or from the start of a wait.
    pub limit: Duration,
}

impl EventCheck<'_> {
    /// How much longer a missing event is waited for, so that a late one is not taken for the next trigger's.
    pub const GRACE: Duration = Duration::from_secs(10);

    /// Why the object of the line may send no event of this kind at all.
    pub fn excuse(&self, model: &Model, step: &Step) -> Option<Excuse> {
        let class = step
            .form
            .operation
            .class()
            .filter(|_| matches!(self.source, EventSource::Own | EventSource::OwnOrInside))?;
        Excuse::for_silence(model, class, self.notification)
    }
}

/// The objects whose events count.
#[derive(Clone, Copy, Debug)]
pub enum EventSource<'c> {
    /// The line's object.
    Own,
    /// That one and those inside it, which an action may make or change.
    OwnOrInside,
    /// The object of this class and name.
    Named(Id<Class>, &'c ObjectName),
    /// Any object of this class or its subclasses.
    Class(Id<Class>),
}

/// What must be true of the line's object afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PresenceCheck {
    /// It was there and is gone, and so are the objects that the case created inside it.
    Gone,
    /// A refused CREATE has not made it, and has left an object that had the name before.
    NotCreated,
    /// A refused DELETE has left it, unless the refusal said that there is no such object.
    NotDeleted,
    /// It is there, or else its refusal of an invalid value shows nothing. This is for a line that reads nothing else.
    Needed,
}

/// An object that must be there and match, or must not.
#[derive(Clone, Debug)]
pub struct ObjectCheck<'c> {
    /// Its pattern, the attributes to read, its `AT`, its time and its words.
    pub expectation: &'c Expectation,
    /// Its class.
    pub class: Id<Class>,
    /// Whether it must be there and match.
    pub is_wanted: bool,
    /// Whether it is the line's own object.
    pub is_own: bool,
}
