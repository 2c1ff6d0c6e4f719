//! Octets in hexadecimal, as people paste them from traces, dumps and source code.

use specline_source::MAX_FILE_BYTES;

/// Reads hexadecimal digits with any usual punctuation, including `0x`, `\x` and `'...'H`. It also reads a hex dump,
/// and skips the dump's offsets and its column of text.
pub fn octets(text: &str) -> Result<Vec<u8>, String> {
    let lines = numbered_lines(text);
    let octets = if begins_dump(&lines) { dump(&lines)? } else { plain(text)? };
    if octets.is_empty() { Err("there are no octets to decode".into()) } else { Ok(octets) }
}

/// Whether some part of the text is a hex dump.
pub fn holds_dump(text: &str) -> bool {
    let lines = numbered_lines(text);
    (0..lines.len()).any(|start| begins_dump(&lines[start..]))
}

fn plain(text: &str) -> Result<Vec<u8>, String> {
    let text = text.replace("\\x", " 0x").replace("'H", " ").replace("'h", " ");
    let mut digits = String::new();
    for word in text.split(|c: char| c.is_whitespace() || ":;,-.'\"{}[]".contains(c)).filter(|word| !word.is_empty()) {
        let prefixed = word.strip_prefix("0x").or(word.strip_prefix("0X"));
        let word_digits = prefixed.unwrap_or(word);
        if !word_digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(not_hexadecimal(word));
        }
        // Source code writes the octet 05 as `0x5`.
        if prefixed.is_some() && word_digits.len() == 1 {
            digits.push('0');
        }
        digits.push_str(word_digits);
    }
    hex::decode(&digits).map_err(|_| format!("{} digits make no whole number of octets", digits.len()))
}

fn not_hexadecimal(word: &str) -> String {
    format!("`{}` is not hexadecimal", word.escape_debug())
}

/// The lines that are not blank, with their numbers.
fn numbered_lines(text: &str) -> Vec<(usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim);
    (1..).zip(lines).filter(|(_, line)| !line.is_empty()).collect()
}

/// A line of a dump.
struct Row<'t> {
    /// The offset as it is written.
    label: &'t str,
    offset: usize,
    /// What follows the offset and one space.
    rest: &'t str,
}

/// `od` and plain `hexdump` write offsets of so many digits, and no other tool does. Those of `od` are octal.
const OD_DIGITS: usize = 7;
/// The length of an offset that `xxd` writes, with its colon.
const XXD_LABEL: usize = 9;
/// `xxd` writes groups of so many digits for swapped words and for bits.
const XXD_WORD: usize = 8;
/// A text column that looks like octets is told from them by a gap of so many spaces.
const WIDE_GAP: usize = 3;

