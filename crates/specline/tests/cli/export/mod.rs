//! `export`, as a user calls it, and what other tools make of its files.

#[cfg(unix)]
mod agreement;
mod desk;
#[cfg(unix)]
mod executed;
#[cfg(unix)]
mod port;
#[cfg(unix)]
mod rack;
#[cfg(unix)]
mod table;
mod templates;
mod text;
#[cfg(unix)]
mod titan;
mod ttcn3;
