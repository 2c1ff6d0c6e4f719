//! Parses a module's header, imports and body. A syntax error breaks only the assignment that it is in.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::{preceded, terminated};
use specline_source::parse::{Parsed, diagnose, expected, flag, group, of_kind, phrase, token, word};
use specline_source::{Diagnostic, Input, Phrase, Span, TokenKind, Topic};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::assignment::{assignment, next_assignment, starts_assignment};
use crate::ast::{Import, Module, Origin, Tagging};

/// Whether a module's header begins here.
pub fn starts_module(input: Input<'_>) -> bool {
    let next = input.skip(1);
    input.kind() == TokenKind::Word && (next.is("{") || is_definitions(next)) && identification(input).is_ok()
}

/// Reads the module that [`starts_module`] found. Syntax errors are stored in the module, and do not make this fail.
pub fn module(input: Input<'_>) -> Parsed<'_, Module> {
    let (mut rest, (name, oid)) = identification(input)?;
    let mut module = Module {
        name,
        oid,
        tagging: None,
        extensible: false,
        is_mib: false,
        instructions: rest.skip(2).is("INSTRUCTIONS").then(|| rest.skip(1).span()),
        per_section: None,
        imports: vec![],
        assignments: vec![],
        text: input.phrase_to(rest),
        problems: vec![],
        origin: Origin::Folder,
    };
    rest = match preceded(token("DEFINITIONS"), defaults).parse(rest) {
        Ok((rest, (tagging, extensible))) => {
            module.tagging = tagging;
            module.extensible = extensible;
            rest
        }
        Err(failure) => {
            module.problems.push(diagnose(failure));
            // The tag default affects every encoding, so it is recovered even from a damaged header.
            module.tagging = rest.onward().take(8).find_map(|at| {
                TAGGINGS.into_iter().find(|(keyword, _)| at.text().contains(keyword)).map(|(_, tagging)| tagging)
            });
            rest.onward().take(12).find(|at| at.is("BEGIN")).map_or(rest, |begin| begin.skip(1))
        }
    };
    rest = body(rest, &mut module);
    module.text = input.phrase_to(rest);
    super::mib::recognise(&mut module);
    Ok((rest, module))
}

/// A digest of the tokens between two positions. Layout, comments and behaviour text do not affect it.
pub fn fingerprint(start: Input<'_>, end: Input<'_>) -> u64 {
    let tokens = start.onward().take((end.position() - start.position()) as usize);
    tokens.fold(0, |digest, at| match at.kind() {
        TokenKind::Prose => digest,
        _ => xxh3_64_with_seed(at.text().as_bytes(), digest),
    })
}

fn identification(input: Input<'_>) -> Parsed<'_, (Span, Option<Phrase>)> {
    let iri = opt(of_kind(TokenKind::Text, "an IRI"));
    let (rest, identification) = terminated((word, opt(phrase(group))), iri).parse(input)?;
    if is_definitions(rest) { Ok((rest, identification)) } else { expected(rest, "`DEFINITIONS`") }
}

/// Whether this is the `DEFINITIONS` of a module's header. A misspelt keyword counts, so that one slip does not lose
/// the whole module. Early GDMO has `BEHAVIOUR DEFINITIONS`, which no `BEGIN` follows.
fn is_definitions(input: Input<'_>) -> bool {
    input.text().starts_with("DEFINITION")
        && input.onward().take(12).any(|at| at.is("BEGIN") || input.is("DEFINITIONS") && at.is("::="))
}

fn defaults(input: Input<'_>) -> Parsed<'_, (Option<Tagging>, bool)> {
    let (input, _) = opt((word, token("INSTRUCTIONS"))).parse(input)?;
    let (input, tagging) = opt(terminated(tagging, token("TAGS"))).parse(input)?;
    let (input, extensible) = flag(input, "EXTENSIBILITY IMPLIED");
    let (input, _) = (token("::="), token("BEGIN")).parse(input)?;
    Ok((input, (tagging, extensible)))
}

const TAGGINGS: [(&str, Tagging); 3] =
    [("EXPLICIT", Tagging::Explicit), ("IMPLICIT", Tagging::Implicit), ("AUTOMATIC", Tagging::Automatic)];

pub(super) fn tagging(input: Input<'_>) -> Parsed<'_, Tagging> {
    match TAGGINGS.into_iter().find(|(keyword, _)| input.is(keyword)) {
        Some((_, tagging)) => Ok((input.skip(1), tagging)),
        None => expected(input, "`EXPLICIT`, `IMPLICIT` or `AUTOMATIC`"),
    }
}

fn body<'a>(mut input: Input<'a>, module: &mut Module) -> Input<'a> {
    loop {
        input = match input.text() {
            "END" => return input.skip(1),
            "EXPORTS" => end_of_symbols(input.skip(1)),
            "IMPORTS" => imports(input.skip(1), vec![], module),
            ";" => input.skip(1),
            text if text.starts_with("IMPORTS") && module.assignments.is_empty() && !starts_assignment(input) => {
                let (_, symbol) = unglued(input, "IMPORTS".len(), module);
                imports(input.skip(1), vec![symbol], module)
            }
            "ENCODING-CONTROL" => {
                let inside = input.skip(2);
                let end = inside.onward().find(|at| at.is("END") || at.is("ENCODING-CONTROL"));
                let end = end.unwrap_or(input.at_end());
                if input.skip(1).is("PER") && end.position() > inside.position() {
                    module.per_section = Some(input.span_to(inside));
                }
                end
            }
            _ if input.is_empty() || starts_module(input) => {
                let message = format!("module `{}` has no `END`", module.name.text());
                let last = input.back().span();
                let after_last = last.end();
                module.problems.push(Diagnostic::error(Topic::Syntax, &last, message).fix(&after_last, "\nEND"));
                return input;
            }
            _ => match assignment(input) {
                Ok((rest, mut assignment)) => {
                    assignment.tagging = module.tagging;
                    module.assignments.push(assignment);
                    rest
                }
                Err(failure) => {
                    module.problems.push(diagnose(failure));
                    next_assignment(input.skip(1))
                }
            },
        };
    }
}

fn ends_symbols(input: Input<'_>) -> bool {
    input.is_empty()
        || matches!(input.text(), ";" | "END" | "IMPORTS")
        || !input.skip(1).is(",") && starts_assignment(input)
}

/// Skips the list after `EXPORTS`. Every symbol counts as exported, because vendors' lists are often out of date.
fn end_of_symbols(input: Input<'_>) -> Input<'_> {
    input.onward().find(|&at| ends_symbols(at)).unwrap_or(input.at_end())
}

/// Reports a word that lacks a space after its first `length` bytes, and returns the two words that were meant.
fn unglued(input: Input<'_>, length: usize, module: &mut Module) -> (Span, Span) {
    let whole = input.span();
    let file = whole.file();
    let bytes = whole.range();
    let first = file.span(bytes.start..bytes.start + length);
    let second = file.span(bytes.start + length..bytes.end);
    let error = Diagnostic::error(Topic::Syntax, &whole, format!("`{}` lacks a space", whole.text()));
    module.problems.push(error.offer(whole.text(), &[format!("{} {}", first.text(), second.text())]));
    (first, second)
}

fn imports<'a>(mut input: Input<'a>, mut symbols: Vec<Span>, module: &mut Module) -> Input<'a> {
    let mut damaged = false;
    while !ends_symbols(input) {
        let before_from = input
            .text()
            .strip_suffix("FROM")
            .filter(|stem| stem.is_empty() || input.skip(1).is_upper() && !input.skip(1).is("FROM"));
        let step = if let Some(stem) = before_from {
            if !stem.is_empty() {
                symbols.push(unglued(input, stem.len(), module).0);
            }
            source(input.skip(1)).map(|(rest, (name, oid))| {
                module.imports.push(Import { symbols: std::mem::take(&mut symbols), module: name, oid });
                damaged = false;
                (rest, ())
            })
        } else if input.is(",") && !symbols.is_empty() {
            Ok((input.skip(1), ()))
        } else {
            terminated(word, opt(token("{ }"))).parse(input).and_then(|(rest, symbol)| {
                symbols.push(symbol);
                if rest.is("FROM") { Ok((rest, ())) } else { token(",")(rest).or(expected(rest, "`,` or `FROM`")) }
            })
        };
        input = step.map(|(rest, ())| rest).unwrap_or_else(|failure| {
            // Report only the first error in each list of symbols.
            if !damaged {
                module.problems.push(diagnose(failure));
                damaged = true;
            }
            // Skip a group in braces as a whole: it is a module's identifier, and holds no symbols.
            group(input).map_or(input.skip(1), |(rest, ())| rest)
        });
    }
    input
}

/// Reads the module's name and identifier after `FROM`.
fn source(input: Input<'_>) -> Parsed<'_, (Span, Option<Phrase>)> {
    let (input, name) = word(input)?;
    let (input, oid) = if input.is("{") { phrase(group).map(Some).parse(input)? } else { (input, None) };
    // X.680 13.16: a value reference here identifies the module, unless it is the next list's first symbol.
    let is_identifier = oid.is_none() && input.is_lower() && !matches!(input.skip(1).text(), "," | "FROM" | "{");
    let (input, oid) =
        if is_identifier && !starts_assignment(input) { phrase(word).map(Some).parse(input)? } else { (input, oid) };
    let (input, _) = opt(alt((token("WITH SUCCESSORS"), token("WITH DESCENDANTS")))).parse(input)?;
    Ok((input, (name, oid)))
}
