//! A `simulate` in a process of its own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use wait4::Wait4;

use crate::{Bed, Cost};

pub(crate) struct Served {
    child: Option<Child>,
    pub address: String,
}

impl Served {
    pub(crate) fn start(bed: &Bed, plan: &str) -> Result<Self> {
        let mut command = Command::from(bed.specline().args(["simulate", plan, "--listen", "0"]));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (output, mut served) = (child.stdout.take(), Self { child: Some(child), address: String::new() });
        let line =
            BufReader::new(output.context("no output")?).lines().next().context("`simulate` did not start")??;
        served.address = line.rsplit("cmip://").next().unwrap_or_default().to_owned();
        Ok(served)
    }

    /// Ends it, and gives what it took.
    pub(crate) fn stop(mut self) -> Result<Cost> {
        let mut child = self.child.take().context("it has ended")?;
        child.kill()?;
        Ok(child.wait4()?.rusage.into())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.take().map(|mut child| child.kill().and_then(|()| child.wait()));
    }
}
