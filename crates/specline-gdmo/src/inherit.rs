//! Adds to each class what it inherits from its superclasses, combined as X.720 5.2.2 and X.722 8.3 say.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::TypeId;
use specline_source::{Diagnostic, MAX_NESTING, Topic};

use crate::{Class, ClassMember, Field, Id, Model, Package, PackageUse};

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Begun,
    /// The class is complete. The number is the length of its longest chain of ancestors.
    Done(usize),
}

struct Inheritance<'m> {
    model: &'m mut Model,
    progress: Vec<Progress>,
    /// The result of narrowing a syntax by a `PERMITTED VALUES` type, so that classes share it.
    narrowed: FxHashMap<(TypeId, TypeId), TypeId>,
}

pub(crate) fn inherit(model: &mut Model) {
    let count = model.classes.len();
    let mut inheritance =
        Inheritance { model, progress: vec![Progress::Waiting; count], narrowed: FxHashMap::default() };
    for class in 0..count {
        inheritance.complete(class, 0);
    }
}

impl Inheritance<'_> {
    /// Completes the class at `index`, after its superclasses. `depth` counts the subclasses that wait for it.
    fn complete(&mut self, index: usize, depth: usize) {
        if self.progress[index] != Progress::Waiting {
            return;
        }
        self.progress[index] = Progress::Begun;
        let mut ancestors = vec![];
        let mut packages = vec![];
        let mut gaps = vec![];
        let mut height = 0;
        for parent in std::mem::take(&mut self.model.classes[index].superclasses) {
            if depth < MAX_NESTING {
                self.complete(parent.0, depth + 1);
            }
            let label = &self.model.classes[index].head.label;
            let (topic, message) = match self.progress[parent.0] {
                Progress::Done(above) if above < MAX_NESTING => {
                    height = height.max(above + 1);
                    let inherited = &self.model[parent];
                    ancestors.extend(std::iter::once(parent).chain(inherited.ancestors.iter().copied()));
                    packages.extend(inherited.packages.iter().cloned());
                    gaps.extend(inherited.gaps.iter().cloned());
                    self.model.classes[index].superclasses.push(parent);
                    continue;
                }
                Progress::Begun => (Topic::Meaning, format!("the class `{}` is derived from itself", label.text())),
                _ => (
                    Topic::Limit,
                    format!(
                        "the class `{}` is derived through more classes than the limit of {MAX_NESTING}",
                        label.text()
                    ),
                ),
            };
            let problem = Diagnostic::error(topic, label, message)
                .related(&self.model[parent].head.label, "through this superclass");
            self.model.problems.push(problem.clone());
            gaps.push(problem);
        }
        packages.append(&mut self.model.classes[index].packages);
        let packages =
            merged(packages.into_iter().map(|used| (used.package, used)), |first: &mut PackageUse, again| {
                // A package that is listed twice is mandatory if either listing is.
                first.condition = first.condition.take().filter(|_| again.condition.is_some());
            });
        let fields = self.fields(&packages);
        let attribute_record = Some(self.attribute_record(index, &fields));
        let model = &*self.model;
        gaps.extend(
            packages.iter().flat_map(|used| &model[used.package].gaps).chain(&model.classes[index].gaps).cloned(),
        );
        Diagnostic::sort_and_dedup(&mut gaps);
        let actions = offers(model, &packages, |package| &package.actions);
        let notifications = offers(model, &packages, |package| &package.notifications);
        let head = model.classes[index].head.clone();
        let superclasses = model.classes[index].superclasses.clone();
        let ancestors = ancestors.into_iter().unique().collect();
        self.model.classes[index] =
            Class { head, superclasses, ancestors, packages, fields, attribute_record, actions, notifications, gaps };
        self.progress[index] = Progress::Done(height);
    }

    fn attribute_record(&mut self, class: usize, fields: &[Field]) -> TypeId {
        let Model { schema, attributes, classes, .. } = &mut *self.model;
        let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
        let components = fields.iter().map(|field| {
            let head = &attributes[field.attribute.0].head;
            // A class may have two attributes with the same label, from different documents. The second becomes
            // `label-2`.
            let name = match *uses.entry(head.name()).and_modify(|count| *count += 1).or_insert(1) {
                1 => head.name().into(),
                count => format!("{}-{count}", head.name()).into(),
            };
            (name, field.span.clone(), head.oid().and(field.syntax.clone()))
        });
        schema.add_record(&classes[class].head.label, components)
    }

    /// The attributes of these packages, each once, with the properties of all its listings combined.
    fn fields(&mut self, packages: &[PackageUse]) -> Vec<Field> {
        let listed = packages.iter().flat_map(|used| {
            let fields = self.model[used.package].fields.iter();
            fields.map(|field| (field.attribute, Field { is_conditional: used.condition.is_some(), ..field.clone() }))
        });
        let mut fields = merged(listed, |first: &mut Field, again| {
            first.access = first.access.or(again.access);
            first.syntax = again.syntax.and(first.syntax.clone());
            first.permitted.extend(again.permitted);
            first.required.extend(again.required);
            first.default = again.default.or(first.default.take());
            first.initial = again.initial.or(first.initial.take());
            first.is_initialized |= again.is_initialized;
            first.is_conditional &= again.is_conditional;
        });
        for field in &mut fields {
            if field.access != field.access.enforced() {
                self.report_modification(packages, field);
                field.access = field.access.enforced();
            }
            if let Ok(own) = field.syntax {
                let certain = self.certain_subsets(packages, field);
                field.widest_syntax = Ok(self.narrow(own, &certain));
                field.syntax = Ok(self.narrow(own, &field.permitted));
            } else {
                field.widest_syntax = field.syntax.clone();
            }
        }
        fields
    }

    fn narrow(&mut self, mut syntax: TypeId, subsets: &[TypeId]) -> TypeId {
        let schema = &mut self.model.schema;
        for &subset in subsets.iter().unique() {
            syntax = *self.narrowed.entry((syntax, subset)).or_insert_with(|| schema.narrowed(syntax, subset));
        }
        syntax
    }

    /// The `PERMITTED VALUES` that apply to every object with this attribute, whichever conditional packages it has.
    fn certain_subsets(&self, packages: &[PackageUse], field: &Field) -> Vec<TypeId> {
        let is_certain = |subset: &TypeId| {
            let mut listings = self.model.listings(packages, field.attribute);
            if field.is_conditional {
                listings.all(|(_, listed)| listed.permitted.contains(subset))
            } else {
                listings.any(|(used, listed)| used.condition.is_none() && listed.permitted.contains(subset))
            }
        };
        field.permitted.iter().copied().filter(is_certain).collect()
    }

    /// Reports each package that lets a manager modify an attribute which another package marks `NO-MODIFY`.
    fn report_modification(&mut self, packages: &[PackageUse], field: &Field) {
        let listings = self.model.listings(packages, field.attribute).map(|(_, listed)| listed).collect_vec();
        let Some(forbidding) = listings.iter().find(|listed| listed.access.no_modify) else { return };
        let name = self.model[field.attribute].head.name();
        let problem = |listed: &&Field| {
            let message = format!("`{name}` is NO-MODIFY, so no package may make it {}", listed.access);
            Diagnostic::error(Topic::Meaning, &listed.span, message)
                .related(&forbidding.span, "it is NO-MODIFY here")
                .hint("the attribute stays unmodifiable; a FIX file can replace either package")
        };
        let modifying =
            listings.iter().filter(|listed| listed.access.replace || listed.access.add || listed.access.remove);
        let problems = modifying.map(problem).collect_vec();
        self.model.problems.extend(problems);
    }
}

/// Combines the items that have the same key into the first of them. The result keeps the order of first appearance.
fn merged<K: std::hash::Hash + Eq, T>(items: impl Iterator<Item = (K, T)>, combine: impl Fn(&mut T, T)) -> Vec<T> {
    let mut by_key: IndexMap<K, T, rustc_hash::FxBuildHasher> = IndexMap::default();
    for (key, item) in items {
        match by_key.get_mut(&key) {
            Some(first) => combine(first, item),
            None => {
                by_key.insert(key, item);
            }
        }
    }
    by_key.into_values().collect()
}

/// The actions or notifications of these packages, each once.
fn offers<T>(model: &Model, packages: &[PackageUse], listed: impl Fn(&Package) -> &Vec<Id<T>>) -> Vec<ClassMember<T>> {
    let offered = packages.iter().flat_map(|used| {
        listed(&model[used.package])
            .iter()
            .map(|&id| (id, ClassMember { id, is_conditional: used.condition.is_some() }))
    });
    merged(offered, |first, again| first.is_conditional &= again.is_conditional)
}
