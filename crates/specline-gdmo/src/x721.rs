//! The registrations of X.721 whose meaning Specline knows. They are given as numbers, because a vendor's copy of X.721
//! may label them differently or leave them out.

use specline_asn1::Oid;

/// An object identifier under X.721's arc, given as the arc of its kind of template and its own number.
#[derive(Clone, Copy, Debug)]
pub struct Registration(u128, u128);

impl Registration {
    /// The whole identifier.
    pub fn oid(self) -> Oid {
        Oid::new(self.arcs())
    }

    /// Whether `oid` is this one.
    pub fn is(self, oid: &Oid) -> bool {
        oid.arcs() == self.arcs()
    }

    fn arcs(self) -> [u128; 6] {
        [2, 9, 3, 2, self.0, self.1]
    }
}

const CLASS: u128 = 3;
const PARAMETER: u128 = 5;
const ATTRIBUTE: u128 = 7;
const NOTIFICATION: u128 = 10;

/// `eventForwardingDiscriminator`
pub const EVENT_FORWARDING_DISCRIMINATOR: Registration = Registration(CLASS, 4);
/// `system`
pub const SYSTEM: Registration = Registration(CLASS, 13);
/// `top`
pub const TOP: Registration = Registration(CLASS, 14);

/// `miscellaneousError`
pub const MISCELLANEOUS_ERROR: Registration = Registration(PARAMETER, 1);

/// `discriminatorId`
pub const DISCRIMINATOR_ID: Registration = Registration(ATTRIBUTE, 1);
/// `systemId`
pub const SYSTEM_ID: Registration = Registration(ATTRIBUTE, 4);
/// `eventType`
pub const EVENT_TYPE: Registration = Registration(ATTRIBUTE, 14);
/// `administrativeState`
pub const ADMINISTRATIVE_STATE: Registration = Registration(ATTRIBUTE, 31);
/// `allomorphs`
pub const ALLOMORPHS: Registration = Registration(ATTRIBUTE, 50);
/// `destination`
pub const DESTINATION: Registration = Registration(ATTRIBUTE, 55);
/// `discriminatorConstruct`
pub const DISCRIMINATOR_CONSTRUCT: Registration = Registration(ATTRIBUTE, 56);
/// `managedObjectClass`
pub const MANAGED_OBJECT_CLASS: Registration = Registration(ATTRIBUTE, 60);
/// `managedObjectInstance`
pub const MANAGED_OBJECT_INSTANCE: Registration = Registration(ATTRIBUTE, 61);
/// `nameBinding`
pub const NAME_BINDING: Registration = Registration(ATTRIBUTE, 63);
/// `objectClass`
pub const OBJECT_CLASS: Registration = Registration(ATTRIBUTE, 65);
/// `packages`
pub const PACKAGES: Registration = Registration(ATTRIBUTE, 66);

/// `attributeValueChange`
pub const ATTRIBUTE_VALUE_CHANGE: Registration = Registration(NOTIFICATION, 1);
/// `objectCreation`
pub const OBJECT_CREATION: Registration = Registration(NOTIFICATION, 6);
/// `objectDeletion`
pub const OBJECT_DELETION: Registration = Registration(NOTIFICATION, 7);
/// `stateChange`
pub const STATE_CHANGE: Registration = Registration(NOTIFICATION, 14);

/// Whether an attribute is one of the states of X.731, whose changes are reported as `stateChange`.
pub fn is_state(attribute: &Oid) -> bool {
    (31..=39).any(|number| Registration(ATTRIBUTE, number).is(attribute))
}
