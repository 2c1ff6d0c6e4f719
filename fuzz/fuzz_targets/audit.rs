//! The audit of any file, and of a manager and an agent that say anything.

#![no_main]

use specline_cmip::observe::{CapturePoint, ConnectionObserver, Side};
use specline_fuzz::{EXAMPLE, stream};

const GREETINGS: [&[u8]; 2] = [include_bytes!("../seeds/agent/greeting"), include_bytes!("../seeds/manager/greeting")];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = specline_audit::audit(input, &EXAMPLE, None, &mut drop);
    // With no lengths and sequence numbers to keep right, the upper layers are reached more often.
    let (mut observer, at) = (ConnectionObserver::new(true), CapturePoint::default());
    let greetings = GREETINGS.map(|greeting| greeting[1..].to_vec());
    let turns = input.split(|&octet| octet == 0xFE).map(|turn| stream(&[], turn));
    for (octets, side) in greetings.into_iter().chain(turns).zip(Side::BOTH.into_iter().cycle()) {
        observer.receive(side, &octets, at, &mut |_| {});
    }
    observer.finish(at, &mut |_| {});
});
