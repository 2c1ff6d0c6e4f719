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

/// The cases of one test that make one rule fire.
#[derive(Clone, Default)]
struct Cell {
    count: usize,
    /// The first few of them.
    named: Vec<CaseId>,
}

impl Cell {
    fn text(&self) -> String {
        let more = (self.count > self.named.len()).then(|| format!("and {} more", self.count - self.named.len()));
        self.named.iter().map(|id| format!("`{id}`")).chain(more).join(" ")
    }
}

/// Writes a Markdown table, with a row for each requirement of each rule and a column for each test. Each item of
/// `cases` is the indexes of the rules that a case makes fire, and that case.
pub fn matrix(rules: &Rules, cases: impl Iterator<Item = (Vec<usize>, Case)>, out: &mut dyn Write) -> io::Result<()> {
    let mut tests: IndexMap<String, Vec<Cell>> = IndexMap::new();
    for (fired, case) in cases {
        let column =
            tests.entry(case.test.name.clone()).or_insert_with(|| vec![Cell::default(); rules.headings().count()]);
        for rule in fired {
            let cell = &mut column[rule];
            if cell.count < MOST_NAMED {
                cell.named.push(case.id(rules.model()));
            }
            cell.count += 1;
        }
    }
    writeln!(out, "# Traceability\n\nThe cases of each test that make each rule fire.\n")?;
    writeln!(out, "| Requirement | Rule | Cases | {} |", tests.keys().map(|name| escape(name)).join(" | "))?;
    writeln!(out, "|---|---|---:|{}", "---|".repeat(tests.len()))?;
    // A rule with no requirement still gets a row.
    let rows = rules.headings().enumerate().flat_map(|(rule, heading)| {
        heading.requirements.iter().map(Some).pad_using(1, |_| None).map(move |id| (id, rule, &heading.name))
    });
    // Shorter ids come first, so that R-2 is before R-10. Rules with no requirement come last.
    for (id, rule, name) in rows.sorted_by_key(|&(id, ..)| (id.is_none(), id.map(|id| (id.len(), id)))) {
        let total: usize = tests.values().map(|column| column[rule].count).sum();
        let total = if total == 0 { "**none**".to_owned() } else { total.to_string() };
        let cells = tests.values().map(|column| column[rule].text()).join(" | ");
        writeln!(out, "| {} | {} | {total} | {cells} |", id.map_or(String::new(), |id| escape(id)), escape(name))?;
    }
    Ok(())
}

/// Escapes text so that Markdown shows it literally.
fn escape(text: &str) -> String {
    let escaped = |c: char| match c {
        _ if c.is_control() => " ".to_owned(),
        _ if c.is_ascii_punctuation() && !matches!(c, '-' | '.' | ',' | '/') => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}
