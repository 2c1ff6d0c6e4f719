//! A link or an element that fails is the rig's fault: exit status 3, and a message that says where.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use crate::bench::Bench;

const PLAN: &str = "plans/one.plan";

fn bench() -> Bench {
    let bench = Bench::new();
    bench.write(PLAN, "SET degradeThreshold (5) AT /multiplexerId=1/msiFpId=1");
    bench
}

/// The address of a peer that treats every connection so, for as long as the tests run.
fn peer(treat: impl Fn(TcpStream) -> io::Result<()> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("cmip://{}", listener.local_addr().unwrap());
    thread::spawn(move || listener.incoming().for_each(|stream| drop(stream.and_then(&treat))));
    address
}

/// One that answers a connection request with these bytes, and listens to the end.
fn peer_saying(said: Vec<u8>) -> String {
    peer(move |mut stream| {
        stream.read_exact(&mut [0; 14])?;
        stream.write_all(&said)?;
        stream.read_to_end(&mut vec![]).map(drop)
    })
}

#[test]
fn ping_says_which_layer_refuses() {
    let bench = bench();
    bench.name_rack("cmip://127.0.0.1:1", "called = { tsel = '01', ssel = '02', psel = '03', title = '2.999.4' }");
    let served = bench.simulate(PLAN, &["--like", "rack"]);
    for (called, status, last_good, words) in [
        ("", 3, "TCP", "transport: the peer refused the connection: nothing is attached to that transport selector"),
        (
            "tsel = '01'",
            3,
            "transport",
            "session: the peer refused the connection: it does not know that session selector",
        ),
        ("tsel = '01', ssel = '02'", 3, "session", "presentation: the peer refused"),
        (
            "tsel = '01', ssel = '02', psel = '03', title = '2.999.5'",
            3,
            "presentation",
            "it does not know the called AP title",
        ),
        ("tsel = '01', ssel = '02', psel = '03'", 0, "association", "version 2 in context 2.9.0.0.2"),
    ] {
        bench.name_rack(&served.address, &format!("called = {{ {called} }}"));
        let ending = bench.specline(&["ping", "rack"]);
        ending.is(status, words);
        assert_eq!(
            ending.said.lines().rfind(|line| line.ends_with(" ok")).unwrap().split_whitespace().next(),
            Some(last_good)
        );
    }
}

#[test]
fn a_peer_that_is_no_agent() {
    let (bench, confirm) = (bench(), b"\x03\0\0\x0B\x06\xD0\0\x01\0\x01\0");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    // The near end of a live connection is a port of our own on which nothing listens.
    let held = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let endless = [&b"\x03\0\xFF\xFF\x02\xF0\0"[..], &[0; 0xFFFF - 7]].concat().repeat(300);
    for (address, timeout, words) in [
        (format!("cmip://{}", held.local_addr().unwrap()), "1 min", "refused"),
        (peer_saying(vec![]), "100 ms", "transport: no connection confirm within 100ms"),
        (peer_saying(b"SSH-2.0-OpenSSH\r\n".into()), "1 min", "no RFC 1006 packet"),
        (peer_saying([&confirm[..], &endless].concat()), "1 min", "past the limit of 16 MiB"),
        (
            peer_saying([&confirm[..], b"\x03\0\0\x11\x02\xF0\x80\x0E\x08\xC1\x06\x31\x84\xFF\xFF\xFF\xFF"].concat()),
            "1 min",
            "the length is 4294967295",
        ),
    ] {
        bench.name_rack(&address, &format!("timeout = '{timeout}'"));
        bench.run(PLAN, "rack", &[]).is(3, words);
    }
}

#[test]
fn a_link_that_is_cut() {
    let bench = bench();
    let served = bench.simulate(PLAN, &[]);
    // Within the transport's answer, the association's, and the first reply.
    for cut in [5, 60, 160] {
        let element = served.address.trim_start_matches("cmip://").to_owned();
        let relay = peer(move |mut manager| {
            let agent = TcpStream::connect(&element)?;
            let (mut from, mut to) = (manager.try_clone()?, agent.try_clone()?);
            thread::spawn(move || io::copy(&mut from, &mut to));
            io::copy(&mut agent.take(cut), &mut manager)?;
            manager.shutdown(Shutdown::Write)
        });
        bench.run(PLAN, &relay, &[]).is(3, "in the middle of a message");
    }
    bench.run(PLAN, &served.address, &[]).is(0, &served.address);
}

#[test]
fn an_element_that_does_not_answer_is_put_back_and_goes_on_serving() {
    let bench = bench();
    for (effect, words) in [
        ("silence", "no reply within 1s"),
        ("delay 1 min", "no reply within 1s"),
        ("reject", "ROSE: the peer rejected the request"),
        ("abort", "association: the peer aborted"),
        ("crash", "TCP: the peer closed the connection"),
    ] {
        let served = bench.simulate(PLAN, &["--fault", &format!("{effect} SET degradeThreshold (5)")]);
        let before = bench.state_of(&served);
        bench.name_rack(&served.address, "timeout = '1 s'");
        bench.run(PLAN, "rack", &[]).is(3, words);
        assert_eq!(bench.state_of(&served), before, "{effect}");
    }
}

#[test]
fn a_run_stops_when_the_name_of_a_new_object_is_lost() {
    let bench = Bench::new();
    bench.write(PLAN, "OTHERS ABSENT  CREATE errorCounter (monitoredPort 1..2)");
    let served = bench.simulate(PLAN, &["--fault", "crash CREATE errorCounter"]);
    bench.run(PLAN, &served.address, &["--allow", "create,delete"]).is(1, "the reply with its name was lost");
}

#[test]
fn resuming_a_run_that_is_not_there_is_no_fault_of_the_rig() {
    let bench = bench();
    let served = bench.simulate(PLAN, &[]);
    bench.specline(&["run", PLAN, "--target", &served.address, "--resume", "--out", "none"]).is(2, "journal.jsonl");
}

#[test]
fn simulate_explains_what_it_cannot_do() {
    let bench = bench();
    let served = bench.simulate(PLAN, &[]);
    bench
        .specline(&["simulate", PLAN, "--listen", served.address.trim_start_matches("cmip://")])
        .is(3, "cannot listen");
    bench.specline(&["simulate", PLAN, "--listen", "nowhere"]).is(2, "is not host:port");
    bench
        .specline(&["simulate", PLAN, "--listen", "0", "--fault", "ignore SET degradeTreshold"])
        .is(2, "`degradeThreshold`");
}
