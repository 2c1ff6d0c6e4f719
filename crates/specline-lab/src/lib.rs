//! A lab's targets: how to reach each ([`Target`], [`Connection`]), what may be done to it ([`Risks`]), whose turn
//! it is ([`Lock`]), and what it holds ([`discover`]).

mod connection;
mod consent;
mod discover;
mod file;
mod hooks;
mod in_model;
mod lock;
mod originals;
mod settings;
mod shared;
mod target;
mod top_search;
mod translation;
mod wire;

pub use connection::Connection;
pub use consent::{Risk, Risks};
pub use discover::{Discovery, discover};
pub use file::Lab;
pub use hooks::{Hook, Recovery};
pub use in_model::LocalForm;
pub use lock::{Lock, Turn};
pub use settings::read_settings;
pub use shared::open_shared;
pub use target::{Route, Target};
pub use wire::unreached;
