//! Adds up what the objects of each class showed, in tables like those of X.724's MOCS and MRCS.

use itertools::Itertools;
use specline_asn1::Oid;
use specline_gdmo::{Access, Class, ClassMember, Field, Head, Id, Model, NameBinding, ObjectName, Template};

use crate::findings::ProblemId;
use crate::identity::Identity;
use crate::packages::{FieldState, PackageFit, PackageState};
use crate::{ClassStatement, ConformanceResult, ItemStatus, ItemSupport, OperationSupport, StatementRow};

/// How many objects or classes a sentence names.
const MOST_NAMED: usize = 5;

/// The operations on an attribute, in the order of X.724's columns.
pub(crate) const OPERATIONS: [&str; 6] = ["set by create", "get", "replace", "add", "remove", "set to default"];

/// How many objects there are, and how many of them have each result.
#[derive(Clone, Copy, Default)]
pub(crate) struct ResultCounts {
    pub objects: u64,
    pub gaps: u64,
    pub not_judged: u64,
}

/// The objects that have the same attributes and packages, and are judged as one edition of their class.
pub(crate) struct Cohort<'c, 'm, 'r> {
    identity: &'c Identity<'m>,
    pub fit: PackageFit<'r>,
    /// How many of each object's values are of attributes that the definitions have.
    pub defined_values: u64,
    pub counts: ResultCounts,
    /// For each attribute of the class, the results of the values that do not conform.
    wrong_values: Vec<ResultCounts>,
    bindings: Vec<(&'m NameBinding, u64)>,
}

impl ResultCounts {
    pub(crate) fn add(&mut self, result: ConformanceResult, objects: u64) {
        self.objects += objects;
        match result {
            ConformanceResult::Conforms => {}
            ConformanceResult::NotJudged => self.not_judged += objects,
            ConformanceResult::Gap => self.gaps += objects,
        }
    }

    fn result(self) -> ConformanceResult {
        ConformanceResult::of(self.gaps > 0, self.not_judged > 0)
    }
}

impl<'c, 'm, 'r> Cohort<'c, 'm, 'r> {
    pub(crate) fn new(identity: &'c Identity<'m>, fit: PackageFit<'r>) -> Self {
        let defined_values = fit.values.iter().filter(|(_, check)| check.is_defined()).count() as u64;
        let wrong_values = vec![ResultCounts::default(); fit.fields.len()];
        Self { identity, fit, defined_values, counts: ResultCounts::default(), wrong_values, bindings: vec![] }
    }

    /// Adds an object. Each of its wrong values comes with the index of its attribute in the class.
    pub(crate) fn add(
        &mut self,
        result: ConformanceResult,
        binding: Option<&'m NameBinding>,
        wrong_values: impl Iterator<Item = (Option<usize>, ProblemId)>,
    ) {
        self.counts.add(result, 1);
        for (field, problem) in wrong_values {
            if let Some(field) = field {
                self.wrong_values[field].add(ConformanceResult::of(problem.is_gap, true), 1);
            }
        }
        let Some(binding) = binding else { return };
        match self.bindings.iter_mut().find(|(own, _)| std::ptr::eq(*own, binding)) {
            Some((_, objects)) => *objects += 1,
            None => self.bindings.push((binding, 1)),
        }
    }
}

type Cohorts<'s, 'c, 'm, 'r> = [&'s Cohort<'c, 'm, 'r>];

