//! Message sequence charts, in the textual form of Z.120.

use std::collections::BTreeMap;
use std::io::{self, Write};

use specline_run::Record;
use specline_run::record::TimerEvent;

use crate::{CaseLog, printable};

const TESTER: &str = "tester";

/// Writes one case as a chart. Its instances are `tester`, `element`, and one for each parallel branch.
pub fn write(log: &CaseLog, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "msc case_{} comment {};", identifier(&log.case.id), quoted(&log.case.test))?;
    writeln!(out, "  tester: instance;\n  element: instance;")?;
    // The instance of each running branch. Every `PARALLEL` block reuses the branch names, but instance names must be
    // unique, so they include the number of the block.
    let mut instances = BTreeMap::<&str, String>::new();
    let mut branch = "";
    let mut forks = 0;
    for (number, record) in (1..).zip(&log.records) {
        let own = &instances.get(branch).map_or(TESTER, |own| own).to_owned()[..];
        let mut message = |from: &str, to: &str, kind: &str, text: &str| {
            writeln!(out, "  {from}: out {kind}, {number} to {to} comment {};", quoted(text))?;
            writeln!(out, "  {to}: in {kind}, {number} from {from};")
        };
        match record {
            Record::Send { message: request, .. } => message(own, "element", "request", &request.text)?,
            Record::Reply { message: reply, .. } => message("element", own, "reply", &reply.text)?,
            Record::Event(event) => message("element", own, "event", &event.text)?,
            Record::Note(note) => writeln!(out, "  {own}: action {};", quoted(note))?,
            Record::Branch(name) => branch = name,
            Record::Fork(names) => {
                forks += 1;
                for name in names {
                    let instance = format!("par{forks}_branch_{}", identifier(name));
                    writeln!(out, "  {own}: create {instance};\n  {instance}: instance;")?;
                    instances.insert(name, instance);
                }
            }
            Record::Join(names) => {
                for instance in names.iter().filter_map(|name| instances.remove(&**name)) {
                    writeln!(out, "  {instance}: out done, {number}_{instance} to {own};\n  {instance}: stop;")?;
                    writeln!(out, "  {own}: in done, {number}_{instance} from {instance};")?;
                }
            }
            Record::Timer { name, change } => match (change, identifier(name)) {
                (TimerEvent::Set(micros), name) => {
                    writeln!(out, "  {own}: starttimer {name} [{}];", *micros as f64 / 1e6)?
                }
                (TimerEvent::Stopped, name) => writeln!(out, "  {own}: stoptimer {name};")?,
                (TimerEvent::Expired, name) => writeln!(out, "  {own}: timeout {name};")?,
            },
            _ => {}
        }
    }
    for instance in instances.values() {
        writeln!(out, "  {instance}: endinstance;")?;
    }
    writeln!(out, "  tester: action {};", quoted(&log.judgement.verdict.to_string()))?;
    writeln!(out, "  tester: endinstance;\n  element: endinstance;\nendmsc;\n")
}

fn identifier(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn quoted(text: &str) -> String {
    format!("'{}'", printable(text).replace('\'', "''").replace('\n', " "))
}
