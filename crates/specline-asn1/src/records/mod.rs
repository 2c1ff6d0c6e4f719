//! Prints each record of an input as a line of text, and checks it. A record is one complete encoding of a type.
//!
//! The text and the findings are those of [`Encoding::decode`], [`Schema::conform`] and the writers of JSON and value
//! notation. But a record in BER is printed while it is read, so it can be far larger than memory.

mod parts;
mod shortcuts;

use std::io::{self, Read};

use self::shortcuts::Shortcuts;
use crate::ber::{self, Decoder, Step};
use crate::notation::{self, Style};
use crate::window::Window;
use crate::{Encoding, Name, Schema, Strictness, TypeId, Undecodable, UnknownExtension, Value, Violation, json};

/// How much text is gathered before it is handed on.
const GATHERED_BYTES: usize = 1 << 16;

/// What the records of an input are, and how they are printed.
#[derive(Clone, Copy)]
pub struct RecordFormat<'a> {
    /// The type of each record.
    pub ty: TypeId,
    /// Its encoding.
    pub encoding: Encoding,
    /// The octets that are skipped where a record could begin. In BER, one that begins a tag of the type is not.
    pub fillers: &'a [u8],
    /// The style of the value notation, or `None` for JSON.
    pub notation: Option<&'a dyn Style>,
}

/// Where the records are.
pub enum RecordInput<'a> {
    /// In memory.
    Octets(&'a [u8]),
    /// In a file or a pipe.
    Stream(&'a mut dyn Read),
}

/// Which record of an input is meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RecordPlace {
    /// Its number, from 1.
    pub number: u64,
    /// The offset of its first octet.
    pub offset: usize,
}

/// Takes the text of the records, and what is found in them.
pub trait RecordOutput {
    /// Takes more text. Only a record whose text is longer than 64 KiB is handed on before it is complete.
    fn text(&mut self, text: &[u8]) -> io::Result<()>;

    /// The part of a record that begins at `offset` in the input does not conform.
    fn violation(&mut self, record: RecordPlace, offset: usize, violation: Violation);

    /// A record has an extension that its type does not define.
    fn passed_over(&mut self, record: RecordPlace, unknown: UnknownExtension);
}

/// What an input held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RecordCounts {
    /// The number of records.
    pub records: u64,
    /// The number of fillers that were skipped.
    pub fillers: usize,
}

/// Why the rest of an input was not printed.
#[derive(Debug)]
pub enum RecordFailure {
    /// A record does not decode. The offset of the error counts from the start of the input.
    Undecodable(RecordPlace, Undecodable),
    /// The input could not be read.
    Input(io::Error),
    /// The output refused some text.
    Output(io::Error),
}

impl RecordFormat<'_> {
    /// Prints the records of `input`, as far as they decode. If a record fails of which a part has been handed on, its
    /// line ends after the last whole element of a list, with its brackets left open.
    pub fn print(
        self,
        schema: &Schema,
        input: RecordInput<'_>,
        output: &mut dyn RecordOutput,
    ) -> Result<RecordCounts, RecordFailure> {
        let window = match input {
            RecordInput::Octets(octets) => Window::of_octets(octets, 0),
            RecordInput::Stream(stream) => Window::of_stream(stream),
        };
        let mut printer = Printer {
            schema,
            format: self,
            shortcuts: &Shortcuts::new(schema, self.ty, self.notation.is_none()),
            decoder: Decoder::new(schema, window, 0),
            output,
            record: RecordPlace::default(),
            path: vec![],
            text: vec![],
            sure: 0,
            line_start: Some(0),
            violations: vec![],
            refusal: None,
        };
        let outcome = printer.records();
        if outcome.is_err() {
            printer.abandon_record();
        }
        printer.hand_on();
        match (printer.refusal, printer.decoder.cursor.window.failure) {
            (Some(error), _) => Err(RecordFailure::Output(error)),
            (None, Some(error)) => Err(RecordFailure::Input(error)),
            (None, None) => outcome.map_err(|error| RecordFailure::Undecodable(printer.record, *error)),
        }
    }
}

struct Printer<'a> {
    schema: &'a Schema,
    format: RecordFormat<'a>,
    shortcuts: &'a Shortcuts,
    /// Its window serves every encoding.
    decoder: Decoder<'a>,
    output: &'a mut dyn RecordOutput,
    record: RecordPlace,
    /// The names that lead from the record to the part that is being read.
    path: Vec<&'a Name>,
    /// The text that has not been handed on.
    text: Vec<u8>,
    /// How much of `text` is to be printed even if the record then fails.
    sure: usize,
    /// Where the record's line begins in `text`. `None` once the line is long, and sure to be printed in part.
    line_start: Option<usize>,
    /// The violations that have not been handed on, each with the offset of its part.
    violations: Vec<(usize, Violation)>,
    /// Why the output refused some text.
    refusal: Option<io::Error>,
}

