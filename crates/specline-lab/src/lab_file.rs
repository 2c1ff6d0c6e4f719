//! Reads lab.toml, which holds the named targets and the options for exports.
//!
//! The file never holds a secret. It names the environment variables that do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use specline_asn1::{Oid, ber};
use specline_case::notation::duration;
use specline_cmip::forms::IdentifierKind;
use specline_cmip::{Credentials, Endpoint, External, ManagerProfile, Title, Units};
use specline_link::AdapterAddress;
use specline_source::parse::whole;
use specline_source::{Diagnostic, Dialect, Disk, Outcome, Phrase, SourceFile, Sources, Topic, listing};
use toml::Spanned;

use crate::{Hook, LocalForm, MessageSettings, Protocol, Recovery, Risk, Route, Target, read_settings};

/// The contents of a lab.toml.
pub struct Lab {
    source: Arc<SourceFile>,
    entries: BTreeMap<String, Spanned<TargetEntry>>,
    /// The `[export]` table, which holds the options for the lab's templates.
    pub export: toml::Table,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LabContents {
    #[serde(default)]
    targets: BTreeMap<String, Spanned<TargetEntry>>,
    #[serde(default)]
    export: toml::Table,
}

type Text = Spanned<String>;

/// One `[targets.NAME]` table, as it is written.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct TargetEntry {
    address: Option<Text>,
    command: Option<Vec<String>>,
    timeout: Option<Text>,
    pace: Option<Text>,
    protocol: Option<Spanned<Protocol>>,
    length_prefix: Option<Spanned<usize>>,
    silence: Option<Text>,
    settle: Option<Text>,
    allow: Vec<Text>,
    lock: Option<PathBuf>,
    lock_timeout: Option<Text>,
    reset: Vec<String>,
    reset_limit: Option<u32>,
    reset_wait: Option<Text>,
    commands: BTreeMap<String, Spanned<Vec<String>>>,
    objects: BTreeMap<String, Text>,
    called: EndpointEntry,
    calling: EndpointEntry,
    context: Option<Text>,
    units: Option<Vec<Text>>,
    local_names: bool,
    top: Option<Text>,
    local_forms: LocalForms,
    password_env: Option<Text>,
    access_control: Option<SecretEntry>,
    access_control_on_requests: bool,
    user_info: Option<SecretEntry>,
}

type NumberTable = BTreeMap<String, Spanned<i64>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LocalForms {
    classes: NumberTable,
    attributes: NumberTable,
    actions: NumberTable,
    notifications: NumberTable,
}

/// The `called` or `calling` table of a target.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct EndpointEntry {
    tsel: Option<Text>,
    ssel: Option<Text>,
    psel: Option<Text>,
    title: Option<Text>,
    qualifier: Option<Spanned<QualifierEntry>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a number, or the hexadecimal BER of a relative name")]
