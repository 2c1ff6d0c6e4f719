//! The byte stream under the stack: a TCP socket, or anything that behaves like one.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

/// A reliable stream of bytes.
pub trait Stream: Send {
    /// Reads the bytes that have arrived, waiting at most `wait`. Returns `None` if there are none yet, and `Some(0)`
    /// at the end of the stream.
    fn read(&mut self, buffer: &mut [u8], wait: Duration) -> io::Result<Option<usize>>;

    /// Sends all of `bytes`.
    fn write(&mut self, bytes: &[u8]) -> io::Result<()>;
}

/// A TCP connection.
pub struct Socket {
    stream: TcpStream,
    /// The socket's current read timeout. Setting it costs as much as a read, so it is set only when it changes.
    wait: Option<Duration>,
}

impl Socket {
    /// The longest wait of one read. Callers loop, so nearly every read can use this same timeout.
    const TICK: Duration = Duration::from_millis(10);

    pub(crate) fn new(stream: TcpStream, write_timeout: Duration) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(write_timeout.max(Self::TICK)))?;
        Ok(Self { stream, wait: None })
    }
}

impl Stream for Socket {
    fn read(&mut self, buffer: &mut [u8], wait: Duration) -> io::Result<Option<usize>> {
        let result = if wait.is_zero() {
            self.stream.set_nonblocking(true)?;
            let result = self.stream.read(buffer);
            self.stream.set_nonblocking(false)?;
            result
        } else {
            let wait = Some(wait.min(Self::TICK));
            if self.wait != wait {
                self.stream.set_read_timeout(wait)?;
                self.wait = wait;
            }
            self.stream.read(buffer)
        };
        match result {
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted) =>
            {
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.write_all(bytes).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => io::Error::other("the peer has stopped reading"),
            _ => error,
        })
    }
}
