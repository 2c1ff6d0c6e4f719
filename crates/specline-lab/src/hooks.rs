//! Runs the lab's own commands. One resets the equipment. Others replace actions, for example by driving a test set.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use specline_asn1::ber;
use specline_element::{Reply, Request, RigError, Service};
use specline_gdmo::{Action, Model};

use crate::Target;

const USUAL_RESET_LIMIT: u32 = 3;
const USUAL_RESET_WAIT: Duration = Duration::from_secs(15 * 60);
const POLL: Duration = Duration::from_millis(5);

/// A program and its arguments. It runs in the folder of lab.toml, with no shell.
#[derive(Clone, Debug)]
pub struct Hook {
    program: String,
    arguments: Vec<String>,
    folder: PathBuf,
}

impl Hook {
    pub(crate) fn new(words: &[String], folder: &Path) -> Option<Self> {
        let (program, arguments) = words.split_first()?;
        Some(Self { program: program.clone(), arguments: arguments.into(), folder: folder.into() })
    }

    /// Runs the program with these extra environment variables, and kills it if it takes longer than `limit`.
    pub fn run(&self, variables: &[(&str, String)], limit: Duration) -> Result<(), RigError> {
        let Self { program, arguments, folder } = self;
        let failed = |why: String| RigError::own(format!("the lab's command `{program}` {why}"));
        let mut command = Command::new(if program.contains('/') { folder.join(program) } else { program.into() });
        command.args(arguments).envs(variables.iter().cloned()).current_dir(folder);
        command.stdin(Stdio::null()).stdout(std::io::stderr());
        let mut child = command.spawn().map_err(|error| failed(format!("cannot be started: {error}")))?;
        let started = Instant::now();
        loop {
            match child.try_wait().map_err(|error| failed(format!("cannot be waited for: {error}")))? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => return Err(failed(format!("ended with {status}"))),
                None if started.elapsed() < limit => std::thread::sleep(POLL),
                None => {
                    // The kill fails harmlessly if the program has just ended.
                    let _ = child.kill().and_then(|()| child.wait());
                    return Err(failed(format!("did not end within {limit:?}")));
                }
            }
        }
    }
}

/// How a lab brings back equipment that has stopped answering.
#[derive(Clone, Debug, Default)]
pub struct Recovery {
    /// The command that resets the equipment.
    pub reset: Option<Hook>,
    /// How many resets one run may make.
    pub limit: u32,
    /// How long the command may take. The equipment may then take as long again to answer.
    pub wait: Duration,
}

impl Recovery {
    pub(crate) fn new(reset: Option<Hook>, limit: Option<u32>, wait: Option<Duration>) -> Self {
        let wait = wait.or(reset.as_ref().map(|_| USUAL_RESET_WAIT)).unwrap_or_default();
        Self { reset, limit: limit.unwrap_or(USUAL_RESET_LIMIT), wait }
    }
}

/// Runs the target's command for an action, in place of sending the request. Returns `None` if there is no such
/// command.
pub(crate) fn run_for_action(
    target: &Target,
    model: &Model,
    request: &Request,
) -> Option<Result<Vec<Reply>, RigError>> {
    let Service::Action { action, information } = &request.service else { return None };
    let mut editions = model.registered_as::<Action>(action).iter().map(|&id| &model[id]);
    let (action, hook) = editions.find_map(|edition| Some((edition, target.commands.get(edition.head.name())?)))?;
    if !matches!(action.reply, Ok(None)) {
        let name = action.head.name();
        return Some(Err(RigError::own(format!("a command cannot stand in for `{name}`, which has a reply syntax"))));
    }
    if request.is_scoped() {
        let name = action.head.name();
        return Some(Err(RigError::own(format!("a command cannot stand in for `{name}` on a scoped line"))));
    }
    let information_text = || {
        let ty = action.information.clone().ok()??;
        let value = ber::decode(&model.schema, ty, information.as_ref()?).ok()?;
        Some(model.value_to_string(ty, &value))
    };
    let variables = [
        ("SPECLINE_OBJECT", model.name_to_string(&request.name)),
        ("SPECLINE_INFORMATION", information_text().unwrap_or_default()),
    ];
    Some(hook.run(&variables, target.timeout).map(|()| vec![Reply::default()]))
}
