//! The setting `ENCODING`, and the option `--encoding`.

use itertools::Itertools;

use crate::harness::Lab;

const MODULE: &str = "M DEFINITIONS AUTOMATIC TAGS ::= BEGIN
    Report ::= SEQUENCE { urgent BOOLEAN, level INTEGER (0..299) }  ENCODING ::= BOOLEAN  END";

fn lab(lines: &str) -> Lab {
    Lab::with_files(&[("m.asn", MODULE), ("p.plan", &format!("USE \"m.asn\"\n{lines}"))])
}

const ONE_VALUE: &str = "VALUE Report (urgent TRUE) (level 5)";

fn first_case(lab: &Lab, options: &str) -> serde_json::Value {
    serde_json::from_str(&lab.specline(&format!("expand p.plan --print jsonl{options}")).success()).unwrap()
}

#[test]
fn json_lines_get_a_key_and_keep_their_ids() {
    let plain = first_case(&lab(ONE_VALUE), "");
    let lab = lab(&format!("ENCODING uper {ONE_VALUE}"));
    for (options, key, digits) in
        [("", "uper", "8140"), (" --encoding aper", "aper", "800005"), (" --encoding oer", "oer", "ff0005")]
    {
        let mut expected = plain.clone();
        expected["steps"][0][key] = digits.into();
        assert_eq!(first_case(&lab, options), expected);
        let printed = lab.specline_command(&["expand", "p.plan", "--print", key]).output().unwrap();
        assert_eq!(hex::encode(printed.stdout), digits);
    }
    assert_eq!(first_case(&lab, " --encoding ber"), plain);
    lab.specline("expand p.plan --print aper --encoding oer").ends(2, "disagree");
}

#[test]
fn a_script_carries_each_tests_encoding() {
    let lab = lab(&format!("ENCODING oer  TEST a {ONE_VALUE}  TEST b ENCODING ber {ONE_VALUE}"));
    let script = lab.specline("expand p.plan --print trig").success();
    assert_eq!(script.lines().filter(|line| line.starts_with("TEST")).collect_vec(), ["TEST a ENCODING oer", "TEST b"]);
    lab.write("p.trig", script);
    lab.write(
        "t.txt",
        "{% for case in suite.cases %}{{ case.test.encoding }} {{ case.steps[0].value|encoded }};{% endfor %}",
    );
    lab.specline("export p.trig --template t.txt").ends(0, "oer ff0005;ber 30068001ff810105;");
    lab.specline("export p.trig --template t.txt --encoding uper").ends(0, "uper 8140;uper 8140;");
    lab.specline("export p.trig --to csv").ends_with_all(0, &["expect,encoding,encoded\n", ",oer,0xff0005\n"]);
    lab.specline("export p.plan --to tcl").ends(0, r#"encoding oer oer "ff0005""#);
    lab.specline("export p.plan --to ttcn3 --out t").ends(2, "only with BER");
    lab.run("p.trig", "simulator", &["--encoding", "aper"]).has_status(0);
    assert!(lab.read("out/journal.jsonl").contains(r#""encoding":"aper""#));
}

#[test]
fn invalid_cases_without_room_are_left_out_everywhere() {
    let lab = lab("VALUES INVALID  VALUE Report");
    assert_eq!(lab.specline("count p.plan").success(), "4\n");
    let warning = ["leaves out 3 of its 4 invalid cases", "level is -1", "Report lacks urgent"];
    assert_eq!(lab.specline("count p.plan --encoding uper").ends_with_all(0, &warning).stdout, "1\n");
    assert_eq!(first_case(&lab, " --encoding uper")["steps"][0]["uper"], "4b00");
    lab.run("p.plan", "simulator", &["--encoding", "uper"]).ends_with_all(0, &warning);
    assert_eq!(lab.cases("out").len(), 1);
    lab.write("p.trig", lab.specline("expand p.plan --print trig").success());
    lab.run("p.trig", "simulator", &["--encoding", "uper"]).ends(2, "uper has no room for this");
}

#[test]
fn requests_are_only_sent_in_ber() {
    let message = "SET is always sent in BER";
    Lab::with_card("ENCODING aper SET level").specline("check p.plan").ends_with_all(2, &[message, "ENCODING ber"]);
    let lab = Lab::with_card("SET level");
    lab.write("p.trig", lab.specline("expand p.plan --print trig").success());
    for command in ["expand p.plan --print oer", "run p.trig --encoding oer", "export p.plan --to csv --encoding oer"] {
        lab.specline(command).ends(2, message);
    }
}

#[test]
fn the_keyword_is_checked_but_can_still_be_a_name() {
    assert_eq!(lab("TEST ENCODING VALUE ENCODING\n oer: VALUE ENCODING").specline("count p.plan").success(), "4\n");
    lab("ENCODING per VALUE Report").specline("check p.plan").ends(2, "`aper`, `uper`, `oer` or `ber`");
    lab("ENCODING oer ENCODING ber VALUE Report").specline("check p.plan").ends(2, "sets `ENCODING` twice");
}
