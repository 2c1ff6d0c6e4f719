//! `ping` says which layer fails.

use std::io::Read;
use std::net::TcpListener;

use crate::harness::{Lab, closed_address};

#[test]
fn ping_says_which_layer_refuses() {
    let lab = Lab::with_example();
    lab.name_rack(&closed_address(), "called = { tsel = '01', ssel = '02', psel = '03', title = '2.999.4' }");
    let served = lab.simulate("plans/msi.plan", &["--like", "rack"]);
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
        lab.name_rack(&served.address, &format!("called = {{ {called} }}"));
        let outcome = lab.specline("ping rack").ends(status, words);
        assert_eq!(
            outcome.text.lines().rfind(|line| line.ends_with(" ok")).unwrap().split_whitespace().next(),
            Some(last_good)
        );
    }
}

#[test]
fn ping_does_not_blame_tcp_when_the_peer_hangs_up_on_the_transport_request() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("cmip://{}", listener.local_addr().unwrap());
    let peer = std::thread::spawn(move || listener.accept().unwrap().0.read(&mut [0; 100]).unwrap());
    let outcome = Lab::with_example().specline(&["ping", &address]).has_status(3);
    assert!(outcome.stdout.ends_with("TCP           ok\n"), "{}", outcome.stdout);
    assert!(outcome.stderr.starts_with("error: transport: no answer to the connection request"), "{}", outcome.stderr);
    assert!(!outcome.text.contains("simulate"), "{}", outcome.text);
    peer.join().unwrap();
}
