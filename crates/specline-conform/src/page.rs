//! The statement as one page, with no script and no external files. Its size does not grow with the number of objects.

use std::io::{self, Write};

use minijinja::{Value, context};
use specline_report::html::write_page;

use crate::ConformanceStatement;
use crate::tables::OPERATIONS;

/// How many findings, and how many classes, the page shows. The CSV and the JSON have all.
const MOST_SHOWN: usize = 500;

/// Whether a file that begins like this is a statement.
pub fn is_own(opening: &str) -> bool {
    opening.contains(r#"<meta name="generator" content="specline conform">"#)
}

/// Writes the page.
pub fn write(statement: &ConformanceStatement, out: impl Write) -> io::Result<()> {
    let page = context! { most => MOST_SHOWN, operations => OPERATIONS, ..Value::from_serialize(statement) };
    write_page(include_str!("statement.html"), page, out)
}
