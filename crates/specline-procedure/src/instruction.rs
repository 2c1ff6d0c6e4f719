//! The instructions that a line is made of.

use std::time::Duration;

use specline_asn1::{Extent, TypeId};
use specline_case::{Expectation, Step};
use specline_gdmo::{Access, Class, Field, Id, Model, Notification, ObjectName};

use crate::{Answer, Effect, Excuse, Forwarding, MessageInstruction, ScopedInstruction};

/// One thing to do for a line.
#[derive(Clone, Debug)]
pub enum Instruction<'c> {
    /// Checks that a bare value decodes from its own encoding, or that its type forbids an invalid one.
    RoundTrip,
    /// Does something for a VALUE line that goes to a device.
    Message(MessageInstruction<'c>),
    /// Finds the line's object, which is of this class. For a scoped line, that is the base object.
    Locate(Id<Class>),
    /// Starts or ends the forwarding of events.
    Forward(Forwarding),
    /// Reads attributes before the trigger.
    Save(Save<'c>),
    /// Checks whether the object to create or delete exists. If the element is to choose the name, notes which objects
    /// of the class exist.
    LookUp,
    /// Reads the attributes that the object to create must take from its reference object.
    ReadReference(&'c ObjectName, Vec<&'c Field>),
    /// Sends the trigger. Only events from now on count for the line.
    Send,
    /// Judges every reply to the trigger.
    Answer(Answer<'c>),
    /// Begins a pause. It ends with the [`Instruction::Events`] that follow. Only events from now on count for the
    /// line.
    Wait(Duration),
    /// Waits until each expected event has come, and the time of each forbidden one is over.
    Events(Vec<EventCheck<'c>>),
    /// Reads the line's attribute, or all attributes of the object that it created.
    ReadBack,
    /// Compares what was read back with what the trigger should have done.
    Compare(Effect<'c>),
    /// Checks that the new object, as it was read back, has the values that were read from its reference object.
    CompareWithReference,
    /// Checks what was read against an `EXPECT VALUE`. On a mismatch it reads again, until the `WITHIN` time is over.
    Match(&'c Expectation),
    /// Reads the saved attributes again. They must be as they were.
    Unchanged,
    /// Checks whether the line's object exists.
    Presence(PresenceCheck),
    /// Checks an `EXPECT OBJECT` or `EXPECT NO OBJECT`. On a mismatch it reads again, until the `WITHIN` time is over.
    Object(ObjectCheck<'c>),
    /// Does something for a line with `SCOPE` or `FILTER`.
    Scoped(ScopedInstruction<'c>),
}

impl<'c> Instruction<'c> {
    /// The instruction, if it is one that only a scoped line has.
    pub fn scoped(&self) -> Option<&ScopedInstruction<'c>> {
        if let Self::Scoped(scoped) = self { Some(scoped) } else { None }
    }
}

/// Attributes to read before a trigger. Each is later restored to the first value that was read of it.
#[derive(Clone, Debug)]
pub struct Save<'c> {
    /// The attributes.
    pub fields: Vec<&'c Field>,
    /// Whether the line compares them afterwards. If so, it needs a reading that was taken after the latest change.
    pub is_compared: bool,
    /// What happens if the object or an attribute does not exist.
    pub if_missing: IfMissing,
}

/// What happens to a line whose object or attribute does not exist. If an absent conditional package is the cause, the
/// case is skipped instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfMissing {
    /// The line fails.
    Fail,
    /// A missing object blocks the case, because a refusal would then prove nothing.
    Block,
    /// The line goes on, because that may be exactly the error that it expects.
    Proceed,
}

/// How an attribute's saved value is restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RestoreMethod {
    /// By replacing it.
    Replace,
    /// By removing and adding the members that differ. Removals and additions take turns if the set would otherwise get
    /// smaller than [`RestoreMethod::least_members`], or larger than necessary.
    Members,
    /// By setting it to its default, which is all that its class permits.
    Reset,
}

impl RestoreMethod {
    /// The method for an attribute to which a class gives this access.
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
    /// The expectation, which has the pattern and the wording.
    pub expectation: &'c Expectation,
    /// Which notification.
    pub notification: Id<Notification>,
    /// True for `EVENT`, and false for `NO EVENT`.
    pub is_wanted: bool,
    /// Whose events count.
    pub source: EventSource<'c>,
    /// How long to watch, counted from the reply or from the start of a wait.
    pub limit: Duration,
}

impl EventCheck<'_> {
    /// How much longer a missing event is waited for, so that a late one is not taken for the next trigger's.
    pub const GRACE: Duration = Duration::from_secs(10);

    /// The excuse, if there is one, for the line's object not sending this kind of event at all.
    pub fn excuse(&self, model: &Model, step: &Step) -> Option<Excuse> {
        let class = step
            .form
            .operation
            .class()
            .filter(|_| matches!(self.source, EventSource::Own | EventSource::OwnOrInside))
            .filter(|_| step.form.scoping.is_none())?;
        Excuse::for_silence(model, class, self.notification)
    }
}

/// The objects whose events count.
#[derive(Clone, Copy, Debug)]
pub enum EventSource<'c> {
    /// The line's object.
    Own,
    /// The line's object and the objects inside it, which an action may create or change.
    OwnOrInside,
    /// The object of this class and name.
    Named(Id<Class>, &'c ObjectName),
    /// Any object of this class or its subclasses.
    Class(Id<Class>),
}

/// What must be true of the line's object afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PresenceCheck {
    /// The object existed and is gone. So are the objects that the case created inside it.
    Gone,
    /// A refused CREATE has not created the object. If an object already had that name, it still exists.
    NotCreated,
    /// The object still exists after a refused DELETE, unless the refusal said that there is no such object.
    NotDeleted,
    /// The object exists. Otherwise the refusal of an invalid value would prove nothing. This is for a line that reads
    /// nothing else.
    Needed,
}

/// An `EXPECT OBJECT` or `EXPECT NO OBJECT`.
#[derive(Clone, Debug)]
pub struct ObjectCheck<'c> {
    /// The expectation, which has the pattern, the attributes to read, the `AT`, the time and the wording.
    pub expectation: &'c Expectation,
    /// The object's class.
    pub class: Id<Class>,
    /// True for `OBJECT`, and false for `NO OBJECT`.
    pub is_wanted: bool,
    /// Whether it is the line's own object.
    pub is_own: bool,
}
