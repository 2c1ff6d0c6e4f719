//! Passes on the text of the records, and says on standard error what was found in them.

use std::io::{self, Write};

use specline_asn1::{Kind, RecordOutput, RecordPlace, Schema, TypeId, UnknownExtension, Violation};
use specline_command::{Console, Failure, counted};
use specline_source::{Diagnostic, Topic};

/// So many violations are shown with the constraint that they break. Each later one gets a line.
const VIOLATIONS_IN_FULL: u64 = 3;

/// So many different unknown extensions get a note. The others are only counted.
const EXTENSIONS_NAMED: usize = 10;

/// What has been found in all the inputs so far.
pub(super) struct Findings<'a> {
    schema: &'a Schema,
    ty: TypeId,
    /// What a message about the present input begins with.
    pub prefix: String,
    /// How many parts of records do not conform.
    pub violations: u64,
    /// The unknown extensions that have had a note.
    named: Vec<(String, String)>,
    passed_over: u64,
}

impl<'a> Findings<'a> {
    pub(super) fn new(schema: &'a Schema, ty: TypeId) -> Self {
        Self { schema, ty, prefix: String::new(), violations: 0, named: vec![], passed_over: 0 }
    }

    /// A record in words, with its file.
    pub(super) fn record(&self, record: RecordPlace) -> String {
        format!("{}record {} (from octet {})", self.prefix, record.number, record.offset)
    }

    /// Gives the total of the unknown extensions, if some had no note.
    pub(super) fn sum_up(&self) {
        if self.passed_over > self.named.len() as u64 {
            Console::say(format_args!("note: passed over {} in all", counted(self.passed_over, "unknown extension")));
        }
    }
}

impl RecordOutput for Findings<'_> {
    fn text(&mut self, text: &[u8]) -> io::Result<()> {
        let mut out = Console::stdout().lock();
        out.write_all(text)?;
        out.flush()
    }

    fn violation(&mut self, record: RecordPlace, offset: usize, violation: Violation) {
        let place = if offset == record.offset { String::new() } else { format!("at octet {offset}: ") };
        let message = format!("{} does not conform: {place}{violation}", self.record(record));
        self.violations += 1;
        Console::failure(&if self.violations <= VIOLATIONS_IN_FULL {
            let source = violation.source.as_ref().unwrap_or(&self.schema[self.ty].span);
            Diagnostic::error(Topic::Value, source, message).into()
        } else {
            Failure::BadInput(message)
        });
    }

    fn passed_over(&mut self, record: RecordPlace, unknown: UnknownExtension) {
        self.passed_over += 1;
        let owner = self.schema.type_name(unknown.ty);
        let is_named =
            |(named_owner, identity): &(String, String)| named_owner == owner && *identity == unknown.identity;
        if self.named.len() == EXTENSIONS_NAMED || self.named.iter().any(is_named) {
            return;
        }
        let what = match self.schema.kind(unknown.ty) {
            Kind::Choice(_) => "alternative",
            Kind::Enumerated(_) => "enumeration item",
            _ => "component",
        };
        let place = self.record(record);
        Console::say(format_args!("note: {place}: passed over the unknown {what} {} of {owner}", unknown.identity));
        self.named.push((owner.to_owned(), unknown.identity));
    }
}
