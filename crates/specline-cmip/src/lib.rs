//! CMIP over TCP, in both roles. A [`Manager`] is an `Element` that the runner can use, and a [`Server`] serves any
//! `Agent`. [`observe`] follows the traffic between another manager and agent.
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
//! The decoders accept any BER, and the encoders write the shortest definite form. The values of attributes, actions
//! and events pass through unchanged. So do local names and identifiers, unless [`forms`] is used to translate them.

mod acse;
mod agent;
mod agent_names;
mod association;
mod capture;
mod cmip;
mod credentials;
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
pub use credentials::{Credentials, External};
pub use failure::{Layer, LayerFailure};
pub use handshake::Terms;
pub use manager::Manager;
pub use profile::{Endpoint, ManagerProfile, Policy, Title, Units};
pub use server::{Server, Stopper};
pub use stream::{Socket, Stream};

/// The longest message that is accepted, in octets.
pub const MAX_MESSAGE: usize = 16 << 20;
