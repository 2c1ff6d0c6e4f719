//! `run`, `report` and `diff` as a user meets them, and the API that generated tests call.

mod causes;
mod desk;
#[cfg(unix)]
mod import;
mod leftovers;
#[cfg(unix)]
mod mishaps;
#[cfg(unix)]
mod rack;
#[cfg(unix)]
mod rack_time;
mod reports;
mod running;
#[cfg(unix)]
mod several_plans;
mod suite;
