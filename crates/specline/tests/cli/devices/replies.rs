//! How a device's replies are found in what it sends, and judged.

use std::net::UdpSocket;

use itertools::Itertools;
use specline_lab::{Route, Target};

use super::mock::{Act, DONE, ITEM, Mock, Seen, answer, correct};
use super::{ALIVE, lab_with, run_on, verdicts};

const SET: &str = "m: VALUE Request (id 1) (op set) (level 5) EXPECT REPLY Answer (id m.id) (kind done)\n";
const SET_AGAIN: &str = "VALUE Request (id 2) (op set) (level 5) EXPECT REPLY Answer (kind done)\n";
const LIST: &str = "l: VALUE Request (id 3) (op list) (level 2..3)
    EXPECT REPLY Answer (kind item) (level 0)
    EXPECT SOME REPLY Answer (kind item) (id l.REPLY.id)
    EXPECT REPLY Answer (kind done)\n";
const IMPATIENT: &str = "timeout = '400 ms'";

/// All that a correct lamp sends, as one piece.
fn joined(seen: &Seen) -> Vec<u8> {
    correct(seen).into_iter().flat_map(|act| if let Act::Send(octets) = act { octets } else { vec![] }).collect()
}

#[test]
fn a_correct_device_passes_however_its_stream_is_cut() {
    let in_octets =
        |seen: &Seen| joined(seen).into_iter().flat_map(|octet| [Act::Send(vec![octet]), Act::Pause(1)]).collect();
    let mocks =
        [Mock::udp(correct), Mock::tcp(correct), Mock::tcp(in_octets), Mock::tcp(|seen| vec![Act::Send(joined(seen))])];
    for mock in mocks {
        run_on(&mock, &format!("{SET}{LIST}"), "").1.ends(0, "2 passed on rack");
        let seen = mock.seen();
        let requests = seen.iter().map(|seen| seen.request().unwrap()).collect_vec();
        assert_eq!(requests, [(1, 0, 5), (3, 1, 2), (1, 0, 5), (3, 1, 3)]);
        let connections = seen.iter().map(|seen| seen.connection).dedup_with_count();
        assert_eq!(connections.map(|(count, _)| count).collect_vec(), [2, 2]);
    }
}

#[test]
fn each_wrong_answer_fails_with_its_symptom() {
    let done = answer(1, DONE, 5);
    let send = |octets: &[u8]| Act::Send(octets.to_vec());
    for (acts, verdict, words) in [
        (vec![send(&answer(2, DONE, 5))], "failed wrong-reply", "expected (id m.id), found 2"),
        (vec![send(&answer(1, DONE, 101))], "failed malformed", "level"),
        (vec![send(&[0x04, 1, 0])], "failed malformed", "'040100'H"),
        (vec![], "failed no-reply", "nothing within 400 ms"),
        (vec![Act::Close], "failed no-reply", "closed the connection"),
        (vec![send(&done[..5])], "failed no-reply", "only '3009800101'H"),
        (vec![send(&done[..5]), Act::Close], "failed malformed", "in the middle of it"),
        (vec![send(&done.repeat(2))], "failed unwanted-reply", "no further reply"),
        (vec![send(&[&done[..], &[0x30]].concat())], "failed unwanted-reply", "'30'H"),
    ] {
        let (lab, outcome) = run_on(&Mock::tcp(move |_| acts.clone()), SET, IMPATIENT);
        outcome.ends(1, words);
        assert_eq!(verdicts(&lab), [verdict], "{words}");
    }
}

