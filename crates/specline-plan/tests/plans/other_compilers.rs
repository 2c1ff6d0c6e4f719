//! Another ASN.1 compiler gives the same bytes.

use std::io::Write;
use std::process::Command;

use itertools::Itertools;

use crate::brute_force::Example;
use crate::support::Lab;

/// Has Erlang's DER codec decode each encoding, and encode the result again. Gives the lines that it refused or
/// changed; nothing, if it cannot compile the modules.
pub(crate) fn disputed_by_erlang(
    modules: &[(String, String)],
    encodings: &[(String, String, String)],
) -> Option<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in modules {
        std::fs::write(folder.path().join(format!("{name}.asn")), text).unwrap();
    }
    for (name, _) in modules {
        let compiled =
            Command::new("erlc").args(["-bber", "+der", &format!("{name}.asn")]).current_dir(&folder).output().unwrap();
        if !compiled.status.success() {
            println!("Erlang cannot compile {name}: {}", String::from_utf8_lossy(&compiled.stdout));
            return None;
        }
    }
    let mut list = std::fs::File::create(folder.path().join("encodings")).unwrap();
    encodings.iter().for_each(|(module, ty, hex)| writeln!(list, "{{'{module}', '{ty}', <<\"{hex}\">>}}.").unwrap());
    let judge = r#"{ok, All} = file:consult("encodings"),
        Same = fun(M, T, Bytes) -> {ok, Value} = M:decode(T, Bytes), {ok, Bytes} =:= M:encode(T, Value) end,
        [io:format("~s ~s~n", [T, Hex]) || {M, T, Hex} <- All, (catch Same(M, T, binary:decode_hex(Hex))) =/= true],
        io:format("~b~n", [length(All)]), halt()."#;
    let output = Command::new("erl").args(["-noshell", "-eval", judge]).current_dir(&folder).output().unwrap();
    let mut lines = String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect_vec();
    assert_eq!(lines.pop(), Some(encodings.len().to_string()));
    Some(lines)
}

const ENCODE: &str = r#"
import asn1tools, json, sys
module, lines = json.load(open(sys.argv[1]))
as_json, as_ber = asn1tools.compile_string(module, "jer"), asn1tools.compile_string(module, "ber")
for line in lines:
    value = as_json.decode(line["name"], json.dumps(line["value"]).encode())
    assert as_ber.encode(line["name"], value).hex() == line["ber"], line
print(len(lines))
"#;

/// A module of random types under each tag default, and some values of each. Neither peer copes with a SET whose tags
/// are out of order, so `spec_lines` checks that against X.690 itself.
fn random_modules() -> impl Iterator<Item = (String, Vec<serde_json::Value>)> {
    ["AUTOMATIC TAGS", "IMPLICIT TAGS", "EXPLICIT TAGS", ""].into_iter().map(move |default| {
        let examples = (0..150)
            .map(|seed| Example::random(seed, 0))
            .filter(|example| example.cases().is_some_and(|cases| !cases.is_empty()))
            .update(|example| example.ty.sort_sets())
            .collect_vec();
        let types = examples
            .iter()
            .enumerate()
            .map(|(index, example)| format!("T{index} ::= {}\n", example.ty.notation(default != "AUTOMATIC TAGS")));
        let module = format!("M DEFINITIONS {default} ::= BEGIN\n{}END\n", types.collect::<String>());
        let plan = examples
            .iter()
            .enumerate()
            .map(|(index, example)| {
                format!("TEST t{index} COVER SAMPLE 40 {}", example.spec_line(&format!("T{index}")))
            })
            .join("\n");
        let lab = Lab::of(&module);
        let lines = lab.expanded(&plan, |_, suite| lab.check_printing(suite));
        assert!(lines.len() > 300);
        (module, lines.into_iter().map(|line| line["steps"][0].clone()).collect())
    })
}

#[test]
#[ignore = "needs Erlang's asn1"]
fn erlang_takes_every_encoding_as_its_own_der() {
    for (module, steps) in random_modules() {
        let encodings = steps
            .iter()
            .map(|step| ("M".into(), step["name"].as_str().unwrap().into(), step["ber"].as_str().unwrap().into()));
        let disputed = disputed_by_erlang(&[("M".into(), module.clone())], &encodings.collect_vec()).unwrap();
        let definition = |line: &String| module.lines().find(|own| own.split(' ').next() == line.split(' ').next());
        assert_eq!(
            disputed
                .iter()
                .map(|line| (definition(line), line))
                .unique_by(|(definition, _)| *definition)
                .take(5)
                .collect_vec(),
            []
        );
    }
}

#[test]
#[ignore = "needs Python's asn1tools"]
fn asn1tools_encodes_the_json_to_the_same_bytes() {
    for (module, steps) in random_modules() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        serde_json::to_writer(&mut file, &(module, &steps)).unwrap();
        let output = Command::new("python3").args(["-c", ENCODE]).arg(file.path()).output().unwrap();
        assert_eq!(
            String::from_utf8_lossy(&output.stdout).trim(),
            steps.len().to_string(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}
