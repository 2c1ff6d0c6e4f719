//! The nom parsers and the error type that every grammar is built from.

use nom::combinator::{cut, opt};
use nom::error::{ErrorKind, ParseError};
use nom::multi::separated_list1;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use crate::{Diagnostic, Input, MAX_NESTING, Outcome, Phrase, Span, TokenKind, Topic, with_stack};

/// What a production returns.
pub type Parsed<'a, T> = IResult<Input<'a>, T, Mistake<'a>>;

/// A nom parser over tokens.
pub trait Production<'a, T>: Parser<Input<'a>, Output = T, Error = Mistake<'a>> {}

impl<'a, T, P: Parser<Input<'a>, Output = T, Error = Mistake<'a>>> Production<'a, T> for P {}

/// Why a production failed. It is cheap to make, because the message is built only by [`diagnose`].
pub enum Mistake<'a> {
    /// This exact keyword or symbol was expected.
    Token(Input<'a>, &'static str),
    /// Something of this description was expected, such as "a name".
    Expected(Input<'a>, &'static str),
    /// The parser has made the diagnostic itself.
    Worded(Diagnostic),
}

impl<'a> ParseError<Input<'a>> for Mistake<'a> {
    fn from_error_kind(input: Input<'a>, _: ErrorKind) -> Self {
        Self::Expected(input, "something else")
    }

    fn append(_: Input<'a>, _: ErrorKind, other: Self) -> Self {
        other
    }

    fn or(self, other: Self) -> Self {
        let reach = |mistake: &Self| match mistake {
            Self::Token(input, _) | Self::Expected(input, _) => input.position(),
            Self::Worded(_) => u32::MAX,
        };
        if reach(&self) > reach(&other) { self } else { other }
    }
}

/// Turns a parser's failure into a diagnostic.
pub fn diagnose(failure: nom::Err<Mistake<'_>>) -> Diagnostic {
    let (nom::Err::Error(mistake) | nom::Err::Failure(mistake)) = failure else {
        unreachable!("the parsers read complete input");
    };
    match mistake {
        Mistake::Token(input, token) => unexpected(input, &format!("`{token}`")),
        Mistake::Expected(input, what) => unexpected(input, what),
        Mistake::Worded(problem) => problem,
    }
}

/// The error for the next token, when `wanted` was expected there.
pub fn unexpected(input: Input<'_>, wanted: &str) -> Diagnostic {
    let span = input.span();
    let found = match input.following().kind {
        TokenKind::Invalid => return stray_character(&span),
        TokenKind::Text if span.text().contains('\u{FFFD}') => return not_utf8(&span),
        TokenKind::End => "the end of the text".to_owned(),
        TokenKind::Text | TokenKind::Prose => "a quoted text".to_owned(),
        _ => format!("`{}`", span.text().chars().take(60).collect::<String>()),
    };
    // A non-ASCII character or a NUL splits a name into two tokens. Report that character, and not the first half.
    let next = input.skip(1);
    if next.kind() == TokenKind::Invalid && next.touches_previous() && (!next.text().is_ascii() || next.is("\0")) {
        return stray_character(&next.span());
    }
    let error = Diagnostic::error(Topic::Syntax, &span, format!("expected {wanted}, found {found}"));
    with_likely_slip(error, input, wanted)
}

/// Explains the mistakes of punctuation that are common in all of Specline's languages.
fn with_likely_slip(error: Diagnostic, input: Input<'_>, wanted: &str) -> Diagnostic {
    let previous = input.back();
    let found = input.span();
    match (wanted, input.text()) {
        _ if follows_comment(input) => error.hint("a second `--` ends a comment, so the rest of this line is read"),
        (_, "}" | ";") if previous.is(",") => {
            error.hint("the `,` before this is one too many").fix(&previous.span(), "")
        }
        ("`,` or `}`", _) if input.is_upper() && previous.is_upper() && matches!(previous.back().text(), "{" | ",") => {
            let (initial, rest) = previous.text().split_at(1);
            let name = initial.to_ascii_lowercase() + rest;
            error.hint("a component's name begins with a small letter").fix(&previous.span(), name)
        }
        ("`::=`", ":" | "=") => {
            let signs = input.onward().take_while(|sign| sign.is(":") || sign.is("="));
            let written = found.to(&signs.last().unwrap_or(input).span());
            error.hint("write `::=`, with no space in it").fix(&written, "::=")
        }
        ("`)`", "...") => error.hint("a range has two dots, as in `1..9`").fix(&found, ".."),
        ("`,` or `}`", ";" | ".") => error.hint("put a `,` between two items").fix(&found, ","),
        ("`,` or `}`", _) if input.kind() == TokenKind::Word => {
            error.hint("a `,` may be missing before this word").fix(&previous.span().end(), ",")
        }
        _ => error,
    }
}

