//! The audit, on captures that are written octet by octet.

mod associations;
mod dialogue;
mod file_formats;
mod files;
mod findings;
mod gdmo;
mod local_names;
mod network;
mod referee;
mod streams;
mod wireshark;
