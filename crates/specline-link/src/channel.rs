//! Sends lines to an adapter and receives its lines. Each direction has a thread, so an adapter cannot block the
//! runner.

use std::fmt;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, UdpSocket};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use specline_element::RigError;

use crate::socket::{connect_tcp, connect_udp};

/// The longest line that is accepted, in octets.
const MAX_LINE: u64 = 16 << 20;
/// How many lines are read ahead.
const READ_AHEAD: usize = 16;
/// How long a child process may take to end after its input is closed.
const GRACE: Duration = Duration::from_secs(1);
/// How often a UDP reader checks whether the channel has been closed.
const UDP_POLL: Duration = Duration::from_secs(1);

/// Where an adapter is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AdapterAddress {
    /// A program to start. Lines go to its standard input and come from its standard output.
    Command {
        /// The program and its arguments.
        words: Vec<String>,
        /// Where it runs.
        folder: PathBuf,
    },
    /// `host:port`
    Tcp(String),
    /// `host:port`, with a line in each datagram. Nothing is sent twice.
    Udp(String),
    /// A Unix socket.
    Unix(PathBuf),
}

/// For a command this writes only the program, because its arguments may be secret.
impl fmt::Display for AdapterAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command { words, .. } => write!(f, "the adapter `{}`", words.first().map_or("", String::as_str)),
            Self::Tcp(address) => write!(f, "tcp://{address}"),
            Self::Udp(address) => write!(f, "udp://{address}"),
            Self::Unix(path) => write!(f, "unix:{}", path.display()),
        }
    }
}

pub(crate) struct Channel {
    /// `None` once the link is lost.
    outgoing: Option<Sender<String>>,
    incoming: Receiver<io::Result<Vec<u8>>>,
    /// Closes the socket or ends the child process, so that the two threads stop.
    hang_up: Option<Box<dyn FnOnce() + Send>>,
}

impl Channel {
    pub(crate) fn open(address: &AdapterAddress, timeout: Duration) -> io::Result<Self> {
        match address {
            AdapterAddress::Command { words, folder } => {
                let (program, arguments) =
                    words.split_first().ok_or_else(|| io::Error::other("the command is empty"))?;
                let mut command =
                    Command::new(if program.contains('/') { folder.join(program) } else { program.into() });
                // In its own process group the adapter survives a Ctrl-C, so the runner can still put the element back.
                #[cfg(unix)]
                std::os::unix::process::CommandExt::process_group(&mut command, 0);
                let mut child =
                    command.args(arguments).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
                let (output, input) = child.stdout.take().zip(child.stdin.take()).ok_or(ErrorKind::BrokenPipe)?;
                Self::over(output, input, move || reap(child))
            }
            AdapterAddress::Tcp(address) => {
                let stream = connect_tcp(address, timeout)?;
                Self::over(stream.try_clone()?, stream.try_clone()?, move || drop(stream.shutdown(Shutdown::Both)))
            }
            AdapterAddress::Udp(address) => {
                let socket = Arc::new(connect_udp(address)?);
                socket.set_read_timeout(Some(UDP_POLL))?;
                Self::over(Datagrams(Arc::clone(&socket)), Datagrams(socket), || ())
            }
            #[cfg(unix)]
            AdapterAddress::Unix(path) => {
                let stream = std::os::unix::net::UnixStream::connect(path)?;
                Self::over(stream.try_clone()?, stream.try_clone()?, move || drop(stream.shutdown(Shutdown::Both)))
            }
            #[cfg(not(unix))]
            AdapterAddress::Unix(_) => Err(io::Error::other("this system has no Unix sockets")),
        }
    }

    fn over(
        reader: impl Read + Send + 'static,
        mut writer: impl Write + Send + 'static,
        hang_up: impl FnOnce() + Send + 'static,
    ) -> io::Result<Self> {
        let (outgoing, to_write) = mpsc::channel::<String>();
        let (lines, incoming) = mpsc::sync_channel(READ_AHEAD);
        let channel = Self { outgoing: Some(outgoing), incoming, hang_up: Some(Box::new(hang_up)) };
        let failures = lines.clone();
        thread::Builder::new().spawn(move || {
            if let Err(error) = to_write.iter().try_for_each(|line| writer.write_all(line.as_bytes())) {
                let _ = failures.send(Err(error));
            }
        })?;
        thread::Builder::new().spawn(move || read_lines(reader, &lines))?;
        Ok(channel)
    }

    pub(crate) fn is_open(&self) -> bool {
        self.outgoing.is_some()
    }

    pub(crate) fn send(&mut self, line: String) -> Result<(), RigError> {
        let sent = self.outgoing.as_ref().and_then(|outgoing| outgoing.send(line + "\n").ok());
        sent.ok_or_else(|| self.lose("it is closed"))
    }

    pub(crate) fn receive(&mut self, wait: Duration) -> Result<Option<Vec<u8>>, RigError> {
        match self.incoming.recv_timeout(wait) {
            Ok(Ok(line)) => Ok(Some(line)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Ok(Err(error)) => Err(self.lose(&error.to_string())),
            Err(RecvTimeoutError::Disconnected) => Err(self.lose("it is closed")),
        }
    }

    fn lose(&mut self, why: &str) -> RigError {
        self.outgoing = None;
        RigError::link(format!("the link to the adapter is lost: {why}"))
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.outgoing = None;
        if let Some(hang_up) = self.hang_up.take() {
            hang_up();
        }
    }
}

/// Sends each line that is not blank to `lines`. The last item is the error that ended the reading.
fn read_lines(reader: impl Read, lines: &SyncSender<io::Result<Vec<u8>>>) {
    let mut reader = BufReader::with_capacity(1 << 17, reader);
    loop {
        let mut line = vec![];
        let outcome = match reader.by_ref().take(MAX_LINE).read_until(b'\n', &mut line) {
            Ok(_) if line.ends_with(b"\n") && line.trim_ascii().is_empty() => continue,
            Ok(_) if line.ends_with(b"\n") => Ok(line),
            Ok(count) if count as u64 == MAX_LINE => {
                Err(io::Error::other(format!("a line goes on past the limit of {} MiB", MAX_LINE >> 20)))
            }
            Ok(_) => Err(io::Error::other("the adapter closed it")),
            Err(error) => Err(error),
        };
        let is_last = outcome.is_err();
        if lines.send(outcome).is_err() || is_last {
            return;
        }
    }
}

/// Waits for a child process to end, and kills it after [`GRACE`].
fn reap(mut child: Child) {
    let start = Instant::now();
    while matches!(child.try_wait(), Ok(None)) && start.elapsed() < GRACE {
        thread::sleep(Duration::from_millis(2));
    }
    let _ = child.kill().and_then(|()| child.wait());
}

/// The reading or the writing half of a UDP socket. Reading adds a newline to each datagram, and ends once the writing
/// half has been dropped.
struct Datagrams(Arc<UdpSocket>);

impl Read for Datagrams {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let room = buffer.len().saturating_sub(1);
        while Arc::strong_count(&self.0) > 1 {
            match self.0.recv(&mut buffer[..room]) {
                Ok(count) => {
                    buffer[count] = b'\n';
                    return Ok(count + 1);
                }
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(0)
    }
}

impl Write for Datagrams {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.send(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
