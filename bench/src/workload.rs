//! Inputs of any size for every verb, drawn with a fixed seed.

use anyhow::Result;
use fastrand::Rng;
use itertools::Itertools;

use crate::Bed;
use crate::verify::{COUNTERS, Machine};

/// Writes them into the current folder. At a `scale` of 1 they are small: 5 classes, 100 cases, 10 objects.
pub(crate) fn write(bed: &Bed, scale: usize) -> Result<()> {
    let (shell, mut chance) = (&bed.shell, Rng::with_seed(scale as u64));
    let classes = 0..5 * scale;
    let types = classes.clone().map(|class| types(class, &mut chance)).join("");
    shell.write_file(
        "wide/w.asn",
        format!(
            "W DEFINITIONS AUTOMATIC TAGS ::= BEGIN\nId ::= INTEGER (1..100000)\nIds ::= SEQUENCE OF Id\n{types}END\n"
        ),
    )?;
    let templates = classes.map(|class| templates(class, &mut chance)).join("");
    shell.write_file(
        "wide/w.gdmo",
        format!("id ATTRIBUTE WITH ATTRIBUTE SYNTAX W.Id; REGISTERED AS {{ 2 999 0 }};\n{templates}"),
    )?;
    let example = |file: &str| shell.read_file(bed.example(file));
    for file in ["msi.asn", "msi.gdmo"] {
        shell.write_file(format!("card/{file}"), example(&format!("gdmo/{file}"))?)?;
    }
    shell.write_file("protection.rules", example("plans/protection.rules")?)?;
    let sample = |cases: usize| format!("COVER SAMPLE {}", cases * scale);
    for (file, cases) in [("cases.plan", 100), ("few.plan", 10)] {
        shell.write_file(
            file,
            format!("USE \"card\" {} SET connectionChoice SET maskedDefects (SIZE 0..2)", sample(cases)),
        )?;
    }
    let commands =
        "ACTION injectSignalFail ACTION invokeProtection SET waitToRestoreTime (60..720) ACTION releaseProtection";
    shell.write_file("ruled.plan", format!("USE \"card\", \"protection.rules\" {} {commands}", sample(10)))?;
    shell.write_file("objects.plan", format!("USE \"wide\" GET id ON c0 AT /id=1..{}", 10 * scale))?;
    shell.write_file("scenarios.xml", scenarios(10 * scale, &mut chance))?;
    shell.write_file("ids.hex", ids(10 * scale))?;
    let digits = scale.ilog10() as usize;
    Machine { parts: 3 + digits, ..COUNTERS }.write(bed)?;
    shell.write_file("plans/chain.rules", chain(3 * scale.isqrt().max(1)))?;
    shell.write_file("plans/chain.plan", "USE \"chain.rules\" COVER RULES")?;
    let rules = (1..=1 + digits).map(|part| {
        format!(
            "VARIABLE v{part} INTEGER (0..9)\nRULE r{part} ON ACTION request (part {}) (kind 1) THEN v{part} := 0\n",
            part.min(3)
        ) + &format!(
            "RULE s{part} ON ACTION request (part {}) (kind 2) WHEN v{part} < 9 {} THEN v{part} := v{part} + 1\n",
            part.min(3),
            if part > 3 { "AND v3 = 9" } else { "" }
        )
    });
    shell.write_file("plans/states.rules", rules.collect::<String>())?;
    Ok(shell.write_file("plans/states.plan", "USE \"states.rules\" COVER STATES")?)
}

fn types(class: usize, chance: &mut Rng) -> String {
    let mut leaf = || match chance.u8(..4) {
        0 => format!("INTEGER (0..{})", chance.u32(1..5000)),
        1 => "ENUMERATED { off, on, testing }".into(),
        2 => format!("IA5String (SIZE (1..{}))", chance.u8(1..40)),
        _ => "BOOLEAN OPTIONAL".into(),
    };
    let record = (0..4).map(|field| format!("f{field} {}", leaf())).join(", ");
    format!(
        "R{class} ::= SEQUENCE {{ {record} }}\nC{class} ::= CHOICE {{ one R{class}, many SET OF R{} }}\n",
        chance.usize(..=class)
    )
}

/// A class is derived from an early one, and has two attributes and an action of its own.
fn templates(class: usize, chance: &mut Rng) -> String {
    let parent = if class == 0 { "\"X.721\":top".into() } else { format!("c{}", chance.usize(..class.min(20))) };
    format!(
        "c{class} MANAGED OBJECT CLASS DERIVED FROM {parent};
    CHARACTERIZED BY p{class} PACKAGE ATTRIBUTES id GET, a{class} GET-REPLACE, b{class} GET; ACTIONS do{class};;;
REGISTERED AS {{ 2 999 1 {class} }};
a{class} ATTRIBUTE WITH ATTRIBUTE SYNTAX W.C{class}; REGISTERED AS {{ 2 999 2 {class} }};
b{class} ATTRIBUTE WITH ATTRIBUTE SYNTAX W.R{class}; REGISTERED AS {{ 2 999 3 {class} }};
do{class} ACTION MODE CONFIRMED; WITH INFORMATION SYNTAX W.R{class}; REGISTERED AS {{ 2 999 4 {class} }};\n"
    )
}

/// So many rules in a row, each of which the one before makes possible.
fn chain(length: usize) -> String {
    let link = |step: usize| {
        format!(
            "RULE r{step} ON ACTION request (part {}) (kind 1) WHEN at = {step} THEN at := {}\n",
            step % 3 + 1,
            step + 1
        )
    };
    let links = (0..length).map(link).join("");
    format!(
        "VARIABLE at INTEGER (0..{length})\n{links}RULE back ON ACTION request (kind 2) THEN at := 0\nRULE no ON ACTION request OTHERWISE THEN REFUSE ANY\n"
    )
}

fn scenarios(count: usize, chance: &mut Rng) -> String {
    let mut steps = |count: usize| {
        let step = |_| {
            format!(
                r#"<do hyperedge-id="1" name="task {}" type="Resp" component-name="Part {}"/>"#,
                chance.u8(..50),
                chance.u8(..8)
            )
        };
        (0..count).map(step).join("\n")
    };
    let scenario = |number| {
        format!(
            "<scenario name=\"s{number}\"><seq>{}<par><seq>{}</seq><seq>{}</seq></par></seq></scenario>\n",
            steps(5),
            steps(3),
            steps(3)
        )
    };
    format!("<scenarios><group name=\"calls\">\n{}</group></scenarios>\n", (0..count).map(scenario).join(""))
}

/// The encoding of a list of so many numbers, with an indefinite length.
fn ids(count: usize) -> String {
    format!("3080{}0000", (0..count).map(|number| format!("0201{:02x}", number % 100 + 1)).join(""))
}
