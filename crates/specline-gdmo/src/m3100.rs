//! The registrations of M.3100 and Q.821 whose meaning Specline knows. Every edition keeps them, and a subclass in
//! G.774 or in a vendor's model inherits them.

use crate::x721::Registration;

const fn m3100(kind: u128, number: u128) -> Registration {
    Registration(&[0, 0, 13, 3100, 0], kind, number)
}

const fn q821(kind: u128, number: u128) -> Registration {
    Registration(&[0, 0, 17, 821, 0], kind, number)
}

const CLASS: u128 = 3;
const ATTRIBUTE: u128 = 7;
const ACTION: u128 = 9;

/// `network`
pub const NETWORK: Registration = m3100(CLASS, 1);
/// `terminationPoint`
pub const TERMINATION_POINT: Registration = m3100(CLASS, 8);
/// `crossConnection`
pub const CROSS_CONNECTION: Registration = m3100(CLASS, 15);
/// `fabric`
pub const FABRIC: Registration = m3100(CLASS, 16);
/// `gtp`
pub const GTP: Registration = m3100(CLASS, 17);
/// `mpCrossConnection`
pub const MP_CROSS_CONNECTION: Registration = m3100(CLASS, 18);
/// `namedCrossConnection`
pub const NAMED_CROSS_CONNECTION: Registration = m3100(CLASS, 19);
/// `namedMpCrossConnection`
pub const NAMED_MP_CROSS_CONNECTION: Registration = m3100(CLASS, 20);
/// `tpPool`
pub const TP_POOL: Registration = m3100(CLASS, 21);
/// `mpCrossConnectionR1`
pub const MP_CROSS_CONNECTION_R1: Registration = m3100(CLASS, 36);
/// `crossConnectionR1`
pub const CROSS_CONNECTION_R1: Registration = m3100(CLASS, 37);

/// `alarmSeverityAssignmentList`
pub const ALARM_SEVERITY_ASSIGNMENT_LIST: Registration = m3100(ATTRIBUTE, 3);
/// `alarmSeverityAssignmentProfilePointer`
pub const ALARM_SEVERITY_ASSIGNMENT_PROFILE_POINTER: Registration = m3100(ATTRIBUTE, 5);
/// `alarmStatus`
pub const ALARM_STATUS: Registration = m3100(ATTRIBUTE, 6);
/// `characteristicInformation`
pub const CHARACTERISTIC_INFORMATION: Registration = m3100(ATTRIBUTE, 8);
/// `connectedTpCount`
pub const CONNECTED_TP_COUNT: Registration = m3100(ATTRIBUTE, 11);
/// `crossConnectionName`
pub const CROSS_CONNECTION_NAME: Registration = m3100(ATTRIBUTE, 15);
/// `crossConnectionObjectPointer`
pub const CROSS_CONNECTION_OBJECT_POINTER: Registration = m3100(ATTRIBUTE, 16);
/// `currentProblemList`
pub const CURRENT_PROBLEM_LIST: Registration = m3100(ATTRIBUTE, 17);
/// `directionality`
pub const DIRECTIONALITY: Registration = m3100(ATTRIBUTE, 18);
/// `downstreamConnectivityPointer`
pub const DOWNSTREAM_CONNECTIVITY_POINTER: Registration = m3100(ATTRIBUTE, 19);
/// `fromTermination`
pub const FROM_TERMINATION: Registration = m3100(ATTRIBUTE, 23);
/// `idleTpCount`
pub const IDLE_TP_COUNT: Registration = m3100(ATTRIBUTE, 25);
/// `redline`
pub const REDLINE: Registration = m3100(ATTRIBUTE, 33);
/// `signalType`
pub const SIGNAL_TYPE: Registration = m3100(ATTRIBUTE, 37);
/// `totalTpCount`
pub const TOTAL_TP_COUNT: Registration = m3100(ATTRIBUTE, 42);
/// `toTermination`
pub const TO_TERMINATION: Registration = m3100(ATTRIBUTE, 43);
/// `tpsInGtpList`
pub const TPS_IN_GTP_LIST: Registration = m3100(ATTRIBUTE, 45);
/// `tpsInTpPoolList`
pub const TPS_IN_TP_POOL_LIST: Registration = m3100(ATTRIBUTE, 46);
/// `upstreamConnectivityPointer`
pub const UPSTREAM_CONNECTIVITY_POINTER: Registration = m3100(ATTRIBUTE, 49);
/// `userLabel`
pub const USER_LABEL: Registration = m3100(ATTRIBUTE, 50);

/// `connect`
pub const CONNECT: Registration = m3100(ACTION, 4);
/// `disconnect`
pub const DISCONNECT: Registration = m3100(ACTION, 5);

/// `alarmStatusList`
pub const ALARM_STATUS_LIST: Registration = q821(ATTRIBUTE, 3);
/// `objectList`
pub const OBJECT_LIST: Registration = q821(ATTRIBUTE, 9);
/// `perceivedSeverityList`
pub const PERCEIVED_SEVERITY_LIST: Registration = q821(ATTRIBUTE, 10);
/// `probableCauseList`
pub const PROBABLE_CAUSE_LIST: Registration = q821(ATTRIBUTE, 11);

/// `retrieveCurrentAlarmSummary`
pub const RETRIEVE_CURRENT_ALARM_SUMMARY: Registration = q821(ACTION, 1);
