//! Expands `EVERY ATTRIBUTE`, `EVERY CLASS` and `EVERY INSTANCE`, by which one written test becomes many.
//!
//! A line with `EVERY ATTRIBUTE` is called a *swept* line here.

use itertools::Itertools;
use specline_asn1::Oid;
use specline_case::{Defaults, Phase, Verb, matches_in_type};
use specline_element::{Inventory, InventoryObject};
use specline_gdmo::{Attribute, Class, Field, Id, Model, PackageList, x721};
use specline_source::{Diagnostic, Outcome, Topic};

use crate::preparation::{CannotShow, prepare};
use crate::syntax::{SpecLine, WrittenTest};
use crate::test_plan::{Purpose, TestInstance};
use crate::{TestPlan, interruption};

/// A class, with its objects if an inventory chooses them.
type Population<'i> = (Id<Class>, Option<Vec<&'i InventoryObject>>);

/// The tests that one written test stands for. What `EVERY` leaves out is added to `skipped` and `interrupting`.
pub(crate) fn tests<'m>(
    model: &'m Model,
    written: &WrittenTest,
    inventory: Option<&Inventory>,
    skipped: &mut Vec<String>,
    interrupting: &mut Vec<Id<Attribute>>,
) -> Result<Vec<TestPlan<'m>>, Vec<Diagnostic>> {
    let settings = &written.settings;
    let swept = written.lines.iter().find(|line| line.every_attribute.is_some());
    let Some(every) =
        swept.map(|line| &line.line.name.name).or(settings.every_class.as_ref()).or(settings.every_instance.as_ref())
    else {
        return Ok(vec![TestPlan::new(model, TestInstance::plain(written.clone(), Purpose::Cases))?]);
    };
    let mut tests = vec![];
    let mut first_problems = vec![];
    let skipped_before = skipped.len();
    let populations = populations(model, written, inventory).map_err(|problem| vec![problem])?;
    let names_class = settings.every_class.is_some() || populations.len() > 1;
    for (class, objects) in populations {
        let fields = swept.map(|line| swept_fields(model, class, line)).transpose().map_err(|problem| vec![problem])?;
        for field in fields.map_or(vec![None], |fields| fields.into_iter().map(Some).collect()) {
            let attribute = field.map(|field| &model[field.attribute].head);
            let name = [
                Some(written.name.as_str()),
                names_class.then(|| model[class].head.name()),
                attribute.map(|head| head.name()),
            ]
            .into_iter()
            .flatten()
            .join("-");
            let verb = swept.and_then(|line| line.line.verb).unwrap_or(Verb::Set);
            let has_it =
                |object: &&InventoryObject| field.is_none_or(|field| permits(model, class, object, field, verb));
            let (having, lacking): (Vec<_>, Vec<_>) = objects.iter().flatten().copied().partition(has_it);
            if let Some(first) = lacking.first() {
                let others = if lacking.len() > 1 { format!(" and {} more", lacking.len() - 1) } else { String::new() };
                skipped.push(format!(
                    "{name}: its conditional package is absent at {}{others}",
                    model.name_to_string(&first.name)
                ));
            }
            let most = if settings.every_instance.is_some() { usize::MAX } else { 1 };
            let objects =
                objects.as_ref().map(|_| having.iter().take(most).map(|object| object.name.clone()).collect_vec());
            if objects.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            if let Some(how) = field.and_then(|field| unasked_interruption(model, written, field)) {
                skipped.push(format!(
                    "{name}: it can interrupt service or management ({how}); to test it, name it in a line of its own"
                ));
                interrupting.extend(field.map(|field| field.attribute));
                continue;
            }
            let written = WrittenTest {
                name: name.clone(),
                lines: written.lines.iter().map(|line| for_field(model, line, field)).collect(),
                ..written.clone()
            };
            let defaults = Defaults { class: Some(class), attribute: field.map(|field| field.attribute) };
            let test = TestPlan::new(model, TestInstance { written, defaults, objects, purpose: Purpose::Cases });
            match test.and_then(prepared) {
                Ok(Err(CannotShow(why))) => skipped.push(format!("{name}: {why}")),
                Ok(Ok(test))
                    if test.asks_only_for_invalid() && test.invalid_cases().is_ok_and(|cases| cases.is_empty()) =>
                {
                    skipped.push(format!("{name}: nothing in its values can be wrong"));
                }
                Ok(Ok(test)) => tests.push(test),
                Err(problems) => {
                    skipped.extend(problems.first().map(|problem| format!("{name}: {}", problem.message)));
                    if first_problems.is_empty() {
                        first_problems = problems;
                    }
                }
            }
        }
    }
    if !tests.is_empty() {
        return Ok(tests);
    }
    if !first_problems.is_empty() {
        return Err(first_problems);
    }
    let message = format!("the test `{}` has no case: there is nothing for `EVERY` to range over", written.name);
    let reasons = skipped[skipped_before..].iter().take(3).cloned();
    Err(vec![reasons.fold(Diagnostic::error(Topic::Meaning, every, message), Diagnostic::hint)])
}

