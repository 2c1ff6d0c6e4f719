//! Exporting a million cases, beside Python's Jinja2 with the same template over the same cases.

use anyhow::{Context, Result};
use xshell::cmd;

use crate::{Bed, measure, skipped};

const SCRIPT: &str = "{% for case in suite.cases %}
# {{ case.test.name }} {{ case.number }} {{ case.id }}
{% for step in case.steps %}
{{ step.op|upper }} {{ step.class }} {{ step.name }} {{ step.value|notation }};
{% endfor %}
{% endfor %}
";

/// What Jinja2 is given: only the fields that the templates use, with every id, notation and encoding worked out.
const CASES: &str = r#"{% for case in suite.cases %}
{"id":"{{ case.id }}",{% if options.for == "script" %}"number":{{ case.number }},"test":{"name":"{{ case.test.name }}"},{% endif %}"steps":[{% for step in case.steps %}
{"op":"{{ step.op }}","class":"{{ step.class }}","name":"{{ step.name }}",
{%- if options.for == "script" %}"value":{{ step.value|notation|json }}}
{%- else %}"value":{"text":{{ step.value|notation|json }},"ber":"{{ step.value|ber }}"},"number":{{ step.number -}}
,"phase":"main","nest":[],"at":"","invalid":"","expect":""}{% endif %}{{ "" if loop.last else "," }}{% endfor %}]}
{% endfor %}
"#;

/// Renders the template that is its argument; with none, it only reads the cases.
const JINJA2: &str = r#"
import collections, json, operator, re, sys, types, jinja2
special = re.compile(r'[",;\t\r\n]').search
def csv(text):
    text = text if type(text) is str else text.text
    if text.startswith(("=", "+", "-", "@")): return '"\'' + text.replace('"', '""') + '"'
    return '"' + text.replace('"', '""') + '"' if special(text) else text
environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
environment.filters.update(notation=str, ber=operator.attrgetter("ber"), csv=csv)
cases = map(json.JSONDecoder(object_hook=lambda fields: types.SimpleNamespace(**fields)).decode, open("cases.jsonl"))
if len(sys.argv) < 2:
    collections.deque(cases, maxlen=0)
else:
    tests = [types.SimpleNamespace(name="bench", requirements=[], cases=cases)]
    stream = environment.from_string(open(sys.argv[1]).read()).stream(suite=types.SimpleNamespace(cases=cases, tests=tests))
    stream.enable_buffering(1000)
    sys.stdout.writelines(stream)
"#;

const PLANS: [(&str, &str); 2] = [
    ("1 step", "SET route (slot 1..SLOTS)"),
    (
        "3 steps",
        "SET route (slot 1..SLOTS) (from { slot 1, port 1 })  SET route (port 1..10) (slot 1)  SET level (1..10)",
    ),
];

const MODEL: &str = r#"
card MANAGED OBJECT CLASS DERIVED FROM "X.721":top;
    CHARACTERIZED BY cardPackage PACKAGE ATTRIBUTES route GET-REPLACE, level GET-REPLACE;;; REGISTERED AS { 2 999 3 1 };
route ATTRIBUTE WITH ATTRIBUTE SYNTAX Bench.Route; REGISTERED AS { 2 999 7 1 };
level ATTRIBUTE WITH ATTRIBUTE SYNTAX Bench.Level; REGISTERED AS { 2 999 7 2 };
Bench DEFINITIONS IMPLICIT TAGS ::= BEGIN
Route ::= CHOICE { one [0] SEQUENCE { from End, to End } }
End ::= SEQUENCE { slot INTEGER (1..1000), port INTEGER (1..10) }
Level ::= INTEGER (1..10)
END
"#;

pub(crate) fn run(bed: &Bed) -> Result<()> {
    let shell = &bed.shell;
    println!("export, of 1000000 cases");
    let has_peer = cmd!(shell, "python3 -c 'import jinja2'").quiet().ignore_stderr().run().is_ok()
        || skipped("Jinja2 is not installed").unwrap_or(false);
    let csv = bed.specline().args(["export", "--print-template", "csv"]).quiet().read()? + "\n";
    for (name, text) in
        [("bench.gdmo", MODEL), ("script", SCRIPT), ("csv", &csv), ("cases", CASES), ("peer.py", JINJA2)]
    {
        shell.write_file(name, text)?;
    }
    let export = |template: &str| bed.specline().args(["export", "bench.plan", "--template", template]).quiet();
    for (steps, lines) in PLANS {
        let plan =
            |slots| shell.write_file("bench.plan", format!("USE \"bench.gdmo\" {}", lines.replace("SLOTS", slots)));
        for template in ["script", "csv"] {
            let job = format!("{template}, {steps}");
            let give_cases = || {
                export("cases")
                    .args(["--option", &format!("for={template}"), "--out", "cases.jsonl"])
                    .ignore_stderr()
                    .run()
            };
            plan("10")?;
            let few = measure(export(template), 1, &[0])?.peak_megabytes;
            if has_peer {
                give_cases()?;
                // In files, since a command's peak memory counts from what this process holds when it starts one.
                export(template).args(["--out", "ours"]).ignore_stderr().run()?;
                let compare = format!("python3 peer.py {template} | cmp - ours");
                cmd!(shell, "sh -c {compare}").quiet().run().context("Jinja2 writes something else")?;
            }
            plan("100")?;
            let ours = measure(export(template), 3, &[0])?;
            println!("  {job:<36} {ours}; {few:.1} MB for a tenth or a hundredth of the cases");
            if has_peer {
                give_cases()?;
                let theirs = measure(cmd!(shell, "python3 peer.py {template}"), 1, &[0])?;
                let rendering = theirs.cpu_seconds - measure(cmd!(shell, "python3 peer.py"), 1, &[0])?.cpu_seconds;
                let (whole, alone) = (theirs.cpu_seconds / ours.cpu_seconds, rendering / ours.cpu_seconds);
                println!("  {:<36} {theirs}: {whole:.1} times ours; its rendering alone {alone:.1}", "  Jinja2");
            }
        }
    }
    Ok(())
}
