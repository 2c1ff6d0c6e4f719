//! The folder that `expand` writes. A file that a person has edited is replaced or removed only with `--force`.

use std::fs;
use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use num_bigint::BigUint;
use specline_command::seal::{Seal, StagedFile};
use specline_command::{Failure, TESTS_FILE, counted, generated_plans, output};
use specline_emit::rust::{self, Links};
use specline_emit::{DIAGRAM_FILE, MATRIX_FILE};
use specline_load::LoadedInput;
use specline_plan::{ExpandedPlan, Format};
use specline_search::CasePlanner;
use specline_source::paths::{beside, real, relative, spelled, tidy};
use specline_source::{Disk, Sources};

const ORIGIN: &str = "-- The cases of ";
const INDEX_FILE: &str = "mod.rs";

/// The first lines of a script, which name its plan and the files that it uses. `spell` writes each path.
pub(crate) fn script_header(input: &LoadedInput, spell: impl Fn(&Path) -> String) -> String {
    format!("{ORIGIN}{}\n{}", spell(&input.path).replace(char::is_control, " "), input.files.header(&spell))
}

/// The first lines of a script that holds only `count` of the plan's cases. They do not pass for those of a generated
/// script, which has all.
pub(crate) fn selection_header(input: &LoadedInput, count: u64, whole: &BigUint) -> String {
    let plan = spelled(&input.path).replace(char::is_control, " ");
    format!("-- {count} of the {whole} cases of {plan}, selected with --case\n{}", input.files.header(spelled))
}

/// Reads the path of the plan from the first line of a generated script. It is `None` for any other file.
pub fn plan_of_script(script: &Path) -> Option<PathBuf> {
    let first = Disk.stream(script).ok()?.take(1 << 16).lines().next()?.ok()?;
    Some(beside(script, first.strip_prefix(ORIGIN)?))
}

/// Writes the module that includes the tests of every plan in a generated folder, without expanding any plan.
pub fn write_index(folder: PathBuf) -> Result<(), Failure> {
    GeneratedFolder { folder, is_dry_run: false, may_overwrite: false, changed: vec![] }.write_index()
}

/// The generated folder, which has a folder for each plan and an index of them.
pub(crate) struct GeneratedFolder {
    pub folder: PathBuf,
    /// Whether to write nothing, and only find out which files are stale.
    pub is_dry_run: bool,
    /// Whether edited files and symbolic links may be replaced.
    pub may_overwrite: bool,
    /// The files that were, or in a dry run would be, written or removed.
    pub changed: Vec<PathBuf>,
}

impl GeneratedFolder {
    /// Fails if the index may not be replaced. Call it before expanding any plan.
    pub(crate) fn check_index(&self) -> Result<(), Failure> {
        self.check_replaceable(&self.folder.join(INDEX_FILE))
    }

    /// Fails if a plan's script or tests may not be replaced. Call it before searching for the plan's cases.
    pub(crate) fn check_plan(&self, input: &LoadedInput) -> Result<(), Failure> {
        let folder = self.folder.join(input.name());
        self.check_replaceable(&folder.join(format!("{}.trig", input.name())))?;
        self.check_replaceable(&folder.join(TESTS_FILE))
    }

    /// Writes a plan's script and tests, and the matrix and diagram of a search over rules. It writes all or none.
    pub(crate) fn write_plan(
        &mut self,
        input: &LoadedInput,
        suite: &ExpandedPlan<'_>,
        count: u64,
        director: Option<&CasePlanner<'_>>,
    ) -> Result<(), Failure> {
        let name = input.name();
        let plan = input.path.display();
        if name.starts_with('.') {
            return Err(Failure::BadInput(format!("the name of {plan} cannot name a folder: it begins with a dot")));
        }
        let folder = self.folder.join(&name);
        if let Some(other) = plan_of_script(&folder.join(format!("{name}.trig")))
            && other.exists()
            && real(&other) != real(&input.path)
            && !self.may_overwrite
        {
            return Err(Failure::BadInput(format!(
                "{} holds the cases of {}; rename {plan}, or choose another folder with --out",
                folder.display(),
                tidy(&other).display()
            )));
        }
        let written = self.stage_plan(&folder, input, suite, count, director).and_then(|staged| {
            let mut outdated = sealed_search_files(&folder);
            outdated.retain(|path| staged.iter().all(|file| file.path != *path));
            self.commit(staged)?;
            self.remove(outdated)
        });
        if written.is_err() && !self.is_dry_run {
            // This succeeds only if the folder is empty, which means that it was made for these files.
            let _ = fs::remove_dir(&folder);
        }
        written
    }

