//! The ASN.1 front end and codec, through their public API.

mod binary_reals;
mod constraints;
mod contents;
mod decoding;
mod equivalence;
mod error_recovery;
mod extensions;
mod instructions;
mod limits;
mod modules;
mod notation;
mod oer;
mod per;
mod records;
mod round_trip;
mod support;
mod tagging;