#[test]
fn replies_must_come_in_their_order_number_and_time() {
    let mock = Mock::tcp(|seen| [vec![Act::Pause(30)], correct(seen)].concat());
    for (expectations, verdict) in [
        ("EXPECT 2 REPLY Answer (kind item) EXPECT REPLY Answer", "passed"),
        ("EXPECT 0..MAX REPLY Answer (kind refused) EXPECT SOME REPLY Answer", "passed"),
        ("EXPECT REPLY Answer EXPECT NO REPLY Answer (kind refused)", "passed"),
        ("EXPECT REPLY Answer EXPECT NO REPLY Answer (kind done)", "failed unwanted-reply"),
        ("EXPECT 3 REPLY Answer (kind item)", "failed wrong-reply"),
        ("EXPECT REPLY Answer (kind done) EXPECT 2 REPLY Answer", "failed wrong-reply"),
        ("EXPECT SOME REPLY Answer (kind item)", "failed unwanted-reply"),
        ("EXPECT 3 REPLY Answer WITHIN 5 ms", "failed late"),
        ("EXPECT NO REPLY WITHIN 5 s", "failed unwanted-reply"),
    ] {
        let (lab, _) = run_on(&mock, &format!("VALUE Request (id 1) (op list) (level 2) {expectations}"), "");
        assert_eq!(verdicts(&lab), [verdict], "{expectations}");
    }
}

#[test]
fn an_extra_reply_never_meets_the_next_line() {
    // The device answers the first line twice, and the second not at all.
    for (pause, wait, settings) in [(20, "", "settle = '5 s'"), (100, "WAIT 700 ms\n", "settle = '0 s'")] {
        let twice = move |seen: &Seen| match seen.id() {
            Some(1) => [correct(seen), vec![Act::Pause(pause)], correct(seen)].concat(),
            _ => vec![],
        };
        for mock in [Mock::tcp(twice), Mock::udp(twice)] {
            let (lab, _) = run_on(&mock, &format!("{SET}{wait}{SET_AGAIN}"), settings);
            assert_eq!(verdicts(&lab), ["failed unwanted-reply"]);
        }
    }
}

#[test]
fn the_reply_to_a_line_that_expects_nothing_never_meets_the_next_line() {
    let mock = Mock::tcp(|seen| if seen.id() == Some(1) { correct(seen) } else { vec![] });
    let (lab, _) = run_on(&mock, &format!("VALUE Request (id 1) (op set) (level 5)\n{SET_AGAIN}"), IMPATIENT);
    assert_eq!(verdicts(&lab), ["failed no-reply"]);
}

#[test]
fn a_late_reply_never_meets_the_next_case() {
    let late =
        |seen: &Seen| if seen.id() == Some(1) { [vec![Act::Pause(500)], correct(seen)].concat() } else { vec![] };
    for mock in [Mock::tcp(late), Mock::udp(late)] {
        let (lab, _) = run_on(&mock, "VALUE Request (id 1..2) (op set) (level 5) EXPECT REPLY Answer", IMPATIENT);
        assert_eq!(verdicts(&lab), ["failed no-reply"; 2]);
    }
}

#[test]
fn a_device_that_drips_or_floods_cannot_hang_the_run() {
    let endless = || Act::Send(vec![0x30, 0x84, 0x7F, 0, 0, 0]);
    let items = "VALUE Request (id 1) (op list) (level 2) EXPECT SOME REPLY Answer (kind item)";
    let unjudged = format!("{ALIVE}VALUE Request (id 1) (op hush) (level 0)");
    for (acts, lines, settings, words) in [
        (vec![endless(), Act::Repeat(vec![0], 20)], SET, IMPATIENT, "within 400 ms"),
        (vec![endless(), Act::Repeat(vec![0; 1 << 20], 0)], SET, "", "longer than the limit of 16 MiB"),
        (vec![Act::Repeat(answer(1, ITEM, 0), 5)], items, IMPATIENT, "too late"),
        (vec![Act::Repeat(answer(1, ITEM, 0).repeat(100), 0)], items, IMPATIENT, "1 failed"),
        (vec![Act::Repeat(vec![7], 0)], &unjudged, "", "on rack"),
    ] {
        let mock = Mock::tcp(move |seen| if seen.id() == Some(9) { correct(seen) } else { acts.clone() });
        let (lab, outcome) = run_on(&mock, lines, settings);
        assert!(outcome.text.contains(words), "{}", outcome.text);
        assert!(lab.read("out/journal.jsonl").len() < 8 << 20);
    }
}