impl<'t> Row<'t> {
    fn of(line: &'t str) -> Option<Self> {
        let (label, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let digits = label.trim_start_matches("0x").trim_end_matches(':');
        let radix = if label.len() == OD_DIGITS && digits == label { 8 } else { 16 };
        let offset = usize::from_str_radix(digits, radix).ok().filter(|_| digits.len() >= 4)?;
        Some(Self { label, offset, rest })
    }

    /// The number of digits in each group of octets.
    fn group_width(&self) -> usize {
        self.rest.split_whitespace().next().map_or(0, str::len)
    }

    /// The octets, without the column of text.
    fn octets(&self) -> Result<Vec<u8>, String> {
        let width = self.group_width();
        if self.label.len() == OD_DIGITS && !self.label.ends_with(':') && width > 2 {
            return Err("a dump of words may have their octets swapped; use `hexdump -C` or `od -tx1`".into());
        }
        if self.label.len() == XXD_LABEL && self.label.ends_with(':') && width >= XXD_WORD {
            return Err(
                "this may be `xxd -e` or `xxd -b`, whose groups are not octets in order; use plain `xxd`".into()
            );
        }
        let is_group = |word: &str| word.len() <= width && hex::decode(word).is_ok();
        let mut octets = vec![];
        let mut left = self.rest.trim_start();
        let mut gap = 0;
        while let Some(word) = left.split_whitespace().next() {
            let is_text = !octets.is_empty() && shows(left, &octets);
            if is_text && gap < WIDE_GAP && left.split_whitespace().all(is_group) {
                return Err(format!("`{left}` could be octets, or the text of those before it"));
            }
            if is_text || gap >= WIDE_GAP || gap > 1 && !is_group(word) && word.len() != width {
                break;
            }
            octets.extend(hex::decode(word).map_err(|_| not_hexadecimal(word))?);
            let after = &left[word.len()..];
            left = after.trim_start();
            gap = after[..after.len() - left.len()].chars().count();
        }
        Ok(octets)
    }
}

/// Whether `text` is how a dump shows these octets. Tools differ in spaces, and in the sign for what they cannot print.
fn shows(text: &str, octets: &[u8]) -> bool {
    let is_shown = |text: &str| {
        let mut signs = text.chars().filter(|sign| !sign.is_whitespace());
        let fits =
            |octet: u8, sign: char| sign == char::from(octet) || !octet.is_ascii_graphic() && !sign.is_alphanumeric();
        let mut visible = octets.iter().filter(|&&octet| octet != b' ');
        visible.all(|&octet| signs.next().is_some_and(|sign| fits(octet, sign))) && signs.next().is_none()
    };
    is_shown(text) || text.strip_prefix(['|', '>']).and_then(|text| text.strip_suffix(['|', '<'])).is_some_and(is_shown)
}

/// Whether the first word of these lines is an offset. In `0000 0102` and in `3003  0201 01` it is octets.
fn begins_dump(lines: &[(usize, &str)]) -> bool {
    let row = |index: usize| Row::of(lines.get(index)?.1);
    let Some(first) = row(0).filter(|first| first.group_width() > 0) else { return false };
    let is_set_apart = first.rest.starts_with(char::is_whitespace);
    let has_single_octets = first.group_width() == 2;
    let is_continued = || {
        let end = first.octets().ok().and_then(|octets| first.offset.checked_add(octets.len()));
        row(1).is_some_and(|second| second.label.len() == first.label.len() && Some(second.offset) == end)
    };
    first.label.ends_with(':')
        || first.offset == 0 && (is_set_apart || has_single_octets || first.label.len() == OD_DIGITS)
        || first.offset % 16 == 0 && is_set_apart && has_single_octets
        || is_continued()
}

/// The octets of one dump, or of several that follow each other. Each offset must count the octets before it.
fn dump(lines: &[(usize, &str)]) -> Result<Vec<u8>, String> {
    let mut reader = DumpReader::default();
    for (number, line) in lines {
        reader.read(line).map_err(|why| format!("line {number} of the dump: {why}"))?;
    }
    if reader.is_repeating { Err("no offset follows the last `*` of the dump".into()) } else { Ok(reader.octets) }
}

#[derive(Default)]
struct DumpReader {
    octets: Vec<u8>,
    /// The offset at which the present dump began, and the number of octets before it.
    start: Option<(usize, usize)>,
    last_row: Vec<u8>,
    /// Whether the line before was `*`, which stands for copies of the last row.
    is_repeating: bool,
}

impl DumpReader {
    fn read(&mut self, line: &str) -> Result<(), String> {
        if line == "*" {
            self.is_repeating = true;
            return Ok(());
        }
        let row = Row::of(line).ok_or("it does not begin with an offset")?;
        let is_repeating = std::mem::take(&mut self.is_repeating);
        match self.start {
            Some((offset, before)) if row.offset > offset || is_repeating => {
                let due = row.offset.saturating_sub(offset).saturating_add(before);
                if is_repeating && due as u64 > MAX_FILE_BYTES {
                    return Err(format!("it lies beyond the limit of {} MiB", MAX_FILE_BYTES >> 20));
                }
                while is_repeating && !self.last_row.is_empty() && self.octets.len() < due {
                    self.octets.extend(&self.last_row);
                }
                if self.octets.len() != due {
                    let count = self.octets.len() - before;
                    return Err(format!("its offset `{}` does not fit the {count} octets before it", row.label));
                }
            }
            _ => self.start = Some((row.offset, self.octets.len())),
        }
        self.last_row = row.octets()?;
        self.octets.extend(&self.last_row);
        Ok(())
    }
}
