//! The equipment in a lab, as lab.toml describes it ([`Lab`]).
//!
//! - A [`Target`] says how to reach an element, and a [`Connection`] sends requests to it.
//! - [`Risks`] says which triggers need consent.
//! - A [`Lock`] lets one case at a time use an element.
//! - [`discover`] reads an element's objects.

mod connection;
mod consent;
mod device;
mod discover;
mod hooks;
mod lab_file;
mod link;
mod lock;
mod originals;
mod resolve;
mod settings;
mod shared_files;
mod target;
mod top_search;
mod translation;

pub use connection::Connection;
pub use consent::{Risk, Risks};
pub use device::{MessageSettings, Protocol};
pub use discover::{Discovery, LeftOut, discover};
pub use hooks::{Hook, Recovery};
pub use lab_file::Lab;
pub use link::connection_error;
pub use lock::{Lock, Turn};
pub use resolve::LocalForm;
pub use settings::read_settings;
pub use shared_files::open_shared;
pub use target::{Route, Target};
