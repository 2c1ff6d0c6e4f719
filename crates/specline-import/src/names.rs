//! Any text as a name that every notation takes, and that no other text gets.

use deunicode::deunicode;
use heck::{ToKebabCase, ToLowerCamelCase};
use itertools::Itertools;
use rustc_hash::FxHashMap;

const LONGEST: usize = 60;
/// Windows gives no file these names, even with a digit after the last two.
const DEVICES: [&str; 6] = ["aux", "con", "nul", "prn", "com", "lpt"];

/// Both begin with a small letter, which no keyword of a plan, GDMO or ASN.1 does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// For a label.
    Camel,
    /// For a file or a test.
    Kebab,
}

/// Names that differ in more than letter case.
pub(crate) struct Names {
    style: Style,
    /// Stands before a name that does not begin with a letter.
    noun: &'static str,
    /// Each in small letters, with the last number that was put after it.
    taken: FxHashMap<String, usize>,
}

impl Names {
    pub(crate) fn new(style: Style, noun: &'static str) -> Self {
        Self { style, noun, taken: FxHashMap::default() }
    }

    /// A name that resembles `text`, and was not given before.
    pub(crate) fn fresh(&mut self, text: &str) -> String {
        let spell =
            |text: &str| if self.style == Style::Camel { text.to_lower_camel_case() } else { text.to_kebab_case() };
        let ascii: String = deunicode(text).chars().take(LONGEST).collect();
        let mut stem = spell(&ascii);
        let is_device = self.style == Style::Kebab && DEVICES.contains(&stem.trim_end_matches(char::is_numeric));
        if is_device || !stem.starts_with(char::is_alphabetic) {
            stem = spell(&format!("{} {ascii}", self.noun));
        }
        let (key, mut name) = (stem.to_lowercase(), stem.clone());
        while self.taken.contains_key(&name.to_lowercase()) {
            let number = self.taken.entry(key.clone()).and_modify(|number| *number += 1).or_insert(2);
            name = format!("{stem}{}{number}", if self.style == Style::Kebab { "-" } else { "" });
        }
        self.taken.insert(name.to_lowercase(), 1);
        name
    }
}

/// Text as a comment of one line, which nothing in it can end.
pub(crate) fn comment(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()).join(" ");
    format!("-- {}", words.chars().dedup_by(|own, next| (*own, *next) == ('-', '-')).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::{Names, Style};

    #[test]
    fn any_text_gives_a_distinct_name() {
        let mut names = Names::new(Style::Camel, "action");
        let texts = ["Dial tone", "dial_tone", "dialTone2", "DIALTONE", "SET", "3 way", "", "?", "Décroché"];
        let given =
            ["dialTone", "dialTone2", "dialTone22", "dialtone3", "set", "action3Way", "action", "action2", "decroche"];
        assert_eq!(texts.map(|text| names.fresh(text)), given);
        let mut files = Names::new(Style::Kebab, "group");
        assert_eq!(["../a b", "A/B", "NUL"].map(|text| files.fresh(text)), ["a-b", "a-b-2", "group-nul"]);
    }
}
