//! CMIP over TCP, in both roles: a [`Manager`] that is an `Element` to the runner, and a [`Server`] for any `Agent`.
//! [`observe`] follows a conversation between two others.
//!
//! | Layer | Standard | Module |
//! |---|---|---|
//! | TPKT, transport class 0 | RFC 1006, X.224 | `transport` |
//! | session, version 2 | X.225 | `session` |
//! | presentation | X.226 | `presentation` |
//! | association control | X.227 | `acse` |
//! | remote operations | X.880 | `rose` |
//! | management | X.711 | `cmip` |
//!
//! Any BER is read, and the shortest definite form is written. Attribute, action and event values pass as they are.
//! So do local names and identifiers, until [`forms`] translates them.

mod acse;
mod agent;
mod agent_names;
mod association;
mod capture;
mod cmip;
mod failure;
pub mod forms;
mod handshake;
mod manager;
pub mod observe;
mod presentation;
mod profile;
pub mod replay;
mod rose;
mod server;
mod session;
mod stream;
mod tlv;
mod transport;

pub use capture::{Capture, CapturedRequest};
pub use failure::{Failure, Layer};
pub use handshake::Terms;
pub use manager::Manager;
pub use profile::{Credentials, Endpoint, External, Policy, Profile, Title, Units};
pub use server::{Server, Stopper};
pub use stream::{Socket, Stream};

/// The longest message that is taken, in octets.
pub const MAX_MESSAGE: usize = 16 << 20;
