//! What a waiver matches, and how many cases each one took.

use crate::harness::{Lab, PLAN};

const FAULT: &str = "ignore SET route (slot 1 | 10..12) (port 2)";

fn with_waivers(waivers: &[(&str, &str)]) -> Lab {
    let lab = Lab::with_card("SET route (slot 1..12) (port 2)");
    let entry =
        |(ticket, keys): &(&str, &str)| format!("[[waiver]]\nticket = '{ticket}'\nsymptom = 'wrong-value'\n{keys}\n");
    lab.write("waivers.toml", waivers.iter().map(entry).collect::<String>());
    lab
}

#[test]
fn a_waiver_for_one_value_does_not_hide_those_that_begin_like_it() {
    with_waivers(&[("HW-1", "trigger = 'slot  1'")]).with_faults("run p.plan", &[FAULT]).ends(1, "3 failed, 1 waived");
    with_waivers(&[("HW-1", "actual = 'lot 1'")]).with_faults("run p.plan", &[FAULT]).ends(1, "8 passed, 4 failed on");
}

#[test]
fn the_summary_says_how_many_cases_each_waiver_took() {
    let lab = with_waivers(&[
        ("HW-1", "trigger = 'slot 1'"),
        ("HW-1", "trigger = 'port 2'"),
        ("HW-2", "trigger = 'slot 5'"),
        ("HW-3", "test = 'gone'"),
    ]);
    lab.with_faults("run p.plan --out a", &[FAULT]).ends(0, "8 passed, 4 waived");
    std::fs::remove_file(lab.path("waivers.toml")).unwrap();
    lab.specline("report a")
        .ends(0, "waiver HW-1 took 1 case (wrong-value, trigger `slot 1`)\n")
        .ends(0, "waiver HW-1 took 3 cases (wrong-value, trigger `port 2`)\n")
        .ends(0, "waiver HW-2 took 0 cases")
        .ends(0, "waiver HW-3 took 0 cases")
        .ends(0, "the fault waived under HW-2 no longer shows");
    assert!(lab.read("a/report.html").contains("<td>HW-3<td>wrong-value, test gone<td class=\"number\">0"));
}

#[test]
fn a_waiver_that_was_added_before_a_resume_is_counted_under_its_ticket() {
    let lab = with_waivers(&[]);
    assert!(lab.with_faults("run p.plan --out a --until 2000-01-01T07:00", &[FAULT]).text.contains("12 not run"));
    lab.write("waivers.toml", "[[waiver]]\nticket = 'HW-4'\nsymptom = 'wrong-value'");
    lab.with_faults("run p.plan --out a --resume", &[FAULT]).ends(0, "waiver HW-4 took 4 cases\n");
}

#[test]
fn a_known_fault_is_waived_until_it_is_mended() {
    let lab = Lab::with_card(PLAN);
    lab.write("waivers.toml", "[[waiver]]\nticket = 'HW-7'\nsymptom = 'wrong-value'\ntrigger = 'slot 3'\n");
    let waived = lab.with_faults("run p.plan", &["ignore SET route (slot 3)"]).ends(0, "9 passed, 3 waived");
    assert!(!waived.text.contains("no longer"));
    lab.with_faults("run p.plan", &["refuse SET route (slot 3)"]).ends(1, "3 failed");
    lab.with_faults("run p.plan", &["ignore SET route (port 2)"]).ends(1, "2 failed, 1 waived");
    lab.specline("run p.plan").ends(0, "waived under HW-7 no longer shows");
    lab.write("waivers.toml", "[[waiver]]\nticket = 'HW-7'\nsymptom = 'wrong'\n");
    lab.specline("run p.plan").ends(2, "`wrong-value`");
}
