//! When the link or the element fails, a run ends with status 3 and says at which layer.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use crate::harness::{Lab, closed_address};

const PLAN: &str = "plans/one.plan";

fn one_case_lab() -> Lab {
    let lab = Lab::with_example();
    lab.write(PLAN, "SET degradeThreshold (5) AT /multiplexerId=1/msiFpId=1");
    lab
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
fn a_peer_that_is_no_agent() {
    let (lab, confirm) = (one_case_lab(), b"\x03\0\0\x0B\x06\xD0\0\x01\0\x01\0");
    let endless = [&b"\x03\0\xFF\xFF\x02\xF0\0"[..], &[0; 0xFFFF - 7]].concat().repeat(300);
    for (address, timeout, words) in [
        (closed_address(), "1 min", "refused"),
        (peer_saying(vec![]), "100 ms", "transport: no connection confirm within 100ms"),
        (peer_saying(b"SSH-2.0-OpenSSH\r\n".into()), "1 min", "no RFC 1006 packet"),
        (peer_saying([&confirm[..], &endless].concat()), "1 min", "past the limit of 16 MiB"),
        (
            peer_saying([&confirm[..], b"\x03\0\0\x11\x02\xF0\x80\x0E\x08\xC1\x06\x31\x84\xFF\xFF\xFF\xFF"].concat()),
            "1 min",
            "the length is 4294967295",
        ),
    ] {
        lab.name_rack(&address, &format!("timeout = '{timeout}'"));
        lab.run(PLAN, "rack", &[]).ends(3, words);
    }
}

#[test]
fn a_link_that_is_cut() {
    let lab = one_case_lab();
    let served = lab.simulate(PLAN, &[]);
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
        lab.run(PLAN, &relay, &[]).ends(3, "in the middle of a message");
    }
    lab.run(PLAN, &served.address, &[]).ends(0, &served.address);
}

#[test]
fn an_element_that_does_not_answer_is_put_back_and_goes_on_serving() {
    let lab = one_case_lab();
    for (effect, words) in [
        ("silence", "no reply within 1s"),
        ("delay 1 min", "no reply within 1s"),
        ("reject", "ROSE: the peer rejected the request"),
        ("abort", "association: the peer aborted"),
        ("crash", "TCP: the peer closed the connection"),
    ] {
        let served = lab.simulate(PLAN, &["--fault", &format!("{effect} SET degradeThreshold (5)")]);
        let before = lab.state_of(&served);
        lab.name_rack(&served.address, "timeout = '1 s'");
        lab.run(PLAN, "rack", &[]).ends(3, words);
        assert_eq!(lab.state_of(&served), before, "{effect}");
    }
}

#[test]
fn a_run_stops_when_the_name_of_a_new_object_is_lost() {
    let lab = Lab::with_example();
    lab.write(PLAN, "OTHERS ABSENT  CREATE errorCounter (monitoredPort 1..2)");
    let served = lab.simulate(PLAN, &["--fault", "crash CREATE errorCounter"]);
    lab.run(PLAN, &served.address, &["--allow", "create,delete"]).ends(1, "the reply with its name was lost");
}

#[test]
fn a_simulator_that_is_not_served_is_the_likely_cause() {
    let lab = Lab::with_example();
    let address = closed_address();
    lab.specline(&["ping", &address]).ends(3, "is `simulate` running?");
    lab.run("plans/msi.plan", &address, &[]).ends(3, "is `simulate` running?");
}