#[test]
fn a_datagram_that_nobody_receives_is_no_pass() {
    // A socket that is connected to itself keeps the port, and the system refuses datagrams from any other.
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.connect(socket.local_addr().unwrap()).unwrap();
    let lab = lab_with("VALUE Request (id 1) (op hush) (level 0) EXPECT NO REPLY");
    let address = format!("udp://{}", socket.local_addr().unwrap());
    lab.run("plans/p.plan", &address, &["--allow", "value"]).ends(3, "not delivered");
    assert_eq!(verdicts(&lab), ["rig error link"]);
}

#[test]
fn messages_go_in_the_encoding_of_their_test_and_after_a_length_prefix() {
    // In unaligned PER the request is 0000 00 0000101, and the answer is 0000001 01 0000101.
    let lines = format!("ENCODING uper\n{SET}");
    let in_octets = |octets: &[u8]| octets.iter().flat_map(|&octet| [Act::Send(vec![octet]), Act::Pause(5)]).collect();
    let bare = Mock::stream(|_| 0, move |_| in_octets(&[0x02, 0x85]));
    run_on(&bare, &lines, "").1.ends(0, "1 passed");
    assert_eq!(bare.seen()[0].octets, [0x00, 0x28]);

    let length = |header| usize::from(u16::from_be_bytes(header));
    let prefixed = Mock::stream(length, move |_| in_octets(&[0, 2, 0x02, 0x85]));
    run_on(&prefixed, &lines, "length-prefix = 2").1.ends(0, "1 passed");
    assert_eq!(prefixed.seen()[0].octets, [0, 2, 0x00, 0x28]);

    let cut_short = Mock::stream(length, |_| vec![Act::Send(vec![0, 3, 0x02, 0x85]), Act::Close]);
    run_on(&cut_short, &lines, "length-prefix = 2").1.ends(1, "in the middle of it");
}

#[test]
fn a_teardown_keeps_the_connection_unless_a_reply_may_still_come() {
    let lines = format!("{SET}TEARDOWN {SET_AGAIN}");
    for (acts, is_kept) in [(vec![Act::Send(answer(1, ITEM, 0).repeat(3))], true), (vec![], false)] {
        let mock = Mock::tcp(move |seen| if seen.id() == Some(1) { acts.clone() } else { correct(seen) });
        let (lab, _) = run_on(&mock, &lines, IMPATIENT);
        assert_eq!(lab.cases("out")[0].judgement.reasons.len(), 1, "the TEARDOWN line must get its own reply");
        assert_eq!(mock.seen()[0].connection == mock.seen()[1].connection, is_kept);
    }
}

#[test]
fn nothing_is_sent_without_consent() {
    let mock = Mock::tcp(correct);
    let lab = lab_with(&format!("{ALIVE}VALUES INVALID VALUE Request (id 1) (op set) (level 5)"));
    lab.run("plans/p.plan", &mock.address, &[]).ends(2, "--allow invalid,value");
    lab.run("plans/p.plan", &mock.address, &["--allow", "invalid"]).ends(2, "--allow value`");
    lab.run("plans/p.plan", &mock.address, &["--allow", "value"]).ends(2, "--allow invalid`");
    lab.run("plans/p.plan", &mock.address, &["--allow", "value,invalid", "--dry-run"]).ends(0, "triggers, on tcp://");
    lab.specline(&["send", SET, "--target", &mock.address]).ends(2, "--allow value`");
    lab.specline(&["ping", &mock.address, "--plan", "plans/p.plan"]).ends(2, "--allow value`");
    lab.name_rack(&mock.address, "protocol = 'bare'");
    lab.specline("ping rack").ends(0, "it accepts a connection");
    assert!(mock.seen().is_empty());
}