/// How many objects are in the cohorts for which `is_counted` is true.
fn count(cohorts: &Cohorts<'_, '_, '_, '_>, is_counted: impl Fn(&PackageFit<'_>) -> bool) -> u64 {
    cohorts.iter().filter(|cohort| is_counted(&cohort.fit)).map(|cohort| cohort.counts.objects).sum()
}

/// A row for something that reading has not shown.
fn unchecked(head: &Head, status: ItemStatus) -> StatementRow {
    StatementRow {
        label: head.name().to_owned(),
        registration: head.known_oid().map(Oid::to_string).unwrap_or_default(),
        status,
        support: ItemSupport::NotChecked,
        objects: 0,
        result: None,
        note: String::new(),
        operations: vec![],
    }
}

fn status(is_conditional: bool) -> ItemStatus {
    if is_conditional { ItemStatus::Conditional } else { ItemStatus::Mandatory }
}

fn support(result: ConformanceResult) -> ItemSupport {
    match result {
        ConformanceResult::Conforms => ItemSupport::Yes,
        ConformanceResult::NotJudged => ItemSupport::NotChecked,
        ConformanceResult::Gap => ItemSupport::No,
    }
}

/// Joins the remarks whose counts are not zero, as in "2 with a gap; 1 not judged".
fn remarks<const N: usize>(counts: [(u64, &str); N]) -> String {
    counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).join("; ")
}

fn joined(notes: impl IntoIterator<Item = String>) -> String {
    notes.into_iter().filter(|note| !note.is_empty()).join("; ")
}

/// The tables of each class that has objects. `unknown` has the classes that the definitions lack.
pub(crate) fn classes<'o>(
    model: &Model,
    cohorts: &Cohorts<'_, '_, '_, '_>,
    unknown: impl IntoIterator<Item = (&'o Oid, ResultCounts)>,
) -> Vec<ClassStatement> {
    let by_class = cohorts.iter().copied().into_group_map_by(|cohort| cohort.fit.class);
    let by_label = by_class.into_iter().sorted_by_key(|&(class, _)| (model[class].head.name(), class));
    let known = by_label.map(|(class, cohorts)| class_tables(model, class, &cohorts));
    let unknown = unknown.into_iter().map(|(oid, counts)| ClassStatement {
        class: StatementRow {
            label: oid.to_string(),
            registration: oid.to_string(),
            status: ItemStatus::NotApplicable,
            support: ItemSupport::NotChecked,
            objects: counts.objects,
            result: Some(counts.result()),
            note: "the definitions lack this class".into(),
            operations: vec![],
        },
        packages: vec![],
        attributes: vec![],
        actions: vec![],
        notifications: vec![],
        name_bindings: vec![],
    });
    known.chain(unknown).collect()
}

fn class_tables(model: &Model, id: Id<Class>, cohorts: &Cohorts<'_, '_, '_, '_>) -> ClassStatement {
    let class = &model[id];
    let objects = count(cohorts, |_| true);
    let gaps: u64 = cohorts.iter().map(|cohort| cohort.counts.gaps).sum();
    let not_judged: u64 = cohorts.iter().map(|cohort| cohort.counts.not_judged).sum();
    let result = ConformanceResult::of(gaps > 0, not_judged > 0);
    let actual = extension_classes(cohorts).map(|oid| format!("some are of the actual class {oid}"));
    let counts = remarks([(gaps, "with a gap"), (not_judged, "not judged")]);
    let note = joined(std::iter::once(counts).chain(actual.take(MOST_NAMED)));
    ClassStatement {
        class: StatementRow {
            label: model.reference(id),
            support: support(result),
            objects,
            result: Some(result),
            note,
            ..unchecked(&class.head, ItemStatus::Optional)
        },
        packages: (0..class.packages.len()).map(|index| package_row(model, class, index, cohorts)).collect(),
        attributes: (0..class.fields.len()).map(|index| attribute_row(model, id, index, cohorts)).collect(),
        actions: member_rows(model, &class.actions),
        notifications: member_rows(model, &class.notifications),
        name_bindings: binding_rows(model, id, cohorts),
    }
}

/// The unknown classes whose objects were judged as an allomorph.
fn extension_classes<'c>(cohorts: &Cohorts<'_, 'c, '_, '_>) -> impl Iterator<Item = &'c Oid> {
    let identities = cohorts.iter().map(|cohort| cohort.identity);
    identities.filter(|identity| identity.is_extension).map(|identity| &identity.actual).unique()
}

