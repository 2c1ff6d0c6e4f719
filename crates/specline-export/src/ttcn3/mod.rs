//! Exports cases as TTCN-3.
//!
//! An export has three files: a module of testcases, an ASN.1 module with the types that they use, and a module of
//! support functions that is the same in every export.
//!
//! `testcase` translates a case, `step` a line, and `instruction` one instruction of a line. `value`, `pattern` and
//! `reference` write their arguments. All of them add definitions to the module in `module`.

mod asn1;
mod instruction;
mod module;
mod names;
mod pattern;
mod reference;
mod sets;
mod shared;
mod step;
mod syntax;
mod testcase;
mod value;

use std::io::{self, Write};
use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::Encoding;
use specline_case::script::test_line;
use specline_gdmo::Model;
use specline_source::{Diagnostic, Topic};

use self::module::{ModuleBuilder, Section};
use self::syntax::{block, comment};
use crate::{CaseStream, ExportError};

/// A translated export, whose files are ready to be written.
pub struct Ttcn3<'m> {
    module: ModuleBuilder<'m>,
    /// The prefix of the modules' names.
    stem: String,
    /// The file that the cases come from.
    source: String,
    /// The number of testcases.
    pub count: u64,
}

/// One of the files of an export.
#[derive(Clone, Copy, Debug)]
pub enum Ttcn3File {
    /// The testcases.
    Tests,
    /// The ASN.1 types.
    Types,
    /// The port, the components and the support functions.
    Shared,
}

impl Ttcn3File {
    /// All the files of an export.
    pub const ALL: [Self; 3] = [Self::Tests, Self::Types, Self::Shared];
}

impl<'m> Ttcn3<'m> {
    /// Translates the cases of the file named `source`, in constant memory.
    pub fn new(model: &'m Model, source: &str, cases: CaseStream<'_>) -> Result<Self, ExportError> {
        let mut module = ModuleBuilder::new(model, shared::words().chain(["f_choose_ber", "f_canonical"]))?;
        let mut count = 0;
        let mut test = None;
        let mut prefix = String::new();
        let mut number = 0;
        for case in cases {
            let case = case?;
            if let Some(step) = case.steps.first().filter(|_| case.test.encoding != Encoding::Ber) {
                let message = format!("TTCN-3 is exported only with BER, and this test has {}", case.test.encoding);
                let error = Diagnostic::error(Topic::Meaning, &step.form.span, message);
                return Err(error.hint("add `--encoding ber`, or export through a template").into());
            }
            if let Some(probe) = case.test.probe.as_ref().filter(|_| case.is_dialogue()) {
                return Err(step::inexpressible(&probe.step.form, "a probe").into());
            }
            let previous = test.replace(Arc::clone(&case.test));
            if previous.as_ref().is_none_or(|previous| previous.name != case.test.name) {
                prefix = module.names.fresh(&names::words(&format!("tc_{}", case.test.name), "_"));
                number = 0;
            }
            if previous != test {
                module.write(Section::Testcases, &format!("\n{}", comment(&format!("==== {}", test_line(&case.test)))));
            }
            count += 1;
            number += 1;
            module.testcase(&format!("{prefix}_{number}_{}", case.id(model)), &case)?;
            std::mem::replace(&mut module.written, Ok(()))?;
        }
        module.write_canonical();
        let stem = names::type_reference(source.rsplit_once('.').map_or(source, |(stem, _)| stem));
        Ok(Self { module, stem, source: source.to_owned(), count })
    }

    /// The name of a file. Titan requires it to be the name of the module in it.
    pub fn file_name(&self, part: Ttcn3File) -> String {
        match part {
            Ttcn3File::Tests => format!("{}_Tests.ttcn", self.stem.replace('-', "_")),
            Ttcn3File::Types => format!("{}_Types.asn", self.stem.replace('-', "_")),
            Ttcn3File::Shared => "Specline.ttcn".into(),
        }
    }

    /// Writes a file.
    pub fn write(&mut self, part: Ttcn3File, out: &mut dyn Write) -> io::Result<()> {
        match part {
            Ttcn3File::Tests => self.write_tests(out),
            Ttcn3File::Types => {
                writeln!(out, "-- The types that {} needs, in plain ASN.1.", self.file_name(Ttcn3File::Tests))?;
                // A module may not be empty.
                let body = Some(self.module.types.definitions()).filter(|body| !body.is_empty());
                let body = body.unwrap_or("\nNothing ::= NULL\n");
                writeln!(out, "{}-Types DEFINITIONS EXPLICIT TAGS ::= BEGIN\nIMPORTS ;\n{body}\nEND", self.stem)
            }
            Ttcn3File::Shared => out.write_all(shared::text().as_bytes()),
        }
    }

    fn write_tests(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let module = &mut self.module;
        let stem = self.stem.replace('-', "_");
        writeln!(out, "{}\nmodule {stem}_Tests {{\n", comment(&format!("The cases of {}", self.source)))?;
        writeln!(out, "import from Specline all;\nimport from {stem}_Types language \"ASN.1:2002\" all;")?;
        let choices = module.decoded.iter().map(|name| format!("self.setencode({name}, \"BER:2002\");")).collect_vec();
        for (section, title) in [
            (Section::Registrations, "Registrations"),
            (Section::Codecs, "Encoding and decoding"),
            (Section::Templates, "Objects and values"),
            (Section::Steps, "Lines"),
            (Section::Testcases, "Cases"),
        ] {
            writeln!(out, "\n// ---- {title}")?;
            module.copy(section, out)?;
            if let Section::Codecs = section {
                writeln!(out, "\n{}", block("function f_choose_ber() runs on Tester", &choices))?;
            }
        }
        writeln!(out, "\ncontrol {{")?;
        module.copy(Section::Control, out)?;
        writeln!(out, "}}\n\n}}")
    }
}
