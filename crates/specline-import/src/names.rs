//! Turns the free text in scenarios into unique names that are valid in plans, GDMO and ASN.1.

use deunicode::deunicode;
use heck::{ToKebabCase, ToLowerCamelCase};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// How many characters of a text are used for its name.
const LONGEST: usize = 60;
/// Windows reserves these file names for devices. The last two are reserved with a digit after them, as in `com1`.
const DEVICES: [&str; 6] = ["aux", "con", "nul", "prn", "com", "lpt"];

/// How a name is spelled. Both styles begin with a small letter, so a name cannot be a keyword of plans, GDMO or ASN.1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NameStyle {
    /// `localSwitch`, for a GDMO label.
    Camel,
    /// `basic-call`, for a file or a test.
    Kebab,
}

/// Hands out names. No two are equal, even if letter case is ignored.
pub(crate) struct UniqueNames {
    style: NameStyle,
    /// The prefix for a name that would not begin with a letter, or that Windows reserves.
    noun: &'static str,
    /// Each name that was handed out, in small letters, with the last number that was added to it to make another.
    taken: FxHashMap<String, usize>,
}

impl UniqueNames {
    pub(crate) fn new(style: NameStyle, noun: &'static str) -> Self {
        Self { style, noun, taken: FxHashMap::default() }
    }

    /// A name that resembles `text`, and was not given before.
    pub(crate) fn fresh(&mut self, text: &str) -> String {
        let spell =
            |text: &str| if self.style == NameStyle::Camel { text.to_lower_camel_case() } else { text.to_kebab_case() };
        let ascii: String = deunicode(text).chars().take(LONGEST).collect();
        let mut stem = spell(&ascii);
        let is_device = self.style == NameStyle::Kebab && DEVICES.contains(&stem.trim_end_matches(char::is_numeric));
        if is_device || !stem.starts_with(char::is_alphabetic) {
            stem = spell(&format!("{} {ascii}", self.noun));
        }
        let key = stem.to_lowercase();
        let separator = if self.style == NameStyle::Kebab { "-" } else { "" };
        let mut name = stem.clone();
        while self.taken.contains_key(&name.to_lowercase()) {
            let number = self.taken.entry(key.clone()).and_modify(|number| *number += 1).or_insert(2);
            name = format!("{stem}{separator}{number}");
        }
        self.taken.insert(name.to_lowercase(), 1);
        name
    }
}

/// Writes text as a one-line comment. Line breaks and `--` would end the comment, so they become a space and `-`.
pub(crate) fn comment(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()).join(" ");
    format!("-- {}", words.chars().dedup_by(|own, next| (*own, *next) == ('-', '-')).collect::<String>())
}
