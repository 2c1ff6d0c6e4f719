//! Serves any [`Agent`] to several managers at once, each on a thread of its own.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use specline_element::Agent;

use crate::agent::{self, MANAGER_TIMEOUT};
use crate::{Layer, LayerFailure, Policy, Socket};

/// A listening agent.
pub struct Server {
    listener: TcpListener,
    policy: Policy,
    stopper: Stopper,
}

/// Ends [`Server::serve`] from another thread.
#[derive(Clone)]
pub struct Stopper {
    address: SocketAddr,
    is_stopped: Arc<AtomicBool>,
}

impl Server {
    /// How many connections it serves at once. Any further one is closed immediately.
    const MAX_CONNECTIONS: usize = 256;

    /// Listens at `address`.
    pub fn bind(address: impl ToSocketAddrs, policy: Policy) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        Ok(Self { stopper: Stopper { address: listener.local_addr()?, is_stopped: Arc::default() }, listener, policy })
    }

    /// The address at which it listens. If it was bound to port 0, this has the port that the system chose.
    pub fn address(&self) -> SocketAddr {
        self.stopper.address
    }

    /// A handle with which another thread can stop the server.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Serves until it is stopped. `open` makes the agent for each association, given the manager's encoded AE title.
    /// `report` is called for each connection that ends without a release.
    pub fn serve<A: Agent>(
        &self,
        open: impl Fn(Option<Vec<u8>>) -> A + Sync,
        report: impl Fn(SocketAddr, LayerFailure) + Sync,
    ) {
        let stop = &*self.stopper.is_stopped;
        let connections = AtomicUsize::new(0);
        let attend = |stream, peer| {
            let socket = Socket::new(stream, MANAGER_TIMEOUT).map_err(|error| Layer::Tcp.failure(error.to_string()));
            if let Err(failure) = socket.and_then(|socket| agent::serve(socket, &self.policy, stop, &open)) {
                report(peer, failure);
            }
            connections.fetch_sub(1, Ordering::Relaxed);
        };
        thread::scope(|scope| {
            loop {
                let accepted = self.listener.accept();
                if stop.load(Ordering::Relaxed) {
                    break;
                }
                let Ok((stream, peer)) = accepted else {
                    // The process is probably out of file descriptors. Some will be freed as connections end.
                    thread::sleep(Duration::from_millis(50));
                    continue;
                };
                let has_room = connections.fetch_add(1, Ordering::Relaxed) < Self::MAX_CONNECTIONS;
                if !has_room || thread::Builder::new().spawn_scoped(scope, move || attend(stream, peer)).is_err() {
                    connections.fetch_sub(1, Ordering::Relaxed);
                    report(peer, Layer::Tcp.failure("there are too many connections to take another"));
                }
            }
        });
    }
}

impl Stopper {
    /// Makes the server abort its associations and return.
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        // Only a connection can wake a thread that is blocked in `accept`. If this fails, the server has already gone.
        let _ = TcpStream::connect_timeout(&address, Duration::from_secs(1));
    }
}