#[test]
fn nothing_is_sent_while_another_run_holds_the_lock() {
    let mock = Mock::tcp(correct);
    let mut lock = Target::new("rack", Route::parse(&mock.address, "".as_ref()).unwrap()).lock();
    let _turn = lock.take(&|| false).unwrap();
    run_on(&mock, &format!("{ALIVE}{SET}"), "lock-timeout = '100 ms'").1.ends(3, "lock");
    assert!(mock.seen().is_empty());
}

#[test]
fn send_and_ping_reach_a_device() {
    let mock = Mock::tcp(correct);
    let lab = lab_with(&format!("{ALIVE}{SET}"));
    lab.name_rack(&mock.address, super::PATIENT);
    let next = "VALUE Request (id 2) (op set) (level m.REPLY.level) EXPECT REPLY Answer";
    let printed = lab.specline(&["send", SET, next, "--target", "rack"]).success();
    assert_eq!(printed, "{ id 1, kind done, level 5 }\n{ id 2, kind done, level 5 }\n");
    assert!(mock.seen().iter().map(|seen| seen.connection).all_equal());
    lab.specline(&["send", &SET.replace("done", "item"), "--target", "rack"]).ends(1, "found done");
    lab.specline("ping rack --plan plans/p.plan").ends(0, "answers the probe");

    let broken = Mock::tcp(|_| vec![Act::Close]);
    lab.specline(&["ping", &broken.address, "--plan", "plans/p.plan", "--allow", "value"]).ends(3, "closed");
}

#[test]
fn what_comes_during_a_wait_is_judged_like_a_late_reply() {
    let twice = |_: &Seen| vec![Act::Send(answer(1, DONE, 5)), Act::Pause(200), Act::Send(answer(1, DONE, 5))];
    let (lab, _) = run_on(&Mock::tcp(twice), &format!("{SET}WAIT 1 s"), "");
    assert_eq!(verdicts(&lab), ["failed unwanted-reply"]);
    let (lab, _) = run_on(&Mock::tcp(correct), &format!("{SET}WAIT 50 ms"), "");
    assert_eq!(verdicts(&lab), ["passed"]);
}

#[test]
fn a_message_by_hand_is_in_the_encoding_of_its_plan() {
    let mock = Mock::udp(|_| vec![]);
    let line = "VALUE Request (id 1) (op set) (level 5)";
    let lab = lab_with(&format!("ENCODING oer\n{line}"));
    lab.name_rack(&mock.address, super::PATIENT);
    let send = |line: &str| lab.specline(&["send", line, "--plan", "plans/p.plan", "--target", "rack"]);
    send(line).success();
    lab.write("plans/p.plan", format!("TEST a ENCODING oer {line}\nTEST b {line}"));
    send(line).ends(2, "several encodings");
    send(&format!("ENCODING uper {line}")).success();
    assert_eq!(mock.seen().into_iter().map(|seen| seen.octets).collect_vec(), [vec![1, 0, 5], vec![0, 0x28]]);
}

#[test]
fn a_case_is_repeated_in_the_encoding_of_its_run() {
    let mock = Mock::tcp(|_| vec![Act::Close]);
    let lab = lab_with(SET);
    lab.name_rack(&mock.address, super::PATIENT);
    lab.run("plans/p.plan", "rack", &["--encoding", "oer"]).has_status(1);
    assert!(lab.read("out/report.html").contains("--target rack --encoding oer"));
    lab.specline("run plans/p.plan --target rack --failed out").ends(2, "that run had `--encoding oer`");
}

#[test]
fn no_json_goes_to_a_device_that_takes_bare_messages() {
    let mock = Mock::udp(correct);
    let lab = lab_with(SET);
    lab.name_rack(&mock.address, super::PATIENT);
    lab.specline("discover rack --out rack.inventory").ends(3, "takes only the messages of VALUE lines");
    assert!(mock.seen().is_empty());
}
