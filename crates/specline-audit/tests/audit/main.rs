//! The audit, on captures that are written octet by octet.

mod dialogue;
mod files;
mod findings;
mod gdmo;
mod network;
mod referee;
mod streams;
mod wireshark;
