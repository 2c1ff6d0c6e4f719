//! Any text in a scenario becomes a valid name that differs from all others.

use itertools::Itertools;

use crate::{STEP, import, scenario};

#[test]
fn any_text_gives_a_distinct_label() {
    let texts = ["Dial tone", "dial_tone", "dialTone2", "DIALTONE", "SET", "3 way", "", "?", "Décroché"];
    let steps = texts.map(|text| format!("<do type='Resp' name='{text}'/>")).concat();
    let files = import(scenario(&steps)).unwrap();
    let mut labels = files[1].1.lines().filter_map(|line| line.trim().strip_prefix("ACTION ")?.split(' ').next());
    assert_eq!(
        labels.join(" "),
        "dialTone dialTone2 dialTone22 dialtone3 set responsibility3Way responsibility responsibility2 decroche"
    );
}

#[test]
fn any_text_gives_a_distinct_file_name() {
    let group = |name| format!("<group name='{name}'><scenario>{STEP}</scenario></group>");
    let files = import(format!("<scenarios>{}</scenarios>", ["../a b", "A/B", "NUL"].map(group).concat())).unwrap();
    assert_eq!(files.iter().map(|(name, _)| name).join(" "), "call.gdmo a-b.plan a-b-2.plan group-nul.plan");
}
