//! Random types with values, which vary all that a PER encoding depends on: ranges, sizes, alphabets and extensions.
//!
//! No number or string has only one value, because Erlang's compiler fails on such an extension addition.

use fastrand::Rng;
use itertools::Itertools;

/// A type and some of its values, in notation.
struct Sample {
    ty: String,
    values: [String; 6],
}

/// The assignments of a module with automatic tags: `count` types, and six values of each.
pub(crate) fn assignments(seed: u64, count: usize) -> String {
    let rng = &mut Rng::with_seed(seed);
    let assignment = |index: usize| {
        let Sample { ty, values } = record(rng, 2);
        let values = values.iter().enumerate().map(|(number, value)| format!("v{index}-{number} T{index} ::= {value}"));
        format!("T{index} ::= {ty}\n{}\n", values.format("\n"))
    };
    (0..count).map(assignment).collect()
}

fn sample(ty: String, mut value: impl FnMut() -> String) -> Sample {
    Sample { ty, values: std::array::from_fn(|_| value()) }
}

fn one_of<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}

fn any(rng: &mut Rng, depth: usize) -> Sample {
    match rng.u8(..if depth == 0 { 9 } else { 14 }) {
        0 => sample("BOOLEAN".into(), || one_of(rng, &["TRUE", "FALSE"]).into()),
        1 => sample("NULL".into(), || "NULL".into()),
        2..5 => integer(rng),
        5 => enumeration(rng),
        6..9 => string(rng),
        9..11 => record(rng, depth - 1),
        11..13 => choice(rng, depth - 1),
        _ => list(rng, depth - 1),
    }
}

fn integer(rng: &mut Rng) -> Sample {
    let lower: i128 = one_of(rng, &[0, 0, 1, -1, -200, 70_000, -(1 << 63)]);
    let bits = one_of(rng, &[0, 1, 2, 3, 7, 8, 8, 9, 16, 16, 17, 24, 32, 33, 56, 63, 64, 70]);
    let upper = lower + ((1 << bits) - rng.i128(0..=2)).max(1);
    let mut numbers = vec![lower, upper, rng.i128(lower..=upper), upper.min(lower + 255), upper.min(lower + 256)];
    let constraint = match rng.u8(..8) {
        0 => String::new(),
        1 => format!("({lower}..MAX)"),
        2 => format!("(MIN..{upper})"),
        3 => {
            numbers.push(upper + 1);
            format!("({lower}..{upper}, ..., {})", upper + 1)
        }
        _ => format!("({lower}..{upper})"),
    };
    sample(format!("INTEGER {constraint}"), || one_of(rng, &numbers).to_string())
}

fn enumeration(rng: &mut Rng) -> Sample {
    let root = rng.usize(2..6);
    let mut numbers = (0..root).collect_vec();
    rng.shuffle(&mut numbers);
    let mut items = numbers.iter().enumerate().map(|(index, number)| format!("e{index}({number})")).collect_vec();
    let additions = rng.bool().then(|| rng.usize(..3));
    let count = root + additions.unwrap_or(0);
    items.extend(additions.map(|_| "...".into()));
    items.extend((root..count).map(|index| format!("e{index}")));
    sample(format!("ENUMERATED {{ {} }}", items.join(", ")), || format!("e{}", rng.usize(..count)))
}

/// A size constraint, which may be empty, and some sizes that it permits.
fn sizes(rng: &mut Rng, longest: usize) -> (String, Vec<usize>) {
    let lower = one_of(rng, &[0, 0, 1, 2, 3, 16, 17]).min(longest);
    let upper = (lower + one_of(rng, &[0, 0, 1, 2, 7, 254, 255, 256, 65_535, 70_000])).max(1);
    let mut sizes = vec![lower, upper.min(lower + 1), upper.min(longest)];
    let constraint = match rng.u8(..5) {
        0 => String::new(),
        1 if upper < longest => {
            sizes.push(upper + 1);
            format!("(SIZE ({lower}..{upper}, ..., {}))", upper + 1)
        }
        _ => format!("(SIZE ({lower}..{upper}))"),
    };
    (constraint, sizes)
}

