//! Plans, from their text to their cases.

mod blocks;
mod brute;
mod changes;
mod conditions;
mod corpus;
mod errors;
mod gdmo;
mod lab;
mod language;
mod peers;
mod random;