enum QualifierEntry {
    Number(u32),
    Encoded(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SecretEntry {
    syntax: Text,
    env: Text,
}

/// Looks a variable up in the environment.
type Environment<'e> = &'e dyn Fn(&str) -> Option<String>;

impl Lab {
    /// The file's name, in the folder of the plans.
    pub const FILE_NAME: &str = "lab.toml";

    /// Reads the file. If it does not exist, the lab has no named targets.
    pub fn read(path: &Path) -> Outcome<Self> {
        Self::parse(if path.exists() { Disk.read(path)? } else { SourceFile::new(path, "") })
    }

    /// Parses a file that has already been read.
    pub fn parse(source: Arc<SourceFile>) -> Outcome<Self> {
        let (LabContents { targets, export }, source) = read_settings(source).map_err(without_password)?;
        Ok(Self { source, entries: targets, export })
    }

    /// The first mistake in each target. The variables that hold secrets need not be set.
    pub fn problems(&self) -> Vec<Diagnostic> {
        /// The BER of NULL, which is a valid value for every kind of secret.
        const SECRET: &str = "0500";
        self.entries.keys().filter_map(|name| self.target_in(name, &|_| Some(SECRET.into())).err()).collect()
    }

    /// Looks up a target by its name, or parses its address. Secrets come from this process's environment.
    pub fn target(&self, name: &str) -> Outcome<Target> {
        self.target_in(name, &|variable| std::env::var(variable).ok())
    }

    /// Like [`Lab::target`], but takes the secrets from `environment`.
    pub fn target_in(&self, name: &str, environment: Environment<'_>) -> Outcome<Target> {
        let path = self.source.path();
        match self.entries.get(name) {
            Some(entry) => self.resolve(name, entry, environment),
            None if name.contains(':') => Route::parse(name, Path::new(""))
                .map(|route| Target::new(name, route))
                .map_err(|message| Diagnostic::in_file(Path::new("the target"), message)),
            None if self.entries.is_empty() => Err(Diagnostic::in_file(path, format!("no target is named `{name}`"))
                .hint(format!("add `[targets.{name}]` with an `address` to this file, or give `cmip://host:port`"))),
            None => Err(Diagnostic::in_file(path, format!("no target is named `{name}`"))
                .hint(format!("it has {}", listing(self.entries.keys(), "and")))),
        }
    }

    fn error<T>(&self, at: &Spanned<T>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Topic::Value, &self.source.span(at.span()), message)
    }

    /// Parses a string of the file. An error points at that string.
    fn value<T>(&self, text: &Text, read: impl FnOnce(&str) -> Result<T, String>) -> Outcome<T> {
        read(text.get_ref()).map_err(|message| self.error(text, message))
    }

    fn optional<T>(&self, text: &Option<Text>, read: impl FnOnce(&str) -> Result<T, String>) -> Outcome<Option<T>> {
        text.as_ref().map(|text| self.value(text, read)).transpose()
    }

    fn resolve(&self, name: &str, placed: &Spanned<TargetEntry>, environment: Environment<'_>) -> Outcome<Target> {
        let entry = placed.get_ref();
        let folder = std::path::absolute(self.source.path())
            .ok()
            .and_then(|path| Some(path.parent()?.to_owned()))
            .unwrap_or_default();
        let mut route = match (&entry.address, &entry.command) {
            (Some(address), None) => self.value(address, |text| Route::parse(text, &folder))?,
            (None, Some(words)) if !words.is_empty() => {
                Route::Adapter(AdapterAddress::Command { words: words.clone(), folder: folder.clone() })
            }
            _ => return Err(self.error(placed, "a target has either an `address` or a `command`")),
        };
        if let Route::Cmip(_, profile) = &mut route {
            **profile = self.profile(entry, environment)?;
        }
        let defaults = Target::new(name, route);
        let placed_object =
            |(class, name): (&String, &Text)| (class.clone(), name.get_ref().clone(), self.source.span(name.span()));
        let hook = |(label, words): (&String, &Spanned<Vec<String>>)| match Hook::new(words.get_ref(), &folder) {
            Some(hook) => Ok((label.clone(), hook)),
            None => Err(self.error(words, "this command is empty; it must name a program")),
        };
        Ok(Target {
            lab_file: Some(self.source.path().to_owned()),
            timeout: self.optional(&entry.timeout, read_timeout)?.unwrap_or(defaults.timeout),
            pace: self.optional(&entry.pace, read_time)?.unwrap_or(defaults.pace),
            messages: self.message_settings(entry, &defaults.route)?,
            allowed: entry.allow.iter().map(|word| self.value(word, str::parse::<Risk>)).collect::<Outcome<_>>()?,
            lock_file: entry.lock.as_ref().map(|path| folder.join(path)),
            lock_timeout: self.optional(&entry.lock_timeout, read_time)?.unwrap_or(defaults.lock_timeout),
            recovery: Recovery::new(
                Hook::new(&entry.reset, &folder),
                entry.reset_limit,
                self.optional(&entry.reset_wait, read_time)?,
            ),
            commands: entry.commands.iter().map(hook).collect::<Outcome<_>>()?,
            objects: entry.objects.iter().map(placed_object).collect(),
            local_names: entry.local_names,
            top: entry.top.as_ref().map(|name| (name.get_ref().clone(), self.source.span(name.span()))),
            local_forms: self.local_forms(&entry.local_forms)?,
            ..defaults
        })
    }

    fn message_settings(&self, entry: &TargetEntry, route: &Route) -> Outcome<MessageSettings> {
        let is_tcp = matches!(route, Route::Adapter(AdapterAddress::Tcp(_)));
        let is_udp = matches!(route, Route::Adapter(AdapterAddress::Udp(_)));
        if let Some(protocol) = entry.protocol.as_ref().filter(|_| !is_tcp && !is_udp) {
            return Err(self.error(protocol, "`protocol` is only for a `tcp://` or `udp://` address"));
        }
        let protocol = entry.protocol.as_ref().map(|protocol| *protocol.get_ref());
        let length_prefix = match &entry.length_prefix {
            Some(octets) if !is_tcp || protocol == Some(Protocol::Adapter) => {
                return Err(self.error(octets, "`length-prefix` is only for bare messages over TCP"));
            }
            Some(octets) if !(1..=4).contains(octets.get_ref()) => {
                return Err(self.error(octets, "a length prefix has from 1 to 4 octets"));
            }
            octets => octets.as_ref().map(|octets| *octets.get_ref()),
        };
        let defaults = MessageSettings::default();
        Ok(MessageSettings {
            protocol: protocol.or(length_prefix.map(|_| Protocol::Bare)),
            length_prefix: length_prefix.unwrap_or(defaults.length_prefix),
            silence: self.optional(&entry.silence, read_timeout)?.unwrap_or(defaults.silence),
            settle: self.optional(&entry.settle, read_time)?.unwrap_or(defaults.settle),
        })
    }

    fn local_forms(&self, tables: &LocalForms) -> Outcome<Vec<LocalForm>> {
        let mut forms = vec![];
        for (kind, numbers) in [
            (IdentifierKind::Class, &tables.classes),
            (IdentifierKind::Attribute, &tables.attributes),
            (IdentifierKind::Action, &tables.actions),
            (IdentifierKind::Notification, &tables.notifications),
        ] {
            let mut labels = BTreeMap::new();
            for (label, placed) in numbers {
                let number = *placed.get_ref();
                if let Some(other) = labels.insert(number, label) {
                    return Err(self.error(placed, format!("{number} already stands for `{other}`")));
                }
                forms.push(LocalForm { kind, label: label.clone(), number, place: self.source.span(placed.span()) });
            }
        }
        Ok(forms)
    }

    fn profile(&self, entry: &TargetEntry, environment: Environment<'_>) -> Outcome<ManagerProfile> {
        // The user may have written the secret in place of a variable's name, so the message gives only the line
        // number.
        let variable = |name: &Text| {
            environment(name.get_ref()).ok_or_else(|| {
                let line = self.source.span(name.span()).line();
                Diagnostic::in_file(self.source.path(), format!("the variable that line {line} names is not set"))
            })
        };
        let external = |secret: &SecretEntry| {
            let value = read_ber(variable(&secret.env)?.trim())
                .map_err(|_| self.error(&secret.env, "this variable does not hold one BER value in hexadecimal"))?;
            Ok::<_, Diagnostic>(External { syntax: self.value(&secret.syntax, str::parse)?, value })
        };
        let add_unit = |units: Units, name: &Text| {
            let unknown = || self.error(name, format!("a functional unit is {}", listing(Units::NAMES, "or")));
            units.with(name.get_ref()).ok_or_else(unknown)
        };
        let defaults = ManagerProfile::default();
        let calling = self.endpoint(&entry.calling)?;
        Ok(ManagerProfile {
            called: self.endpoint(&entry.called)?,
            calling: Endpoint { title: calling.title.clone().or(defaults.calling.title), ..calling },
            context: self.optional(&entry.context, str::parse)?.unwrap_or(defaults.context),
            units: match &entry.units {
                Some(names) => names.iter().try_fold(Units::default(), add_unit)?,
                None => defaults.units,
            },
            credentials: Credentials {
                password: entry.password_env.as_ref().map(variable).transpose()?.map(String::into_bytes),
                access_control: entry.access_control.as_ref().map(external).transpose()?,
                user_info: entry.user_info.as_ref().map(external).transpose()?,
            },
            access_control_on_requests: entry.access_control_on_requests,
            timeout: defaults.timeout,
        })
    }

    fn endpoint(&self, end: &EndpointEntry) -> Outcome<Endpoint> {
        let selector = |text| Ok::<_, Diagnostic>(self.optional(text, read_selector)?.unwrap_or_default());
        let title = match (&end.title, end.qualifier.as_ref().map(|placed| (placed, placed.get_ref()))) {
            (None, None) => None,
            (None, Some((placed, _))) => return Err(self.error(placed, "a qualifier needs a `title`")),
            (Some(title), Some((_, &QualifierEntry::Number(number)))) => {
                Some(Title::numeric(&self.value(title, str::parse::<Oid>)?, Some(number)))
            }
            (Some(title), None) if title.get_ref().contains('.') => {
                Some(Title::numeric(&self.value(title, str::parse::<Oid>)?, None))
            }
            (Some(title), None) => Some(Title { process: self.value(title, read_ber)?, qualifier: None }),
            (Some(title), Some((placed, QualifierEntry::Encoded(digits)))) => Some(Title {
                process: self.value(title, read_ber)?,
                qualifier: Some(read_ber(digits).map_err(|message| self.error(placed, message))?),
            }),
        };
        Ok(Endpoint {
            transport: selector(&end.tsel)?,
            session: selector(&end.ssel)?,
            presentation: selector(&end.psel)?,
            title,
        })
    }
}

/// A diagnostic normally shows its line. If that line sets `password`, this replaces it with one that does not.
fn without_password(problem: Diagnostic) -> Diagnostic {
    let source = problem.span.file();
    let number = problem.span.line();
    let line = source.text().lines().nth(number - 1).unwrap_or_default();
    if line.split('=').next().is_none_or(|key| key.trim() != "password") {
        return problem;
    }
    Diagnostic::in_file(source.path(), format!("line {number} holds a password"))
        .hint("put it in an environment variable, and name that with `password-env`")
}

fn read_timeout(text: &str) -> Result<Duration, String> {
    let time = read_time(text)?;
    if time.is_zero() { Err("a timeout cannot be 0".into()) } else { Ok(time) }
}

fn read_time(text: &str) -> Result<Duration, String> {
    whole(&Phrase::lex(&SourceFile::new("", text), Dialect::Plan), duration).map_err(|problem| problem.message.clone())
}

/// Parses a selector: hexadecimal digits, or text in double quotes as in RFC 1278.
fn read_selector(text: &str) -> Result<Vec<u8>, String> {
    const LONGEST: usize = 32;
    let quoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).map(Vec::from);
    quoted.or_else(|| hex::decode(text).ok()).filter(|octets| octets.len() <= LONGEST).ok_or_else(|| {
        format!("a selector is up to {LONGEST} octets: in hexadecimal as in \"0001\", or as text as in '\"Q3\"'")
    })
}

fn read_ber(digits: &str) -> Result<Vec<u8>, String> {
    let octets = hex::decode(digits).ok().filter(|octets| ber::Reader::new(octets).only().is_ok());
    octets.ok_or_else(|| "expected one BER value in hexadecimal".into())
}
