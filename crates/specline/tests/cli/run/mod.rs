//! `run`, on the built-in simulator and on elements at the other end of a loopback socket.

mod arguments;
mod causes;
mod consent;
#[cfg(unix)]
mod crash_recovery;
mod end_to_end;
mod evidence;
#[cfg(unix)]
mod lab_commands;
#[cfg(unix)]
mod link_causes;
mod link_failures;
mod locking;
mod object_names;
mod parallel_branches;
mod real_values;
#[cfg(unix)]
mod request_counts;
mod resume;
mod scoped_lines;
mod secrets;
#[cfg(unix)]
mod series;
#[cfg(unix)]
mod several_plans;
mod waivers;