fn string(rng: &mut Rng) -> Sample {
    let text = ("\"", "\"");
    let (name, (open, close), units): (_, _, &[&str]) = match rng.u8(..9) {
        0 | 1 => ("BIT STRING", ("'", "'B"), &["0", "1"]),
        2 | 3 => ("OCTET STRING", ("'", "'H"), &["00", "A5", "FF"]),
        4 => ("NumericString", text, &["0", "9", " "]),
        5 => (one_of(rng, &["IA5String", "PrintableString", "VisibleString"]), text, &["A", "z", "?"]),
        6 => (one_of(rng, &["BMPString", "UniversalString", "UTF8String"]), text, &["A", "z"]),
        7 => (r#"IA5String (FROM ("a".."c"))"#, text, &["a", "b", "c"]),
        _ => (r#"VisibleString (FROM ("0".."9" | "a".."z"))"#, text, &["0", "9", "a", "z"]),
    };
    // Erlang pads wrongly before an empty string of bounded size, and before a text with a fixed size of 16 bits.
    let (constraint, sizes) = loop {
        let (constraint, mut sizes) = sizes(rng, 130);
        sizes.retain(|&size| size > 0 || constraint.is_empty());
        if open != "\"" || !sizes.iter().all_equal() || sizes[0] % 2 == 1 && sizes[0] > 1 {
            break (constraint, sizes);
        }
    };
    sample(format!("{name} {constraint}"), || {
        let size = one_of(rng, &sizes);
        format!("{open}{}{close}", (0..size).map(|_| one_of(rng, units)).join(""))
    })
}

fn list(rng: &mut Rng, depth: usize) -> Sample {
    let element = any(rng, depth);
    let (constraint, sizes) = sizes(rng, 4);
    sample(format!("SEQUENCE {constraint} OF {}", element.ty), || {
        let size = one_of(rng, &sizes);
        format!("{{ {} }}", (0..size).map(|_| one_of(rng, &element.values)).join(", "))
    })
}

fn choice(rng: &mut Rng, depth: usize) -> Sample {
    let members = (0..rng.usize(1..5)).map(|_| any(rng, depth)).collect_vec();
    let mut items = members.iter().enumerate().map(|(index, member)| format!("a{index} {}", member.ty)).collect_vec();
    if rng.bool() {
        items.insert(rng.usize(1..=members.len()), "...".into());
    }
    sample(format!("CHOICE {{ {} }}", items.join(", ")), || {
        let index = rng.usize(..members.len());
        format!("a{index} : {}", one_of(rng, &members[index].values))
    })
}

fn record(rng: &mut Rng, depth: usize) -> Sample {
    let members = (0..rng.usize(1..6)).map(|_| any(rng, depth)).collect_vec();
    let marker = rng.bool().then(|| rng.usize(1..=members.len()));
    let is_optional = |index| marker.is_some_and(|marker| index >= marker) || rng.u8(..3) == 0;
    let optional = (0..members.len()).map(is_optional).collect_vec();
    let item =
        |index: usize| format!("c{index} {} {}", members[index].ty, if optional[index] { "OPTIONAL" } else { "" });
    let mut items = (0..members.len()).map(item).collect_vec();
    if let Some(marker) = marker {
        let group = items.split_off(rng.usize(marker..=members.len()));
        items.insert(marker, "...".into());
        items.extend((!group.is_empty()).then(|| format!("[[ {} ]]", group.join(", "))));
    }
    sample(format!("SEQUENCE {{ {} }}", items.join(", ")), || {
        let part = |index: usize| {
            (!optional[index] || rng.bool()).then(|| format!("c{index} {}", one_of(rng, &members[index].values)))
        };
        format!("{{ {} }}", (0..members.len()).filter_map(part).join(", "))
    })
}