/// How the test's swept lines would interrupt service or management by changing this attribute. `None` if they would
/// not, or if each of them asks for the change by naming the attribute in a clause.
fn unasked_interruption(model: &Model, written: &WrittenTest, field: &Field) -> Option<&'static str> {
    let label = model[field.attribute].head.name();
    let names_it = |line: &SpecLine| {
        let mut roots = line.line.clauses.iter().filter_map(|clause| clause.selector.segments.first());
        roots.any(|root| root.text().eq_ignore_ascii_case(label))
    };
    let mut changes =
        written.lines.iter().filter(|line| line.every_attribute.is_some() && line.line.verb != Some(Verb::Get));
    interruption(model, field.attribute).filter(|_| !changes.all(names_it))
}

/// Adds the lines that make a test's swept change visible. A test with several swept changes is left as it is, on the
/// assumption that they prepare each other.
fn prepared(test: TestPlan<'_>) -> Result<Result<TestPlan<'_>, CannotShow>, Vec<Diagnostic>> {
    let written = &test.instance.written;
    let is_swept_change = |line: &SpecLine| {
        line.every_attribute.is_some() && line.line.verb != Some(Verb::Get) && line.line.phase != Phase::Teardown
    };
    let Ok(index) = written.lines.iter().positions(is_swept_change).exactly_one() else { return Ok(Ok(test)) };
    let preparation = match prepare(&test, index) {
        Ok(preparation) if preparation.before.is_empty() => return Ok(Ok(test)),
        Ok(preparation) => preparation,
        Err(why) => return Ok(Err(why)),
    };
    let lines = preparation.lines(&written.lines[index], &written.settings).map_err(|problem| vec![problem])?;
    let mut instance = test.instance.clone();
    instance.written.lines.splice(index..=index, lines);
    TestPlan::new(test.model, instance).map(Ok)
}

/// Whether an object has the conditional packages that a verb needs for an attribute of its class.
fn permits(model: &Model, class: Id<Class>, object: &InventoryObject, field: &Field, verb: Verb) -> bool {
    let value = |attribute: &Oid| object.attributes.iter().find(|held| held.attribute == *attribute);
    let is_held = model[field.attribute].head.known_oid().and_then(value).is_some();
    let packages = PackageList::decode(value(&x721::PACKAGES.oid()).map(|held| &held.value[..]));
    match model.capabilities(class, field.attribute, |used| packages.has(model, used) != Some(false)) {
        Some(own) => verb.is_permitted(own.access) && (is_held || !field.is_conditional || !own.access.get),
        None => is_held,
    }
}

/// The classes that a test ranges over.
fn populations<'i>(
    model: &Model,
    written: &WrittenTest,
    inventory: Option<&'i Inventory>,
) -> Outcome<Vec<Population<'i>>> {
    let settings = &written.settings;
    let on = written
        .lines
        .iter()
        .find_map(|line| line.line.on.as_ref().filter(|_| line.every_attribute.is_some() || written.lines.len() == 1))
        .or(settings.on.as_ref());
    let class = on.filter(|_| settings.every_class.is_none()).map(|label| model.find::<Class>(label)).transpose()?;
    let Some(every) = settings.every_class.as_ref().or(settings.every_instance.as_ref()) else {
        let no_class = || {
            Diagnostic::error(
                Topic::Meaning,
                &written.lines[0].line.name.span(),
                "`EVERY ATTRIBUTE` needs `ON class` or `ON EVERY CLASS`",
            )
        };
        return Ok(vec![(class.ok_or_else(no_class)?, None)]);
    };
    let inventory = inventory.ok_or_else(|| {
        Diagnostic::error(Topic::Missing, every, "this ranges over an inventory, and the plan uses none")
            .hint("save one with `discover`, and name it: `USE \"../gdmo\", \"rack.inventory\"`")
    })?;
    let objects = inventory.objects.iter().into_group_map_by(|object| &object.class);
    let classes = model
        .all::<Class>()
        .filter(|&(id, _)| class.is_none_or(|class| model.is_a(id, class)))
        .unique_by(|(_, class)| class.head.known_oid());
    Ok(classes.filter_map(|(id, class)| Some((id, Some(objects.get(class.head.known_oid()?)?.clone())))).collect())
}

/// The attributes of a class that a swept line ranges over.
fn swept_fields<'m>(model: &'m Model, class: Id<Class>, line: &SpecLine) -> Outcome<Vec<&'m Field>> {
    let mut excepted = vec![];
    for label in line.every_attribute.iter().flatten() {
        let candidates = model.candidates::<Attribute>(label)?;
        if candidates.is_empty() {
            model.find::<Attribute>(label)?;
        }
        excepted.extend(candidates);
    }
    let is_permitted = |field: &&Field| line.line.verb.unwrap_or(Verb::Set).is_permitted(field.access);
    Ok(model[class].fields.iter().filter(is_permitted).filter(|field| !excepted.contains(&field.attribute)).collect())
}

/// A copy of `line` for one attribute. A swept line keeps only the clauses whose selectors match something in that
/// attribute.
fn for_field(model: &Model, line: &SpecLine, field: Option<&Field>) -> SpecLine {
    let mut line = line.clone();
    if let Some((field, &Ok(syntax))) =
        field.map(|field| (field, &field.syntax)).filter(|_| line.every_attribute.is_some())
    {
        line.line.clauses.retain(|clause| {
            matches_in_type(&model.schema, syntax, model[field.attribute].head.name(), &clause.selector).is_ok()
        });
        line.type_clauses.retain(|clause| !crate::build::types_meant(&model.schema, syntax, clause).is_empty());
    }
    line
}
