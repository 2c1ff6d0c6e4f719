//! A record of a manager's conversations that Wireshark opens.
//!
//! The octets above TCP are the real ones, with secrets blanked. The IP and TCP headers are made up around them, from
//! the real addresses, so no privilege is needed.

mod excerpt;
mod pcap;
mod read;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use etherparse::PacketBuilder;

pub use self::excerpt::CapturedRequest;

/// The most that one made-up segment holds, and that goes unacknowledged: well inside the window.
const SEGMENT: usize = 16 << 10;

/// A pcap file that is being written. All clones write to the same file.
#[derive(Clone)]
pub struct Capture(Arc<Mutex<CaptureFile>>);

struct CaptureFile {
    /// The first write error replaces the writer, and only [`Capture::flush`] reports it. That way a full disk cannot
    /// stop the runner from putting the element back.
    writer: Result<BufWriter<File>, String>,
}

impl Capture {
    /// Creates the file, or overwrites it.
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut writer = BufWriter::new(File::create(path)?);
        pcap::write_header(&mut writer)?;
        writer.flush()?;
        Ok(Self(Arc::new(Mutex::new(CaptureFile { writer: Ok(writer) }))))
    }

    /// Writes out all buffered packets. Fails if this write or any earlier one failed.
    pub fn flush(&self) -> io::Result<()> {
        self.with_writer(Write::flush).map_err(io::Error::other)
    }

    /// Starts to record a connection, given the manager's address and the agent's.
    pub(crate) fn tap(&self, ends: (SocketAddr, SocketAddr), blanks: Vec<(Vec<u8>, Vec<u8>)>) -> Tap {
        self.tap_at(ends, blanks, None)
    }

    fn tap_at(
        &self,
        (own, peer): (SocketAddr, SocketAddr),
        blanks: Vec<(Vec<u8>, Vec<u8>)>,
        time: Option<Duration>,
    ) -> Tap {
        let end = |address| End { address, sequence: 0, unacknowledged: 0 };
        let mut tap = Tap { capture: self.clone(), ends: [end(own), end(peer)], blanks, segments: vec![], time };
        tap.segment(Direction::Sent, Flag::Syn, &[]);
        tap.segment(Direction::Received, Flag::Syn, &[]);
        tap.segment(Direction::Sent, Flag::None, &[]);
        tap
    }

    /// Adds a packet with this time, or else with the current time.
    fn write_packet(&self, packet: &[u8], time: Option<Duration>) -> Result<(), String> {
        self.with_writer(|writer| {
            let time = time.map_or_else(|| SystemTime::UNIX_EPOCH.elapsed(), Ok).map_err(io::Error::other)?;
            pcap::write_packet(writer, time, packet)
        })
    }

    fn with_writer(&self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<(), String> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let writer = file.writer.as_mut().map_err(|error| error.clone())?;
        let outcome = write(writer).map_err(|error| error.to_string());
        if let Err(error) = &outcome {
            file.writer = Err(error.clone());
        }
        outcome
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Sent,
    Received,
}

#[derive(Clone, Copy, PartialEq)]
enum Flag {
    None,
    Syn,
    Fin,
}

struct End {
    address: SocketAddr,
    sequence: u32,
    unacknowledged: usize,
}

/// One connection's way into a [`Capture`].
pub(crate) struct Tap {
    capture: Capture,
    /// By [`Direction`], the end that sends.
    ends: [End; 2],
    blanks: Vec<(Vec<u8>, Vec<u8>)>,
    /// The header and payload length of each packet of the message that is coming in.
    segments: Vec<(Vec<u8>, usize)>,
    /// For a copy of another capture, the time that its packets get.
    time: Option<Duration>,
}

impl Tap {
    /// A message with its secrets blanked.
    pub(crate) fn masked<'m>(&self, message: &'m [u8]) -> Cow<'m, [u8]> {
        let mut masked = Cow::Borrowed(message);
        for (secret, blank) in &self.blanks {
            for start in memchr::memmem::find_iter(message, secret) {
                masked.to_mut()[start..start + blank.len()].copy_from_slice(blank);
            }
        }
        masked
    }

    pub(crate) fn record(&mut self, direction: Direction, octets: &[u8]) {
        for chunk in octets.chunks(SEGMENT) {
            self.segment(direction, Flag::None, chunk);
            if self.ends[direction as usize].unacknowledged > SEGMENT {
                self.segment(
                    if direction == Direction::Sent { Direction::Received } else { Direction::Sent },
                    Flag::None,
                    &[],
                );
            }
        }
        // If the process is killed, the file still ends with the last request. The sink keeps a failure.
        if direction == Direction::Sent {
            let _ = self.capture.flush();
        }
    }

    /// Records a data packet that came. A secret may straddle two, so where there are any, each waits for the last,
    /// which comes with the whole `message`.
    pub(crate) fn record_segment(&mut self, packet: &[u8], payload: usize, message: Option<&Vec<u8>>) {
        if self.blanks.is_empty() {
            return self.record(Direction::Received, packet);
        }
        if payload > 0 || message.is_some() {
            self.segments.push((packet[..packet.len() - payload].to_vec(), payload));
        }
        let Some(masked) = message.map(|message| self.masked(message)) else { return };
        let mut rest = &masked[..];
        for (header, length) in std::mem::take(&mut self.segments) {
            let (payload, after) = rest.split_at(length);
            self.record(Direction::Received, &[&header, payload].concat());
            rest = after;
        }
    }

    /// Records what came and is no part of a message, unless it might hold part of a secret.
    pub(crate) fn record_stray(&mut self, octets: &[u8]) {
        if self.blanks.is_empty() {
            self.record(Direction::Received, octets);
        }
    }

    fn segment(&mut self, direction: Direction, flag: Flag, payload: &[u8]) {
        let [own, peer] = &mut self.ends;
        let (from, to) = if direction == Direction::Sent { (own, peer) } else { (peer, own) };
        let as_version_6 = |ip| match ip {
            IpAddr::V4(ip) => ip.to_ipv6_mapped().octets(),
            IpAddr::V6(ip) => ip.octets(),
        };
        let builder = match (from.address.ip(), to.address.ip()) {
            (IpAddr::V4(source), IpAddr::V4(destination)) => {
                PacketBuilder::ipv4(source.octets(), destination.octets(), 64)
            }
            (source, destination) => PacketBuilder::ipv6(as_version_6(source), as_version_6(destination), 64),
        };
        let builder = builder.tcp(from.address.port(), to.address.port(), from.sequence, u16::MAX);
        let builder = match flag {
            Flag::Syn if direction == Direction::Sent => builder.syn(),
            Flag::Syn => builder.syn().ack(to.sequence),
            Flag::Fin => builder.fin().ack(to.sequence),
            Flag::None => builder.ack(to.sequence),
        };
        from.sequence = from.sequence.wrapping_add(payload.len() as u32 + u32::from(flag != Flag::None));
        (from.unacknowledged, to.unacknowledged) = (from.unacknowledged + payload.len(), 0);
        let mut packet = Vec::with_capacity(builder.size(payload.len()));
        if builder.write(&mut packet, payload).is_ok() {
            // The sink keeps a failure for `Capture::flush` to report.
            let _ = self.capture.write_packet(&packet, self.time);
        }
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.segment(Direction::Sent, Flag::Fin, &[]);
        let _ = self.capture.flush();
    }
}
