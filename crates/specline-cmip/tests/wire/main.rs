//! The stack in both roles: against fixed vectors, recorded peers, bad peers and itself.

mod captures;
mod events;
mod hostile;
mod loopback;
mod peer;
mod vectors;
