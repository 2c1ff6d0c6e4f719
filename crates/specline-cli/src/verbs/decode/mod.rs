//! `decode`: the records of a file or a trace, in value notation or JSON.

mod findings;
mod input;

use clap::Args;
use itertools::Itertools;
use specline_asn1::notation::{NameScope, Style};
use specline_asn1::{Encoding, RecordFailure, RecordFormat, RecordInput, Schema, TypeId};
use specline_command::{Console, Failure, Home, counted, restart};
use specline_expand::encoding_words;
use specline_gdmo::grammar::label;
use specline_gdmo::{Attribute, Model, Names};
use specline_source::parse::whole;
use specline_source::{Diagnostic, Disk, Outcome, SourceFile, Topic};

use self::findings::Findings;
use self::input::{InputOptions, Octets, Origin, unreadable};
use super::options::{DefinitionOptions, argument};

/// The octets that files are usually filled with. No element of BER begins with 00, and few with FF.
const USUAL_FILLERS: [u8; 2] = [0x00, 0xFF];

/// Decodes the records of a file or a trace, and says where they do not decode or conform
#[derive(Args)]
#[command(after_help = "Examples:
  specline decode ConnectionChoice a0 10 30 06 02 01 01 02 01 01 30 06 02 01 02 02 01 01
  specline decode --use tap3.asn DataInterChange calls.tap --json")]
pub(crate) struct Decode {
    /// Type, Module.Type, or an attribute's label
    #[arg(value_name = "TYPE")]
    ty: String,
    #[command(flatten)]
    input: InputOptions,
    /// The encoding of the records
    #[arg(long, value_parser = encoding_words(), default_value = "ber")]
    encoding: Encoding,
    /// Skips this octet between records, as in `--filler ff`. BER always skips 00 and FF
    #[arg(long = "filler", value_name = "OCTET", value_delimiter = ',', value_parser = octet)]
    fillers: Vec<u8>,
    /// Prints each record as a line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    definitions: DefinitionOptions,
}

impl Decode {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let origins = self.input.origins()?;
        restart::decide(
            origins.iter().any(|origin| matches!(origin, Origin::File(path) if restart::is_large_file(path))),
        );
        let model = self.definitions.files(home)?.model(&Disk);
        let ty = syntax(&model, &self.ty)?;
        let mut fillers = self.fillers.clone();
        if self.encoding == Encoding::Ber {
            fillers.extend(USUAL_FILLERS);
        }
        let names: &dyn Style = &Names(&model);
        let notation = (!self.json).then_some(names);
        let format = RecordFormat { ty, encoding: self.encoding, fillers: &fillers, notation };
        let mut findings = Findings::new(&model.schema, ty);
        let mut has_failed = false;
        for origin in origins {
            match self.print(&model.schema, format, origin, &mut findings) {
                Ok(()) => {}
                Err(failure @ (Failure::BadInput(_) | Failure::Problems(_))) => {
                    Console::failure(&failure);
                    has_failed = true;
                }
                Err(failure) => return Err(failure),
            }
        }
        findings.sum_up();
        // Each problem has been shown by now.
        if has_failed || findings.violations > 0 { Err(Failure::Problems(vec![])) } else { Ok(()) }
    }

    /// Prints the records of one input.
    fn print(
        &self,
        schema: &Schema,
        format: RecordFormat<'_>,
        origin: Origin<'_>,
        findings: &mut Findings<'_>,
    ) -> Result<(), Failure> {
        let prefix = origin.prefix();
        let refusal = |why: &str| Failure::BadInput(format!("{prefix}{why}"));
        let is_ber = self.encoding == Encoding::Ber;
        findings.prefix.clone_from(&prefix);
        let mut octets = self.input.open(origin).map_err(|why| refusal(&why))?;
        let input = match &mut octets {
            Octets::Pasted { octets, is_doubtful } => {
                // Digits are hardly ever BER, but they are often PER or OER.
                if *is_doubtful && !is_ber {
                    Console::say(format_args!(
                        "note: {prefix}the input is read as hexadecimal; if it is binary, add --binary"
                    ));
                }
                RecordInput::Octets(octets)
            }
            Octets::Binary(stream) => RecordInput::Stream(stream),
        };
        match format.print(schema, input, findings) {
            Ok(counts) if counts.records == 0 && counts.fillers == 0 => Err(refusal("there are no octets to decode")),
            Ok(counts) if counts.records == 0 => Err(refusal("there are only fillers, and no record")),
            Ok(counts) => {
                if counts.fillers > 0 && !is_ber {
                    Console::say(format_args!("note: {prefix}skipped {}", counted(counts.fillers, "filler")));
                }
                Ok(())
            }
            Err(RecordFailure::Output(error)) => Err(Failure::of_output(error)),
            Err(RecordFailure::Input(error)) => Err(refusal(&unreadable(&error))),
            Err(RecordFailure::Undecodable(record, error)) => {
                let mut message = format!("{} does not decode: {error}", findings.record(record));
                if !is_ber && self.fillers.is_empty() && record.number > 1 {
                    message.push_str("; if the input has fillers, name them with --filler");
                }
                Err(match &octets {
                    Octets::Pasted { octets, .. } => pointing(octets, error.offset, message).into(),
                    Octets::Binary(_) => Failure::BadInput(message),
                })
            }
        }
    }
}

fn octet(digits: &str) -> Result<u8, String> {
    let digits = digits.trim_start_matches("0x");
    u8::from_str_radix(digits, 16).map_err(|_| "write one octet in hexadecimal, such as `ff`".into())
}

/// Finds the type with this name, or else the syntax of the attribute with this label.
fn syntax(model: &Model, name: &str) -> Outcome<TypeId> {
    let phrase = argument(name);
    let mut scope = model.scope();
    let attribute = whole(&phrase, label).and_then(|label| model.find::<Attribute>(&label));
    let ty = match (whole(&phrase, |input| scope.ty(input)), attribute) {
        (Ok(ty), attribute) if phrase.input().is_upper() || attribute.is_err() => ty,
        (Err(problem), _) if phrase.input().is_upper() => return Err(problem),
        (_, attribute) => model[attribute?].syntax.clone()?,
    };
    model.schema.fault(ty).cloned().map_or(Ok(ty), Err)
}

/// A diagnostic that shows the octets in rows of sixteen, with a caret under the one that does not decode.
fn pointing(octets: &[u8], offset: usize, message: String) -> Diagnostic {
    const ROW: usize = 16;
    let rows = octets.chunks(ROW).map(|row| row.iter().map(|octet| format!("{octet:02X}")).join(" ")).join("\n");
    let start = (3 * offset).min(rows.len());
    let span = SourceFile::new("(the octets)", rows.as_str()).span(start..(start + 2).min(rows.len()));
    Diagnostic::error(Topic::Value, &span, message)
}
