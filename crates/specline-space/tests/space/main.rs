//! Tests of the public API, most of them against a plain brute force on random trees.

mod brute_force;
mod counting;
mod covering;
mod example;
mod large_spaces;
mod random_trees;
mod shorthands;
mod suites;
