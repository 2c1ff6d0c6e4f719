//! Recognises the files that a template has written.

use itertools::Itertools;

const CSV_FIRST_LINE: &str = "case,test,requirements,step,phase,block,op,class,name,at,value,ber,invalid,expect";
const CSV_ENCODING_COLUMNS: &str = ",encoding,encoded";
const TCL_START: &str = "# Cases written by Specline.";
const HTML_START: &str = "<!DOCTYPE html>";
/// The style of the sequence diagrams, which stands in the page's head.
const HTML_STYLE: &str = "\n.lifelines { ";

/// Whether `export` wrote the file that begins with `old`, given that it now writes one that begins with `new`.
pub(super) fn is_own(old: &str, new: &str) -> bool {
    is_bundled(old) || is_from_same_template(old, new)
}

/// Whether a file that begins like this is from a bundled template.
pub(super) fn is_bundled(opening: &str) -> bool {
    opening.lines().next().is_some_and(|line| line.trim_end_matches(CSV_ENCODING_COLUMNS) == CSV_FIRST_LINE)
        || opening.starts_with(TCL_START)
        || opening.starts_with(HTML_START) && opening.contains(HTML_STYLE)
}

/// Whether a file that begins with `old` is from the template that now gives `new`. A user's template leaves no mark,
/// so the two must agree up to and including the first distinctive line. Numbers in those lines may differ.
fn is_from_same_template(old: &str, new: &str) -> bool {
    let Some(last) = new.lines().position(is_distinctive) else { return old == new };
    let start = |text: &str| text.lines().take(last + 1).map(|line| line.replace(char::is_numeric, "")).collect_vec();
    start(old) == start(new)
}

/// Whether a line has letters and is not boilerplate, such as `#!/bin/sh` or `<html>`.
fn is_distinctive(line: &str) -> bool {
    const OPENERS: [&str; 7] = ["#!", "<?", "<!doctype", "<html", "<head", "<meta", "<body"];
    let line = line.trim_start().to_lowercase();
    line.contains(char::is_alphabetic) && !OPENERS.iter().any(|opener| line.starts_with(opener))
}
