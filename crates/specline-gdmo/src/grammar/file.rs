//! Parses a file of definitions: its documents, their templates, ASN.1 modules and `--<GDMO...>--` directives.

use std::sync::Arc;

use nom::Parser;
use nom::combinator::opt;
use specline_asn1::grammar::{fingerprint, module, starts_module};
use specline_asn1::{Origin, plain_oid};
use specline_source::parse::{Parsed, diagnose, group, phrase, quoted, token, unexpected};
use specline_source::{Diagnostic, Dialect, Input, Phrase, SourceFile, Span, TokenKind};

use super::glued;
use super::template::{Head, head, is_inline, template};
use crate::ast::{Document, File, Template};

/// Parses as much of a file as possible. The result has at least one document even if the file has no template, so that
/// its ASN.1 modules can be found by the file's name.
pub(crate) fn file(source: &Arc<SourceFile>, origin: Origin) -> File {
    let tokens = Phrase::lex(source, Dialect::Definitions);
    let document = Document { copies: vec![source.span(0..0)], names: vec![], oids: vec![], origin, templates: vec![] };
    let mut reader = Reader { file: File::default(), document };
    let mut directives = tokens.directives().peekable();
    let mut input = tokens.input();
    loop {
        let is_behind = |directive: &Span| input.is_empty() || directive.range().start < input.span().range().start;
        while let Some(directive) = directives.next_if(is_behind) {
            reader.directive(&directive);
        }
        if input.is_empty() {
            break;
        }
        input = reader.item(input);
    }
    let Reader { mut file, document } = reader;
    file.documents.push(document);
    for module in &mut file.modules {
        module.origin = origin;
    }
    file
}

struct Reader {
    file: File,
    document: Document,
}

impl Reader {
    fn directive(&mut self, inside: &Span) {
        let text = inside.text();
        let mut strings = text.split('"').skip(1).step_by(2).map(|name| name.replace("--", " "));
        match text.split(|c: char| c.is_whitespace() || c == '"').next() {
            Some("GDMO.Include") => {
                if let Some(path) = text.split('"').nth(1) {
                    self.file.includes.push((path.to_owned(), inside.clone()));
                }
            }
            Some("GDMO.Document") => {
                let oid = text.find('{').zip(text.rfind('}')).and_then(|(open, close)| text.get(open..=close));
                let oid = oid.map(|oid| Phrase::lex(&SourceFile::new("", oid.replace("--", " ")), Dialect::Plan));
                self.begin_document(inside, strings.next(), oid);
            }
            Some("GDMO.Failure") => self.file.failures.push(inside.clone()),
            Some("GDMO.Alias") => self.document.names.extend(strings),
            Some("GDMO.Namespace") => self.document.names.extend(text.split_whitespace().nth(1).map(str::to_owned)),
            _ => {}
        }
    }

    /// Starts a new document, unless the current one is still empty. So a `GDMO.Document` directive and a `MODULE`
    /// wrapper that stand together name the same document.
    fn begin_document(&mut self, start: &Span, name: Option<String>, oid: Option<Phrase>) {
        // A section of a FIX file may hold only aliases. It is a document of its own all the same.
        let is_next_fix = self.document.origin == Origin::Fix && self.document.names.len() > 1;
        if !self.document.templates.is_empty() || is_next_fix {
            let next = Document {
                copies: vec![],
                names: vec![],
                oids: vec![],
                origin: self.document.origin,
                templates: vec![],
            };
            self.file.documents.push(std::mem::replace(&mut self.document, next));
        }
        self.document.copies = vec![start.clone()];
        self.document.names.extend(name);
        self.document.oids.extend(oid.as_ref().and_then(plain_oid));
    }

