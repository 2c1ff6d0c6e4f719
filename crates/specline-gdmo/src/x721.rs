//! The registrations of X.721 whose meaning Specline knows. They are given as numbers, because a vendor's copy of X.721
//! may label them differently or leave them out.

use specline_asn1::Oid;

/// An object identifier of a standard, given as the standard's arcs, the arc of its kind of template and its own number.
#[derive(Clone, Copy, Debug)]
pub struct Registration(pub(crate) &'static [u128], pub(crate) u128, pub(crate) u128);

impl Registration {
    /// The whole identifier.
    pub fn oid(self) -> Oid {
        Oid::new([self.0, &[self.1, self.2]].concat())
    }

    /// Whether `oid` is this one.
    pub fn is(self, oid: &Oid) -> bool {
        oid.arcs().strip_suffix(&[self.1, self.2]) == Some(self.0)
    }
}

const fn smi(kind: u128, number: u128) -> Registration {
    Registration(&[2, 9, 3, 2], kind, number)
}

const CLASS: u128 = 3;
const PARAMETER: u128 = 5;
const ATTRIBUTE: u128 = 7;
const NOTIFICATION: u128 = 10;

/// `eventForwardingDiscriminator`
pub const EVENT_FORWARDING_DISCRIMINATOR: Registration = smi(CLASS, 4);
/// `system`
pub const SYSTEM: Registration = smi(CLASS, 13);
/// `top`
pub const TOP: Registration = smi(CLASS, 14);
/// `alarmRecord`
pub const ALARM_RECORD: Registration = smi(CLASS, 1);
/// `attributeValueChangeRecord`
pub const ATTRIBUTE_VALUE_CHANGE_RECORD: Registration = smi(CLASS, 2);
/// `eventLogRecord`
pub const EVENT_LOG_RECORD: Registration = smi(CLASS, 5);
/// `log`
pub const LOG: Registration = smi(CLASS, 6);
/// `logRecord`
pub const LOG_RECORD: Registration = smi(CLASS, 7);
/// `objectCreationRecord`
pub const OBJECT_CREATION_RECORD: Registration = smi(CLASS, 8);
/// `objectDeletionRecord`
pub const OBJECT_DELETION_RECORD: Registration = smi(CLASS, 9);
/// `relationshipChangeRecord`
pub const RELATIONSHIP_CHANGE_RECORD: Registration = smi(CLASS, 10);
/// `securityAlarmReportRecord`
pub const SECURITY_ALARM_REPORT_RECORD: Registration = smi(CLASS, 11);
/// `stateChangeRecord`
pub const STATE_CHANGE_RECORD: Registration = smi(CLASS, 12);

/// `miscellaneousError`
pub const MISCELLANEOUS_ERROR: Registration = smi(PARAMETER, 1);

/// `discriminatorId`
pub const DISCRIMINATOR_ID: Registration = smi(ATTRIBUTE, 1);
/// `systemId`
pub const SYSTEM_ID: Registration = smi(ATTRIBUTE, 4);
/// `eventType`
pub const EVENT_TYPE: Registration = smi(ATTRIBUTE, 14);
/// `administrativeState`
pub const ADMINISTRATIVE_STATE: Registration = smi(ATTRIBUTE, 31);
/// `allomorphs`
pub const ALLOMORPHS: Registration = smi(ATTRIBUTE, 50);
/// `destination`
pub const DESTINATION: Registration = smi(ATTRIBUTE, 55);
/// `discriminatorConstruct`
pub const DISCRIMINATOR_CONSTRUCT: Registration = smi(ATTRIBUTE, 56);
/// `managedObjectClass`
pub const MANAGED_OBJECT_CLASS: Registration = smi(ATTRIBUTE, 60);
/// `managedObjectInstance`
pub const MANAGED_OBJECT_INSTANCE: Registration = smi(ATTRIBUTE, 61);
/// `nameBinding`
pub const NAME_BINDING: Registration = smi(ATTRIBUTE, 63);
/// `objectClass`
pub const OBJECT_CLASS: Registration = smi(ATTRIBUTE, 65);
/// `packages`
pub const PACKAGES: Registration = smi(ATTRIBUTE, 66);
/// `logRecordId`
pub const LOG_RECORD_ID: Registration = smi(ATTRIBUTE, 3);
/// `eventTime`
pub const EVENT_TIME: Registration = smi(ATTRIBUTE, 13);
/// `availabilityStatus`
pub const AVAILABILITY_STATUS: Registration = smi(ATTRIBUTE, 33);
/// `operationalState`
pub const OPERATIONAL_STATE: Registration = smi(ATTRIBUTE, 35);
/// `currentLogSize`
pub const CURRENT_LOG_SIZE: Registration = smi(ATTRIBUTE, 54);
/// `logFullAction`
pub const LOG_FULL_ACTION: Registration = smi(ATTRIBUTE, 58);
/// `loggingTime`
pub const LOGGING_TIME: Registration = smi(ATTRIBUTE, 59);
/// `maxLogSize`
pub const MAX_LOG_SIZE: Registration = smi(ATTRIBUTE, 62);
/// `numberOfRecords`
pub const NUMBER_OF_RECORDS: Registration = smi(ATTRIBUTE, 64);

/// `attributeValueChange`
pub const ATTRIBUTE_VALUE_CHANGE: Registration = smi(NOTIFICATION, 1);
/// `objectCreation`
pub const OBJECT_CREATION: Registration = smi(NOTIFICATION, 6);
/// `objectDeletion`
pub const OBJECT_DELETION: Registration = smi(NOTIFICATION, 7);
/// `stateChange`
pub const STATE_CHANGE: Registration = smi(NOTIFICATION, 14);
/// `relationshipChange`
pub const RELATIONSHIP_CHANGE: Registration = smi(NOTIFICATION, 12);

/// Whether a notification is one of the five alarms of X.733.
pub fn is_alarm(notification: &Oid) -> bool {
    [2, 3, 4, 10, 11].into_iter().any(|number| smi(NOTIFICATION, number).is(notification))
}

/// Whether a notification is one of the five security alarms of X.736.
pub fn is_security_alarm(notification: &Oid) -> bool {
    [5, 8, 9, 13, 15].into_iter().any(|number| smi(NOTIFICATION, number).is(notification))
}

/// Whether an attribute is one of the states of X.731, whose changes are reported as `stateChange`.
pub fn is_state(attribute: &Oid) -> bool {
    (31..=39).any(|number| smi(ATTRIBUTE, number).is(attribute))
}
