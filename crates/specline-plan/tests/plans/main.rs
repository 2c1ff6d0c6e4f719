//! Plans, from their text to their cases.

mod blocks;
mod brute;
mod conditions;
mod corpus;
mod errors;
mod lab;
mod language;
mod peers;
mod random;
