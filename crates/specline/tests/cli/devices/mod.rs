//! VALUE lines that go to a device: to mocks with faults, through an adapter, and to a real LDAP server.

mod adapter;
#[cfg(target_os = "linux")]
mod ldap;
mod mock;
mod notation;
mod probes;
mod replies;

use crate::harness::{Lab, Outcome};

use self::mock::Mock;

const DEFINITIONS: &str = "
Lamp DEFINITIONS AUTOMATIC TAGS ::= BEGIN
Request ::= SEQUENCE { id INTEGER (1..9), op ENUMERATED { set(0), list(1), hush(2) }, level INTEGER (0..100) }
Answer ::= SEQUENCE { id INTEGER (0..127), kind ENUMERATED { item(0), done(1), refused(2) }, level INTEGER (0..100) }
END";

/// A probe for the lamp. No other message of these tests has the id 9.
const ALIVE: &str = "ALIVE VALUE Request (id 9) (op set) (level 0) EXPECT REPLY Answer (id 9) (kind done)\n";

/// The settings of a target for a mock that answers whatever it is expected to.
const PATIENT: &str = "allow = ['value', 'invalid']\nsilence = '150 ms'\nsettle = '30 ms'\n";

/// A lab with the lamp's definitions, and a plans/p.plan that has these lines.
fn lab_with(lines: &str) -> Lab {
    Lab::with_files(&[("gdmo/lamp.asn", DEFINITIONS), ("plans/p.plan", lines)])
}

/// Runs these lines on a mock. The `settings` of its target add to the usual ones, or replace them.
fn run_on(mock: &Mock, lines: &str, settings: &str) -> (Lab, Outcome) {
    let lab = lab_with(lines);
    let is_replaced = |usual: &str| usual.split_once('=').is_some_and(|(key, _)| settings.contains(key));
    let usual: String = PATIENT.split_inclusive('\n').filter(|usual| !is_replaced(usual)).collect();
    lab.name_rack(&mock.address, &format!("{usual}{settings}"));
    let outcome = lab.run("plans/p.plan", "rack", &[]);
    (lab, outcome)
}

/// The verdict of each case of the last run, with its first symptom, as in `failed no-reply`.
fn verdicts(lab: &Lab) -> Vec<String> {
    let verdict = |log: specline_report::CaseLog| match log.judgement.reasons.first() {
        Some(reason) => format!("{} {}", log.judgement.verdict, reason.symptom.name()),
        None => log.judgement.verdict.to_string(),
    };
    lab.cases("out").into_iter().map(verdict).collect()
}
