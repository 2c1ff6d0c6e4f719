//! The Packed Encoding Rules (X.691), in the aligned and the unaligned variant.
//!
//! [`crate::Encoding`] encodes and decodes whole values. The items here let a printer write a value piece by piece:
//! [`PerLayout::of`] gives a type's layout, whose methods write what stands before its parts, and [`write()`] writes a
//! whole part. The encoder is made of the same pieces.

mod alphabet;
mod calendar;
mod decode;
mod encode;
mod layout;
mod length;
mod members;
mod number;
mod reader;
pub(crate) mod visible;
mod writer;

pub use alphabet::PerText;
pub(crate) use decode::read;
pub use encode::write;
pub(crate) use encode::{encode, encode_unpadded};
pub(crate) use layout::LayoutCache;
pub use layout::PerLayout;
pub use length::{FRAGMENT, PerSize};
pub use members::{PerGroup, PerIndex, PerPart, PerRecord};
pub use number::PerInteger;
pub use writer::{BitSnippet, BitWriter};
