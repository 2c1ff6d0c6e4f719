//! The ASN.1 front end and codec, through their public API.

mod binary_reals;
mod constraints;
mod extensions;
mod limits;
mod modules;
mod notation;
mod received;
mod recovery;
mod round_trip;
mod same;
mod support;
mod tagging;
