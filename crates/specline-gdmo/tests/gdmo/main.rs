//! Folders of GDMO and ASN.1, read through the public API.

mod built_in;
mod corpus;
mod error_causes;
mod fix_files;
mod folders;
mod limits;
mod mibs;
mod ok_and_err;
mod s1ap;
mod support;
mod template_properties;
mod templates;
mod text_encodings;
