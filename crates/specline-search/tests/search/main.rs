//! Rules on the example card: their language, the search for mistakes, sequences, and rehearsal.

mod brute;
mod findings;
mod language;
mod rehearsing;
mod sequences;
mod support;
