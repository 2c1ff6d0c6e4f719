//! Octets in hexadecimal, as people paste them from traces, dumps and source code.

/// Reads hexadecimal digits with any usual punctuation, including `0x`, `\x` and `'...'H`. It also reads a hex dump,
/// and skips the dump's offsets and its column of text.
pub fn octets(text: &str) -> Result<Vec<u8>, String> {
    let octets = match dump(text) {
        Some(octets) => octets,
        None => plain(text)?,
    };
    if octets.is_empty() { Err("there are no octets to decode".into()) } else { Ok(octets) }
}

fn plain(text: &str) -> Result<Vec<u8>, String> {
    let text = text.replace("\\x", " 0x").replace("'H", " ").replace("'h", " ");
    let mut digits = String::new();
    for word in text.split(|c: char| c.is_whitespace() || ":;,-.'\"{}[]".contains(c)).filter(|word| !word.is_empty()) {
        let prefixed = word.strip_prefix("0x").or(word.strip_prefix("0X"));
        let word_digits = prefixed.unwrap_or(word);
        if !word_digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(format!("`{}` is not hexadecimal", word.escape_debug()));
        }
        // CrateSource code writes the octet 05 as `0x5`.
        if prefixed.is_some() && word_digits.len() == 1 {
            digits.push('0');
        }
        digits.push_str(word_digits);
    }
    hex::decode(&digits).map_err(|_| format!("{} digits make no whole number of octets", digits.len()))
}

/// The octets of a dump, if `text` is one: each line begins with an offset, which counts the octets before it.
fn dump(text: &str) -> Option<Vec<u8>> {
    let mut octets = vec![];
    let mut first_offset = None;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (label, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let digits = label.trim_start_matches("0x").trim_end_matches(':');
        let offset = usize::from_str_radix(digits, 16).ok().filter(|_| digits.len() >= 4)?;
        // A first offset must look like one. Otherwise `3003 0201 01` would be read as a dump at offset 3003.
        let is_set_apart = label.ends_with(':') || rest.starts_with(' ') || offset == 0;
        if first_offset.is_none() && (!is_set_apart || rest.is_empty()) {
            return None;
        }
        let start = *first_offset.get_or_insert(offset);
        if offset.checked_sub(start) != Some(octets.len()) {
            return None;
        }
        octets.extend(row(rest.trim_start()));
    }
    Some(octets)
}

/// The octets of one line of a dump. The column of text begins after sixteen octets, or after three spaces.
fn row(line: &str) -> Vec<u8> {
    const ROW: usize = 16;
    let groups = line.split("   ").next().unwrap_or(line).split_whitespace();
    groups.map_while(|group| hex::decode(group).ok()).flatten().take(ROW).collect()
}
