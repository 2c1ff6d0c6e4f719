//! `export`, as a user calls it, and what other tools make of its files.

#[cfg(unix)]
mod agreement;
mod awkward;
#[cfg(unix)]
mod element;
mod escaping;
mod templates;
#[cfg(unix)]
mod titan;
#[cfg(unix)]
mod titan_port;
mod ttcn3;
#[cfg(unix)]
mod ttcn3_execution;
#[cfg(unix)]
mod verdict_table;
