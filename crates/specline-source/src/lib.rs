//! Source text, spans, diagnostics, and the tokens that all of Specline's grammars read.

mod diagnostic;
mod file;
mod input;
mod lexer;
pub mod parse;
pub mod paths;
mod quotes;
mod render;
mod repeats;
mod rewrite;
mod sources;
mod suggest;
mod text;
mod typeset;

pub use diagnostic::{Details, Diagnostic, Edit, Outcome, Severity, Topic};
pub use file::{MAX_FILE_BYTES, SourceFile, Span};
pub use input::{Input, Phrase};
pub use lexer::{Dialect, Token, TokenKind};
pub use rewrite::Replacement;
pub use sources::{Buffers, Disk, Sources};
pub use suggest::{MAX_SUGGESTIONS, is_slip, listing, matching, nearest};
pub use text::{decode, decode_as, decode_bytes};

/// How deep brackets, types and values may nest.
pub const MAX_NESTING: usize = 100;

/// Runs one level of a recursion, and first grows the stack if it is nearly used up. The caller must limit the depth.
/// An unoptimised parser takes tens of kilobytes a level, and tests run on threads with small stacks.
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, level)
}
