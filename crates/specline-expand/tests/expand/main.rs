//! Tests of the program `specline-expand`. What `expand` writes is tested through the `specline` program.

#[cfg(unix)]
mod restart;