fn package_row(model: &Model, class: &Class, index: usize, cohorts: &Cohorts<'_, '_, '_, '_>) -> StatementRow {
    let used = &class.packages[index];
    let package = &model[used.package];
    let in_state = |state| count(cohorts, |fit| fit.packages[index] == state);
    let present = in_state(PackageState::Present);
    let incomplete = in_state(PackageState::Incomplete);
    let unknown = in_state(PackageState::Unknown);
    let readable = package.fields.iter().filter(|field| field.access.get);
    let readable =
        readable.filter_map(|listed| class.fields.iter().position(|field| field.attribute == listed.attribute));
    let readable = readable.collect_vec();
    let unread = count(cohorts, |fit| {
        fit.packages[index] == PackageState::Present
            && readable.iter().any(|&field| fit.fields[field] == FieldState::Unread)
    });
    let is_broken = present > 0 && !package.gaps.is_empty();
    let (support, result) = if incomplete > 0 {
        (ItemSupport::No, Some(ConformanceResult::Gap))
    } else if unread > 0 || is_broken {
        (ItemSupport::NotChecked, Some(ConformanceResult::NotJudged))
    } else if present > 0 && !readable.is_empty() {
        (ItemSupport::Yes, Some(ConformanceResult::Conforms))
    } else if present > 0 || unknown > 0 {
        (ItemSupport::NotChecked, None)
    } else {
        (ItemSupport::No, Some(ConformanceResult::Conforms))
    };
    let notes = [
        remarks([(incomplete, "with a part missing"), (unread, "not read in full")]),
        if present > 0 && readable.is_empty() { "it has no attribute to read".into() } else { String::new() },
        used.condition_text().map(|text| format!("present if {text}")).unwrap_or_default(),
    ];
    let row = unchecked(&package.head, status(used.condition.is_some()));
    StatementRow { support, objects: present + incomplete, result, note: joined(notes), ..row }
}

fn attribute_row(model: &Model, class: Id<Class>, index: usize, cohorts: &Cohorts<'_, '_, '_, '_>) -> StatementRow {
    let field = &model[class].fields[index];
    let in_state = |state| count(cohorts, |fit| fit.fields[index] == state);
    let given = in_state(FieldState::Given);
    let missing = in_state(FieldState::Missing);
    let unexpected = in_state(FieldState::Unexpected);
    let unread = in_state(FieldState::Unread);
    let wrong_values: u64 = cohorts.iter().map(|cohort| cohort.wrong_values[index].gaps).sum();
    let unjudged_values: u64 = cohorts.iter().map(|cohort| cohort.wrong_values[index].not_judged).sum();
    let result = ConformanceResult::of(missing + unexpected + wrong_values > 0, unread + unjudged_values > 0);
    let (support, result) = match result {
        ConformanceResult::Conforms if !field.access.get => (ItemSupport::NotChecked, None),
        ConformanceResult::Conforms if given == 0 => (ItemSupport::No, Some(result)),
        _ => (support(result), Some(result)),
    };
    let note = remarks([
        (missing, "without it"),
        (unexpected, "giving it without a package that allows that"),
        (wrong_values, "with a wrong value"),
        (unread, "not read"),
        (unjudged_values, "not judged"),
    ]);
    let operations = operations(field, model.mandatory_access(class, field.attribute), support);
    let row = unchecked(&model[field.attribute].head, status(field.is_conditional));
    StatementRow { support, objects: given + unexpected, result, note, operations, ..row }
}

/// The operations that the class gives an attribute. Reading shows the support of `get` alone.
fn operations(field: &Field, mandatory: Access, get: ItemSupport) -> Vec<OperationSupport> {
    let flags =
        |access: Access| [access.at_creation(), access.get, access.replace, access.add, access.remove, access.reset];
    let all = itertools::izip!(OPERATIONS, flags(field.access), flags(mandatory));
    let given = all.filter(|&(_, is_given, _)| is_given).map(|(operation, _, is_mandatory)| OperationSupport {
        operation,
        status: status(!is_mandatory),
        support: if operation == "get" { get } else { ItemSupport::NotChecked },
    });
    given.collect()
}

