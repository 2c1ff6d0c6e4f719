//! `export`, as a user calls it, and what other tools make of its files.

mod desk;
#[cfg(unix)]
mod element;
#[cfg(unix)]
mod executed;
mod templates;
mod text;
mod ttcn3;
