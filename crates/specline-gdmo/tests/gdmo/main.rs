//! Folders of GDMO and ASN.1, read through the public API.

mod built_in;
mod constraints;
mod corpus;
mod encodings;
mod fixes;
mod folders;
mod limits;
mod mistakes;
mod s1ap;
mod support;
mod templates;