fn member_rows<T: Template>(model: &Model, members: &[ClassMember<T>]) -> Vec<StatementRow> {
    members.iter().map(|member| unchecked(model[member.id].head(), status(member.is_conditional))).collect()
}

fn binding_rows(model: &Model, class: Id<Class>, cohorts: &Cohorts<'_, '_, '_, '_>) -> Vec<StatementRow> {
    let uses = || cohorts.iter().flat_map(|cohort| &cohort.bindings);
    let row = |binding: &NameBinding| {
        let objects = uses().filter(|(own, _)| std::ptr::eq(*own, binding)).map(|(_, objects)| objects).sum();
        let superior = binding.superior.as_ref().map_or("a broken class", |&id| model[id].head.name());
        let subclasses = if binding.superior_subclasses { " or a subclass" } else { "" };
        let attribute = binding.attribute.as_ref().map_or("a broken attribute", |&id| model[id].head.name());
        let allowed = [("create", binding.allows_create), ("delete", binding.allows_delete)];
        let operations = allowed.into_iter().filter(|&(_, is_allowed)| is_allowed).map(|(operation, _)| {
            OperationSupport { operation, status: ItemStatus::Mandatory, support: ItemSupport::NotChecked }
        });
        StatementRow {
            support: if objects > 0 { ItemSupport::Yes } else { ItemSupport::NotChecked },
            objects,
            result: (objects > 0).then_some(ConformanceResult::Conforms),
            note: format!("under {superior}{subclasses}, by {attribute}"),
            operations: operations.collect(),
            ..unchecked(&binding.head, ItemStatus::Optional)
        }
    };
    // An object may also use a binding of one of its allomorphs.
    let bindings = model.bindings_of(class).chain(uses().map(|&(binding, _)| binding));
    bindings.unique_by(|&binding| std::ptr::from_ref(binding)).map(row).collect()
}

/// The user's registered classes as which no object was judged. The element may still be able to create such objects.
pub(crate) fn classes_without_objects(model: &Model, cohorts: &Cohorts<'_, '_, '_, '_>) -> Vec<StatementRow> {
    let used = cohorts.iter().map(|cohort| cohort.fit.class).unique().map(|class| model[class].head.known_oid());
    let used = used.collect_vec();
    let heads = model.all::<Class>().map(|(_, class)| &class.head).filter(|head| model.is_users(head));
    let unused = heads.filter(|head| head.known_oid().is_some() && !used.contains(&head.known_oid()));
    let sorted = unused.unique_by(|head| head.known_oid()).sorted_by_key(|head| head.name());
    sorted.map(|head| unchecked(head, ItemStatus::Optional)).collect()
}

/// Sentences that say what the statement does not cover. `tops` are the objects above which nothing was read.
pub(crate) fn limits(
    model: &Model,
    tops: &[&ObjectName],
    cohorts: &Cohorts<'_, '_, '_, '_>,
    is_live: bool,
) -> Vec<String> {
    let more =
        |count: usize| if count > MOST_NAMED { format!(" and {} more", count - MOST_NAMED) } else { String::new() };
    let mut limits = vec![];
    let names = tops.iter().take(MOST_NAMED).map(|name| model.name_to_string(name)).join(", ");
    if !tops.is_empty() {
        limits.push(format!("The objects begin at {names}{}. What is above that is not checked.", more(tops.len())));
    }
    let extensions = extension_classes(cohorts).collect_vec();
    if !extensions.is_empty() {
        let named = extensions.iter().take(MOST_NAMED).join(", ");
        limits.push(format!(
            "The definitions lack the class {named}{}. Such objects are checked only as their `allomorphs`.",
            more(extensions.len())
        ));
    }
    if !is_live {
        limits.push("The objects come from a file. An object that the file leaves out is not checked.".into());
    }
    limits.push("Reading does not show changes, actions, notifications, or whether a PRESENT IF holds.".into());
    limits
}
