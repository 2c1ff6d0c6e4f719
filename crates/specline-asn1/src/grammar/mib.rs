//! Parses the clauses of SMI's macros. They may stand in any order, since vendors do not keep to one.

use nom::Parser;
use nom::combinator::{cut, opt};
use specline_source::parse::{Parsed, diagnose, expected, flag, group, of_kind, phrase, token, word};
use specline_source::paths::has_extension;
use specline_source::{Diagnostic, Input, Phrase, Span, TokenKind};

use super::types::ty;
use super::value::value_extent;
use crate::ast::{Assignment, Body, Form, Module, Shape, Type};

/// The macros of SMI.
pub(crate) const MACROS: [&str; 10] = [
    "OBJECT-TYPE",
    "NOTIFICATION-TYPE",
    "TRAP-TYPE",
    "OBJECT-GROUP",
    "NOTIFICATION-GROUP",
    "MODULE-COMPLIANCE",
    "MODULE-IDENTITY",
    "OBJECT-IDENTITY",
    "AGENT-CAPABILITIES",
    "TEXTUAL-CONVENTION",
];

/// The modules that define SMI itself.
pub(crate) const BASE_MODULES: [&str; 7] =
    ["SNMPv2-SMI", "SNMPv2-TC", "SNMPv2-CONF", "RFC1155-SMI", "RFC1065-SMI", "RFC-1212", "RFC-1215"];

/// A keyword of a macro, and what follows it.
pub(crate) struct MibClause {
    pub keyword: Span,
    pub argument: Argument,
}

pub(crate) enum Argument {
    /// A text or a word. `MODULE` may have none.
    Token(Option<Span>),
    Type(Type),
    Value(Phrase),
    List(Vec<Listed>),
}

/// An item in the braces of a clause.
pub(crate) struct Listed {
    pub item: Phrase,
    pub is_implied: bool,
}

impl Assignment {
    /// The position of the name of SMI's macro, if the assignment uses one.
    pub(crate) fn mib_macro(&self) -> Option<Input<'_>> {
        let after_name = self.text.input().skip(1);
        Some(flag(after_name, "::=").0).filter(|name| MACROS.contains(&name.text()))
    }
}

impl Module {
    /// The time after `LAST-UPDATED`, with a year of four digits. It is empty in SMIv1.
    pub(crate) fn last_updated(&self) -> String {
        let identity =
            self.assignments.iter().find_map(|own| own.mib_macro().filter(|name| name.is("MODULE-IDENTITY")));
        let keyword = identity.and_then(|name| name.onward().find(|at| at.is("LAST-UPDATED")));
        let time = keyword.map_or("", |keyword| keyword.skip(1).text().trim_matches('"'));
        if time.len() == "YYMMDDHHMMZ".len() { format!("19{time}") } else { time.into() }
    }
}

/// Notes whether a module is a MIB. If it is, its descriptors may also begin with a capital letter.
pub(super) fn recognise(module: &mut Module) {
    let mut imported = module.imports.iter().flat_map(|import| &import.symbols);
    module.is_mib = BASE_MODULES.contains(&module.name.text())
        || ["mib", "my"].iter().any(|extension| has_extension(module.name.file().path(), extension))
        || imported.any(|symbol| matches!(symbol.text(), "enterprises" | "mib-2"))
        || module.assignments.iter().any(|assignment| assignment.mib_macro().is_some());
    for assignment in module.assignments.iter_mut().filter(|_| module.is_mib) {
        if let Body::Set(governor, value) = &assignment.body
            && matches!(&governor.form, Form::Shape(shape) if matches!(**shape, Shape::Oid))
        {
            assignment.body = Body::Value(governor.clone(), value.clone());
        }
    }
}

/// Reads the clauses after a macro's name, up to `::=`. After an error, it returns those that came before.
pub(crate) fn clauses(name: Input<'_>) -> (Vec<MibClause>, Option<Diagnostic>) {
    let mut clauses = vec![];
    let mut input = name.skip(1);
    while !input.is("::=") && !input.is_empty() {
        match argument(input) {
            Ok((rest, argument)) => {
                clauses.push(MibClause { keyword: input.span(), argument });
                input = rest;
            }
            Err(failure) => return (clauses, Some(diagnose(failure))),
        }
    }
    (clauses, None)
}

/// Reads a clause, and returns what follows its keyword.
fn argument(input: Input<'_>) -> Parsed<'_, Argument> {
    let rest = input.skip(1);
    let some_token = |span| Argument::Token(Some(span));
    match input.text() {
        "DESCRIPTION" | "REFERENCE" | "UNITS" | "LAST-UPDATED" | "ORGANIZATION" | "CONTACT-INFO" | "REVISION"
        | "PRODUCT-RELEASE" | "DISPLAY-HINT" => {
            cut(of_kind(TokenKind::Text, "a text in quotes")).map(some_token).parse(rest)
        }
        "STATUS" | "ACCESS" | "MAX-ACCESS" | "MIN-ACCESS" | "GROUP" | "OBJECT" | "VARIATION" => {
            cut(word).map(some_token).parse(rest)
        }
        "MODULE" if !rest.is_upper() || matches!(rest.text(), "MANDATORY-GROUPS" | "GROUP" | "OBJECT" | "MODULE") => {
            Ok((rest, Argument::Token(None)))
        }
        "MODULE" | "SUPPORTS" => (cut(word), opt(braces)).map(|(name, _)| some_token(name)).parse(rest),
        "SYNTAX" | "WRITE-SYNTAX" => cut(ty).map(Argument::Type).parse(rest),
        "ENTERPRISE" if rest.kind() == TokenKind::Word => phrase(word).map(Argument::Value).parse(rest),
        "ENTERPRISE" => cut(phrase(braces)).map(Argument::Value).parse(rest),
        "DEFVAL" => {
            cut((token("{"), phrase(default), token("}"))).map(|((), own, ())| Argument::Value(own)).parse(rest)
        }
        "INDEX" | "AUGMENTS" | "OBJECTS" | "VARIABLES" | "NOTIFICATIONS" | "MANDATORY-GROUPS" | "INCLUDES"
        | "CREATION-REQUIRES" => cut(list).map(Argument::List).parse(rest),
        _ => expected(input, "a clause such as `STATUS`, or `::=`"),
    }
}

fn braces(input: Input<'_>) -> Parsed<'_, ()> {
    if input.is("{") { group(input) } else { expected(input, "`{`") }
}

/// Skips the value in a `DEFVAL`. A label may begin with a capital letter. The value of a `NetworkAddress` names its
/// alternative, as in `internet 'C0000201'H`.
fn default(input: Input<'_>) -> Parsed<'_, ()> {
    let next = input.skip(1);
    match input.kind() {
        TokenKind::Word if next.is("}") => Ok((next, ())),
        TokenKind::Word => value_extent(flag(next, ":").0),
        _ => value_extent(input),
    }
}

/// `{ a, b }`. A comma may follow the last item.
fn list(input: Input<'_>) -> Parsed<'_, Vec<Listed>> {
    let (mut rest, ()) = token("{")(input)?;
    let mut items = vec![];
    while !rest.is("}") {
        let (start, is_implied) = flag(rest, "IMPLIED");
        let is_descriptor = matches!(start.skip(1).text(), "," | "}") || !start.is_upper();
        let (end, item) = if is_descriptor { phrase(word).parse(start)? } else { phrase(ty).parse(start)? };
        items.push(Listed { item, is_implied });
        rest = if end.is("}") { end } else { token(",")(end).or(expected(end, "`,` or `}`"))?.0 };
    }
    Ok((rest.skip(1), items))
}
