//! The TextMate grammar in editors/, against the parsers that it imitates.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use specline_source::{Dialect, Phrase, SourceFile, TokenKind};
use walkdir::WalkDir;

use super::page::Page;
use crate::harness::{Outcome, example, workspace};

const GRAMMAR: &str = "editors/specline.tmLanguage.json";

fn is_keyword(word: &str) -> bool {
    word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// The strings of upper-case words in the source of the parsers.
fn keywords() -> BTreeSet<String> {
    let crates = ["case", "plan", "rules"].map(|name| workspace(&format!("crates/specline-{name}/src")));
    let files = crates.iter().flat_map(WalkDir::new).flatten().filter(|entry| entry.file_type().is_file());
    let sources = files.map(|entry| fs::read_to_string(entry.path()).unwrap()).collect_vec();
    let strings = sources.iter().flat_map(|source| source.split('"')).filter(|text| text.split(' ').all(is_keyword));
    strings.flat_map(|text| text.split(' ')).map(Into::into).collect()
}

fn json(path: &str) -> serde_json::Value {
    serde_json::from_str(&fs::read_to_string(workspace(path)).unwrap()).unwrap()
}

#[test]
fn the_grammar_has_every_keyword() {
    let (grammar, keywords) = (json(GRAMMAR), keywords());
    let patterns = grammar["patterns"].as_array().unwrap().iter().filter_map(|rule| rule["match"].as_str());
    let known = patterns.flat_map(|pattern| pattern.split(['(', '|', ')'])).collect_vec();
    let missing = keywords.iter().filter(|keyword| !known.contains(&keyword.as_str())).collect_vec();
    assert!(keywords.len() > 80 && missing.is_empty(), "{missing:?} of {}", keywords.len());
}

#[test]
fn the_extension_names_its_files() {
    let offered = &json("editors/package.json")["contributes"];
    let file = |path: &serde_json::Value| json(&format!("editors/{}", path.as_str().unwrap()));
    assert_eq!(file(&offered["grammars"][0]["path"])["scopeName"], offered["grammars"][0]["scopeName"]);
    assert_eq!(file(&offered["languages"][0]["configuration"])["comments"]["lineComment"], "--");
}

/// For each text, the innermost scope of each character, as VS Code's own tokeniser gives it.
fn scopes(texts: &[String]) -> Vec<Vec<String>> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("textmate");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("scopes.cjs"), include_str!("scopes.cjs")).unwrap();
    fs::write(folder.join("texts.json"), serde_json::to_string(texts).unwrap()).unwrap();
    let run = |command: &mut Command| Outcome::of(command.current_dir(&folder)).success();
    run(Command::new("npm").args(["install", "--prefix=.", "--no-audit", "vscode-textmate@9", "vscode-oniguruma@2"]));
    serde_json::from_str(&run(Command::new("node").arg("scopes.cjs").arg(workspace(GRAMMAR)))).unwrap()
}

#[test]
#[ignore = "needs node and npm"]
fn vs_code_sees_the_tokens_that_the_lexer_does() {
    const AWKWARD: &str =
        "SET-level x-1 ON-2 (\"a \"\" -- b\" | '0F'H | '01'B | 1.5e3 | -2..3) /* a /* b */ SET */ GET t1.2";
    let blocks = Page::all().into_iter().flat_map(|page| page.blocks);
    let shown = blocks.filter(|block| ["plan", "rules", "trig"].contains(&block.kind.as_str())).map(|block| block.text);
    let files =
        ["plans/protection.plan", "plans/protection.rules"].map(|path| fs::read_to_string(example(path)).unwrap());
    let (texts, keywords) = (shown.chain(files).chain([AWKWARD.into()]).collect_vec(), keywords());
    for (text, scopes) in texts.iter().zip_eq(scopes(&texts)) {
        let mut due: Vec<&[&str]> = vec![&["comment"]; text.len()];
        let tokens = Phrase::lex(&SourceFile::new("", text), Dialect::Plan);
        for token in tokens.input().onward() {
            due[token.span().range()].fill(match token.kind() {
                TokenKind::Word if keywords.contains(token.text()) => &["keyword", "constant.language", "storage"],
                TokenKind::Word => &["source", "entity"],
                TokenKind::Text => &["string"],
                TokenKind::Symbol => &["source", "keyword.operator"],
                _ => &["constant.numeric"],
            });
        }
        for ((at, c), scope) in text.char_indices().zip(&scopes) {
            let fits = c.is_whitespace() || due[at].iter().any(|start| scope.starts_with(start));
            assert!(fits, "{scope} is not {:?} at: {}", due[at], &text[at..]);
        }
        assert!(scopes.len() >= text.chars().count());
    }
}
