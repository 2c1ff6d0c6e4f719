//! Tests of the exports that need no command line.

mod ttcn3_names;
