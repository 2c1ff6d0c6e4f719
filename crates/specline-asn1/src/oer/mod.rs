//! The Octet Encoding Rules (X.696). The encoder writes the canonical form, and the decoder accepts the basic one.
//!
//! OER sees the same constraints as PER unless they are extensible, and orders and groups a record's components in the
//! same way. So it takes both from [`crate::per`].

mod decode;
mod encode;
mod fields;
mod float;
mod layout;
mod time;

pub(crate) use decode::read;
pub(crate) use encode::{encode, write, write_preamble};
pub(crate) use fields::{write_quantity, write_tag};
pub(crate) use layout::LayoutCache;
