//! What generated tests call. With `default-features = false`, the command line is not built.

pub use specline_runtime::Suite;