    /// Writes a plan's files under temporary names in its `folder`.
    fn stage_plan(
        &self,
        folder: &Path,
        input: &LoadedInput,
        suite: &ExpandedPlan<'_>,
        count: u64,
        director: Option<&CasePlanner<'_>>,
    ) -> Result<Vec<StagedFile>, Failure> {
        let script = format!("{}.trig", input.name());
        let links = Links { plan: &relative(&input.path, folder), script: &script, digest: input.digest };
        let cases = self.stage(folder.join(&script), |out| {
            out.write_all(script_header(input, |path| relative(path, folder)).as_bytes())?;
            suite.print(Format::Trig, BigUint::ZERO..count.into(), out)
        })?;
        let tests = self.stage(folder.join(TESTS_FILE), |out| rust::tests(&input.model, suite, count, &links, out))?;
        let mut staged = vec![cases, tests];
        if let Some(director) = director
            && let Some(diagram) = director.diagram()
            && let Some(rules) = &input.rules
        {
            let played = suite.cases(BigUint::ZERO..count.into()).map(|case| (director.rehearse(&case).fired, case));
            staged.push(self.stage(folder.join(MATRIX_FILE), |out| specline_emit::matrix(rules, played, out))?);
            staged.push(self.stage(folder.join(DIAGRAM_FILE), |out| specline_emit::diagram(&diagram, out))?);
        }
        Ok(staged)
    }

    /// Removes what was written for plans that are gone.
    pub(crate) fn remove_orphans(&mut self) -> Result<(), Failure> {
        for name in generated_plans(&self.folder) {
            let folder = self.folder.join(&name);
            let script = folder.join(format!("{name}.trig"));
            if plan_of_script(&script).is_none_or(|plan| plan.exists()) {
                continue;
            }
            let mut files = vec![folder.join(TESTS_FILE), script];
            files.iter().try_for_each(|file| self.check_replaceable(file))?;
            files.extend(sealed_search_files(&folder));
            self.remove(files)?;
            if !self.is_dry_run {
                // This fails if the user keeps other files in the folder, which then stays.
                let _ = fs::remove_dir(&folder);
            }
        }
        Ok(())
    }

    /// Says how many files were removed, and what the index lists.
    pub(crate) fn summary(&self) -> String {
        let index = self.folder.join(INDEX_FILE);
        let removed = counted(self.changed.iter().filter(|path| **path != index).count(), "generated file");
        let listed = counted(generated_plans(&self.folder).len(), "plan");
        format!("{removed} removed, and {} lists {listed}", index.display())
    }

    fn remove(&mut self, files: Vec<PathBuf>) -> Result<(), Failure> {
        files.iter().try_for_each(|file| self.check_kind(file))?;
        if !self.is_dry_run {
            for file in &files {
                fs::remove_file(file).map_err(|error| Failure::cannot_write(file, &error))?;
            }
        }
        self.changed.extend(files);
        Ok(())
    }

    /// Writes the module that includes every plan's tests.
    pub(crate) fn write_index(&mut self) -> Result<(), Failure> {
        let plans = generated_plans(&self.folder);
        let staged = self.stage(self.folder.join(INDEX_FILE), |out| {
            rust::index(plans.iter().map(String::as_str), TESTS_FILE, out)
        })?;
        self.commit(vec![staged])
    }

    fn stage(
        &self,
        path: PathBuf,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<StagedFile, Failure> {
        self.check_kind(&path)?;
        StagedFile::new(path.clone(), self.is_dry_run, content).map_err(|error| Failure::cannot_write(&path, &error))
    }

    fn commit(&mut self, staged: Vec<StagedFile>) -> Result<(), Failure> {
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
        if found == Seal::Broken && !self.may_overwrite && !self.is_dry_run {
            return Err(Failure::BadInput(format!(
                "{} has been edited, so it is left alone; copy it elsewhere if you need it, then add --force",
                path.display()
            )));
        }
        Ok(())
    }
}
/// The matrix and the diagram in a plan's folder, if they are there and unedited.
fn sealed_search_files(folder: &Path) -> Vec<PathBuf> {
    let paths = [MATRIX_FILE, DIAGRAM_FILE].map(|file| folder.join(file));
    paths.into_iter().filter(|path| specline_command::seal::is_sealed(path)).collect_vec()
}
