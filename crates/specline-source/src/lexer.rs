//! Splits text into the tokens of X.680 clause 12, which GDMO, plans and scripts share.

use std::ops::Range;

use memchr::{memchr, memchr2, memchr3};

use crate::{quotes, typeset};

/// Which language is being split into tokens. They differ only in a few details.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// ASN.1 and GDMO: a second `--` ends a comment, and behaviour text is one token.
    Definitions,
    /// Plans and scripts: a comment runs to the end of its line.
    Plan,
}

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name or keyword.
    Word,
    /// `&name`, a field of an information object class.
    Field,
    /// Digits.
    Number,
    /// Digits with a fraction or an exponent.
    Real,
    /// A quoted string.
    Text,
    /// `'0101'B`
    Bits,
    /// `'0F'H`
    Hex,
    /// GDMO's text after `DEFINED AS` or `PRESENT IF`, with its delimiters if it has any.
    Prose,
    /// Punctuation.
    Symbol,
    /// A character that begins no token, or the opening of a string or comment that never ends.
    Invalid,
    /// Stands after the last token.
    End,
}

/// A token's kind and place.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// Whether it is the first of its line. Grammars use this only to recover from errors, and to read values in the
    /// 1988 notation.
    pub starts_line: bool,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Token {
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// X.722 8.2: the characters that may delimit behaviour text.
const PROSE_DELIMITERS: &[u8] = b"!\"#$%^&*'`~?@\\";

/// Returns the tokens, ending with [`TokenKind::End`], and the contents of the `--< ... >--` directives.
pub(crate) fn lex(text: &str, dialect: Dialect) -> (Vec<Token>, Vec<Range<usize>>) {
    let tokens = Vec::with_capacity(text.len() / 16);
    let mut lexer =
        Lexer { text, dialect, at: 0, starts_line: true, tokens, directives: vec![], unclosed: vec![], dashed: None };
    while lexer.skip_blanks() {
        let (kind, length) = if lexer.prose_is_next() { lexer.prose() } else { lexer.token() };
        let is_unclosed_text = kind == TokenKind::Invalid && lexer.plan_text_is_next();
        lexer.push(kind, length);
        if is_unclosed_text {
            // The words of the text would only cause further errors.
            lexer.at += lexer.rest().find(['\n', '\r', ')', '}']).unwrap_or(lexer.rest().len());
        }
    }
    lexer.at = lexer.tokens.last().map_or(0, |last| last.end as usize);
    lexer.push(TokenKind::End, 0);
    (lexer.tokens, lexer.directives)
}

struct Lexer<'a> {
    text: &'a str,
    dialect: Dialect,
    at: usize,
    starts_line: bool,
    tokens: Vec<Token>,
    directives: Vec<Range<usize>>,
    /// Closing delimiters that do not occur in the rest of the text. They are not searched for a second time.
    unclosed: Vec<&'static str>,
    /// The last comment that began with a typographic dash in place of `--`.
    dashed: Option<Range<usize>>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn push(&mut self, kind: TokenKind, length: usize) {
        let starts_line = std::mem::take(&mut self.starts_line);
        self.tokens.push(Token { kind, starts_line, start: self.at as u32, end: (self.at + length) as u32 });
        self.at += length;
    }

    /// Skips white space and comments, and returns whether a token follows.
    fn skip_blanks(&mut self) -> bool {
        loop {
            match self.text.as_bytes()[self.at..] {
                [] => return false,
                [b'\n' | b'\r', ..] => {
                    self.starts_line = true;
                    self.at += 1;
                }
                // Tab to form feed, and the end-of-file mark of DOS.
                [b' ' | 0x09..=0x0C | 0x1A, ..] => self.at += 1,
                [b'-', b'-', ..] => self.at += self.directive().unwrap_or_else(|| self.line_comment()),
                [b'/', b'*', ..] => match self.block_comment() {
                    Some(length) => self.at += length,
                    None => return true,
                },
                [0x80..=0xFF, ..] => match self.rest().chars().next() {
                    Some(c) if c.is_whitespace() || c == '\u{FEFF}' => self.at += c.len_utf8(),
                    _ if self.skip_dashed_comment() => {}
                    _ => return true,
                },
                _ => return true,
            }
        }
    }

    /// Skips the next comment if a word processor has turned its `--` into a dash.
    fn skip_dashed_comment(&mut self) -> bool {
        let earlier = self.tokens.last().map(|token| token.range()).into_iter().chain(self.dashed.clone());
        let previous = earlier.max_by_key(|place| place.end).unwrap_or(0..0);
        let gap = &self.text[previous.end..self.at];
        let previous = &self.text[previous];
        if self.prose_is_next() || !typeset::opens_comment(previous, gap, self.rest(), self.dialect) {
            return false;
        }
        let start = self.at;
        self.at += self.rest().find(['\n', '\r']).unwrap_or(self.rest().len());
        self.dashed = Some(start..self.at);
        true
    }

    /// The length of the `--` comment that is next.
    fn line_comment(&self) -> usize {
        let rest = self.rest().as_bytes();
        let line_end = |from: usize| from + memchr2(b'\n', b'\r', &rest[from..]).unwrap_or(rest.len() - from);
        if self.dialect == Dialect::Plan {
            return line_end(0);
        }
        // People draw lines with any number of hyphens. So a whole run of them opens one comment, and `---` closes one
        // without leaving a minus sign. A run of exactly four is an empty comment, unless `--` follows on its line.
        let past_hyphens = |from: usize| from + rest[from..].iter().take_while(|&&byte| byte == b'-').count();
        let opener = past_hyphens(0);
        let mut at = opener;
        loop {
            at += memchr3(b'-', b'\n', b'\r', &rest[at..]).unwrap_or(rest.len() - at);
            match rest[at..] {
                [b'-', b'-', ..] => return if past_hyphens(at) == at + 3 { at + 3 } else { at + 2 },
                [b'-', ..] => at += 1,
                _ if opener == 4 => return opener,
                _ => return at,
            }
        }
    }

    /// If a `--< ... >--` directive is next, records its contents and returns its length.
    fn directive(&mut self) -> Option<usize> {
        /// The text after a `<`, if that opens a directive.
        fn opened(text: &str) -> Option<&str> {
            Some(text.strip_prefix('<')?.trim_start())
                .filter(|inside| inside.starts_with("GDMO.") || inside.starts_with("ASN1."))
        }
        let inside = opened(self.rest()["--".len()..].trim_start_matches(' '))
            .filter(|_| self.dialect == Dialect::Definitions)?;
        // An unclosed directive must not swallow the definitions up to the end of the next directive.
        let is_close = |at: &usize| inside[*at..].starts_with(">--");
        let mut brackets = memchr::memchr2_iter(b'<', b'>', inside.as_bytes());
        let length = brackets.find(|at| is_close(at) || opened(&inside[*at..]).is_some()).filter(is_close)?;
        let start = self.text.len() - inside.len();
        self.directives.push(start..start + length);
        Some(start + length + ">--".len() - self.at)
    }

    /// The length of the `/* ... */` comment that is next, or `None` if it is never closed. Such comments nest.
    fn block_comment(&mut self) -> Option<usize> {
        if self.unclosed.contains(&"*/") {
            return None;
        }
        let rest = self.rest().as_bytes();
        let mut depth = 0usize;
        let mut at = 0;
        while at < rest.len() {
            match rest[at..] {
                [b'/', b'*', ..] => {
                    depth += 1;
                    at += 2;
                }
                [b'*', b'/', ..] if depth == 1 => return Some(at + 2),
                [b'*', b'/', ..] => {
                    depth -= 1;
                    at += 2;
                }
                _ => at += 1,
            }
        }
        self.unclosed.push("*/");
        None
    }

    /// Whether the last tokens are GDMO keywords that free text follows.
    fn prose_is_next(&self) -> bool {
        let [.., before, first, second] = self.tokens[..] else { return false };
        let word = |token: Token| &self.text.as_bytes()[token.range()];
        // The length is a quick first test: `AS` and `IF` have 2 letters, and `DESCRIPTION` has 11.
        matches!(second.end - second.start, 2 | 11)
            && self.dialect == Dialect::Definitions
            && matches!(
                (word(before), word(first), word(second)),
                (_, b"DEFINED", b"AS")
                    | (_, b"PRESENT", b"IF")
                    | (_, b";", b"DESCRIPTION")
                    | (b"ATTRIBUTE", b"GROUP", b"DESCRIPTION")
            )
    }

    fn prose(&mut self) -> (TokenKind, usize) {
        let rest = self.rest().as_bytes();
        if PROSE_DELIMITERS.contains(&rest[0]) {
            return delimited(rest).map_or((TokenKind::Invalid, 1), |length| (TokenKind::Prose, length));
        }
        if let Some(length) = self.curly_quoted() {
            return (TokenKind::Prose, length);
        }
        let is_condition = self.tokens.last().is_some_and(|word| &self.text[word.range()] == "IF");
        (TokenKind::Prose, undelimited(self.rest(), is_condition))
    }

    /// The length of the text in curly quotes that is next, if there is one. Word processors write such quotes.
    fn curly_quoted(&mut self) -> Option<usize> {
        if !self.rest().starts_with('“') || self.unclosed.contains(&"”") {
            return None;
        }
        let close = self.rest().find('”');
        if close.is_none() {
            self.unclosed.push("”");
        }
        Some(close? + '”'.len_utf8())
    }

    fn plan_text_is_next(&self) -> bool {
        self.dialect == Dialect::Plan && self.rest().starts_with(['"', '“'])
    }

    fn token(&mut self) -> (TokenKind, usize) {
        let rest = self.rest().as_bytes();
        match rest {
            [b'a'..=b'z' | b'A'..=b'Z', ..] => (TokenKind::Word, self.word(rest)),
            [b'&', b'a'..=b'z' | b'A'..=b'Z', ..] => (TokenKind::Field, 1 + self.word(&rest[1..])),
            [b'0'..=b'9', ..] => self.number(rest),
            [b'"' | 0x80..=0xFF, ..] if self.plan_text_is_next() => match quotes::text_length(self.rest()) {
                Some(length) => (TokenKind::Text, length),
                None => (TokenKind::Invalid, self.rest().chars().next().map_or(0, char::len_utf8)),
            },
            [b'"', ..] => delimited(rest).map_or((TokenKind::Invalid, 1), |length| (TokenKind::Text, length)),
            [b'\'', ..] => binary(rest).unwrap_or((TokenKind::Invalid, 1)),
            [b':', b':', b'=', ..] | [b'.', b'.', b'.', ..] => (TokenKind::Symbol, 3),
            [b'.', b'.', ..] | [b'/' | b'<' | b'>', b'=', ..] => (TokenKind::Symbol, 2),
            [b'/', b'*', ..] => (TokenKind::Invalid, 2),
            [first, ..] if b"{}()[]<>,.;:=|^@!-+*/".contains(first) => (TokenKind::Symbol, 1),
            _ => match self.curly_quoted() {
                Some(length) => (TokenKind::Text, length),
                None => (TokenKind::Invalid, self.rest().chars().next().map_or(0, char::len_utf8)),
            },
        }
    }

    fn word(&self, rest: &[u8]) -> usize {
        let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let mut length = 0;
        loop {
            length += rest[length..].iter().take_while(|byte| is_letter(byte)).count();
            match &rest[length..] {
                [b'-', next, ..] if is_letter(next) => length += 1,
                // A dot before a digit is part of a label such as `t1.111.4-t6`.
                [b'.', b'0'..=b'9', ..] if rest[0].is_ascii_lowercase() => length += 1,
                // X.722 allows a slash in labels. In a plan, a slash separates the parts of an object name.
                [b'/', next, ..] if is_letter(next) && self.dialect == Dialect::Definitions => length += 1,
                _ => return length,
            }
        }
    }

    fn number(&self, rest: &[u8]) -> (TokenKind, usize) {
        let past_digits = |from: usize| from + rest[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let whole = past_digits(0);
        let mut length = if matches!(rest[whole..], [b'.', b'0'..=b'9', ..]) { past_digits(whole + 1) } else { whole };
        match rest[length..] {
            [b'e' | b'E', b'0'..=b'9', ..] => length = past_digits(length + 1),
            [b'e' | b'E', b'-' | b'+', b'0'..=b'9', ..] => length = past_digits(length + 2),
            _ => {}
        }
        if rest.get(length).is_some_and(u8::is_ascii_alphabetic) {
            (TokenKind::Word, self.word(rest))
        } else {
            (if length == whole { TokenKind::Number } else { TokenKind::Real }, length)
        }
    }
}

/// The length of a text whose first character is its delimiter. Inside the text, that character is written twice.
pub(crate) fn delimited(rest: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr(rest[0], &rest[at..])? + 1;
        if rest.get(at) != Some(&rest[0]) {
            return Some(at);
        }
        at += 1;
    }
}

