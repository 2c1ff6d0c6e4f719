//! The command line against an element at the other end of a loopback socket.

mod bench;
mod branches;
mod conforming_agents;
mod evidence;
mod jobs;
mod newcomer;
mod rules;
mod safety;
mod saved;
mod side_effects;
mod trouble;
