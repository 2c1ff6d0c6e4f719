//! The audit, on captures that are written octet by octet.

mod associations;
mod behaviour;
mod capture_files;
mod dialogue;
mod file_formats;
mod findings;
mod gdmo_semantics;
mod link_types;
mod local_names;
mod network;
mod tcp_reassembly;
mod wireshark;
