//! Reads ASN.1, from the 1988 notation to today's, into resolved types and values. Values can be read and written in
//! value notation and BER, and written as JSON.
//!
//! [`grammar`] parses modules, and [`resolve()`] builds one [`Schema`] from them. Everything else works on that schema.

mod ast;
pub mod ber;
mod binary_reals;
mod canonical;
mod conform;
mod constraint;
mod contents;
mod deferred;
mod encoding;
mod fix_file;
mod governor;
pub mod grammar;
mod information_elements;
mod integers;
pub mod json;
mod made_up;
pub mod mib;
pub mod notation;
mod oer;
mod oid;
mod pattern;
mod pattern_lengths;
pub mod per;
mod pieces;
mod position;
mod real;
mod records;
mod refusal;
mod resolve;
mod rewrite;
mod same;
mod schema;
mod select;
mod stand_in;
mod strings;
mod table;
mod time;
mod time_fields;
mod types;
mod value;
mod window;

pub use ast::{Module, Origin};
pub use conform::{Strictness, Violation};
pub use constraint::{ComponentRule, Constraint, ConstraintRule, Extent};
pub use contents::{Contained, ContentsRule};
pub use deferred::{Deferred, Earlier};
pub use encoding::{Decoded, Encoding, Undecodable, Unencodable, UnknownExtension};
pub use fix_file::MissingName;
pub use governor::{Enclosing, Governor, GovernorPath, Governors};
pub use information_elements::{ElementList, InformationElement};
pub use integers::{End, Integers};
pub use mib::Convention;
pub use oid::Oid;
pub use pieces::Pieces;
pub use position::{is_position, path_text, position_number, position_segment};
pub use real::Real;
pub use records::{RecordCounts, RecordFailure, RecordFormat, RecordInput, RecordOutput, RecordPlace};
pub use resolve::{Nearness, ambiguous_module, nearest_of, plain_oid, resolve};
pub use schema::{Definition, ModuleId, ModuleInfo, Schema};
pub use select::{ResolvedSelector, part_type, path_parts, typed_parts, visit_paths};
pub use strings::StringKind;
pub use table::{Cell, short_row_name};
pub use types::{
    Component, DefaultId, Kind, Members, Name, NamedNumber, Presence, Role, ShapeId, Tag, TagClass, Type, TypeId,
    TypeName,
};
pub use value::{Bits, Open, Value};
