//! `--help` and the shell completions.

use clap::{CommandFactory, Parser};
use specline_cli::Cli;

use crate::harness::{Lab, Outcome, SPECLINE};

fn verbs() -> Vec<String> {
    Cli::command().get_subcommands().filter(|verb| !verb.is_hide_set()).map(|verb| verb.get_name().into()).collect()
}

/// The commands under `Example:` or `Examples:`, each up to any redirection or pipe.
fn examples(help: &str) -> Vec<Vec<String>> {
    let section = help.split_once("\nExample").map_or("", |(_, section)| section);
    let lines = section.lines().filter_map(|line| shlex::split(&line[line.find("specline ")?..]));
    lines.map(|words| words.into_iter().take_while(|word| !matches!(&**word, ">" | "<" | "|")).collect()).collect()
}

#[test]
fn every_verb_has_an_example_that_parses() {
    Cli::command().debug_assert();
    for verb in verbs().into_iter().map(Some).chain([None]) {
        let arguments: Vec<_> = verb.as_deref().into_iter().chain(["--help"]).collect();
        let examples = examples(&Lab::empty().specline(&arguments).success());
        assert!(
            examples.iter().any(|words| verb.as_ref().is_none_or(|verb| words[1] == *verb)),
            "{verb:?} has no example"
        );
        for words in examples {
            assert_eq!(Cli::try_parse_from(&words).err().map(|error| error.to_string()), None, "{words:?}");
        }
    }
}

#[test]
fn every_shell_is_told_of_every_verb() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = Lab::empty().specline(&["completions", shell]).success();
        assert!(verbs().iter().all(|verb| script.contains(verb)), "{shell}");
    }
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_verbs_and_options() {
    let complete = r#"source <("$0" completions bash); COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _specline specline "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}""#;
    let offered = |words: &[&str]| {
        Outcome::of(Lab::empty().command("bash").args(["-c", complete, SPECLINE, "specline"]).args(words)).success()
    };
    assert_eq!(offered(&["aud"]), "audit\n");
    assert_eq!(offered(&["init", "--no"]), "--no-cargo\n");
}
