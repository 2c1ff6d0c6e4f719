//! A lamp on a loopback port. It reads and writes its octets by hand, so that it shares no mistake with Specline.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

pub(super) const ITEM: u8 = 0;
pub(super) const DONE: u8 = 1;
pub(super) const REFUSED: u8 = 2;

/// A message that the mock has received.
#[derive(Clone, Debug)]
pub(super) struct Seen {
    /// The number of its TCP connection, or the UDP port that it came from.
    pub connection: usize,
    pub octets: Vec<u8>,
}

impl Seen {
    /// The id, the operation and the level of a valid request in BER.
    pub(super) fn request(&self) -> Option<(u8, u8, u8)> {
        match self.octets[..] {
            [0x30, 9, 0x80, 1, id @ 1..=9, 0x81, 1, op @ 0..=2, 0x82, 1, level @ 0..=100] => Some((id, op, level)),
            _ => None,
        }
    }

    pub(super) fn id(&self) -> Option<u8> {
        self.request().map(|(id, ..)| id)
    }
}

/// One thing that the mock does about a message.
#[derive(Clone)]
pub(super) enum Act {
    Send(Vec<u8>),
    /// Sends these octets again and again, with this many milliseconds between, until the connection is closed.
    Repeat(Vec<u8>, u64),
    /// Waits for this many milliseconds.
    Pause(u64),
    Close,
    /// From now on, the mock ignores every message on every connection.
    Die,
}

pub(super) fn answer(id: u8, kind: u8, level: u8) -> Vec<u8> {
    vec![0x30, 9, 0x80, 1, id, 0x81, 1, kind, 0x82, 1, level]
}

/// What a lamp with no fault does. `set` is done, `list` gives `level` items first, and `hush` gets no answer.
pub(super) fn correct(seen: &Seen) -> Vec<Act> {
    let answers = match seen.request() {
        Some((id, 0, level)) => vec![answer(id, DONE, level)],
        Some((id, 1, count)) => (0..count).map(|item| answer(id, ITEM, item)).chain([answer(id, DONE, 0)]).collect(),
        Some(_) => vec![],
        None => vec![answer(0, REFUSED, 0)],
    };
    answers.into_iter().map(Act::Send).collect()
}

/// Says what to do about a message.
type Behaviour = Box<dyn FnMut(&Seen) -> Vec<Act> + Send>;

struct Shared {
    behaviour: Mutex<Behaviour>,
    seen: Mutex<Vec<Seen>>,
    is_dead: AtomicBool,
    is_dropped: AtomicBool,
}

impl Shared {
    /// Takes a message, and returns whether its connection stays open. `send` returns whether it has worked.
    fn take(&self, seen: Seen, mut send: impl FnMut(&[u8]) -> bool) -> bool {
        self.seen.lock().unwrap().push(seen.clone());
        if self.is_dead.load(Ordering::SeqCst) {
            return true;
        }
        let acts = self.behaviour.lock().unwrap()(&seen);
        for act in acts {
            match act {
                Act::Send(octets) if !send(&octets) => return false,
                Act::Send(_) => {}
                Act::Repeat(octets, pause) => {
                    while send(&octets) && !self.is_dropped.load(Ordering::SeqCst) {
                        thread::sleep(Duration::from_millis(pause));
                    }
                }
                Act::Pause(millis) => thread::sleep(Duration::from_millis(millis)),
                Act::Close => return false,
                Act::Die => self.is_dead.store(true, Ordering::SeqCst),
            }
        }
        true
    }
}

pub(super) struct Mock {
    pub address: String,
    shared: Arc<Shared>,
}

impl Mock {
    /// A mock on TCP, to which a message is a tag, a length of one octet, and its contents.
    pub(super) fn tcp(behaviour: impl FnMut(&Seen) -> Vec<Act> + Send + 'static) -> Self {
        Self::stream(|header| usize::from(header[1]), behaviour)
    }

    /// A mock on TCP. `rest` says how many octets of a message follow its first two.
    pub(super) fn stream(
        rest: fn([u8; 2]) -> usize,
        behaviour: impl FnMut(&Seen) -> Vec<Act> + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let mock = Self::at(format!("tcp://{}", listener.local_addr().unwrap()), Box::new(behaviour));
        let shared = Arc::clone(&mock.shared);
        thread::spawn(move || {
            let mut connection = 0;
            while !shared.is_dropped.load(Ordering::SeqCst) {
                let Ok((stream, _)) = listener.accept() else {
                    thread::sleep(Duration::from_millis(2));
                    continue;
                };
                connection += 1;
                let shared = Arc::clone(&shared);
                thread::spawn(move || serve(stream, connection, rest, &shared));
            }
        });
        mock
    }

    pub(super) fn udp(behaviour: impl FnMut(&Seen) -> Vec<Act> + Send + 'static) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_read_timeout(Some(Duration::from_millis(50))).unwrap();
        let mock = Self::at(format!("udp://{}", socket.local_addr().unwrap()), Box::new(behaviour));
        let shared = Arc::clone(&mock.shared);
        thread::spawn(move || {
            let mut room = [0; 2000];
            while !shared.is_dropped.load(Ordering::SeqCst) {
                let Ok((count, peer)) = socket.recv_from(&mut room) else { continue };
                let seen = Seen { connection: peer.port().into(), octets: room[..count].to_vec() };
                shared.take(seen, |octets| socket.send_to(octets, peer).is_ok());
            }
        });
        mock
    }

    fn at(address: String, behaviour: Behaviour) -> Self {
        let shared = Shared {
            behaviour: Mutex::new(behaviour),
            seen: Mutex::default(),
            is_dead: AtomicBool::new(false),
            is_dropped: AtomicBool::new(false),
        };
        Self { address, shared: Arc::new(shared) }
    }

    pub(super) fn seen(&self) -> Vec<Seen> {
        self.shared.seen.lock().unwrap().clone()
    }

    pub(super) fn revive(&self) {
        self.shared.is_dead.store(false, Ordering::SeqCst);
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.shared.is_dropped.store(true, Ordering::SeqCst);
    }
}

fn serve(mut stream: TcpStream, connection: usize, rest: fn([u8; 2]) -> usize, shared: &Shared) -> std::io::Result<()> {
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    loop {
        let mut header = [0; 2];
        stream.read_exact(&mut header)?;
        let mut contents = vec![0; rest(header)];
        stream.read_exact(&mut contents)?;
        let seen = Seen { connection, octets: [&header[..], &contents].concat() };
        if !shared.take(seen, |octets| stream.write_all(octets).is_ok()) {
            return Ok(());
        }
    }
}
