//! `verify` on models of a million states, beside Spin on the same models in Promela.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use xshell::cmd;

use crate::{Bed, Cost, measure};

/// So many like parts, each with a variable from 0 to `greatest`. A transition is one kind of request to one part.
#[derive(Clone, Copy)]
pub(crate) struct Machine {
    pub title: &'static str,
    pub parts: usize,
    pub greatest: usize,
    /// For each kind of request, its guard and the new value. `x` is the part's variable, `y` the next part's, and `z`
    /// the sum of all.
    pub requests: &'static [(&'static str, &'static str)],
}

pub(crate) const COUNTERS: Machine =
    Machine { title: "six counters", parts: 6, greatest: 9, requests: &[("x < 9", "x + 1"), ("x > 0", "x - 1")] };

const MACHINES: [Machine; 3] = [
    COUNTERS,
    Machine {
        title: "a shared budget",
        requests: &[("x < 9 AND z < 54", "x + 1"), ("x > 0 AND z > 0", "x - 1")],
        ..COUNTERS
    },
    Machine {
        title: "ten linked ports",
        parts: 10,
        greatest: 3,
        requests: &[
            ("x = 0", "1"),
            ("x = 1 OR x = 3 AND y /= 2", "2"),
            ("x = 2 AND y < 3 OR x = 1", "3"),
            ("x >= 2", "0"),
        ],
    },
];

/// Each way of making Spin's verifier, of which the quickest counts.
const BUILDS: [&[&str]; 4] = [&["-O0"], &["-O2"], &["-O0", "-DBFS"], &["-O2", "-DBFS"]];

pub(crate) fn run(bed: &Bed) -> Result<()> {
    let shell = &bed.shell;
    println!("verify, from source to answer");
    for machine in MACHINES {
        machine.write(bed)?;
        let verify = || bed.specline().args(["verify", "plans/m.rules", "--json"]);
        let answer: serde_json::Value = serde_json::from_str(&verify().quiet().read()?)?;
        let own = measure(verify(), 3, &[0])?;
        println!("  {:<18} {} states, {} transitions: {own}", machine.title, answer["states"], answer["transitions"]);
        if !bed.has("spin") {
            continue;
        }
        let mut quickest = f64::INFINITY;
        for options in BUILDS {
            let generating = measure(cmd!(shell, "spin -a m.pml"), 1, &[0])?;
            let compiling =
                measure(cmd!(shell, "cc {options...} -DSAFETY -DNOREDUCE -DMEMLIM=4096 -o pan pan.c"), 2, &[0])?;
            let search = || cmd!(shell, "./pan -m1100000 -w22");
            let said = search().quiet().read()?;
            let stored = said
                .lines()
                .find(|line| line.contains("states, stored"))
                .and_then(|line| line.split_whitespace().next());
            ensure!(
                said.contains("errors: 0")
                    && stored.context("Spin gave no count")?.parse() == Ok(answer["states"].as_f64().unwrap_or(0.0)),
                "Spin disagrees:\n{said}"
            );
            let searching = measure(search(), 2, &[0])?;
            let total = Cost {
                cpu_seconds: [generating, compiling, searching].iter().map(|cost| cost.cpu_seconds).sum(),
                ..searching
            };
            println!(
                "    Spin {:<10} {total}, of which the search takes {:.0} ms",
                options.join(" "),
                searching.cpu_seconds * 1000.0
            );
            quickest = quickest.min(total.cpu_seconds);
        }
        println!("    {:.1} times the quickest", quickest / own.cpu_seconds);
    }
    Ok(())
}

impl Machine {
    /// Writes gdmo/m.*, plans/m.rules and m.pml.
    pub(crate) fn write(&self, bed: &Bed) -> Result<()> {
        let Self { parts, greatest, requests, .. } = *self;
        let (kinds, sum, most) =
            (requests.len(), (1..=parts).map(|part| format!("v{part}")).join(" + "), parts * greatest);
        let module = format!(
            "M DEFINITIONS ::= BEGIN Request ::= SEQUENCE {{ part INTEGER (1..{parts}), kind INTEGER (1..{kinds}) }} END"
        );
        let class = "unit MANAGED OBJECT CLASS DERIVED FROM \"X.721\":top; CHARACTERIZED BY unitPackage PACKAGE ACTIONS request;;;
            REGISTERED AS { 2 999 1 };
            request ACTION MODE CONFIRMED; WITH INFORMATION SYNTAX M.Request; REGISTERED AS { 2 999 2 };";
        let transitions = (1..=parts).cartesian_product((1..).zip(requests)).map(|(part, (kind, (guard, value)))| {
            let named = |text: &str| {
                text.replace('x', &format!("v{part}"))
                    .replace('y', &format!("v{}", part % parts + 1))
                    .replace('z', &sum)
            };
            (part, kind, named(guard), named(value))
        });

        let rules = transitions.clone().map(|(part, kind, guard, value)| {
            format!("RULE r{part}-{kind} ON ACTION request (part {part}) (kind {kind}) WHEN {guard} THEN v{part} := {value}\n")
        });
        let variables = (1..=parts).map(|part| format!("VARIABLE v{part} INTEGER (0..{greatest})\n")).join("");
        let rest =
            format!("RULE refuse ON ACTION request OTHERWISE THEN REFUSE ANY\nINVARIANT bounded {sum} <= {most}\n");
        let options = transitions.map(|(part, _, guard, value)| {
            let guard = [(" = ", " == "), ("/=", "!="), ("AND", "&&"), ("OR", "||")]
                .iter()
                .fold(guard, |guard, (own, its)| guard.replace(own, its));
            format!(":: d_step {{ {guard} -> v{part} = {value}; assert({sum} <= {most}) }}\n")
        });
        let promela = format!(
            "byte {};\nactive proctype unit() {{ do\n{}od }}\n",
            sum.replace(" +", ","),
            options.collect::<String>()
        );
        let rules = format!("{variables}{}{rest}", rules.collect::<String>());
        for (file, text) in
            [("gdmo/m.asn", &*module), ("gdmo/m.gdmo", class), ("plans/m.rules", &rules), ("m.pml", &promela)]
        {
            bed.shell.write_file(file, text)?;
        }
        Ok(())
    }
}
