//! The stack in both roles: against fixed vectors, recorded peers, bad peers and itself.

mod encodings;
mod events;
mod isode_recordings;
mod loopback;
mod peer;
mod peer_failures;
