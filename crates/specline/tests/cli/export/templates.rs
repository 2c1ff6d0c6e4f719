//! What a template sees, where its output goes, and what a broken one leaves.

use itertools::Itertools;
use serde_json::{Value, json};

use super::awkward::{awkward_lab, awkward_lab_with, expanded_cases};
use crate::harness::Lab;

const TWO_TESTS: &str = r#"TEST one REQUIREMENT "R-1" SET note ("a" | "b")  TEST two ACTION probe (1..3)"#;

fn render(lab: &Lab, input: &str, template: &str) -> String {
    lab.write("t.j2", template);
    lab.specline(&["export", input, "--template", "t.j2"]).success()
}

#[test]
fn a_template_sees_the_cases_that_expand_prints() {
    let lab = awkward_lab();
    let template = r#"{% for case in suite.cases %}{"case": {{ case|json }}, "ber": {{ case.steps|map(attribute="value")|map("ber")|json }}}
{% endfor %}"#;
    lab.write("a.trig", lab.specline("expand awkward.plan --print trig").success());
    let (text, cases) = (render(&lab, "awkward.plan", template), expanded_cases(&lab, "awkward.plan"));
    assert_eq!(render(&lab, "a.trig", template), text);
    for (line, due) in text.lines().zip_eq(cases) {
        let seen: Value = serde_json::from_str(line).unwrap();
        assert_eq!((&seen["case"]["id"], &seen["case"]["test"]["name"]), (&due["id"], &due["test"]));
        for (index, due) in due["steps"].as_array().unwrap().iter().enumerate() {
            let step = &seen["case"]["steps"][index];
            for key in ["op", "class", "name", "at", "value", "invalid"] {
                assert_eq!(step[key], due[key], "{key}");
            }
            assert_eq!(seen["ber"][index], if due["ber"] == "" { json!(null) } else { due["ber"].clone() });
            assert!(lab.read("a.trig").replace("\n        EXPECT", " EXPECT").contains(step["text"].as_str().unwrap()));
        }
    }
}

#[test]
fn values_have_parts_and_cases_have_a_flow() {
    let lab = awkward_lab_with(
        "PARALLEL { SET routes ({ { from { slot 2, lane 3 }, to { slot 4, all NULL } } }) } AND { WAIT 1500 ms } WITHIN 2 s",
    );
    let template = "{% for case in suite.cases %}{% set route = case.steps[0].value[0] %}
{{ route.to }} {{ route.name }} {{ route.from.slot|ber }} {{ route.from.slot|data + 1 }} {{ route.spare is defined }}
{% set fork = case.flow[0].flow[0] %}{{ case.flow[0].seconds }} {{ fork.kind }} {{ fork.branches[1][0].step.seconds }}
{{ case.steps[1].nest|json }}{% endfor %}";
    assert_eq!(
        render(&lab, "p.plan", template).lines().collect_vec(),
        [
            r#"{ slot 4, CHOICE all : NULL } "main" 020102 3 False"#,
            "2 parallel 1.5",
            r#"[{"kind":"deadline","block":1,"seconds":2},{"kind":"parallel","block":1,"branch":2}]"#,
        ]
    );
}

#[test]
fn a_template_sees_the_instructions_that_run_carries_out() {
    let lab = awkward_lab();
    lab.write("table.gdmo", include_str!("table.gdmo"));
    let script = "USE \"table.gdmo\" CASE SETUP WAIT 0 s ON unit EXPECT OBJECT (level 5)
        ADD slots ({ 1 }) EXPECT NO EVENT stateChange FROM shelf
        SET level (10) INVALID \"too high\"
        CASE CREATE unit LIKE /shelfId=1/unitId=1 ({ })";
    lab.write("p.trig", script);
    let template = "{% for case in suite.cases %}{{ case.precondition.op if case.precondition else '' }};
{% for step in case.steps %}
{{ step.like }}{{ step.expectations|map(attribute='source')|select|join }}:\
{% for own in step.instructions %} {{ own.kind }}{{ '=' ~ own.what if own.what is defined else '' }}\
{{ '=' ~ own.grounds if own.grounds is defined and own.grounds else '' }}{% endfor %};
{% endfor %}{% endfor %}";
    let expected = [
        "wait;",
        ": locate forward=off wait events object;",
        "shelf: locate forward=on save send answer events read-back compare=added;",
        ": locate forward=off save send answer=value unchanged;",
        ";",
        "/shelfId=1/unitId=1: locate forward=off look-up read-reference send answer read-back compare=created \
         compare=copied;",
    ];
    assert_eq!(render(&lab, "p.trig", template).lines().collect::<Vec<_>>(), expected);
    lab.write("p.plan", "USE \"table.gdmo\" CREATE unit LIKE /shelfId=1/unitId=1");
    assert_eq!(expanded_cases(&lab, "p.plan")[0]["steps"][0]["like"], "/shelfId=1/unitId=1");
}

#[test]
fn a_suite_can_be_gone_through_often_and_partly() {
    let lab = awkward_lab_with(&format!("{TWO_TESTS} TEST many SET twin SET flags ({{ }} | {{ a }}) ACTION probe"));
    lab.write("p.trig", lab.specline("expand p.plan --print trig").success());
    let template = "{% for test in suite.tests %}{{ test.name }}{{ test.requirements|join }} {% endfor %}
{% for test in suite.tests %}{% for case in test.cases %}{{ case.number }} {% break %}{% endfor %}{% endfor %}
{{ suite.count }} {% for case in suite.cases %}{% if loop.last %}{{ case.number }}{% endif %}{% endfor %} v{{ version }}";
    for input in ["p.plan", "p.trig"] {
        assert_eq!(render(&lab, input, template), "oneR-1 two many 1 3 6 1625 1625 v1");
    }
}

