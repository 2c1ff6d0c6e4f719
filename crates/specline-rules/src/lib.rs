//! Behaviour rules: their interpreter, and searches over it.
