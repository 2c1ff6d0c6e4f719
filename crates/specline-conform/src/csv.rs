//! The statement as one CSV table (RFC 4180), with a row for each template, operation and finding.

use std::io::{self, Write};

use itertools::Itertools;
use specline_export::template::csv_field;
use specline_report::printable;

use crate::{ConformanceResult, ConformanceStatement, StatementRow};

const FIRST_LINE: &str = "table,class,item,registration,operation,status,support,objects,result,note";

/// Whether a file that begins like this is a statement.
pub fn is_own(opening: &str) -> bool {
    opening.lines().next() == Some(FIRST_LINE)
}

/// Writes the statement. No field is one that a spreadsheet would take for a formula.
pub fn write(statement: &ConformanceStatement, mut out: impl Write) -> io::Result<()> {
    let out = &mut out;
    let heading = &statement.heading;
    write!(out, "{FIRST_LINE}\r\n")?;
    let objects = statement.objects.to_string();
    let note = format!("checked against {} at {}", heading.definitions.join(", "), heading.time);
    write_fields(out, ["element", "", &heading.element, "", "", "", "", &objects, statement.result.word(), &note])?;
    for limit in &statement.limits {
        write_fields(out, ["limit", "", "", "", "", "", "", "", "", limit])?;
    }
    for finding in &statement.findings {
        let classes = finding.classes.iter().map(|own| &own.class).join(" ");
        let example = finding.examples.first().map(|example| match &*example.detail {
            "" => example.object.clone(),
            detail => format!("{}: {detail}", example.object),
        });
        let objects = finding.objects.to_string();
        let result = finding.result.word();
        write_fields(
            out,
            ["finding", &classes, &finding.message, "", "", "", "", &objects, result, &example.unwrap_or_default()],
        )?;
    }
    for tables in &statement.classes {
        let class = &tables.class.label;
        write_row(out, "class", class, &tables.class)?;
        for (table, rows) in tables.tables() {
            rows.iter().try_for_each(|row| write_row(out, table, class, row))?;
        }
    }
    statement.classes_without_objects.iter().try_for_each(|row| write_row(out, "class", &row.label, row))
}

/// Writes a row for the template, and one for each of its operations.
fn write_row(out: &mut impl Write, table: &str, class: &str, row: &StatementRow) -> io::Result<()> {
    let StatementRow { label, registration, status, support, note, .. } = row;
    let objects = row.objects.to_string();
    let result = row.result.map_or("", ConformanceResult::word);
    write_fields(out, [table, class, label, registration, "", status.word(), support.word(), &objects, result, note])?;
    for own in &row.operations {
        write_fields(
            out,
            [table, class, label, registration, own.operation, own.status.word(), own.support.word(), "", "", ""],
        )?;
    }
    Ok(())
}

fn write_fields(out: &mut impl Write, fields: [&str; 10]) -> io::Result<()> {
    let quoted = fields.iter().map(|field| printable(field)).map(|text| csv_field(&text).unwrap_or(text));
    write!(out, "{}\r\n", quoted.format(","))
}
