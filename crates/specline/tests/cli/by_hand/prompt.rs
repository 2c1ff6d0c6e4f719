//! `send` with no line: standard input, the terminal, the history and completion.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use specline_cli::LineCompleter;
use specline_gdmo::Definitions;
use specline_source::parse::whole;
use specline_source::{Dialect, Disk, Phrase, SourceFile};

use super::{ON_RACK, piped, send};
use crate::harness::{Lab, Outcome, Rack, SPECLINE, example};

#[test]
fn a_mistake_does_not_end_the_input_and_gives_the_status() {
    let lab = Lab::with_example_definitions();
    let text = "SET degradeThreshold (7)\n\n-- a comment\nGET (\nGET \\\n  degradeThreshold\nquit\nGET userLabel\n";
    let outcome = piped(&lab, &[], text).ends_with_all(2, &["(standard input):4", "1 line failed"]);
    assert!(outcome.stdout.ends_with("  degradeThreshold 7\n"), "{}", outcome.stdout);
}

#[test]
fn labels_last_and_can_be_given_anew() {
    let lab = Lab::with_example_definitions();
    let text = "c: SET connectionChoice (crossConnUni PRESENT) (sN 1) (from.inst 1) (to.inst 2)
        d: SET connectionChoice (crossConnUni PRESENT) (from c.to) (to c.from)
        c: SET degradeThreshold (8)
        SET connectionChoice (crossConnUni PRESENT) (from d.from) (to d.from) EXPECT VALUE (from.inst 2) (to.inst 2)
        RESET degradeThreshold
        SET degradeThreshold (c) AT c EXPECT VALUE (8)";
    piped(&lab, &[], text).has_status(0);
}

#[test]
fn the_label_of_a_refused_line_no_longer_means_the_earlier_line() {
    let lab = Lab::with_example_definitions();
    let text = "c: SET degradeThreshold (8)\nc: SET degradeThreshold (9)\nGET degradeThreshold AT c";
    piped(&lab, &["--fault", "refuse SET degradeThreshold (9)"], text).ends(2, "no earlier line is labelled `c`");
}

#[test]
fn the_simulator_does_not_make_up_a_deleted_object_again() {
    let lab = Lab::with_card("GET level");
    let text = "DELETE unit AT /shelfId=1/unitId=4\nGET level AT /shelfId=1/unitId=4";
    piped(&lab, &["--use", "card.gdmo"], text).ends_with_all(1, &["ERROR noSuchObjectInstance", "1 line failed"]);
}

#[test]
fn the_lock_is_free_while_the_prompt_waits() {
    let lab = Lab::with_card("SET level (1..2)");
    let _rack = Rack::serve(&lab, "lock-timeout = '500 ms'");
    let mut command = lab.specline_command(&[&["send"], &ON_RACK[..]].concat());
    let mut prompt = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = prompt.stdin.take().unwrap();
    let mut output = BufReader::new(prompt.stdout.take().unwrap()).lines();
    writeln!(input, "GET level").unwrap();
    assert_eq!(output.nth(1).unwrap().unwrap(), "  level 7");
    send(&lab, &["SET level (2)"]).has_status(0);
    writeln!(input, "GET level").unwrap();
    assert_eq!(output.nth(1).unwrap().unwrap(), "  level 2");
    drop(input);
    assert!(prompt.wait().unwrap().success());
}

/// Runs a command on a terminal, and types each line of the file `typed` when the prompt has appeared. It interrupts
/// a WAIT with Ctrl-C.
const TYPIST: &str = r#"
import os, pty, signal, sys, time
signal.alarm(30)
lines = open("typed").read().splitlines()
child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[1], sys.argv[1:])
for line in lines:
    screen = b""
    while b"\x1b[?2004h" not in screen:
        screen += os.read(terminal, 1)
    print(screen.decode())
    os.write(terminal, line.encode() + b"\r")
    if line.startswith("WAIT"):
        time.sleep(0.5)
        os.write(terminal, b"\x03")
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"#;

#[test]
#[ignore = "needs python3"]
fn a_terminal_completes_and_keeps_a_history_without_secrets() {
    let mut lab = Lab::with_card("GET level");
    let _rack = Rack::serve(&lab, "password-env = 'RACK_PASSWORD'");
    lab.variables.extend([("RACK_PASSWORD", "tulip"), ("TERM", "xterm")]);
    let typed = |text: &str| {
        lab.write("typed", text);
        let mut command = lab.command("python3");
        command.args(["-c", TYPIST, SPECLINE, "send"]).args(ON_RACK).env("XDG_STATE_HOME", lab.path("state"));
        Outcome::of(&mut command).success()
    };
    let secrets = "SET label (\"tulip\")\nSET secret (\"rose\")\n SET label (\"iris\")";
    let screen = typed(&format!("GET (\n{secrets}\nGE\t lev\t\nGET route AT /sh\t/\t\nquit"));
    assert!(screen.contains("level 7"), "{screen}");
    let history = lab.read("state/specline/history");
    assert!(history.ends_with("\nGET (\nGET level\nGET route AT /shelfId=1/unitId=1\n"), "{history}");
    assert!(typed("\x1b[A\x1b[A\nquit").contains("level 7"));
    let screen = typed("WAIT 1 min\nGET level\nquit");
    assert!(screen.contains("WAIT was interrupted") && screen.contains("level 7"), "{screen}");
}

#[test]
fn completion_offers_what_fits_the_place() {
    let model = Definitions::read(&Disk, &[example("gdmo")], &[]).resolve();
    let mut completer = LineCompleter::new(&model);
    let name = |text| whole(&Phrase::lex(&SourceFile::new("", text), Dialect::Plan), |input| model.read_name(input));
    completer.learn_names(["/multiplexerId=1/msiFpId=1", "/multiplexerId=1/msiFpId=2"].map(|own| name(own).unwrap()));
    for (typed, kept, offered) in [
        ("re", "", "REMOVE RESET"),
        ("c: SET t4", "c: SET ", "t4SelectedReference t4SquelchLevel"),
        ("SET errored", "SET ", "erroredSecondsThreshold"),
        ("GET errored", "GET ", "erroredSeconds erroredSecondsThreshold"),
        ("ACTION s", "ACTION ", "selfTest startLoopback stopLoopback"),
        ("CREATE err", "CREATE ", "errorCounter"),
        ("CREATE errorCounter (gr", "CREATE errorCounter (", "granularity"),
        ("GET revertive ON ", "GET revertive ON ", "protectionGroup"),
        ("SET revertive (", "SET revertive (", "FALSE TRUE"),
        ("SET \"X.721\":administrativeState (s", "SET \"X.721\":administrativeState (", "shuttingDown"),
        ("SET connectionChoice (from.", "SET connectionChoice (from.", "inst sN"),
        ("ACTION invokeProtection (switchType f", "ACTION invokeProtection (switchType ", "forced"),
        ("SET revertive (TRUE) EXPECT EVENT stateC", "SET revertive (TRUE) EXPECT EVENT ", "stateChange"),
        ("GET userLabel AT ", "GET userLabel AT ", "/multiplexerId=1"),
        ("AT /multiplexerId=1/", "AT ", "/multiplexerId=1/msiFpId=1 /multiplexerId=1/msiFpId=2"),
        ("AT /multiplexerId=7/prot", "AT ", "/multiplexerId=7/protectionGroupId="),
        ("SET userLabel (\"é", "SET userLabel (", ""),
    ] {
        let (start, words) = completer.candidates(typed);
        assert_eq!((&typed[..start], &*words.join(" ")), (kept, offered), "{typed}");
    }
}