/// The length of free text that has no delimiters. It runs to a `;` that ends its line or clause. The condition after
/// `PRESENT IF` ends at any `;`, or at a comma that is followed by the next conditional package.
fn undelimited(rest: &str, is_condition: bool) -> usize {
    let ends_clause = |at: usize| {
        let after = rest[at + 1..].trim_start_matches([' ', '\t']);
        after.is_empty() || ["\n", "\r", ";", ",", "--", "REGISTERED AS"].iter().any(|next| after.starts_with(next))
    };
    let begins_package = |at: usize| {
        /// Enough for a document's name and a label. Without a bound, each comma could look through the whole file.
        const LONGEST_REFERENCE: usize = 500;
        let after = rest[at + 1..].trim_start();
        let mut after = after.char_indices().nth(LONGEST_REFERENCE).map_or(after, |(end, _)| &after[..end]);
        if let Some((_document, label)) = after.strip_prefix('"').and_then(|quoted| quoted.split_once('"')) {
            after = label.trim_start().trim_start_matches(':');
        }
        matches!(after.split_whitespace().nth(1), Some("PRESENT" | "PACKAGE"))
    };
    let bytes = rest.as_bytes();
    let ends = |&at: &usize| match bytes[at] {
        b';' => is_condition || ends_clause(at),
        _ => is_condition && begins_package(at),
    };
    memchr::memchr2_iter(b';', b',', bytes).find(ends).unwrap_or(rest.len())
}

fn binary(rest: &[u8]) -> Option<(TokenKind, usize)> {
    let digits = rest[1..].iter().take_while(|byte| byte.is_ascii_hexdigit() || byte.is_ascii_whitespace()).count();
    match rest[1 + digits..] {
        [b'\'', b'B' | b'b', ..] => Some((TokenKind::Bits, digits + 3)),
        [b'\'', b'H' | b'h', ..] => Some((TokenKind::Hex, digits + 3)),
        _ => None,
    }
}