/// Whether a comment has ended among the last few tokens, on this line.
fn follows_comment(input: Input<'_>) -> bool {
    let on_line = std::iter::successors(Some(input), |at| (!at.starts_line()).then(|| at.back()));
    on_line
        .take(3)
        .map(Input::span)
        .any(|span| span.file().text()[..span.range().start].trim_end_matches(' ').ends_with("--"))
}

/// The error for a character that begins no token, with a hint about its likely cause.
pub fn stray_character(span: &Span) -> Diagnostic {
    let error = |message: &str| Diagnostic::error(Topic::Syntax, span, message);
    match span.text() {
        "\u{FFFD}" => not_utf8(span),
        "\0" => error("a NUL byte: this looks like UTF-16 with no byte order mark").hint("save the file as UTF-8"),
        "'" => error("expected binary digits as in '0101'B, or hexadecimal ones as in '0F'H"),
        "/*" => error("this comment is never closed").hint("end it with `*/`"),
        "–" | "—" => error("a typographic dash, as word processors write it")
            .hint("type `--` to begin a comment, `-` for a minus, or `..` for a range"),
        "‘" | "’" | "”" | "„" | "«" | "»" => {
            error("a typographic quote, as word processors write it").hint("type `'` or `\"`")
        }
        "\"" | "“" if span.file().text()[span.range().end..].contains(['"', '”']) => {
            error("this quoted text is not closed on its line")
                .hint("add the closing quote; a text may go on, but not into a line that begins like a spec-line")
        }
        quote @ ("\"" | "“" | "!" | "*") => error(&format!("the text that this {quote} opens is never closed")),
        letter if letter.starts_with(char::is_alphabetic) => error(&format!("the letter `{letter}` cannot stand here"))
            .hint("a name has only ASCII letters, digits and hyphens; other text goes in quotes"),
        other if other.starts_with(char::is_control) => {
            error(&format!("the control character `{}` cannot stand here", other.escape_debug()))
                .hint("it may be a quote or a dash that was damaged in copying; type it afresh")
        }
        other => error(&format!("the character `{}` cannot stand here", other.escape_debug())),
    }
}

fn not_utf8(span: &Span) -> Diagnostic {
    Diagnostic::error(Topic::Syntax, span, "a byte that is not UTF-8, probably Windows-1252, in a name or value")
        .hint("save the file as UTF-8")
}

/// Fails because `what` was expected. The caller may still try other alternatives.
pub fn expected<'a, T>(input: Input<'a>, what: &'static str) -> Parsed<'a, T> {
    Err(nom::Err::Error(Mistake::Expected(input, what)))
}

/// Turns a diagnostic into a failure after which no other alternative is tried.
pub fn fatal<'a>(problem: Diagnostic) -> nom::Err<Mistake<'a>> {
    nom::Err::Failure(Mistake::Worded(problem))
}

/// Runs `parser` on a whole phrase.
pub fn whole<'a, T>(phrase: &'a Phrase, mut parser: impl Production<'a, T>) -> Outcome<T> {
    match parser.parse_complete(phrase.input()).map_err(diagnose)? {
        (rest, result) if rest.is_empty() => Ok(result),
        (rest, _) => Err(unexpected(rest, "nothing more")),
    }
}

/// Reads a keyword or symbol. `text` may name several, separated by spaces, as in `"REGISTERED AS"`.
pub fn token<'a>(text: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, ()> + Copy {
    move |input| {
        if input.is(text) {
            return Ok((input.skip(1), ()));
        }
        // Most tries fail, and nearly all of those at the first letter.
        if input.text().as_bytes().first() != text.as_bytes().first() {
            return Err(nom::Err::Error(Mistake::Token(input, text)));
        }
        let rest = text.split(' ').try_fold(input, |rest, word| rest.is(word).then(|| rest.skip(1)));
        rest.map(|rest| (rest, ())).ok_or(nom::Err::Error(Mistake::Token(input, text)))
    }
}

/// Reads a keyword or symbol if it is next, and returns whether it was.
pub fn flag<'a>(input: Input<'a>, text: &'static str) -> (Input<'a>, bool) {
    token(text)(input).map_or((input, false), |(rest, ())| (rest, true))
}

/// A token of this kind, called `what` in messages.
pub fn of_kind<'a>(kind: TokenKind, what: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, Span> + Copy {
    move |input| if input.kind() == kind { Ok((input.skip(1), input.span())) } else { expected(input, what) }
}

