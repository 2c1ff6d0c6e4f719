//! Plans, from their text to their cases.

mod additions;
mod blocks;
mod brute_force;
mod closing_check;
mod conditions;
mod contents;
mod corpus;
mod errors;
mod gdmo_semantics;
mod information_elements;
mod mobile_protocols;
mod object_sets;
mod other_compilers;
mod packed_printing;
mod per_peers;
mod plan_files;
mod preparation;
mod random_modules;
mod random_per_types;
mod random_plans;
mod recovery;
mod spec_lines;
mod stand_ins;
mod support;
