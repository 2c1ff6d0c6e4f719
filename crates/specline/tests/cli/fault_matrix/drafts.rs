//! The tests that `draft` writes for every class of a model, those that it comments out too.

use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigUint;
use specline_case::{Case, Operation};
use specline_gdmo::{Class, Definitions, Id, Model};
use specline_plan::{Effort, Inputs, Plan, PlanFile};
use specline_source::{Disk, SourceFile};

use crate::harness::workspace;

pub(crate) struct Drafts {
    pub name: &'static str,
    pub model: Arc<Model>,
    /// The `USE` and `FIX` lines of a plan for this model.
    pub header: String,
    pub classes: usize,
    /// Those of a class come after those of its ancestors.
    pub tests: Vec<Drafted>,
    /// How many more tests are drafted that cannot run, since they need a value that only a user can give.
    pub incomplete: usize,
}

pub(crate) struct Drafted {
    pub class: Id<Class>,
    /// Its name in the draft.
    pub name: String,
    /// Its settings and lines.
    pub body: String,
    pub is_commented_out: bool,
    /// Whether it is commented out only because it can interrupt service or management.
    pub only_interrupts: bool,
    /// Whether the draft warns that it could show nothing.
    pub cannot_show: bool,
    /// Whether that is because no clause could give its attribute a second value.
    pub has_one_possible_value: bool,
    /// Whether the draft warns that it adds members which nothing can take out again. It then always ends as
    /// `not-restored`.
    pub is_irreversible: bool,
    pub cases: Vec<Case>,
}

impl Drafts {
    /// For the definitions and the FIX files at these paths from the workspace's root.
    pub(crate) fn of(name: &'static str, fixes: &[&str]) -> Self {
        let used = workspace(name);
        let fixes = fixes.iter().map(|fix| workspace(fix)).collect_vec();
        let header = format!("USE {used:?}\n{}", fixes.iter().map(|fix| format!("FIX {fix:?}\n")).join(""));
        let model = Arc::new(Definitions::read(&Disk, &[used], &fixes).resolve());
        let classes = model.all::<Class>().filter(|(_, class)| model.is_users(&class.head));
        let classes = classes.sorted_by_key(|(_, class)| class.ancestors.len()).map(|(id, _)| id).collect_vec();
        let mut tests = vec![];
        let mut incomplete = 0;
        for &class in &classes {
            let draft = specline_plan::draft(&model, class).unwrap_or_else(|problem| panic!("{problem}"));
            for paragraph in draft.split("\n\n").filter(|paragraph| paragraph.contains("TEST ")) {
                match Drafted::read(&model, class, paragraph) {
                    Some(test) if !test.connects_nothing(&model) => tests.push(test),
                    _ => incomplete += 1,
                }
            }
        }
        Self { name, header, classes: classes.len(), tests, incomplete, model }
    }

    /// A test that awaits an event from an object of this class, which no drafted test does.
    pub(crate) fn event_test(&self, label: &str) -> Drafted {
        let (class, _) = self.model.all::<Class>().find(|(_, class)| class.head.name() == label).unwrap();
        let text = format!("TEST event\nON {label} SET administrativeState (locked) EXPECT EVENT stateChange");
        Drafted::read(&self.model, class, &text).unwrap()
    }

    /// One plan of these tests.
    pub(crate) fn plan<'t>(&self, tests: impl Iterator<Item = &'t Drafted>) -> String {
        let text = |(index, test): (usize, &Drafted)| {
            format!("TEST \"{} {} {index}\"\n{}\n", self.model[test.class].head.name(), test.name, test.body)
        };
        self.header.clone() + &tests.enumerate().map(text).join("")
    }
}

impl Drafted {
    /// None if the test is commented out and does not expand.
    fn read(model: &Model, class: Id<Class>, paragraph: &str) -> Option<Self> {
        let is_commented_out = paragraph.contains("\n-- TEST ");
        let lines = paragraph.lines().map(|line| line.strip_prefix("-- ").unwrap_or(line));
        let mut lines = lines.skip_while(|line| !line.starts_with("TEST "));
        let name = lines.next().unwrap().trim_start_matches("TEST ").trim_matches('"').to_owned();
        let mut body = lines.join("\n");
        if paragraph.contains("CREATE needs `AT`") {
            let binding = model.bindings_of(class).find(|binding| binding.allows_create).unwrap();
            body += &format!(" AT /{}=1", model.reference(binding.attribute.clone().ok()?));
        }
        let cases = expand(model, &body);
        assert!(cases.is_some() || is_commented_out, "{paragraph}");
        let cannot_show = paragraph.contains("It could show nothing");
        let has_one_possible_value = paragraph.contains("it has only one value");
        let is_irreversible = name.starts_with("add-") && paragraph.contains("It cannot be put back");
        let only_interrupts =
            paragraph.contains("It can interrupt") && !cannot_show && !paragraph.contains("cannot be put back");
        Some(Self {
            class,
            name,
            body,
            is_commented_out,
            only_interrupts,
            cannot_show,
            has_one_possible_value,
            is_irreversible,
            cases: cases?,
        })
    }

    /// Whether it is M.3100's `connect`. With no clause that names termination points, any fabric refuses it.
    fn connects_nothing(&self, model: &Model) -> bool {
        let Operation::Action(_, action) = self.operation() else { return false };
        model[action].head.known_oid().is_some_and(|oid| specline_gdmo::m3100::CONNECT.is(oid))
    }

    /// What it is about: the operation of its last line.
    pub(crate) fn operation(&self) -> Operation {
        self.cases[0].steps.last().unwrap().form.operation
    }
}

fn expand(model: &Model, plan: &str) -> Option<Vec<Case>> {
    let file = PlanFile::parse(&SourceFile::new("matrix.plan", plan)).unwrap();
    let plan = Plan::new(&file, model, Inputs::default()).ok()?;
    let suite = plan.suite(Effort::Default, &mut |_, _| {}).ok()?;
    Some(suite.cases(BigUint::ZERO..suite.count()).collect())
}