/// Any word.
pub fn word(input: Input<'_>) -> Parsed<'_, Span> {
    of_kind(TokenKind::Word, "a name")(input)
}

/// Reads a quoted string, and returns its contents. By X.680 12.14, a line break and the spaces around it are not part
/// of the string.
pub fn quoted(input: Input<'_>) -> Parsed<'_, String> {
    let (rest, span) = of_kind(TokenKind::Text, "a quoted text")(input)?;
    if span.text().contains('\u{FFFD}') {
        return Err(fatal(not_utf8(&span)));
    }
    let mut text = String::new();
    for (index, line) in undelimit(span.text()).split(['\n', '\r']).enumerate() {
        if index > 0 {
            text.truncate(text.trim_end().len());
        }
        text.push_str(if index > 0 { line.trim_start() } else { line });
    }
    Ok((rest, text))
}

/// The inside of a quoted string or of behaviour text, with doubled delimiters made single.
pub fn undelimit(text: &str) -> String {
    let mut inside = text.chars();
    match (inside.next(), inside.next_back()) {
        (Some('“'), Some('”')) => inside.as_str().to_owned(),
        (Some(open), Some(close)) if open == close && open.is_ascii_punctuation() => {
            inside.as_str().replace(&format!("{open}{open}"), &text[..1])
        }
        _ => text.to_owned(),
    }
}

/// `body` after a keyword or symbol, if that is there.
pub fn after<'a, T>(text: &'static str, body: impl Production<'a, T>) -> impl Production<'a, Option<T>> {
    opt(preceded(token(text), cut(body)))
}

/// One or more of `item`, with `separator` between them.
pub fn list<'a, T>(separator: &'static str, item: impl Production<'a, T>) -> impl Production<'a, Vec<T>> {
    separated_list1(token(separator), cut(item))
}

/// `body` between brackets, counted against [`MAX_NESTING`].
pub fn bracketed<'a, T>(
    open: &'static str,
    body: impl Production<'a, T>,
    close: &'static str,
) -> impl Production<'a, T> {
    delimited(token(open), cut(nested(body)), cut(token(close)))
}

/// `{ item, item }`, perhaps empty.
pub fn braced_list<'a, T>(mut item: impl Production<'a, T>) -> impl Production<'a, Vec<T>> {
    let items = move |input: Input<'a>| {
        let (rest, items) = if input.is("}") {
            (input, vec![])
        } else {
            list(",", |input| item.parse_complete(input)).parse_complete(input)?
        };
        if rest.is("}") { Ok((rest, items)) } else { expected(rest, "`,` or `}`") }
    };
    bracketed("{", items, "}")
}

/// Counts `body` as one level against [`MAX_NESTING`]. Every recursive production must use this.
pub fn nested<'a, T>(mut body: impl Production<'a, T>) -> impl Production<'a, T> {
    move |mut input: Input<'a>| {
        if input.depth as usize >= MAX_NESTING {
            return Err(too_deep(input));
        }
        input.depth += 1;
        let (mut rest, result) = with_stack(|| body.parse_complete(input))?;
        rest.depth -= 1;
        Ok((rest, result))
    }
}

fn too_deep<'a>(input: Input<'_>) -> nom::Err<Mistake<'a>> {
    fatal(Diagnostic::error(Topic::Limit, &input.span(), format!("nesting deeper than the limit of {MAX_NESTING}")))
}

/// The tokens that `body` reads.
pub fn phrase<'a, T>(mut body: impl Production<'a, T>) -> impl Production<'a, Phrase> {
    move |input: Input<'a>| body.parse_complete(input).map(|(rest, _)| (rest, input.phrase_to(rest)))
}

/// `body`, with its span.
pub fn spanned<'a, T>(mut body: impl Production<'a, T>) -> impl Production<'a, (T, Span)> {
    move |input: Input<'a>| body.parse_complete(input).map(|(rest, result)| (rest, (result, input.span_to(rest))))
}

/// Skips an opening bracket, everything inside it, and its closing bracket.
pub fn group(input: Input<'_>) -> Parsed<'_, ()> {
    let mut closers = Vec::new();
    for at in input.onward() {
        match at.text() {
            "{" => closers.push("}"),
            "(" => closers.push(")"),
            "[" => closers.push("]"),
            _ if closers.is_empty() => return expected(input, "a bracket"),
            text if closers.last() == Some(&text) => {
                closers.pop();
            }
            // These never stand inside brackets. Stopping here keeps an unclosed bracket from swallowing the next
            // definition.
            "}" | ")" | "]" | "::=" | "END" | ";" => return unclosed(input, at, &closers),
            _ if at.kind() == TokenKind::Invalid => return Err(fatal(stray_character(&at.span()))),
            _ => {}
        }
        if closers.is_empty() {
            return Ok((at.skip(1), ()));
        }
        if closers.len() > MAX_NESTING {
            return Err(too_deep(at));
        }
    }
    if closers.is_empty() { expected(input, "a bracket") } else { unclosed(input, input.at_end(), &closers) }
}

fn unclosed<'a>(open: Input<'a>, at: Input<'a>, closers: &[&str]) -> Parsed<'a, ()> {
    let wanted = format!("`{}`", closers[closers.len() - 1]);
    Err(fatal(unexpected(at, &wanted).related(&open.span(), "inside this bracket")))
}
