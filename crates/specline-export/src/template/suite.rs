//! The fields of a suite, a test and a case that a template can use. Each field is computed only when it is used.

use std::collections::BTreeSet;
use std::fmt;
use std::iter::Peekable;
use std::sync::{Arc, Mutex, OnceLock};

use minijinja::value::{Enumerator, Object, ObjectRepr};
use minijinja::{Value, context};
use specline_asn1::Encoding;
use specline_case::{Case, CaseId, Flow, Layout, Test};
use specline_gdmo::Model;

use super::TemplateInput;
use super::feed::Feed;
use super::step::StepView;

/// The names of all variables and fields in this file. They are used to suggest a correction for a misspelled name.
pub(super) const FIELDS: [&str; 20] = [
    "version",
    "options",
    "suite",
    "case",
    "name",
    "source",
    "count",
    "cases",
    "tests",
    "test",
    "requirements",
    "encoding",
    "encodings",
    "id",
    "number",
    "steps",
    "flow",
    "precondition",
    "step",
    "branches",
];

/// Implements [`Object`] for a type that has a method `field`. `$names` lists the fields.
macro_rules! fields {
    ($view:ty: $names:expr) => {
        impl minijinja::value::Object for $view {
            fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
                self.field(key.as_str()?)
            }

            fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
                self.field(key)
            }

            fn enumerate(self: &Arc<Self>) -> minijinja::value::Enumerator {
                minijinja::value::Enumerator::Str(&$names)
            }
        }

        impl std::fmt::Debug for $view {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(stringify!($view))
            }
        }
    };
}
pub(super) use fields;

/// What is known about a suite without reading its cases.
pub(super) struct SuiteInfo {
    name: Value,
    source: Value,
    count: OnceLock<u64>,
    encodings: OnceLock<BTreeSet<Encoding>>,
    pub options: Value,
}

impl SuiteInfo {
    pub(super) fn of(suite: &TemplateInput<'_>) -> Self {
        let text = |part: Option<&std::ffi::OsStr>| Value::from(part.unwrap_or_default().to_string_lossy());
        let count = suite.count.map(OnceLock::from).unwrap_or_default();
        Self {
            name: text(suite.path.file_stem()),
            source: text(suite.path.file_name()),
            count,
            encodings: suite.encodings.clone().map(OnceLock::from).unwrap_or_default(),
            options: table(&suite.options),
        }
    }
}

fn table(table: &toml::Table) -> Value {
    fn option(value: &toml::Value) -> Value {
        match value {
            toml::Value::Datetime(time) => time.to_string().into(),
            toml::Value::Array(items) => items.iter().map(option).collect(),
            toml::Value::Table(inner) => self::table(inner),
            plain => Value::from_serialize(plain),
        }
    }
    table.iter().map(|(name, value)| (name.as_str(), option(value))).collect()
}

/// The cases that go into one output file: all of them, or with `--each` a single one.
#[derive(Clone)]
pub(super) enum FileCases {
    All(Feed),
    One(Arc<CaseView>),
}

type Pass = Box<dyn Iterator<Item = Arc<CaseView>> + Send + Sync>;

impl FileCases {
    fn pass(&self) -> Pass {
        match self {
            Self::All(feed) => Box::new(feed.pass()),
            Self::One(case) => Box::new(std::iter::once(Arc::clone(case))),
        }
    }
}

pub(super) struct SuiteView {
    pub info: Arc<SuiteInfo>,
    pub part: FileCases,
}

fields!(SuiteView: ["name", "source", "count", "encodings", "cases", "tests"]);

impl SuiteView {
    fn field(&self, name: &str) -> Option<Value> {
        let part = self.part.clone();
        Some(match (name, &self.part) {
            ("name", _) => self.info.name.clone(),
            ("source", _) => self.info.source.clone(),
            ("count", FileCases::One(_)) => 1.into(),
            ("count", _) => (*self.info.count.get_or_init(|| part.pass().count() as u64)).into(),
            ("encodings", FileCases::One(case)) => vec![case.test.test.encoding.word()].into(),
            ("encodings", _) => {
                let read = || part.pass().map(|case| case.test.test.encoding).collect();
                self.info.encodings.get_or_init(read).iter().map(|encoding| encoding.word()).collect()
            }
            ("cases", _) => {
                let count =
                    self.info.count.get().filter(|_| matches!(part, FileCases::All(_))).map(|&count| count as usize);
                Value::make_iterable(move || Counted { items: part.pass().map(Value::from_dyn_object), left: count })
            }
            ("tests", _) => Value::make_iterable(move || tests(part.pass())),
            _ => return None,
        })
    }
}

/// An iterator that may know its length. A template's loop needs that for `loop.last` and `loop.length`.
struct Counted<I> {
    items: I,
    left: Option<usize>,
}

impl<I: Iterator> Iterator for Counted<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.left = self.left.map(|left| left.saturating_sub(1));
        self.items.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.map_or_else(|| self.items.size_hint(), |left| (left, Some(left)))
    }
}

