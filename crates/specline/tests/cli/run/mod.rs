//! `run`, `report` and `diff` as a user meets them, and the API that generated tests call.

mod causes;
mod desk;
mod diff;
#[cfg(unix)]
mod import;
#[cfg(unix)]
mod leftovers;
#[cfg(unix)]
mod link_causes;
mod merging;
#[cfg(unix)]
mod mishaps;
#[cfg(unix)]
mod rack;
#[cfg(unix)]
mod rack_time;
#[cfg(unix)]
mod released;
mod reports;
mod running;
#[cfg(unix)]
mod several_plans;
mod suite;
mod waivers;
mod written;
