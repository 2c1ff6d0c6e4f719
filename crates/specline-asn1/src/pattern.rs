//! Translates the regular expressions of `PATTERN` (X.680 annex A) into the syntax of `regex_lite`.

use regex_lite::Regex;

/// Returns `None` if the pattern is malformed, or names characters with `\N`.
pub(crate) fn compile(pattern: &str) -> Option<Regex> {
    let mut translated = String::from("^(?:");
    let mut rest = pattern;
    let mut in_class = false;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match c {
            '\\' => {
                let escaped = rest.chars().next().filter(|&escaped| escaped != 'N')?;
                rest = &rest[escaped.len_utf8()..];
                match escaped {
                    'w' => translated.push_str(if in_class { "a-zA-Z0-9" } else { "[a-zA-Z0-9]" }),
                    'd' | 't' | 'n' | 'r' | 's' | 'b' => translated.extend(['\\', escaped]),
                    _ => translated.push_str(&regex_lite::escape(escaped.encode_utf8(&mut [0; 4]))),
                }
            }
            '{' => {
                let (quadruple, after) = rest.split_once('}')?;
                let cells = quadruple.split(',').map(|cell| cell.trim().parse::<u8>().ok());
                let code = u32::from_be_bytes(cells.collect::<Option<Vec<u8>>>()?.try_into().ok()?);
                translated.push_str(&format!("\\x{{{code:X}}}"));
                rest = after;
            }
            '#' if !in_class => {
                let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
                let (times, after) =
                    if digits > 0 { rest.split_at(digits) } else { rest.strip_prefix('(')?.split_once(')')? };
                let zero = if times.starts_with(',') { "0" } else { "" };
                translated.push_str(&format!("{{{zero}{times}}}"));
                rest = after;
            }
            '[' | ']' if in_class == (c == ']') => {
                in_class = !in_class;
                translated.push(c);
            }
            '^' if translated.ends_with('[') => translated.push(c),
            '[' | '^' | '$' | '}' | '&' | '~' => translated.extend(['\\', c]),
            _ => translated.push(c),
        }
    }
    Regex::new(&(translated + ")$")).ok()
}
