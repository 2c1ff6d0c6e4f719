//! The folder that `expand` writes. Nothing in it that a person has edited is replaced or removed unasked.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use num_bigint::BigUint;
use specline_command::seal::{Seal, Staged};
use specline_command::{Failure, TESTS_FILE, generated_plans, output};
use specline_emit::rust::{self, Links};
use specline_emit::{DIAGRAM_FILE, MATRIX_FILE};
use specline_load::Input;
use specline_plan::{Format, Suite};
use specline_search::CasePlanner;
use specline_source::paths::{beside, real, relative};

const ORIGIN: &str = "-- The cases of ";
const INDEX_FILE: &str = "mod.rs";

/// The first lines of a script: where it comes from, and what it stands on.
pub(crate) fn script_header(input: &Input, spell: impl Fn(&Path) -> String) -> String {
    format!("{ORIGIN}{}\n{}", spell(&input.path).replace(char::is_control, " "), input.files.header(&spell))
}

/// The plan that a generated script says it comes from.
pub fn origin(script: &Path) -> Option<PathBuf> {
    let first = BufReader::new(File::open(script).ok()?.take(1 << 16)).lines().next()?.ok()?;
    Some(beside(script, first.strip_prefix(ORIGIN)?))
}

pub struct Generated {
    pub folder: PathBuf,
    /// Only to find out what is stale.
    pub is_dry_run: bool,
    pub may_overwrite: bool,
    /// The files that were, or in a dry run would be, written or removed.
    pub changed: Vec<PathBuf>,
}

impl Generated {
    /// Refuses an index that may not be replaced. It is for before any plan is expanded.
    pub(crate) fn check_index(&self) -> Result<(), Failure> {
        self.check_replaceable(&self.folder.join(INDEX_FILE))
    }

    /// Refuses a plan's script and tests if they may not be replaced. It is for before the search for its cases.
    pub(crate) fn check_plan(&self, input: &Input) -> Result<(), Failure> {
        let folder = self.folder.join(input.name());
        self.check_replaceable(&folder.join(format!("{}.trig", input.name())))?;
        self.check_replaceable(&folder.join(TESTS_FILE))
    }

    /// Writes a plan's script and tests, and what comes with a search: all, or none.
    pub(crate) fn write_plan(
        &mut self,
        input: &Input,
        suite: &Suite<'_>,
        count: u64,
        director: Option<&CasePlanner<'_>>,
    ) -> Result<(), Failure> {
        let (name, plan) = (input.name(), input.path.display());
        if name.starts_with('.') {
            return Err(Failure::BadInput(format!("the name of {plan} cannot name a folder: it begins with a dot")));
        }
        let (folder, script) = (self.folder.join(&name), format!("{name}.trig"));
        if let Some(other) = origin(&folder.join(&script))
            .filter(|other| other.exists() && real(other) != real(&input.path) && !self.may_overwrite)
        {
            let (folder, other) = (folder.display(), specline_source::paths::tidy(&other));
            return Err(Failure::BadInput(format!(
                "{folder} holds the cases of {}; rename {plan}, or choose another folder with --out",
                other.display()
            )));
        }
        let links = Links { plan: &relative(&input.path, &folder), script: &script, digest: input.digest };
        let cases = self.stage(folder.join(&script), |out| {
            out.write_all(script_header(input, |path| relative(path, &folder)).as_bytes())?;
            suite.print(Format::Trig, BigUint::ZERO..count.into(), out)
        });
        let staged = cases.and_then(|cases| {
            let mut all = vec![
                cases,
                self.stage(folder.join(TESTS_FILE), |out| rust::tests(&input.model, suite, count, &links, out))?,
            ];
            if let Some(((rules, director), diagram)) =
                input.rules.as_ref().zip(director).zip(director.and_then(CasePlanner::diagram))
            {
                let played =
                    suite.cases(BigUint::ZERO..count.into()).map(|case| (director.rehearse(&case).fired, case));
                all.push(self.stage(folder.join(MATRIX_FILE), |out| specline_emit::matrix(rules, played, out))?);
                all.push(self.stage(folder.join(DIAGRAM_FILE), |out| specline_emit::diagram(&diagram, out))?);
            }
            Ok(all)
        });
        let written = staged.and_then(|staged| {
            let is_left_over =
                |file: &PathBuf| staged.iter().all(|own| own.path != *file) && specline_command::seal::is_sealed(file);
            let left_over = [MATRIX_FILE, DIAGRAM_FILE]
                .map(|file| folder.join(file))
                .into_iter()
                .filter(is_left_over)
                .collect_vec();
            self.commit(staged).and_then(|()| self.remove(left_over))
        });
        if written.is_err() && !self.is_dry_run {
            // Only a folder that was made for these files is empty now, and only an empty one goes.
            let _ = fs::remove_dir(&folder);
        }
        written
    }

