//! [`Input`] is a parser's position among a file's tokens. A [`Phrase`] is a run of tokens that is kept to be parsed
//! later.

use std::fmt;
use std::iter::{Copied, Enumerate};
use std::ops::Range;
use std::slice::Iter;
use std::sync::Arc;

use crate::lexer::lex;
use crate::{Dialect, SourceFile, Span, Token, TokenKind, typeset};

struct Lexed {
    file: Arc<SourceFile>,
    tokens: Vec<Token>,
    directives: Vec<Range<usize>>,
}

/// A run of tokens. An ASN.1 value can be parsed only once its type is known, so grammars keep values as phrases.
#[derive(Clone)]
pub struct Phrase {
    lexed: Arc<Lexed>,
    start: u32,
    end: u32,
}

impl Phrase {
    /// Splits a file into tokens. If it has a word processor's punctuation, such as `…` for `..`, the spans refer to a
    /// copy of the text with plain punctuation.
    pub fn lex(file: &Arc<SourceFile>, dialect: Dialect) -> Self {
        let mut file = Arc::clone(file);
        let (mut tokens, mut directives) = lex(file.text(), dialect);
        if let Some(typed) = typeset::as_typed(file.text(), &tokens, dialect) {
            file = file.with_text(typed);
            (tokens, directives) = lex(file.text(), dialect);
        }
        let end = tokens.len() as u32 - 1;
        Self { lexed: Arc::new(Lexed { file, tokens, directives }), start: 0, end }
    }

    /// The position before its first token.
    pub fn input(&self) -> Input<'_> {
        Input { lexed: &self.lexed, at: self.start, end: self.end, depth: 0 }
    }

    /// The span of all its tokens.
    pub fn span(&self) -> Span {
        self.input().span_to(Input { at: self.end, ..self.input() })
    }

    /// The insides of the file's `--< ... >--` directives.
    pub fn directives(&self) -> impl Iterator<Item = Span> {
        self.lexed.directives.iter().map(|range| self.lexed.file.span(range.clone()))
    }

    /// A key that differs for any two different phrases that exist at the same time.
    pub fn identity(&self) -> (usize, u32, u32) {
        (Arc::as_ptr(&self.lexed) as usize, self.start, self.end)
    }
}

/// The tokens as they were written, on one line and without comments.
impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut previous_end = None;
        for token in self.input().remaining() {
            if previous_end.is_some_and(|end| end != token.start) {
                f.write_str(" ")?;
            }
            f.write_str(&self.lexed.file.text()[token.range()])?;
            previous_end = Some(token.end);
        }
        Ok(())
    }
}

impl fmt::Debug for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{self}`")
    }
}

/// The tokens that a parser has yet to read.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    lexed: &'a Arc<Lexed>,
    at: u32,
    end: u32,
    pub(crate) depth: u32,
}

impl<'a> Input<'a> {
    #[inline]
    fn remaining(self) -> &'a [Token] {
        &self.lexed.tokens[self.at as usize..self.end as usize]
    }

    /// The token that follows in the file, even past the end of a phrase.
    #[inline]
    pub(crate) fn following(self) -> Token {
        self.lexed.tokens[self.at as usize]
    }

    /// How many tokens of the file lie before this position.
    pub fn position(self) -> u32 {
        self.at
    }

    /// How many brackets the parser is inside.
    pub fn nesting(self) -> usize {
        self.depth as usize
    }

    /// Whether no token is left.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.at == self.end
    }

    /// The kind of the next token.
    #[inline]
    pub fn kind(self) -> TokenKind {
        self.remaining().first().map_or(TokenKind::End, |token| token.kind)
    }

    /// The text of the next token, quotes and all; empty at the end.
    #[inline]
    pub fn text(self) -> &'a str {
        self.remaining().first().map_or("", |token| &self.lexed.file.text()[token.range()])
    }

    /// Whether the next token is this keyword or symbol.
    #[inline]
    pub fn is(self, text: &str) -> bool {
        // Nearly every token that is compared has another length, so its text is never looked at.
        self.remaining().first().map_or(0, |token| token.range().len()) == text.len() && self.text() == text
    }

    /// Whether the next token is a word that begins with a capital letter.
    #[inline]
    pub fn is_upper(self) -> bool {
        self.kind() == TokenKind::Word && self.text().as_bytes()[0].is_ascii_uppercase()
    }

    /// Whether the next token is a word that does not begin with a capital letter.
    #[inline]
    pub fn is_lower(self) -> bool {
        self.kind() == TokenKind::Word && !self.is_upper()
    }

    /// Whether the next token is the first of its line.
    #[inline]
    pub fn starts_line(self) -> bool {
        self.following().starts_line
    }

    /// Whether nothing stands between the previous token and the next.
    pub fn touches_previous(self) -> bool {
        self.lexed.tokens[self.back().at as usize].end == self.following().start
    }

    /// The position `count` tokens on.
    pub fn skip(self, count: u32) -> Self {
        Self { at: (self.at + count).min(self.end), ..self }
    }

    /// The position one token earlier in the file.
    pub fn back(self) -> Self {
        Self { at: self.at.saturating_sub(1), ..self }
    }

    /// This position and every later one that has a token.
    pub fn onward(self) -> impl Iterator<Item = Self> {
        (self.at..self.end).map(move |at| Self { at, ..self })
    }

    /// The position after the last token.
    pub fn at_end(self) -> Self {
        Self { at: self.end, ..self }
    }

    /// The span of the next token.
    #[inline]
    pub fn span(self) -> Span {
        self.lexed.file.span(self.following().range())
    }

    /// The span of the tokens between this position and a later one.
    #[inline]
    pub fn span_to(self, later: Self) -> Span {
        if later.at > self.at {
            self.lexed.file.span(self.following().range().start..later.back().following().range().end)
        } else {
            self.span()
        }
    }

    /// The tokens between this position and a later one, as a phrase.
    pub fn phrase_to(self, later: Self) -> Phrase {
        Phrase { lexed: Arc::clone(self.lexed), start: self.at, end: later.at }
    }
}

impl<'a> nom::Input for Input<'a> {
    type Item = Token;
    type Iter = Copied<Iter<'a, Token>>;
    type IterIndices = Enumerate<Self::Iter>;

    fn input_len(&self) -> usize {
        self.remaining().len()
    }

    fn take(&self, count: usize) -> Self {
        Self { end: self.skip(count as u32).at, ..*self }
    }

    fn take_from(&self, count: usize) -> Self {
        self.skip(count as u32)
    }

    fn take_split(&self, count: usize) -> (Self, Self) {
        (self.take_from(count), self.take(count))
    }

    fn position<P: Fn(Token) -> bool>(&self, predicate: P) -> Option<usize> {
        self.iter_elements().position(predicate)
    }

    fn iter_elements(&self) -> Self::Iter {
        self.remaining().iter().copied()
    }

    fn iter_indices(&self) -> Self::IterIndices {
        self.iter_elements().enumerate()
    }

    fn slice_index(&self, count: usize) -> Result<usize, nom::Needed> {
        if count <= self.input_len() { Ok(count) } else { Err(nom::Needed::new(count - self.input_len())) }
    }
}
