//! Rust integration tests for a plan, and the module that mounts them all.

use std::collections::BTreeSet;
use std::io::{self, Write};

use itertools::Itertools;
use num_bigint::BigUint;
use specline_gdmo::Model;
use specline_plan::Suite;

/// Up to this many cases, each is a function. The compiler takes about a millisecond for one.
pub(crate) const MOST_SPELLED_OUT: u64 = 1000;

/// Beyond, the script is run in at most this many batches. Each must read past the cases before its own.
const MOST_BATCHES: u64 = 32;

/// Where a file of tests finds what it needs, relative to itself.
pub struct Links<'l> {
    /// The plan.
    pub plan: &'l str,
    /// Its script.
    pub script: &'l str,
    /// The digest of the plan and its definitions.
    pub digest: u64,
}

/// Writes the tests for a suite of `count` cases.
pub fn tests(model: &Model, suite: &Suite<'_>, count: u64, links: &Links<'_>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "// The tests of {}. To change them, change that plan and expand it again.",
        links.plan.escape_debug()
    )?;
    writeln!(out, "// Each sends its triggers in order, checks what comes back, and puts the element back as it was.")?;
    writeln!(out, "\nuse specline::Suite;\n")?;
    writeln!(out, "static SUITE: Suite = Suite::new(file!(), {}, \"{:016x}\");", literal(links.plan), links.digest)?;
    // Cases can follow one another only within one function.
    let has_series = suite.tests().any(|(plan, _)| plan.test.restores_once);
    if count <= MOST_SPELLED_OUT && !has_series {
        spelled_out(model, suite, out)
    } else {
        batches(count, links.script, out)
    }
}

fn spelled_out(model: &Model, suite: &Suite<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut names = Identifiers::default();
    for case in suite.cases(BigUint::ZERO..suite.count()) {
        writeln!(out)?;
        case.test.requirements.iter().try_for_each(|id| writeln!(out, "// Requirement {}", id.escape_debug()))?;
        writeln!(out, "#[test]\nfn {}() {{", names.fresh(&format!("{}_{}", case.test.name, case.id(model))))?;
        writeln!(out, "    SUITE.case({}, &[", literal(&case.test.name))?;
        case.lines(model).iter().try_for_each(|line| writeln!(out, "        {},", literal(line)))?;
        writeln!(out, "    ]);\n}}")?;
    }
    Ok(())
}

fn batches(count: u64, script: &str, out: &mut dyn Write) -> io::Result<()> {
    let (size, width) = (count.div_ceil(MOST_BATCHES).next_multiple_of(100), count.to_string().len());
    for start in (0..count).step_by(size as usize) {
        let (first, end) = (start + 1, count.min(start + size));
        writeln!(out, "\n#[test]\nfn cases_{first:0width$}_to_{end:0width$}() {{")?;
        writeln!(out, "    SUITE.batch({}, {start}..{end});\n}}", literal(script))?;
    }
    Ok(())
}

/// Writes the module that mounts the `file` of tests in each of these folders.
pub fn index<'a>(folders: impl IntoIterator<Item = &'a str>, file: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut names = Identifiers::default();
    writeln!(out, "// Mounts the tests of every plan that has been expanded.")?;
    folders.into_iter().try_for_each(|folder| {
        writeln!(out, "\n#[path = {}]\nmod {};", literal(&format!("{folder}/{file}")), names.fresh(folder))
    })
}

/// A string literal, raw where that spares escaping quotes.
fn literal(text: &str) -> String {
    let is_plain = |c: char| matches!(c, '"' | '\'' | '\\') || c.escape_debug().len() == 1;
    if text.contains('"') && !text.contains("\"#") && text.chars().all(is_plain) {
        format!("r#\"{text}\"#")
    } else {
        format!("{text:?}")
    }
}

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

#[cfg(test)]
mod tests {
    use super::{Identifiers, literal};

    #[test]
    fn any_name_gives_a_distinct_identifier() {
        let mut names = Identifiers::default();
        let given = ["cross-connect", "Cross Connect", "match", "1+1", "é"].map(|name| names.fresh(name));
        assert_eq!(given, ["cross_connect", "cross_connect_2", "plan_match", "plan_1_1", "plan"]);
    }

    #[test]
    fn no_text_can_close_its_literal() {
        assert_eq!(literal(r#"label "a""#), r##"r#"label "a""#"##);
        assert_eq!(literal("\"#); evil(\n"), r##""\"#); evil(\n""##);
    }
}
