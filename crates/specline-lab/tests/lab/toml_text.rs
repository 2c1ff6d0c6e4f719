//! TOML with typographic quotes, no-break spaces and bytes that are not UTF-8.

use std::collections::BTreeMap;

use specline_lab::read_settings;
use specline_source::SourceFile;
use toml::Table;

#[test]
fn a_valid_file_is_never_changed() {
    for text in [
        "a = \"“b”\u{A0}‘c’\" # “d”\u{A0}",
        "\"“key”\" = ['“b”', \"\\\"“c”\"]",
        "\u{FEFF}'“key”' = 1",
        "a = \"\"\"\n“b”\u{A0}‘c’\n“““\n”\"\"\"\nd = '''\r\n‘‘‘ “e”\r\n'''",
        "# \"\"\"\na = '''\n“b”\n'''",
        "a = \"\\uFFFD\" # \u{FFFD}",
    ] {
        let source = SourceFile::new("lab.toml", text);
        let (table, parsed) = read_settings::<Table>(source.clone()).unwrap();
        assert_eq!(parsed.text(), source.text());
        assert_eq!(table, text.parse().unwrap());
    }
}

#[test]
fn typographic_quotes_and_spaces_are_read_as_typed() {
    for (pasted, typed) in [
        ("a\u{A0}=\u{A0}“b”", "a = 'b'"),
        ("a = ‘“Q3”’", "a = '\"Q3\"'"),
        ("a = “it’s # here”", "a = 'it’s # here'"),
        ("a = [\"“b”\",\u{A0}“c”, ‘d’]", "a = ['“b”', 'c', 'd']"),
        ("a = “””\nb\n”””", "a = '''\nb\n'''"),
        ("a =\u{A0}'''\n“b”\u{A0}\n'''\nc = “d”", "a = '''\n“b”\u{A0}\n'''\nc = 'd'"),
    ] {
        let (table, _) = read_settings::<Table>(SourceFile::new("lab.toml", pasted)).unwrap();
        assert_eq!(table, typed.parse().unwrap(), "{pasted}");
    }
}

#[test]
fn an_error_is_shown_at_its_place() {
    for (line, place, words) in [
        ("b\u{A0}= [“c”, 17]", "17", "expected a string"),
        ("b = [“c”, “d\u{FFFD}”]", "\u{FFFD}", "UTF-8"),
        ("b = [“c”, ’d’]", "’", "typographic quote"),
        ("b–c = [“d”]", "–", "typographic dash"),
        ("“a” = []", "\"a\"", "duplicate key"),
    ] {
        let source = SourceFile::new("lab.toml", format!("a = [“x”] # \u{FFFD}\n{line}"));
        let Err(problem) = read_settings::<BTreeMap<String, Vec<String>>>(source) else { panic!("{line}") };
        assert_eq!((problem.span.line(), problem.span.text()), (2, place), "{problem}");
        assert!(problem.to_string().contains(words), "{problem}");
    }
}
