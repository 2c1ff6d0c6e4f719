//! Tries the lab's plans on two releases: which changes touch each plan, and what is newly untested.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use specline_case::{Address, Expected, Operation, Step};
use specline_compare::{ModelUse, ReleaseComparison};
use specline_gdmo::{Attribute, Class, Id, Model, NameBinding, TemplateKind};
use specline_load::{Files, LoadedInput, Loader, Problems};
use specline_plan::Effort;
use specline_source::paths::{real, spelled};
use specline_untested::{ItemKey, ItemRow, LinePurpose, ModelCoverage, ModelExtent};

/// One release: its files, and their model.
pub(super) struct Release<'r> {
    pub files: &'r Files,
    pub model: &'r Model,
}

/// What the new release means for one plan.
pub(super) struct PlanImpact {
    pub name: String,
    /// The indices of the changes that touch it.
    pub changes: Vec<usize>,
    /// Its first error with the old release.
    pub old_error: Option<String>,
    /// Its first error with the new release.
    pub new_error: Option<String>,
}

/// What a plan does with one release.
#[derive(Default)]
struct Trial {
    uses: BTreeSet<ModelUse>,
    tested: Vec<ItemKey>,
    error: Option<String>,
}

/// The impact on each plan, and the items that are untested in the new release but were tested or absent in the old.
pub(super) fn impact(
    loader: &mut Loader,
    plans: &[PathBuf],
    [old, new]: [Release<'_>; 2],
    comparison: &ReleaseComparison,
) -> (Vec<PlanImpact>, Vec<ItemRow>) {
    let mut impacts = vec![];
    let mut tested_before = HashSet::new();
    let mut tested_now = HashSet::new();
    for path in plans {
        if is_unaffected(loader, path, [old.files, new.files], comparison) {
            impacts.push(PlanImpact { name: spelled(path), changes: vec![], old_error: None, new_error: None });
            continue;
        }
        let [before, mut now] = [&old, &new].map(|release| {
            let input = loader.load_plan_on(path, |own| with_release(own, release.files, [old.files, new.files]));
            Trial::of(input)
        });
        if before.error.is_some() && now.error.is_some() {
            // The releases may be only a part of the definitions that the plan needs.
            now.uses = Trial::of(loader.load(path)).uses;
        }
        let uses = before.uses.into_iter().chain(now.uses).collect_vec();
        tested_before.extend(before.tested);
        tested_now.extend(now.tested);
        let changes = comparison.touching(&uses);
        impacts.push(PlanImpact { name: spelled(path), changes, old_error: before.error, new_error: now.error });
    }
    let counterpart = |kind, index| comparison.counterpart(kind, index);
    let old_items = ModelExtent::new(old.model, &[]).items();
    let old_gaps =
        old_items.iter().filter(|item| tested_before.is_empty() || !tested_before.contains(&item.key(old.model)));
    let known_gaps: HashSet<_> = old_gaps.filter_map(|item| item.key_in(new.model, counterpart)).collect();
    let extent = ModelExtent::new(new.model, &[]);
    let mut gaps = extent.items();
    gaps.retain(|item| {
        let key = item.key(new.model);
        !known_gaps.contains(&key) && !tested_now.contains(&key)
    });
    let mut coverage = ModelCoverage::default();
    coverage.add_items(&extent, gaps);
    (impacts, coverage.into_view(vec![], vec![], vec![]).items)
}

/// Whether a plan is for other definitions than the releases, in which no changed definition occurs.
fn is_unaffected(loader: &mut Loader, plan: &Path, releases: [&Files; 2], comparison: &ReleaseComparison) -> bool {
    loader.load(plan).is_ok_and(|own| {
        !own.files.definitions.iter().any(|path| is_release(path, releases)) && !comparison.concerns(&own.model)
    })
}

fn is_release(path: &Path, releases: [&Files; 2]) -> bool {
    releases.iter().flat_map(|files| &files.definitions).any(|own| real(own) == real(path))
}

/// A plan's files with a release in place of its definitions. If the plan names one of `releases` among other
/// definitions, it keeps the others.
fn with_release(mut own: Files, release: &Files, releases: [&Files; 2]) -> Files {
    let names_release = own.definitions.iter().any(|path| is_release(path, releases));
    own.definitions.retain(|path| names_release && !is_release(path, releases));
    own.definitions.extend(release.definitions.iter().cloned());
    own.fixes = release.fixes.iter().chain(&own.fixes).unique_by(|path| real(path)).cloned().collect();
    own
}

impl Trial {
    fn of(input: Result<LoadedInput, Problems>) -> Self {
        input.and_then(|input| Self::expand(&input)).unwrap_or_else(|problems| {
            let first = problems.first().map(|problem| format!("{} ({})", problem.message, problem.span));
            Self { error: Some(first.unwrap_or_default()), ..Self::default() }
        })
    }

    fn expand(input: &LoadedInput) -> Result<Self, Problems> {
        let model = &*input.model;
        input.with_suite(Effort::Default, |_, suite| {
            let mut uses = BTreeSet::new();
            let reach = ModelExtent::new(model, &[]).reach_of_plan(suite, &mut |case| {
                uses.extend(case.steps.iter().flat_map(|step| uses_of(model, step)));
            })?;
            let tested =
                reach.items.into_iter().filter(|(_, purpose)| *purpose == LinePurpose::Test).map(|(key, _)| key);
            Ok(Self { uses, tested: tested.collect(), error: None })
        })
    }
}

/// The definitions on which a line relies, whatever its purpose.
fn uses_of(model: &Model, step: &Step) -> Vec<ModelUse> {
    let operation = step.form.operation;
    let attribute = |id: Id<Attribute>| (TemplateKind::Attribute, id.index());
    let mut uses = vec![];
    let mut members = Vec::from_iter(operation.attribute().map(attribute));
    match operation {
        Operation::Value(ty) => uses.push(ModelUse::of_type(model, ty)),
        Operation::Action(_, action) => members.push((TemplateKind::Action, action.index())),
        Operation::Create(class) => members.extend(model[class].fields.iter().map(|field| attribute(field.attribute))),
        _ => {}
    }
    for expectation in &step.form.expectations {
        uses.extend(expectation.reply_type().map(|ty| ModelUse::of_type(model, ty)));
        let mut add = |class: Option<Id<Class>>, members: &[_]| {
            uses.extend(class.map(|class| ModelUse::of_class(model, class, members)));
        };
        match expectation.what {
            Expected::Event(event) | Expected::NoEvent(event) => {
                add(expectation.source.or(operation.class()), &[(TemplateKind::Notification, event.index())]);
            }
            Expected::Object(class) | Expected::NoObject(class) => {
                add(Some(class), &expectation.attributes.iter().copied().map(attribute).collect_vec());
            }
            Expected::SpecificError(parameter) => members.push((TemplateKind::Parameter, parameter.index())),
            _ => {}
        }
    }
    if let Some(scoping) = &step.form.scoping {
        uses.push(ModelUse::of_class(model, scoping.base, &[]));
        let tested = scoping.filter.iter().flat_map(|filter| filter.attributes());
        members.extend(tested.flat_map(|oid| model.registered_as::<Attribute>(oid)).copied().map(attribute));
    }
    if let Some(Address::Name(name)) = &step.at {
        members.extend(
            name.0
                .iter()
                .filter_map(|rdn| model.registered_as::<Attribute>(&rdn.attribute).first().copied().map(attribute)),
        );
    }
    if let Some(class) = operation.class() {
        let own = model.bindings_of(class).collect_vec();
        let bindings =
            model.all::<NameBinding>().filter(|&(_, binding)| own.iter().any(|&own| std::ptr::eq(own, binding)));
        members.extend(bindings.map(|(id, _)| (TemplateKind::NameBinding, id.index())));
        uses.push(ModelUse::of_class(model, class, &members));
    }
    uses
}
