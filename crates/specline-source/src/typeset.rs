//! Undoes what word processors and PDF files do to punctuation, wherever it is certain what the author typed.

use crate::{Dialect, Token, TokenKind};

const EN_DASH: char = '–';
const EM_DASH: char = '—';

/// Whether `rest` begins with a typographic dash that can only have been typed as `--`.
///
/// `previous` is the last token or dashed comment, and is empty at the start of the text. `gap` is the text between
/// that and `rest`.
pub(crate) fn opens_comment(previous: &str, gap: &str, rest: &str, dialect: Dialect) -> bool {
    let Some(after) = rest.strip_prefix([EN_DASH, EM_DASH]) else { return false };
    let begins_line = gap.contains(['\n', '\r']);
    let follows_blank_line =
        gap.split_inclusive('\n').skip(1).any(|line| line.ends_with('\n') && line.trim().is_empty());
    let is_certain = match previous {
        "" => true,
        _ if follows_blank_line || begins_line && dialect == Dialect::Plan && rest.starts_with(EM_DASH) => true,
        _ if after.trim_start().starts_with(|next: char| next.is_ascii_digit()) => false,
        "," | ";" | "{" | "}" => true,
        // In a plan, a dash at the start of a line may continue a subtraction.
        _ => begins_line && (dialect == Dialect::Definitions || previous.starts_with([EN_DASH, EM_DASH])),
    };
    // In definitions, a second dash on the line may have ended the comment.
    let is_closed = || {
        let (line, end) = after.split_at(after.find(['\n', '\r', EN_DASH, EM_DASH]).unwrap_or(after.len()));
        line.contains("--") || end.starts_with([EN_DASH, EM_DASH])
    };
    is_certain && (dialect == Dialect::Plan || !is_closed())
}

/// The text with plain punctuation, or `None` if it needs no change. Comments and the insides of strings and
/// prose stay as they are.
pub(crate) fn as_typed(text: &str, tokens: &[Token], dialect: Dialect) -> Option<String> {
    let mut typed = String::new();
    let mut copied = 0;
    for (index, token) in tokens.iter().enumerate() {
        let place = token.range();
        if token.kind == TokenKind::Text
            && let Some((unclosed, quote)) = with_mismatched_quote(&text[place.clone()])
        {
            typed.extend([&text[copied..place.start], unclosed, quote]);
            copied = place.end;
        }
        if token.kind != TokenKind::Invalid {
            continue;
        }
        let next = tokens[index + 1];
        // `1–3` is more likely a range than a subtraction.
        let is_sign = next.start == token.end
            && matches!(next.kind, TokenKind::Number | TokenKind::Real)
            && !token.starts_line
            && !text[..place.start].ends_with(|before: char| before.is_alphanumeric() || before == ')');
        let plain = match &text[place.clone()] {
            "−" | "‐" | "‑" => "-",
            "–" if is_sign && dialect == Dialect::Plan => "-",
            "‘" | "’" => "'",
            "…" if matches!(&text[next.range()], "," | "}" | ")" | "!") => "...",
            "…" => "..",
            // A soft hyphen, and a space of no width.
            "\u{AD}" | "\u{200B}" => "",
            _ => continue,
        };
        typed.extend([&text[copied..place.start], plain]);
        copied = place.end;
    }
    (copied > 0).then(|| typed + &text[copied..])
}

/// If a string's closing quote does not match its opening one: the string without it, and the quote that matches.
fn with_mismatched_quote(string: &str) -> Option<(&str, &'static str)> {
    if string.starts_with('"') {
        Some((string.strip_suffix('”')?, "\""))
    } else {
        Some((string.strip_suffix('"')?, "”"))
    }
}