impl Printer<'_> {
    fn records(&mut self) -> Step<RecordCounts> {
        let mut fillers = 0;
        while self.refusal.is_none() && self.decoder.cursor.window.fill(1) {
            if self.is_at_filler() {
                self.decoder.cursor.window.advance(1);
                fillers += 1;
            } else {
                self.record()?;
            }
            // A pipe may have nothing more for a long time, and its reader should see what has come.
            if self.text.len() >= GATHERED_BYTES || self.has_findings() || self.decoder.cursor.window.rest().is_empty()
            {
                self.hand_on();
            }
        }
        Ok(RecordCounts { records: self.record.number, fillers })
    }

    fn is_at_filler(&mut self) -> bool {
        let cursor = &mut self.decoder.cursor;
        let octet = cursor.window.rest()[0];
        if !self.format.fillers.contains(&octet) {
            return false;
        }
        // FF is also the first octet of a constructed element with a tag from [PRIVATE 31] upward.
        let is_tag = |tag| ber::takes(self.schema, self.format.ty, tag, false);
        self.format.encoding != Encoding::Ber || octet == 0 || !cursor.tag().is_some_and(is_tag)
    }

    fn record(&mut self) -> Step<()> {
        self.record = RecordPlace { number: self.record.number + 1, offset: self.decoder.cursor.window.offset() };
        self.line_start = Some(self.text.len());
        if self.format.encoding == Encoding::Ber {
            self.decoder.cursor.element()?;
            self.part(self.format.ty)?;
        } else {
            self.record_in_memory()?;
        }
        self.text.push(b'\n');
        self.sure = self.text.len();
        Ok(())
    }

    /// Prints a record whose encoding does not tell its length in advance. It is tried until enough has been read.
    fn record_in_memory(&mut self) -> Step<()> {
        let RecordFormat { ty, encoding, .. } = self.format;
        let window = &mut self.decoder.cursor.window;
        let start = window.offset();
        let mut decoded = loop {
            match encoding.decode_first(self.schema, ty, window.rest()) {
                Ok(decoded) => break decoded,
                Err(error) if error.is_cut_short && window.grow() => {}
                Err(error) => return Err(Undecodable { offset: start + error.offset, ..error }.into()),
            }
        };
        if decoded.length == 0 {
            return Err(
                Undecodable::new(start, "a value of this type takes no octets, so these are none of its").into()
            );
        }
        window.advance(decoded.length);
        self.decoder.passed_over.append(&mut decoded.passed_over);
        self.value(ty, &decoded.value, start);
        Ok(())
    }

    /// Prints and checks a canonical value, whose encoding begins at `offset`.
    fn value(&mut self, ty: TypeId, value: &Value, offset: usize) {
        match self.format.notation {
            Some(style) => {
                let mut text = String::new();
                notation::write(self.schema, style, ty, value, &mut text);
                self.text.extend_from_slice(text.as_bytes());
            }
            None => json::write(self.schema, ty, value, &mut self.text),
        }
        if let Err(violation) = self.schema.conform(ty, value, Strictness::Received) {
            self.report(offset, violation);
        }
    }

    /// Keeps a violation in the part that is being read.
    #[cold]
    fn report(&mut self, offset: usize, mut violation: Violation) {
        violation.path.splice(..0, self.path.iter().map(|&name| name.clone()));
        self.violations.push((offset, violation));
    }

    fn has_findings(&self) -> bool {
        !self.violations.is_empty() || !self.decoder.passed_over.is_empty()
    }

    /// Is called after each element of a list. It hands on the text of a long record.
    #[inline]
    fn after_element(&mut self) -> Step<()> {
        if self.line_start.is_some_and(|start| self.text.len() - start < GATHERED_BYTES) {
            return Ok(());
        }
        self.line_start = None;
        self.sure = self.text.len();
        if self.sure >= GATHERED_BYTES {
            self.hand_on();
        }
        // This error only ends the reading. The caller is told of the refusal instead.
        self.refusal.as_ref().map_or(Ok(()), |_| Err(Undecodable::new(0, "").into()))
    }

    /// Drops what is not sure of a record that has failed. A short record is dropped whole, with its findings.
    fn abandon_record(&mut self) {
        self.text.truncate(self.sure);
        if self.line_start.is_none() {
            self.text.push(b'\n');
        } else {
            self.violations.clear();
            self.decoder.passed_over.clear();
        }
    }

    /// Hands on the text, and then what was found in it.
    fn hand_on(&mut self) {
        if self.refusal.is_none() && !self.text.is_empty() {
            self.refusal = self.output.text(&self.text).err();
        }
        self.text.clear();
        self.sure = 0;
        for unknown in self.decoder.passed_over.drain(..) {
            self.output.passed_over(self.record, unknown);
        }
        for (offset, violation) in self.violations.drain(..) {
            self.output.violation(self.record, offset, violation);
        }
    }
}
