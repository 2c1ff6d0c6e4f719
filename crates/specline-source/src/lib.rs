//! Source text, places in it, the one diagnostic type, and the tokens that every grammar of Specline reads.

mod diagnostic;
mod file;
mod input;
mod lexer;
pub mod parse;
pub mod paths;
mod render;
mod sources;
mod suggest;
mod text;
mod typeset;

pub use diagnostic::{Details, Diagnostic, Edit, Outcome, Severity, Topic};
pub use file::{MAX_FILE_BYTES, SourceFile, Span};
pub use input::{Input, Phrase};
pub use lexer::{Dialect, Token, TokenKind};
pub use sources::{Buffers, Disk, Sources};
pub use suggest::{MAX_SUGGESTIONS, listing, matching, nearest};
pub use text::{decode, decode_as};

/// How deep brackets, types and values may nest.
pub const MAX_NESTING: usize = 100;

/// Runs one level of a recursion that a limit bounds, on more stack if this thread's is nearly used up. An unoptimised
/// parser takes tens of kilobytes a level, and tests run on small threads.
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, level)
}
