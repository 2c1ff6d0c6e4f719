//! Tests of reading files and of diagnostics. The lexer and the parsers are tested through the grammars that use them.

mod buffers;
mod fixes;
mod quotes;
mod reading;
