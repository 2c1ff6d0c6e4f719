//! Tries each drafted change under each fault, with the runner and a fresh simulator in this process.
//!
//! A fault is caught if a case of the change's own test gets a verdict that keeps a run from ending with status 0.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use specline_case::{Operation, Verb};
use specline_element::ModifyOperator;
use specline_run::{Runner, Verdict};
use specline_sim::{Fault, Simulator};

use super::drafts::{Drafted, Drafts};

/// Every fault for a request. The delay is longer than the time that a reply is awaited.
const FAULTS: [&str; 10] =
    ["ignore", "corrupt", "refuse", "fail", "accept", "delay 11 s", "silence", "reject", "abort", "crash"];

pub(crate) fn check(drafts: &Drafts) {
    let changes = drafts.tests.iter().filter(|test| test.operation().verb() != Verb::Get).collect_vec();
    let mut caught = BTreeMap::<(&str, String), usize>::new();
    let mut exempt = BTreeMap::<&str, usize>::new();
    let mut wrong = vec![];
    for test in &changes {
        if test.is_irreversible {
            *exempt
                .entry("the draft leaves out an ADD that nothing can undo, which fails with no fault too")
                .or_default() += FAULTS.len();
            continue;
        }
        let title = format!("{} of {}", test.name, drafts.model[test.class].head.name());
        if let Some(verdict) = run(drafts, test, None).into_iter().find(|&verdict| verdict != Verdict::Pass) {
            wrong.push(format!("{title} is {verdict} with no fault"));
            continue;
        }
        for word in FAULTS {
            let fault = match fault(drafts, test, word) {
                Ok(fault) => fault,
                Err(rule) => {
                    *exempt.entry(rule).or_default() += 1;
                    continue;
                }
            };
            match run(drafts, test, Some(fault)).pop().filter(|verdict| !verdict.is_acceptable()) {
                Some(verdict) => *caught.entry((word, verdict.to_string())).or_default() += 1,
                None => wrong.push(format!("{title} misses `{word}`")),
            }
        }
    }
    let total: usize = caught.values().sum();
    let mut report = vec![format!(
        "{}: {} classes, {} changes ({} more need a clause), {total} faults caught, {} not",
        drafts.name,
        drafts.classes,
        changes.len(),
        drafts.incomplete,
        wrong.len()
    )];
    report.extend(caught.iter().map(|((word, verdict), count)| format!("{count:7} `{word}` as {verdict}")));
    report.extend(exempt.iter().map(|(rule, count)| format!("{count:7} do not apply: {rule}")));
    println!("{}", report.join("\n"));
    assert!(wrong.is_empty() && total > 0, "{}", wrong.join("\n"));
}

/// The fault of this word for a test's change, or the rule by which it does not apply.
fn fault(drafts: &Drafts, test: &Drafted, word: &str) -> Result<Fault, &'static str> {
    let model = &*drafts.model;
    let operation = test.operation();
    let class = model.reference(test.class);
    let subject = match operation {
        Operation::Modify(_, attribute, _) => format!("{} ON {class}", model.reference(attribute)),
        Operation::Action(_, action) => format!("{} ON {class}", model.reference(action)),
        _ => class,
    };
    let fault = Fault::parse(model, &format!("{word} {} {subject}", operation.verb().keyword()));
    let field = operation.readable_field(model);
    let is_silent = matches!(word, "ignore" | "corrupt");
    match (fault, operation) {
        (Err(problem), _) if problem.message.contains("does not apply to") => Err("the verb has no such fault"),
        (Err(problem), _) if problem.message.starts_with("this action has no reply") => {
            Err("the action has no reply to corrupt, or none that can say `failed`")
        }
        (Err(problem), _) => panic!("{problem}"),
        _ if word == "accept" => Err("`accept` needs an invalid value, and a draft sends none"),
        (_, Operation::Action(..)) if word == "ignore" => {
            Err("only prose says what an ignored action should have done")
        }
        (_, Operation::Modify(..)) if is_silent && field.is_none() => {
            Err("what an attribute with no GET holds cannot be read")
        }
        (_, Operation::Modify(.., ModifyOperator::SetToDefault))
            if word == "corrupt" && field.is_some_and(|field| field.default.is_none()) =>
        {
            Err("the model gives no DEFAULT VALUE, so whatever a RESET stores every time is the default")
        }
        _ if word == "corrupt" && test.has_one_possible_value => Err("the attribute has no other value to store"),
        _ if word == "ignore" && test.cannot_show => {
            Err("the draft leaves the test out, and says that it could show nothing")
        }
        (Ok(fault), _) => Ok(fault),
    }
}

/// The verdicts of a test's cases, up to the first that goes wrong.
fn run(drafts: &Drafts, test: &Drafted, fault: Option<Fault>) -> Vec<Verdict> {
    let simulator = Simulator::new(Arc::clone(&drafts.model));
    if let Some(fault) = fault {
        simulator.add_fault(fault);
    }
    let mut session = simulator.connect();
    let mut runner = Runner::new(Arc::clone(&drafts.model));
    let verdicts = test.cases.iter().map(|case| {
        simulator.provide(&case.steps);
        runner.run(case, &mut session, &mut std::io::sink()).judgement.verdict
    });
    verdicts.take_while_inclusive(|verdict| verdict.is_acceptable()).collect()
}