#[test]
fn options_come_from_the_lab_and_the_command_line() {
    let lab = awkward_lab_with(TWO_TESTS);
    lab.write("lab.toml", "[export]\nrack = 'r1'\nsite = 'north'\nslots = [1, 2]\nsince = 2020-01-02\n");
    lab.write("t.j2", "{{ options|json }}");
    let options = lab.specline("export p.plan --template t.j2 --option rack=a=b").success();
    assert_eq!(options, r#"{"rack":"a=b","since":"2020-01-02","site":"north","slots":[1,2]}"#);
}

#[test]
fn a_template_may_be_saved_any_way_and_build_on_others() {
    let lab = awkward_lab_with(TWO_TESTS);
    let text = "\u{FEFF}{% extends 'specline.html' %}\r\n{% block heading %}\r\n{% include 'parts/é.html' %}\r\n{% endblock %}";
    lab.write("my own/t.html.j2", text.encode_utf16().flat_map(u16::to_le_bytes).collect_vec());
    lab.write("my own/parts/é.html", "<h1>{{ '<' ~ suite.name }}\r\n</h1>");
    lab.specline(&["export", "p.plan", "--template", "my own/t.html.j2", "--out", "out/"]).success();
    assert!(lab.read("out/p.html").contains("<h1>&lt;p\n</h1><h2>one</h2>"));
    lab.write("t.csv", lab.specline("export --print-template csv").success());
    assert_eq!(
        lab.specline("export p.plan --template t.csv").success(),
        lab.specline("export p.plan --to csv").success()
    );
}

#[test]
fn each_case_can_have_a_file() {
    let lab = awkward_lab_with(TWO_TESTS);
    lab.write("t.txt", "{{ case.steps[0].value }} of {{ suite.count }}");
    let each = |name| ["export", "p.plan", "--template", "t.txt", "--out", "out", "--each", name];
    assert!(lab.specline(&each("{{ case.test.name }}")).refusal().contains("is given to two cases"));
    assert!(lab.specline(&each("../{{ case.id }}")).refusal().contains("not a plain file name"));
    assert_eq!(lab.list(""), ["awkward.gdmo", "awkward.plan", "p.plan", "t.txt"]);
    lab.specline(&each("{{ case.test.name }}-{{ case.number }}")).success();
    assert_eq!(lab.list("out"), ["one-1", "one-2", "two-3", "two-4", "two-5"]);
    assert_eq!(lab.read("out/two-4"), "2 of 1");
}

#[test]
fn a_broken_template_gives_its_line_and_cause_and_leaves_nothing() {
    let lab = awkward_lab_with(TWO_TESTS);
    lab.write("out/kept", "as it was");
    lab.write("inner.j2", "\n\n{{ 1 // 0 }}");
    for (template, place, cause) in [
        ("a\n{% for case in suite.cases %}\n{{ case.id }\n", "t.j2:3:", "syntax error"),
        ("{% for case in suite.cases %}\n{{ case.stpes }}{% endfor %}", "t.j2:2:", "did you mean `steps`"),
        ("\n{{ suite.name|bar }}", "t.j2:2:", "bar is unknown"),
        ("{{ suite.name|ber }}", "t.j2:1:", "takes a step's value"),
        ("{{ options.rack|tcl }}", "t.j2:1:", "undefined"),
        ("{% for case in suite.cases %}x\n{{ 1 // (5 - case.number) }}{% endfor %}", "t.j2:2:", "unable to calculate"),
        ("{% include 'inner.j2' %}", "inner.j2:3:", "unable to calculate"),
        ("{% include '../t.j2' %}", "t.j2:1:", "not found"),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "t.j2:1:", "recursion limit"),
    ] {
        lab.write("t.j2", template);
        for out in [&[][..], &["--out", "out/kept"], &["--out", "out/new"]] {
            let said = lab.specline(&[&["export", "p.plan", "--template", "t.j2"], out].concat()).refusal();
            assert!(said.contains(place) && said.contains(cause), "{template}\n{said}");
        }
    }
    assert_eq!((lab.list("out"), lab.read("out/kept")), (vec!["kept".into()], "as it was".into()));
}

#[test]
fn a_damaged_script_or_a_huge_plan_leaves_nothing() {
    let lab = awkward_lab_with("SET twin SET twin SET twin SET twin");
    lab.write(
        "p.trig",
        format!("USE \"awkward.gdmo\"\n{}CASE ACTION probe (10)", "CASE ACTION probe (1)\n".repeat(600)),
    );
    for format in ["csv", "html", "tcl", "ttcn3"] {
        assert!(lab.specline(&["export", "p.trig", "--to", format, "--out", "out"]).refusal().contains("p.trig:602:"));
        assert!(
            lab.specline(&["export", "p.plan", "--to", format, "--out", "out"]).refusal().contains("65610000 cases")
        );
    }
    assert!(lab.specline("export p.trig --to csv --out ./p.trig").refusal().contains("is an input"));
    assert_eq!(lab.list(""), ["awkward.gdmo", "awkward.plan", "p.plan", "p.trig"]);
}
