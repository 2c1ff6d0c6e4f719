//! Servers on loopback ports, which stop when the test drops them.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};

use specline_cmip::{Policy, Server, Stopper};
use specline_element::Agent;
use specline_lab::Route;

/// A simulated element on a free loopback port.
pub(crate) struct Served {
    /// As a target is written: `cmip://127.0.0.1:PORT`.
    pub address: String,
    host: Host,
}

/// What serves the element.
enum Host {
    Process { _running: ServerProcess },
    Thread { stopper: Stopper, thread: Option<JoinHandle<()>> },
}

impl Served {
    /// Starts a `simulate` command, and waits until it listens.
    pub(super) fn by_process(simulate: &mut Command) -> Self {
        let (process, greeting) = ServerProcess::start(simulate);
        let address = greeting.split_whitespace().last().unwrap().to_owned();
        assert!(address.starts_with("cmip://127.0.0.1:"), "{greeting}");
        Self::new(address, Host::Process { _running: process })
    }

    /// Serves from a thread of this process. `open` gets the caller's title, and makes the agent for one association.
    pub(crate) fn by_thread<A: Agent>(open: impl Fn(Option<Vec<u8>>) -> A + Send + Sync + 'static) -> Self {
        let server = Server::bind("127.0.0.1:0", Policy::default()).unwrap();
        let address = format!("cmip://{}", server.address());
        let stopper = server.stopper();
        let thread = thread::spawn(move || server.serve(open, |_, _| {}));
        Self::new(address, Host::Thread { stopper, thread: Some(thread) })
    }

    fn new(address: String, host: Host) -> Self {
        let served = Self { address, host };
        served.lose_debts();
        served
    }

    pub(crate) fn port(&self) -> &str {
        self.address.rsplit(':').next().unwrap()
    }

    /// Removes what this machine has recorded as left changed on the element.
    pub(crate) fn lose_debts(&self) {
        for extension in ["owed", "overruled", "watch-1", "watch-2"] {
            let _ = std::fs::remove_file(self.shared_file(extension));
        }
    }

    /// The file with this extension that this machine keeps for the element.
    pub(crate) fn shared_file(&self, extension: &str) -> PathBuf {
        Route::parse(&self.address, "".as_ref()).unwrap().shared_file(extension)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        // Debts are kept by address, and another test may get this port next.
        self.lose_debts();
        if let Host::Thread { stopper, thread } = &mut self.host {
            stopper.stop();
            if let Some(thread) = thread.take() {
                let _ = thread.join();
            }
        }
    }
}

/// A child process that is killed when this is dropped.
pub(crate) struct ServerProcess(Child);

impl ServerProcess {
    /// Starts a server, and waits for the first line of its output, which says that it is ready. Returns that line too.
    pub(crate) fn start(command: &mut Command) -> (Self, String) {
        let mut process = Self(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut greeting = String::new();
        BufReader::new(process.0.stdout.take().unwrap()).read_line(&mut greeting).unwrap();
        assert!(!greeting.is_empty(), "{command:?} did not start");
        (process, greeting)
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A loopback port that refuses connections, and that no server can take while this process lives.
pub(crate) fn closed_port() -> u16 {
    // The near end of a live connection is a port of our own on which nothing listens.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let near_end = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let port = near_end.local_addr().unwrap().port();
    std::mem::forget((listener, near_end));
    port
}

/// The address of a target on a [`closed_port`].
pub(crate) fn closed_address() -> String {
    format!("cmip://127.0.0.1:{}", closed_port())
}
