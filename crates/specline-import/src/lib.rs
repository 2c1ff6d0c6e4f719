//! Use Case Map scenarios as plans and skeleton definitions.
