//! Shows the coverage of a model as text and as a page. It is also the form of the JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, Write};

use itertools::Itertools;
use minijinja::context;
use serde::Serialize;

use crate::{ItemKind, LinePurpose, RunResult};

/// An item, and what is known of it.
#[derive(Clone, Debug, Serialize)]
pub struct ItemRow {
    /// Its class.
    pub class: String,
    /// What sort of item it is.
    pub kind: ItemKind,
    /// The label of its class, attribute, action, notification or name binding.
    pub name: String,
    /// The verb, for an attribute or a name binding.
    pub operation: Option<&'static str>,
    /// For an alternative, its path in the value.
    pub path: Option<String>,
    /// The plans that test it.
    pub tested_by: BTreeSet<String>,
    /// The other sorts of line that reach it.
    pub also_in: BTreeSet<LinePurpose>,
    /// What the runs showed, if there are runs and some plan tests it.
    pub result: Option<RunResult>,
}

/// The counts for one sort of item.
#[derive(Default, Serialize)]
struct Totals {
    items: usize,
    tested: usize,
    untested: usize,
    passed: usize,
    failed: usize,
}

/// The coverage of a model by some plans.
#[derive(Serialize)]
pub struct CoverageView {
    plans: Vec<String>,
    inventories: Vec<String>,
    runs: Vec<String>,
    notes: Vec<String>,
    totals: BTreeMap<ItemKind, Totals>,
    /// The items, class by class.
    pub items: Vec<ItemRow>,
}

impl ItemRow {
    /// Whether some plan tests it.
    pub fn is_tested(&self) -> bool {
        !self.tested_by.is_empty()
    }

    /// The words under which it is listed, such as `SET`.
    fn heading(&self) -> String {
        match (self.kind, self.operation) {
            (ItemKind::Class, _) => "class".into(),
            (ItemKind::Attribute, Some("CREATE")) => "given in CREATE".into(),
            (ItemKind::Attribute, verb) => verb.unwrap_or_default().into(),
            (ItemKind::Action, _) => "ACTION".into(),
            (ItemKind::Notification, _) => "notification".into(),
            (ItemKind::NameBinding, Some(verb)) => format!("{verb} under name binding"),
            (ItemKind::NameBinding, None) => "name binding".into(),
            (ItemKind::Alternative, _) => "alternative".into(),
        }
    }

    fn full_name(&self) -> String {
        [&self.name].into_iter().chain(&self.path).join(".")
    }

    /// Why an item that some line reaches is still untested.
    fn excuse(&self) -> Option<String> {
        let mut places = self.also_in.iter().filter_map(|purpose| match purpose {
            LinePurpose::SetupOrTeardown => Some("in SETUP or TEARDOWN"),
            LinePurpose::Refusal => Some("to be refused"),
            LinePurpose::ExpectAny => Some("with EXPECT ANY"),
            LinePurpose::MaySelectNothing => Some("where no object need carry it out"),
            LinePurpose::Test => None,
        });
        (!self.is_tested() && !self.also_in.is_empty()).then(|| format!("only {}", places.join(" or ")))
    }

    /// Its state in words, and the CSS class for that.
    fn state(&self) -> (&'static str, &'static str) {
        match self.result {
            _ if !self.is_tested() => ("untested", "doubt"),
            None => ("tested", "pass"),
            Some(RunResult::Passed) => ("passed", "pass"),
            Some(RunResult::Failed) => ("failed", "fail"),
            Some(RunResult::ChangedNothing) => ("passed, but changed nothing", "idle"),
            Some(RunResult::NotJudged) => ("skipped or not judged", "idle"),
            Some(RunResult::NotRun) => ("not run", "idle"),
        }
    }