/// Groups consecutive cases by their test. All groups read from the same pass, so a template can loop over the cases of
/// a test only once.
fn tests(pass: Pass) -> impl Iterator<Item = Value> + Send + Sync {
    fn next_of(pass: &Mutex<Peekable<Pass>>, test: &Arc<TestView>) -> Option<Arc<CaseView>> {
        pass.lock().ok()?.next_if(|case| Arc::ptr_eq(&case.test, test))
    }
    let pass = Arc::new(Mutex::new(pass.peekable()));
    let mut current = None;
    std::iter::from_fn(move || {
        // Skip the cases of the previous test that the template did not read.
        if let Some(previous) = &current {
            while next_of(&pass, previous).is_some() {}
        }
        let test = Arc::clone(&pass.lock().ok()?.peek()?.test);
        current = Some(Arc::clone(&test));
        let pass = Arc::clone(&pass);
        let own = Arc::clone(&test);
        let cases =
            Value::make_one_shot_iterator(std::iter::from_fn(move || next_of(&pass, &own).map(Value::from_dyn_object)));
        let encoding = test.test.encoding.word();
        let alive = test.field("alive");
        Some(context! { name => test.name.clone(), requirements => test.requirements.clone(), encoding, alive, cases })
    })
}

pub(super) struct TestView {
    test: Arc<Test>,
    name: Value,
    requirements: Value,
}

fields!(TestView: ["name", "requirements", "encoding", "alive"]);

impl TestView {
    fn field(&self, name: &str) -> Option<Value> {
        match name {
            "name" => Some(self.name.clone()),
            "requirements" => Some(self.requirements.clone()),
            "encoding" => Some(self.test.encoding.word().into()),
            "alive" => Some(self.test.probe.as_ref().map(|probe| probe.text()).into()),
            _ => None,
        }
    }
}

pub(super) struct CaseView {
    number: u64,
    test: Arc<TestView>,
    steps: Arc<Steps>,
    id: OnceLock<CaseId>,
}

fields!(CaseView: ["id", "number", "test", "steps", "flow", "precondition"]);

impl CaseView {
    fn field(&self, name: &str) -> Option<Value> {
        Some(match name {
            "id" => str::from_utf8(&self.id.get_or_init(|| self.digest()).digits()).ok()?.into(),
            "number" => self.number.into(),
            "test" => Value::from_dyn_object(Arc::clone(&self.test)),
            "steps" => Value::from_dyn_object(Arc::clone(&self.steps)),
            "flow" => self.sequence(&self.flow()),
            "precondition" => {
                let first = self.steps.0.first().filter(|step| step.form().is_precondition());
                first.cloned().map(Value::from_dyn_object).into()
            }
            _ => return None,
        })
    }

    fn flow(&self) -> Vec<Flow> {
        Flow::of(self.steps.0.iter().map(|step| step.form()))
    }

    /// Computes the same id as [`Case::id`], but reuses the encodings that the steps have cached.
    fn digest(&self) -> CaseId {
        let has_blocks = self.steps.0.iter().any(|step| !step.form().nest.is_empty());
        let mut layouts = if has_blocks { Layout::of(&self.flow()) } else { vec![] }.into_iter();
        let mut id = CaseId::default();
        for step in &self.steps.0 {
            let heading = layouts.next().map_or(step.heading(), |layout| layout.mark(step.heading()));
            id = id.then(heading, step.identifying_octets());
        }
        id
    }

    fn sequence(&self, sequence: &[Flow]) -> Value {
        let part = |part: &Flow| match part {
            Flow::Step(index) => {
                context! { kind => "step", step => Value::from_dyn_object(Arc::clone(&self.steps.0[*index])) }
            }
            Flow::Parallel(all) => {
                context! { kind => "parallel", branches => Value::from_iter(all.iter().map(|one| self.sequence(one))) }
            }
            Flow::Deadline(time, body) => {
                context! { kind => "deadline", seconds => super::step::seconds(*time), flow => self.sequence(body) }
            }
        };
        sequence.iter().map(part).collect()
    }
}

struct Steps(Vec<Arc<StepView>>);

impl fmt::Debug for Steps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.0).finish()
    }
}

impl Object for Steps {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(Value::from_dyn_object(Arc::clone(self.0.get(key.as_usize()?)?)))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.0.len())
    }
}

/// Makes the views of the cases of one pass. Consecutive cases differ little, so each view shares what it can with the
/// one before.
pub(super) struct CaseViewBuilder {
    model: Arc<Model>,
    previous: Option<Arc<CaseView>>,
}

impl CaseViewBuilder {
    pub(super) fn new(model: &Arc<Model>) -> Self {
        Self { model: Arc::clone(model), previous: None }
    }

    pub(super) fn view(&mut self, Case { test, steps }: Case) -> Arc<CaseView> {
        let previous = self.previous.as_deref();
        let same_test = previous.map(|case| &case.test).filter(|own| own.test == test).cloned();
        let encoding = test.encoding;
        let new_test =
            || TestView { name: test.name.as_str().into(), requirements: test.requirements.clone().into(), test };
        let steps = steps.into_iter().enumerate().map(|(index, step)| {
            StepView::new(&self.model, encoding, index, step, previous.and_then(|case| case.steps.0.get(index)))
        });
        let view = CaseView {
            number: previous.map_or(1, |case| case.number + 1),
            test: same_test.unwrap_or_else(|| Arc::new(new_test())),
            steps: Arc::new(Steps(steps.collect())),
            id: OnceLock::new(),
        };
        Arc::clone(self.previous.insert(Arc::new(view)))
    }
}
