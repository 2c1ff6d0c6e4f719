//! Checks a test's CREATE and DELETE lines against the name bindings. Only what the test's own lines show is used.

use std::collections::BTreeMap;

use itertools::Itertools;
use num_traits::ToPrimitive;
use specline_case::{Address, Form, Operation};
use specline_gdmo::{Class, Id, NameBinding, ObjectName};
use specline_source::{Diagnostic, Outcome, Span, Topic};

use crate::TestPlan;
use crate::tree::{LineAddress, LineTree};

/// A test is repeated for each choice of its objects. Only this many repetitions are checked.
const MOST_REPETITIONS: usize = 100;

/// The objects that earlier lines have shown to exist, each with its class and the line that shows it.
type Existing<'p> = BTreeMap<ObjectName, (Id<Class>, &'p Span)>;

impl TestPlan<'_> {
    pub(crate) fn check_lifecycle(&self) -> Outcome<()> {
        self.lines.iter().try_for_each(|line| self.check_naming(line))?;
        let has_deletion = self.lines.iter().any(|line| matches!(line.form.operation, Operation::Delete(_)));
        // A line with a syntax error may be the one that deletes a contained object.
        if !has_deletion || self.instance.written.gaps.has_broken_line {
            return Ok(());
        }
        let repetitions = self.repetitions().to_usize().unwrap_or(usize::MAX).min(MOST_REPETITIONS);
        (0..repetitions).try_for_each(|repetition| self.check_deletions(&self.addresses(&repetition.into())))
    }

    /// A CREATE with no `AT` leaves the name to the element, which a name binding must permit.
    fn check_naming(&self, line: &LineTree) -> Outcome<()> {
        let model = self.model;
        let (Operation::Create(class), LineAddress::Fixed(None)) = (line.form.operation, &line.at) else {
            return Ok(());
        };
        let Some(binding) = model.bindings_of(class).find(|binding| binding.allows_create) else { return Ok(()) };
        if may_be_refused(&line.form) || model.bindings_of(class).any(|binding| binding.names_automatically) {
            return Ok(());
        }
        let name = model[class].head.name();
        if let Some(pattern) = model.name_pattern(class) {
            let error =
                Diagnostic::error(Topic::Meaning, &line.form.span, "CREATE needs `AT`: a manager names a new row");
            return Err(error.hint(format!("give its index, as in `AT {pattern}`")));
        }
        let message = format!("CREATE needs `AT`: no name binding of `{name}` has WITH-AUTOMATIC-INSTANCE-NAMING");
        let attribute = binding.attribute.as_ref().map_or("id", |&attribute| model[attribute].head.name());
        let syntax = binding.attribute.as_ref().ok().and_then(|&attribute| model[attribute].syntax.clone().ok());
        let example = syntax.and_then(|ty| Some((ty, specline_element::invent::numbered(&model.schema, ty, 1)?)));
        let example = example.map_or("...".to_owned(), |(ty, value)| match value.innermost() {
            specline_asn1::Value::Integer(number) => number.to_string(),
            _ => model.value_to_string(ty, &value),
        });
        Err(Diagnostic::error(Topic::Meaning, &line.form.span, message)
            .related(&binding.head.label, "this is one of them")
            .hint(format!("name the new object, as in `AT /.../{attribute}={example}`"))
            .hint("to test that it is refused, add `EXPECT ERROR ANY`"))
    }

    fn check_deletions(&self, addresses: &[Option<Address>]) -> Outcome<()> {
        let mut existing = Existing::new();
        let mut names: Vec<Option<ObjectName>> = vec![];
        for (line, address) in self.lines.iter().zip(addresses) {
            let form = &line.form;
            let name = match address {
                Some(Address::Name(name)) => Some(name.clone()),
                Some(Address::Deferred(earlier)) if !earlier.is_reply && earlier.selector.segments.is_empty() => {
                    let index = self.lines.iter().position(|line| line.form.label.as_ref() == Some(&earlier.label));
                    index.and_then(|index| names.get(index)?.clone())
                }
                _ => None,
            };
            let name = name.filter(|_| form.scoping.is_none());
            names.push(name.clone());
            match (form.operation, name) {
                (Operation::Wait(_, time), _) if time.is_zero() => {}
                // An action or a timer may delete anything, and the lines of parallel branches come in any order.
                (Operation::Action(..) | Operation::Wait(..), _) | (Operation::Delete(_), None) => existing.clear(),
                _ if !form.nest.is_empty() => existing.clear(),
                _ if form.expects_error() => {}
                (Operation::Delete(class), Some(name)) => {
                    existing.insert(name.clone(), (class, &form.span));
                    if !form.expects_any() {
                        self.check_deletion(form, &name, &existing)?;
                    }
                    existing.retain(|other, _| !name.contains(other));
                }
                (operation, Some(name)) if !form.expects_any() => {
                    if let Some(class) = operation.class() {
                        existing.entry(name).or_insert((class, &form.span));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Fails if the deletion must be refused. That is so if the target, or an object at any level under it, can be
    /// deleted only when empty and is known to contain another object.
    fn check_deletion(&self, form: &Form, target: &ObjectName, existing: &Existing<'_>) -> Outcome<()> {
        let model = self.model;
        // In the order of names, an object is followed directly by the objects that it contains.
        let subtree = existing.iter().filter(|(name, _)| target.contains(name));
        for ((holder, &(class, _)), (inner, &(_, evidence))) in subtree.tuple_windows() {
            let mut bindings = model.bindings_of_name(class, holder);
            bindings.retain(|binding| binding.allows_delete || holder != target);
            if !holder.contains(inner) || !NameBinding::all_demand_emptiness(&bindings) {
                continue;
            }
            let [holder, inner] = [holder, inner].map(|name| model.name_to_string(name));
            let message = format!("this DELETE must be refused: {holder} still contains {inner}");
            return Err(Diagnostic::error(Topic::Meaning, &form.span, message)
                .related(evidence, "this line shows that it is there")
                .related(&bindings[0].head.label, "this name binding has ONLY-IF-NO-CONTAINED-OBJECTS")
                .hint("delete the contained object first; to test the refusal, add `EXPECT ERROR ANY`"));
        }
        Ok(())
    }
}

fn may_be_refused(form: &Form) -> bool {
    form.expects_error() || form.expects_any()
}