    /// Lists rows class by class, with a line for each heading.
    pub fn listing<'r>(rows: impl IntoIterator<Item = &'r Self>) -> String {
        let mut lines = vec![];
        for (class, rows) in &rows.into_iter().chunk_by(|row| &row.class) {
            let (whole, parts): (Vec<&Self>, Vec<&Self>) = rows.partition(|row| row.kind == ItemKind::Class);
            let is_untested = whole.iter().any(|row| !row.is_tested());
            lines.push(format!("  {class}{}", if is_untested { ": the whole class" } else { "" }));
            for (heading, rows) in &parts.into_iter().chunk_by(|row| row.heading()) {
                let mut names = rows.map(|row| match row.excuse() {
                    Some(excuse) => format!("{} ({excuse})", row.full_name()),
                    None => row.full_name(),
                });
                lines.push(format!("    {heading}: {}", names.join(", ")));
            }
        }
        lines.join("\n")
    }
}

impl CoverageView {
    /// The text with which the page's title begins, by which it is recognised.
    pub const TITLE: &str = "<title>Coverage of the model by ";

    pub(crate) fn new(
        plans: Vec<String>,
        inventories: Vec<String>,
        runs: Vec<String>,
        notes: Vec<String>,
        mut items: Vec<ItemRow>,
    ) -> Self {
        const VERBS: [&str; 7] = ["GET", "SET", "ADD", "REMOVE", "RESET", "CREATE", "DELETE"];
        items.sort_by_cached_key(|row| {
            (row.class.clone(), row.kind, VERBS.iter().position(|&verb| Some(verb) == row.operation))
        });
        let mut totals = BTreeMap::<_, Totals>::new();
        for row in &items {
            let totals = totals.entry(row.kind).or_default();
            totals.items += 1;
            totals.tested += usize::from(row.is_tested());
            totals.untested += usize::from(!row.is_tested());
            totals.passed += usize::from(row.result == Some(RunResult::Passed));
            totals.failed += usize::from(row.result == Some(RunResult::Failed));
        }
        Self { plans, inventories, runs, notes, totals, items }
    }

    /// Writes the page. It has no script and needs no other file.
    pub fn write_page(&self, out: impl Write) -> io::Result<()> {
        let parts = |rows: &mut dyn Iterator<Item = &ItemRow>| {
            let counts = rows
                .map(ItemRow::state)
                .counts()
                .into_iter()
                .sorted_by_key(|&((word, class), _)| (class != "pass", word));
            counts.map(|((word, class), count)| context! { word, class, count }).collect_vec()
        };
        let kinds = self.totals.iter().map(|(&kind, totals)| {
            context! { name => kind.plural(), count => totals.items, parts => parts(&mut self.items.iter().filter(|row| row.kind == kind)) }
        });
        let classes = self.items.chunk_by(|one, other| one.class == other.class).map(|rows| {
            let shown = rows.iter().map(|row| {
                let (state, class) = row.state();
                context! { heading => row.heading(), name => row.full_name(), state, class, excuse => row.excuse(), plans => row.tested_by }
            });
            context! { name => rows[0].class, parts => parts(&mut rows.iter()), rows => shown.collect_vec() }
        });
        let values = context! {
            plans => self.plans,
            inventories => self.inventories,
            runs => self.runs,
            notes => self.notes,
            all => parts(&mut self.items.iter()),
            kinds => kinds.collect_vec(),
            classes => classes.collect_vec(),
        };
        specline_report::html::write_page(include_str!("coverage.html"), values, out)
    }
}

impl fmt::Display for CoverageView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let states =
            ["untested", "failed", "passed, but changed nothing", "skipped or not judged", "not run", "passed"];
        let mut lines = vec![];
        for state in states {
            let listing = ItemRow::listing(self.items.iter().filter(|row| row.state().0 == state));
            if !listing.is_empty() {
                lines.push(format!("{state}:\n{listing}"));
            }
        }
        lines.extend(self.inventories.iter().map(|inventory| format!("within the classes of {inventory}")));
        lines.extend(self.runs.iter().map(|run| format!("with the run {run}")));
        lines.extend(self.notes.iter().map(|note| format!("note: {note}")));
        for (kind, Totals { items, tested, passed, failed, .. }) in &self.totals {
            let results =
                if self.runs.is_empty() { String::new() } else { format!(", {passed} passed, {failed} failed") };
            lines.push(format!("{}: {tested} of {items} tested{results}", kind.plural()));
        }
        if self.items.is_empty() {
            lines.push("there is no class to test".into());
        }
        f.write_str(&specline_report::printable(&lines.join("\n")))
    }
}