    /// Reads one top-level item, and returns the input after it.
    fn item<'a>(&mut self, input: Input<'a>) -> Input<'a> {
        if input.is("END") || input.is(";") {
            return input.skip(1);
        }
        if let Ok((rest, (name, oid))) = wrapper(input) {
            self.begin_document(&input.span(), Some(name), oid);
            return rest;
        }
        if let Ok((rest, module)) = module(input) {
            self.file.modules.push(module);
            self.file.module_spans.push((input.span(), input.phrase_to(rest).span()));
            return rest;
        }
        match head(input) {
            Some((_, Head::Template(_))) => self.template(input),
            Some((rest, Head::Foreign)) => self.pass(rest),
            None if glued::head(input).is_some() => {
                let cause = glued::explain(unexpected(input, "a template's label and kind"), input);
                self.keep_label(input, &cause);
                self.pass(input.skip(1))
            }
            None => {
                let error = unexpected(input, "a template or an ASN.1 module");
                let hint =
                    "a template begins as `label ATTRIBUTE`, a module as `Name DEFINITIONS ::= BEGIN`, prose with `--`";
                self.file.problems.push(error.hint(hint));
                self.pass(input.skip(1))
            }
        }
    }

    fn template<'a>(&mut self, input: Input<'a>) -> Input<'a> {
        let mut read = vec![];
        match template(input, &mut read) {
            Ok((rest, ())) => {
                self.document.templates.append(&mut read);
                rest
            }
            Err(failure) => {
                let cause = glued::explain(diagnose(failure), input);
                let end = next_item(input.skip(1));
                self.salvage(input, end, &cause);
                end
            }
        }
    }

    /// Recovers from an error in the template at `input`. The sound templates inside it are kept, and so are the labels
    /// of the broken ones. References to them then cause no further errors.
    fn salvage(&mut self, mut input: Input<'_>, end: Input<'_>, cause: &Diagnostic) {
        let first = input.position();
        let mut failures = 0;
        while input.position() < end.position() {
            let may_start_template = input.position() == first || is_inline(input);
            if may_start_template && matches!(head(input), Some((_, Head::Template(_)))) {
                let mut read = vec![];
                // A failed attempt may read to the end of the file, so the number of attempts is limited.
                if input.position() != first
                    && failures < 100
                    && let Ok((rest, ())) = template(input, &mut read)
                {
                    self.document.templates.append(&mut read);
                    input = rest;
                    continue;
                }
                failures += 1;
                self.keep_label(input, cause);
            }
            input = input.skip(1);
        }
    }

    /// Records the template that begins here as broken. A reference to it then reports `cause`, not an undefined label.
    fn keep_label(&mut self, input: Input<'_>, cause: &Diagnostic) {
        let labelled = match head(input) {
            Some((_, Head::Template(kind))) => Some((input.span(), kind)),
            _ => glued::head(input),
        };
        let fingerprint = fingerprint(input, input.skip(50));
        if let Some((label, kind)) = labelled {
            self.document.templates.push(Template { label, kind, fingerprint, clauses: Err(cause.clone()) });
        }
    }

    /// Skips text that is not an X.722 template, up to the next top-level item. Templates inside that text are kept.
    fn pass<'a>(&mut self, mut input: Input<'a>) -> Input<'a> {
        let end = next_item(input);
        while input.position() < end.position() {
            let mut read = vec![];
            input = match template(input, &mut read) {
                Ok((rest, ())) => {
                    self.document.templates.append(&mut read);
                    rest
                }
                Err(_) => input.skip(1),
            };
        }
        input
    }
}

/// `MODULE "name" { oid }`
fn wrapper(input: Input<'_>) -> Parsed<'_, (String, Option<Phrase>)> {
    (token("MODULE"), quoted, opt(phrase(group))).map(|((), name, oid)| (name, oid)).parse(input)
}

/// The next place where a top-level template, a module or a wrapper begins, or else the end of the file.
fn next_item(input: Input<'_>) -> Input<'_> {
    let starts_template = |at: Input<'_>| {
        let has_head = head(at).is_some() || at.starts_line() && glued::head(at).is_some();
        has_head && !is_inline(at)
    };
    let starts_item = |&at: &Input<'_>| {
        at.kind() == TokenKind::Word && (starts_template(at) || starts_module(at) || wrapper(at).is_ok())
    };
    input.onward().find(starts_item).unwrap_or(input.at_end())
}