    /// Removes what was written for plans that are gone.
    pub(crate) fn remove_orphans(&mut self) -> Result<(), Failure> {
        for name in generated_plans(&self.folder) {
            let folder = self.folder.join(&name);
            let files = [folder.join(TESTS_FILE), folder.join(format!("{name}.trig"))];
            if origin(&files[1]).is_none_or(|plan| plan.exists()) {
                continue;
            }
            files.iter().try_for_each(|file| self.check_replaceable(file))?;
            let others = [MATRIX_FILE, DIAGRAM_FILE]
                .map(|file| folder.join(file))
                .into_iter()
                .filter(|file| specline_command::seal::is_sealed(file));
            self.remove(files.into_iter().chain(others).collect())?;
            if !self.is_dry_run {
                // Whatever else is in it is not ours, and keeps it there.
                let _ = fs::remove_dir(&folder);
            }
        }
        Ok(())
    }

    fn remove(&mut self, files: Vec<PathBuf>) -> Result<(), Failure> {
        files.iter().try_for_each(|file| self.check_kind(file))?;
        for file in files.iter().filter(|_| !self.is_dry_run) {
            fs::remove_file(file).map_err(|error| Failure::cannot_write(file, &error))?;
        }
        self.changed.extend(files);
        Ok(())
    }

    /// Writes the module that mounts every plan's tests.
    pub fn write_index(&mut self) -> Result<(), Failure> {
        let plans = generated_plans(&self.folder);
        let staged = self.stage(self.folder.join(INDEX_FILE), |out| {
            rust::index(plans.iter().map(String::as_str), TESTS_FILE, out)
        })?;
        self.commit(vec![staged])
    }

    fn stage(&self, path: PathBuf, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Staged, Failure> {
        self.check_kind(&path)?;
        Staged::new(path.clone(), self.is_dry_run, content).map_err(|error| Failure::cannot_write(&path, &error))
    }

    fn commit(&mut self, staged: Vec<Staged>) -> Result<(), Failure> {
        staged.iter().try_for_each(|file| self.check_unedited(&file.path, file.found))?;
        for file in staged.into_iter().filter(|file| !file.is_current()) {
            let path = file.path.clone();
            file.commit().map_err(|error| Failure::cannot_write(&path, &error))?;
            self.changed.push(path);
        }
        Ok(())
    }

    fn check_replaceable(&self, path: &Path) -> Result<(), Failure> {
        self.check_kind(path)?;
        if self.may_overwrite || self.is_dry_run {
            return Ok(());
        }
        self.check_unedited(path, Seal::of(path).map_err(|error| Failure::cannot_write(path, &error))?)
    }

    fn check_kind(&self, path: &Path) -> Result<(), Failure> {
        output::check_kind(path, self.may_overwrite || self.is_dry_run)
    }

    fn check_unedited(&self, path: &Path, found: Seal) -> Result<(), Failure> {
        match found == Seal::Broken && !self.may_overwrite && !self.is_dry_run {
            true => Err(Failure::BadInput(format!(
                "{} has been edited, so it is left alone; copy it elsewhere if you need it, then add --force",
                path.display()
            ))),
            false => Ok(()),
        }
    }
}
