//! Reads the frames of a pcap or pcapng file, and numbers them as Wireshark does.
//!
//! `pcap_parser` parses each record, but its readers are not used. They fail if a pipe delivers the file header in
//! pieces, drop the cause of a read error, and cannot tell a damaged block from the end of the file.

mod pcap;
mod pcapng;

use std::fmt;
use std::io::{self, BufReader, Read};
use std::time::Duration;

use pcap_parser::Linktype;

use crate::CapturePoint;

/// The longest record that is read, in octets.
const MAX_RECORD: usize = 1 << 20;
const READ_BUFFER: usize = 64 << 10;

pub(crate) struct Frame<'a> {
    pub at: CapturePoint,
    /// `None` for a record that Wireshark numbers but that holds no packet, such as a custom block.
    pub link: Option<Linktype>,
    pub octets: &'a [u8],
}

#[derive(PartialEq)]
pub(crate) enum FileEnd {
    Complete,
    /// The file ends in the middle of a record, for example because the program that wrote it was killed.
    CutOff,
}

/// Why a file cannot be read as a capture.
#[derive(Debug)]
pub struct UnreadableCapture(String);

impl fmt::Display for UnreadableCapture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UnreadableCapture {}

/// Calls `on_frame` with each frame of the file, in order.
pub(crate) fn read(mut capture: impl Read, mut on_frame: impl FnMut(Frame<'_>)) -> Result<FileEnd, UnreadableCapture> {
    let mut magic = vec![];
    capture.by_ref().take(4).read_to_end(&mut magic).map_err(|error| UnreadableCapture(error.to_string()))?;
    let mut whole_file = magic.chain(capture);
    let mut reader = RecordReader::new(&mut whole_file);
    let mut at = CapturePoint::default();
    let mut on_packet = |time: Option<Duration>, link, octets: &[u8]| {
        at = CapturePoint { frame: at.frame + 1, time: time.unwrap_or(at.time) };
        on_frame(Frame { at, link, octets });
    };
    let outcome = match magic[..] {
        [0x0A, 0x0D, 0x0D, 0x0A] => pcapng::read(&mut reader, &mut on_packet),
        // Big-endian and then little-endian, each with times in microseconds or nanoseconds.
        [0xA1, 0xB2, 0xC3, 0xD4] | [0xA1, 0xB2, 0x3C, 0x4D] | [0xD4, 0xC3, 0xB2, 0xA1] | [0x4D, 0x3C, 0xB2, 0xA1] => {
            pcap::read(&mut reader, &mut on_packet)
        }
        [] => return Err(UnreadableCapture("it is empty".into())),
        [0x1F, 0x8B, ..] => {
            return Err(UnreadableCapture(
                "it is compressed; pipe it through `gzip -dc`, and give `-` as the capture".into(),
            ));
        }
        _ => return Err(UnreadableCapture("it is neither a pcap nor a pcapng file".into())),
    };
    match outcome {
        Ok(()) => Ok(FileEnd::Complete),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(FileEnd::CutOff),
        Err(error) => Err(UnreadableCapture(format!("it is damaged after frame {}: {error}", at.frame))),
    }
}

/// Receives a frame's time, link type and octets. A frame with no time gets that of the frame before it.
type OnPacket<'p> = dyn FnMut(Option<Duration>, Option<Linktype>, &[u8]) + 'p;

/// Reads a file one record at a time, into a buffer of fixed size.
struct RecordReader<'r> {
    input: BufReader<&'r mut dyn Read>,
    buffer: Box<[u8]>,
    /// How many octets of the current record are in `buffer`.
    length: usize,
}

impl<'r> RecordReader<'r> {
    fn new(input: &'r mut dyn Read) -> Self {
        Self { input: BufReader::with_capacity(READ_BUFFER, input), buffer: vec![0; MAX_RECORD].into(), length: 0 }
    }

    /// Starts a new record and reads its header. Returns false if the file ends before the record.
    fn start_record(&mut self, header_length: usize) -> io::Result<bool> {
        self.length = 0;
        match self.read_more(1) {
            Ok(()) => self.read_more(header_length - 1).map(|()| true),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Adds the next `count` octets to the record. The error is `UnexpectedEof` if the file ends first.
    fn read_more(&mut self, count: usize) -> io::Result<()> {
        let end = self.length.saturating_add(count);
        self.input.read_exact(&mut self.buffer[self.length..end.min(MAX_RECORD)])?;
        if end > MAX_RECORD {
            return Err(io::Error::other(format!("a record is longer than {} MiB", MAX_RECORD >> 20)));
        }
        self.length = end;
        Ok(())
    }

    /// The part of the current record that has been read.
    fn record(&mut self) -> &mut [u8] {
        &mut self.buffer[..self.length]
    }
}
