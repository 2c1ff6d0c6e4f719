//! Octets in hexadecimal, as people paste them from traces, dumps and source code.

/// Takes digits with any usual punctuation, `0x`, `\x` and `'...'H`; and dumps, without their offsets and text.
pub(crate) fn octets(text: &str) -> Result<Vec<u8>, String> {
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
        let own = word.strip_prefix("0x").or(word.strip_prefix("0X"));
        if !own.unwrap_or(word).bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(format!("`{}` is not hexadecimal", word.escape_debug()));
        }
        // Source code writes 5 as `0x5`.
        digits.extend(own.filter(|own| own.len() == 1).map(|_| '0'));
        digits.push_str(own.unwrap_or(word));
    }
    hex::decode(&digits).map_err(|_| format!("{} digits make no whole number of octets", digits.len()))
}

/// The octets of a dump, if `text` is one: each line begins with an offset, which counts the octets before it.
fn dump(text: &str) -> Option<Vec<u8>> {
    let (mut octets, mut first) = (vec![], None);
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (label, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let digits = label.trim_start_matches("0x").trim_end_matches(':');
        let offset = usize::from_str_radix(digits, 16).ok().filter(|_| digits.len() >= 4)?;
        // Without this, a line of groups such as `3003 0201 01` would lose its first.
        let is_set_apart = label.ends_with(':') || rest.starts_with(' ') || offset == 0;
        if first.is_none() && (!is_set_apart || rest.is_empty())
            || offset != *first.get_or_insert(offset) + octets.len()
        {
            return None;
        }
        octets.extend(row(rest.trim_start()));
    }
    Some(octets)
}

/// The octets of a line of a dump. Their text follows sixteen of them, or a gap wider than the one after eight.
fn row(line: &str) -> Vec<u8> {
    const ROW: usize = 16;
    let groups = line.split("   ").next().unwrap_or(line).split_whitespace();
    groups.map_while(|group| hex::decode(group).ok()).flatten().take(ROW).collect()
}

#[cfg(test)]
mod tests {
    use super::octets;

    #[test]
    fn every_usual_form_gives_the_same_octets() {
        for text in [
            "3003020161",
            "3003 0201 61",
            "30:03:02:01:61",
            "30 03\n02-01-61",
            "{ 0x30, 0x3, 0x02, 0x1, 0x61 };",
            "\\x30\\x03\\x02\\x01\\x61",
            "'3003020161'H",
            "0040   30 03 02 01 61                                    0...a",
            "00000000: 3003 0201 61                             0...a",
            "\t0x0000:  3003 0201\n\t0x0004:  61",
            "00000000  30 03 02 01 61                                    |0...a|\n00000005",
        ] {
            assert_eq!(octets(text).unwrap(), [0x30, 3, 2, 1, 0x61], "{text}");
        }
    }

    #[test]
    fn the_text_of_a_dump_is_not_taken_for_octets() {
        let dump = format!("0000  {}  {}\n0010  61 62   ab", ["61 61 61 61 61 61 61 61"; 2].join("  "), "a".repeat(16));
        assert_eq!(octets(&dump).unwrap(), b"aaaaaaaaaaaaaaaaab");
    }

    #[test]
    fn what_is_not_octets_is_named() {
        assert_eq!(octets("30 0G").unwrap_err(), "`0G` is not hexadecimal");
        assert_eq!(octets("30 0").unwrap_err(), "3 digits make no whole number of octets");
        assert_eq!(octets(" ").unwrap_err(), "there are no octets to decode");
    }
}
