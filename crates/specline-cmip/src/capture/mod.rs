//! Records a manager's traffic in a pcap file that Wireshark can open.
//!
//! The octets above TCP are the real ones, with secrets blanked. The IP and TCP headers are generated from the real
//! addresses, so recording needs no privileges.

mod excerpt;
mod pcap;
mod read;
mod recorder;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::{Index, IndexMut};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

pub use self::excerpt::CapturedRequest;
pub(crate) use self::recorder::ConnectionRecorder;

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

/// The direction of a packet, as the manager sees it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Sent,
    Received,
}

impl Direction {
    fn opposite(self) -> Self {
        match self {
            Self::Sent => Self::Received,
            Self::Received => Self::Sent,
        }
    }
}

/// One value for each [`Direction`].
#[derive(Default)]
struct PerDirection<T> {
    sent: T,
    received: T,
}

impl<T> Index<Direction> for PerDirection<T> {
    type Output = T;

    fn index(&self, direction: Direction) -> &T {
        match direction {
            Direction::Sent => &self.sent,
            Direction::Received => &self.received,
        }
    }
}

impl<T> IndexMut<Direction> for PerDirection<T> {
    fn index_mut(&mut self, direction: Direction) -> &mut T {
        match direction {
            Direction::Sent => &mut self.sent,
            Direction::Received => &mut self.received,
        }
    }
}
