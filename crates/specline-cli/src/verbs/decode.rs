//! `decode`: octets from a trace, in value notation.

use std::io::{self, Read};

use clap::Args;
use itertools::Itertools;
use specline_asn1::notation::NameScope;
use specline_asn1::{Strictness, TypeId, ber};
use specline_command::{Console, Failure, Home};
use specline_gdmo::grammar::label;
use specline_gdmo::{Attribute, Model};
use specline_source::parse::whole;
use specline_source::{Diagnostic, Disk, MAX_FILE_BYTES, Outcome, SourceFile, Topic, decode};

use super::options::{DefinitionOptions, argument};
use crate::pasted;

/// Decodes BER from a trace, and says where it does not decode or conform
#[derive(Args)]
#[command(
    after_help = "Example: specline decode ConnectionChoice a0 10 30 06 02 01 01 02 01 01 30 06 02 01 02 02 01 01"
)]
pub(crate) struct Decode {
    /// Type, Module.Type, or an attribute's label
    #[arg(value_name = "TYPE")]
    ty: String,
    /// The octets in hexadecimal, plain or as a dump with offsets; `-` reads them from standard input
    #[arg(required = true)]
    hex: Vec<String>,
    #[command(flatten)]
    definitions: DefinitionOptions,
}

impl Decode {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let model = self.definitions.files(home)?.model(&Disk);
        let schema = &model.schema;
        let ty = syntax(&model, &self.ty)?;
        let text = match &self.hex[..] {
            [only] if only == "-" => io::read_to_string(decode(io::stdin().take(MAX_FILE_BYTES)))
                .map_err(|error| Failure::BadInput(format!("cannot read standard input: {error}")))?,
            words => words.join(" "),
        };
        let octets = pasted::octets(&text).map_err(Failure::BadInput)?;
        let value = ber::decode(schema, ty, &octets).map_err(|error| pointing(&octets, &error))?;
        Console::print(model.value_to_string(ty, &value))?;
        schema.conform(ty, &value, Strictness::Received).map_err(|violation| {
            let message = format!("the value does not conform: {violation}");
            Diagnostic::error(Topic::Value, violation.source.as_ref().unwrap_or(&schema[ty].span), message).into()
        })
    }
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
fn pointing(octets: &[u8], error: &ber::Error) -> Diagnostic {
    const ROW: usize = 16;
    let rows = octets.chunks(ROW).map(|row| row.iter().map(|octet| format!("{octet:02X}")).join(" ")).join("\n");
    let start = (3 * error.offset).min(rows.len());
    let span = SourceFile::new("(the octets)", rows.as_str()).span(start..(start + 2).min(rows.len()));
    Diagnostic::error(Topic::Value, &span, error.to_string())
}
