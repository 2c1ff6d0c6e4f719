//! The traceability matrix: which cases make each rule fire.

use std::io::{self, Write};

use indexmap::IndexMap;
use itertools::Itertools;
use specline_case::{Case, CaseId};
use specline_rules::Rules;

/// The name of the matrix in a plan's folder.
pub const MATRIX_FILE: &str = "traceability.md";

/// How many cases of a test a cell names.
const MOST_NAMED: usize = 3;

/// Writes a Markdown table, with a row for each requirement of each rule and a column for each test. Each case comes
/// with the rules that it makes fire.
pub fn matrix(rules: &Rules, cases: impl Iterator<Item = (Vec<usize>, Case)>, out: &mut dyn Write) -> io::Result<()> {
    let mut tests: IndexMap<String, Vec<(usize, Vec<CaseId>)>> = IndexMap::new();
    for (fired, case) in cases {
        let cells = tests.entry(case.test.name.clone()).or_insert_with(|| vec![(0, vec![]); rules.headings().count()]);
        for rule in fired {
            let (count, named) = &mut cells[rule];
            named.extend((*count < MOST_NAMED).then(|| case.id(rules.model())));
            *count += 1;
        }
    }
    writeln!(out, "# Traceability\n\nThe cases of each test that make each rule fire.\n")?;
    writeln!(out, "| Requirement | Rule | Cases | {} |", tests.keys().map(|name| plain(name)).join(" | "))?;
    writeln!(out, "|---|---|---:|{}", "---|".repeat(tests.len()))?;
    let rows = rules.headings().enumerate().flat_map(|(rule, heading)| {
        heading.requirements.iter().map(Some).pad_using(1, |_| None).map(move |id| (id, rule, &heading.name))
    });
    for (id, rule, name) in rows.sorted_by_key(|&(id, ..)| (id.is_none(), id.map(|id| (id.len(), id)))) {
        let cell = |(count, named): &(usize, Vec<CaseId>)| {
            let more = (*count > named.len()).then(|| format!("and {} more", count - named.len()));
            named.iter().map(|id| format!("`{id}`")).chain(more).join(" ")
        };
        let total = match tests.values().map(|cells| cells[rule].0).sum() {
            0 => "**none**".to_owned(),
            total => usize::to_string(&total),
        };
        let cells = tests.values().map(|cells| cell(&cells[rule])).join(" | ");
        writeln!(out, "| {} | {} | {total} | {cells} |", id.map_or(String::new(), |id| plain(id)), plain(name))?;
    }
    Ok(())
}

/// Text that Markdown shows as it is.
fn plain(text: &str) -> String {
    let escaped = |c: char| match c {
        _ if c.is_control() => " ".to_owned(),
        _ if c.is_ascii_punctuation() && !matches!(c, '-' | '.' | ',' | '/') => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}
