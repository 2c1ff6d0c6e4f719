//! Writes the Rust integration tests of a plan, and the module that includes the tests of all plans.

use std::collections::BTreeSet;
use std::io::{self, Write};

use itertools::Itertools;
use num_bigint::BigUint;
use specline_gdmo::Model;
use specline_plan::ExpandedPlan;

/// With up to this many cases, each case gets a test function of its own. Each takes about a millisecond to compile.
pub(crate) const MOST_SPELLED_OUT: u64 = 1000;

/// With more cases, the tests run the plan's script in at most this many batches. More would be slow, because each
/// batch must read past all the cases before its own.
const MOST_BATCHES: u64 = 32;

/// What a file of generated tests refers to. The paths are relative to that file.
pub struct Links<'l> {
    /// The path of the plan.
    pub plan: &'l str,
    /// The path of the plan's script.
    pub script: &'l str,
    /// The digest of the plan and its definitions.
    pub digest: u64,
}

/// Writes the tests for a suite of `count` cases.
pub fn tests(
    model: &Model,
    suite: &ExpandedPlan<'_>,
    count: u64,
    links: &Links<'_>,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(
        out,
        "// The tests of {}. To change them, change that plan and expand it again.",
        links.plan.escape_debug()
    )?;
    writeln!(out, "// Each sends its triggers in order, checks what comes back, and puts the element back as it was.")?;
    writeln!(out, "\nuse specline::Suite;\n")?;
    writeln!(out, "static SUITE: Suite = Suite::new(file!(), {}, \"{:016x}\");", literal(links.plan), links.digest)?;
    // The cases of a series must run in order, and that can be ensured only within one test function.
    let has_series = suite.tests().any(|(plan, _)| plan.test.restores_once);
    // Only the script says in which encoding a test is sent.
    let has_encoding = suite.tests().any(|(plan, _)| plan.test.encoding != Default::default());
    // The same goes for a test's probe.
    let has_probe = suite.tests().any(|(plan, _)| plan.test.probe.is_some());
    if count <= MOST_SPELLED_OUT && !has_series && !has_encoding && !has_probe {
        write_each_case(model, suite, out)
    } else {
        write_batches(count, links.script, out)
    }
}

fn write_each_case(model: &Model, suite: &ExpandedPlan<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut names = Identifiers::default();
    for case in suite.cases(BigUint::ZERO..suite.count()) {
        writeln!(out)?;
        for id in &case.test.requirements {
            writeln!(out, "// Requirement {}", id.escape_debug())?;
        }
        writeln!(out, "#[test]\nfn {}() {{", names.fresh(&format!("{}_{}", case.test.name, case.id(model))))?;
        writeln!(out, "    SUITE.case({}, &[", literal(&case.test.name))?;
        for line in case.lines(model) {
            writeln!(out, "        {},", literal(&line))?;
        }
        writeln!(out, "    ]);\n}}")?;
    }
    Ok(())
}

fn write_batches(count: u64, script: &str, out: &mut dyn Write) -> io::Result<()> {
    let size = count.div_ceil(MOST_BATCHES).next_multiple_of(100);
    let width = count.to_string().len();
    for start in (0..count).step_by(size as usize) {
        let first = start + 1;
        let end = count.min(start + size);
        writeln!(out, "\n#[test]\nfn cases_{first:0width$}_to_{end:0width$}() {{")?;
        writeln!(out, "    SUITE.batch({}, {start}..{end});\n}}", literal(script))?;
    }
    Ok(())
}

/// Writes a Rust file with a `mod` item for each folder. `file` is the name of the file of tests in each.
pub fn index<'a>(folders: impl IntoIterator<Item = &'a str>, file: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut names = Identifiers::default();
    writeln!(out, "// Mounts the tests of every plan that has been expanded.")?;
    for folder in folders {
        writeln!(out, "\n#[path = {}]\nmod {};", literal(&format!("{folder}/{file}")), names.fresh(folder))?;
    }
    Ok(())
}

/// Writes text as a Rust string literal. The literal is raw if the text has quotes and that is safe.
fn literal(text: &str) -> String {
    let is_plain = |c: char| matches!(c, '"' | '\'' | '\\') || c.escape_debug().len() == 1;
    if text.contains('"') && !text.contains("\"#") && text.chars().all(is_plain) {
        format!("r#\"{text}\"#")
    } else {
        format!("{text:?}")
    }
}

/// The Rust identifiers that have been handed out.
#[derive(Default)]
struct Identifiers(BTreeSet<String>);

impl Identifiers {
    const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern \
        false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static \
        struct super trait true try type typeof unsafe unsized use virtual where while yield";

    /// An identifier in snake case that resembles `name`, and was not given before.
    fn fresh(&mut self, name: &str) -> String {
        let words = name
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .join("_")
            .to_ascii_lowercase();
        let is_usable = words.starts_with(|c: char| c.is_ascii_alphabetic())
            && !Self::KEYWORDS.split_whitespace().contains(&words.as_str());
        let stem = if is_usable { words } else { format!("plan_{words}").trim_end_matches('_').to_owned() };
        let mut numbered = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
        numbered.find(|candidate| self.0.insert(candidate.clone())).unwrap_or(stem)
    }
}
