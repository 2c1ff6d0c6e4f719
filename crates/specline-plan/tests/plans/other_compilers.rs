//! Another ASN.1 compiler gives the same bytes.

use std::io::Write;
use std::process::Command;

use itertools::Itertools;
use specline_asn1::Encoding;

use crate::brute_force::Example;
use crate::support::Lab;

/// Has Erlang's DER codec decode each encoding, and encode the result again. Gives the lines that it refused or
/// changed; nothing, if it cannot compile the modules.
pub(crate) fn disputed_by_erlang(
    modules: &[(String, String)],
    encodings: &[(String, String, String)],
) -> Option<Vec<String>> {
    let codec = ErlangCodec::compile(Encoding::Ber, modules)?;
    let answers = encodings.iter().zip(codec.recode(&codec, encodings));
    Some(answers.filter(|((.., hex), again)| hex != again).map(|((_, ty, hex), _)| format!("{ty} {hex}")).collect())
}

/// Modules that Erlang has compiled for one encoding.
pub(crate) struct ErlangCodec(tempfile::TempDir);

impl ErlangCodec {
    /// `modules` has each name and text, after those that it imports from. `None` if Erlang cannot compile one.
    pub(crate) fn compile(encoding: Encoding, modules: &[(String, String)]) -> Option<Self> {
        let rules: &[&str] = match encoding {
            Encoding::Ber => &["-bber", "+der"],
            Encoding::AlignedPer => &["-bper"],
            Encoding::UnalignedPer => &["-buper"],
            Encoding::Oer => return None,
        };
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in modules {
            std::fs::write(folder.path().join(format!("{name}.asn")), text).unwrap();
        }
        for (name, _) in modules {
            let mut erlc = Command::new("erlc");
            // Optimising a large module would take most of a test's time.
            erlc.args(rules).args(["+no_copt", "+no_ssa_opt", &format!("{name}.asn")]);
            let compiled = erlc.current_dir(&folder).output().unwrap();
            if !compiled.status.success() {
                println!("Erlang cannot compile {name}: {}", String::from_utf8_lossy(&compiled.stdout));
                return None;
            }
        }
        Some(Self(folder))
    }

    /// Decodes each encoding, which is given as its module, its type and its digits, and has `writer` encode the value.
    /// Gives the digits of each result, or else the error.
    pub(crate) fn recode(&self, writer: &Self, encodings: &[(String, String, String)]) -> Vec<String> {
        let mut list = tempfile::NamedTempFile::new().unwrap();
        for (module, ty, hex) in encodings {
            writeln!(list, "{{'{module}', '{ty}', <<\"{hex}\">>}}.").unwrap();
        }
        // The two codecs' modules have the same names, so all values are read before the writer is loaded.
        let script = r#"[List, Reader, Writer] = init:get_plain_arguments(), {ok, All} = file:consult(List),
            Load = fun(Folder) -> [code:load_abs(filename:rootname(F)) || F <- filelib:wildcard(Folder ++ "/*.beam")] end,
            Load(Reader),
            Values = [{M, T, catch M:decode(T, binary:decode_hex(Hex))} || {M, T, Hex} <- All],
            Load(Writer),
            Encode = fun(M, T, {ok, Value}) -> catch M:encode(T, Value); (_, _, Error) -> {decoding, Error} end,
            [case Encode(M, T, Value) of
                {ok, Bytes} -> io:format("~s~n", [string:lowercase(binary:encode_hex(Bytes))]);
                Error -> io:format("~W~n", [Error, 12])
            end || {M, T, Value} <- Values],
            halt()."#;
        let mut erl = Command::new("erl");
        erl.args(["-noshell", "-eval", script, "-extra"]).args([list.path(), self.0.path(), writer.0.path()]);
        let output = erl.current_dir(&self.0).output().unwrap();
        let lines = String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect_vec();
        assert_eq!(lines.len(), encodings.len(), "{:?}", lines.last());
        lines
    }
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
