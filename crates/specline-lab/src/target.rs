//! A piece of equipment, and how to reach it.

use std::collections::BTreeMap;
use std::fmt;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::time::Duration;

use specline_cmip::ManagerProfile;
use specline_link::AdapterAddress;
use specline_source::Span;

use crate::{Hook, LocalForm, Lock, MessageSettings, Recovery, Risks, shared_files};

/// RFC 1006's port.
const CMIP_PORT: u16 = 102;

/// Something to send triggers to, other than the built-in simulator.
#[derive(Clone, Debug)]
pub struct Target {
    /// Its name in lab.toml, or its address.
    pub name: String,
    /// The lab.toml that names it.
    pub lab_file: Option<PathBuf>,
    /// Its protocol and address.
    pub route: Route,
    /// How long it may take to connect, and for each reply.
    pub timeout: Duration,
    /// The least time from one reply to the next request.
    pub pace: Duration,
    /// How the messages of VALUE lines are exchanged with it.
    pub messages: MessageSettings,
    /// What the lab has consented to.
    pub allowed: Risks,
    /// An additional lock file, which several machines can share.
    pub lock_file: Option<PathBuf>,
    /// How long to wait for someone else's case to end.
    pub lock_timeout: Duration,
    /// What to do when it stops answering.
    pub recovery: Recovery,
    /// The commands that are run in place of actions, by each action's label.
    pub commands: BTreeMap<String, Hook>,
    /// The default object of each class, for spec-lines with no `AT`. Each item has the class's label, the object's
    /// name, and the place of that name in lab.toml.
    pub objects: Vec<(String, String, Span)>,
    /// Whether plans name objects relative to the top object, and requests go out in the local form.
    pub local_names: bool,
    /// The global name of the top object, and its place in lab.toml.
    pub top: Option<(String, Span)>,
    /// The local identifiers that the element uses in place of registrations.
    pub local_forms: Vec<LocalForm>,
}

/// How a [`Target`] is reached.
#[derive(Clone, Debug)]
pub enum Route {
    /// By CMIP, at `host:port`.
    Cmip(String, Box<ManagerProfile>),
    /// Through an adapter, by JSON lines. At a TCP or UDP address there may instead be a device, which takes bare
    /// messages: see [`Target::takes_bare_messages`].
    Adapter(AdapterAddress),
}

impl Route {
    /// Parses `cmip://host:port`, `tcp://host:port`, `udp://host:port` or `unix:path`. A path is relative to `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, String> {
        let unknown = || {
            "an address is `cmip://host:port`, or for an adapter or a device `tcp://host:port`, `udp://host:port` or `unix:path`"
                .into()
        };
        match text.split_once(':').ok_or_else(unknown)? {
            ("cmip", rest) => Ok(Self::Cmip(host_and_port(rest, Some(CMIP_PORT))?, Box::default())),
            ("tcp", rest) => Ok(Self::Adapter(AdapterAddress::Tcp(host_and_port(rest, None)?))),
            ("udp", rest) => Ok(Self::Adapter(AdapterAddress::Udp(host_and_port(rest, None)?))),
            ("unix", path) if !path.is_empty() => {
                Ok(Self::Adapter(AdapterAddress::Unix(folder.join(path.strip_prefix("//").unwrap_or(path)))))
            }
            _ => Err(unknown()),
        }
    }

    /// The path of the file with this extension that all users of this machine share for the element.
    pub fn shared_file(&self, extension: &str) -> PathBuf {
        let digest = xxhash_rust::xxh3::xxh3_64(self.identity().as_bytes());
        shared_files::folder().join(format!("{digest:016x}.{extension}"))
    }

    /// A text that is the same for every spelling of the route, such as `localhost:102` and `127.0.0.1:102`.
    fn identity(&self) -> String {
        match self {
            Self::Cmip(address, _) | Self::Adapter(AdapterAddress::Tcp(address) | AdapterAddress::Udp(address)) => {
                let canonical = |own: SocketAddr| SocketAddr::new(own.ip().to_canonical(), own.port());
                let resolved = address.to_socket_addrs().ok().and_then(|all| all.map(canonical).min());
                resolved.map_or_else(|| address.clone(), |address| address.to_string())
            }
            Self::Adapter(AdapterAddress::Unix(path)) => canonical(path),
            Self::Adapter(AdapterAddress::Command { words, folder }) => {
                let words = words.iter().map(|word| word.trim_start_matches("./"));
                format!("{} {:?}", canonical(folder), words.collect::<Vec<_>>())
            }
        }
    }
}

fn canonical(path: &Path) -> String {
    path.canonicalize().as_deref().unwrap_or(path).display().to_string()
}

fn host_and_port(text: &str, usual_port: Option<u16>) -> Result<String, String> {
    let text = text.strip_prefix("//").unwrap_or_default().trim_end_matches('/');
    let (host, port) = match text.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')) {
        Some((host, port)) => (host, port.parse().ok().filter(|&port| port != 0)),
        None => (text, usual_port),
    };
    match port {
        _ if text.contains('@') => Err("an address holds no user or password: name their variables in lab.toml".into()),
        Some(port) if !host.is_empty() && !host.contains(['/', ' ']) => Ok(format!("{host}:{port}")),
        _ => Err("expected `//host:port`, with a port from 1 to 65535".into()),
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cmip(address, _) => write!(f, "cmip://{address}"),
            Self::Adapter(address) => write!(f, "{address}"),
        }
    }
}

impl Target {
    /// Creates a target with the default timeouts, no pacing and no consent.
    pub fn new(name: &str, route: Route) -> Self {
        Self {
            name: name.to_owned(),
            lab_file: None,
            route,
            timeout: ManagerProfile::default().timeout,
            pace: Duration::ZERO,
            messages: MessageSettings::default(),
            allowed: Risks::default(),
            lock_file: None,
            lock_timeout: Duration::from_secs(60),
            recovery: Recovery::default(),
            commands: BTreeMap::new(),
            objects: vec![],
            local_names: false,
            top: None,
            local_forms: vec![],
        }
    }

    /// Its lock, which all routes to the same address share.
    pub fn lock(&self) -> Lock {
        let paths = [self.route.shared_file("lock")].into_iter().chain(self.lock_file.clone());
        Lock::new(paths, self.lock_timeout)
    }
}

/// Writes the target's name and its address, or only the address if it has no other name.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.contains(':') { write!(f, "{}", self.route) } else { write!(f, "{} ({})", self.name, self.route) }
    }
}
