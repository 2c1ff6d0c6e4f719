//! `run`, `report` and `diff` as a user meets them, and the API that generated tests call.

mod causes;
mod desk;
#[cfg(unix)]
mod import;
mod night;
#[cfg(unix)]
mod rack;
mod reports;
mod running;
mod suite;
