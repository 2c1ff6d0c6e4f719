//! Copies into a bundle the definition files that its cases need.

use std::path::{Path, PathBuf};
use std::{fs, io};

use itertools::Itertools;
use specline_asn1::Origin;
use specline_case::{Address, Case, Operation, Step};
use specline_gdmo::{Attribute, Class, Definitions, Id, Model, NameBinding, NeededFile};
use specline_load::{Files, LoadedInput};
use specline_source::paths::{lexical, spelled};
use specline_source::{Disk, Outcome, Span};

const FOLDER: &str = "definitions";

/// Copies the files into `bundle`, and returns the `USE` and `FIX` lines that name the copies. `read` parses the cases
/// in a given model, which tests whether a subset of the definitions is enough.
pub(super) fn copy(
    input: &LoadedInput,
    cases: &[Case],
    read: impl Fn(&Model) -> Outcome<Vec<Case>>,
    bundle: &Path,
) -> io::Result<String> {
    let model = &input.model;
    let steps = cases.iter().flat_map(|case| case.steps.iter().chain(case.test.probe.iter().map(|probe| &probe.step)));
    let reached = steps.flat_map(|step| reached_by(model, step)).collect_vec();
    let all = Definitions::read(&Disk, &input.files.definitions, &input.files.fixes);
    let needed = all.needed_for(model, &reached, |part| read(part).err().into_iter().collect());
    // The copies keep their relative paths. Includes depend on those, and so does the choice between two definitions of
    // one name.
    let sources = needed.iter().map(|file| lexical(&file.path)).collect_vec();
    let mut folders = sources.iter().take(1).flat_map(|first| first.ancestors().skip(1));
    let common = folders.find(|folder| sources.iter().all(|path| path.starts_with(folder))).unwrap_or(Path::new(""));
    let mut files = Files::default();
    for (NeededFile { path, origin, excerpt }, source) in needed.iter().zip(&sources) {
        let within = source.iter().skip(common.iter().count());
        let name: PathBuf = std::iter::once(FOLDER.as_ref()).chain(within).collect();
        let copy = bundle.join(&name);
        if let Some(folder) = copy.parent() {
            fs::create_dir_all(folder)?;
        }
        match excerpt {
            Some(text) => fs::write(copy, text)?,
            None => fs::write(copy, fs::read(path)?)?,
        }
        if *origin == Origin::Fix {
            files.fixes.push(name);
        } else {
            files.definitions.push(name);
        }
    }
    if files.definitions.is_empty() {
        // A script with no `USE` would look for ../gdmo.
        let name = Path::new(FOLDER).join("built-in.gdmo");
        fs::create_dir_all(bundle.join(FOLDER))?;
        fs::write(bundle.join(&name), "-- The case needs only the definitions that are built into Specline.\n")?;
        files.definitions.push(name);
    }
    Ok(files.header(spelled))
}

/// The spans of the definitions that a step needs: its types, its class, and all that the class is made of.
fn reached_by<'m>(model: &'m Model, step: &Step) -> Vec<&'m Span> {
    let bare_type = if let Operation::Value(ty) = step.form.operation { Some(ty) } else { None };
    let types = [step.form.syntax, step.form.reply, bare_type].into_iter().flatten();
    let types = types.chain(step.form.expectations.iter().filter_map(|own| own.reply_type()));
    let mut spans = types.map(|ty| &model.schema[ty].span).collect_vec();
    let mut classes = Vec::from_iter(step.form.operation.class());
    if let Some(scoping) = &step.form.scoping {
        // The filter that is sent names each subclass, so the case needs them all.
        let subclasses = model.all::<Class>().map(|(id, _)| id).filter(|&id| model.is_a(id, classes[0]));
        let subclasses = subclasses.filter(|_| scoping.sent_filter != scoping.filter).collect_vec();
        classes.extend(subclasses.into_iter().chain([scoping.base]));
        let tested = scoping.filter.iter().flat_map(|filter| filter.attributes());
        spans.extend(tested.filter_map(|oid| Some(&model.registered::<Attribute>(oid)?.head.label)));
    }
    spans.extend(classes.into_iter().unique().flat_map(|class| parts_of(model, class, step)));
    spans
}

/// The spans of a class, of all that it is made of, and of the name bindings that a step needs for it.
fn parts_of<'m>(model: &'m Model, id: Id<Class>, step: &Step) -> Vec<&'m Span> {
    let class = &model[id];
    let mut spans = vec![&class.head.label];
    spans.extend(class.ancestors.iter().map(|&ancestor| &model[ancestor].head.label));
    spans.extend(class.packages.iter().map(|used| &model[used.package].head.label));
    spans.extend(class.fields.iter().map(|field| &model[field.attribute].head.label));
    spans.extend(class.actions.iter().map(|offer| &model[offer.id].head.label));
    spans.extend(class.notifications.iter().map(|offer| &model[offer.id].head.label));
    let mut bindings = model.bindings_of(id).filter(|binding| may_name(model, binding, step));
    match step.form.operation {
        Operation::Create(_) | Operation::Delete(_) => spans.extend(bindings.map(|binding| &binding.head.label)),
        // One binding is enough for a simulator to place the object.
        _ => spans.extend(bindings.next().map(|binding| &binding.head.label)),
    }
    spans
}

/// Whether the object of a line may be named under this binding.
fn may_name(model: &Model, binding: &NameBinding, step: &Step) -> bool {
    let Some(Address::Name(name)) = step.at.as_ref().filter(|_| step.form.scoping.is_none()) else { return true };
    let attribute = binding.attribute.as_ref().ok().and_then(|&id| model[id].head.known_oid());
    name.0.last().is_some_and(|last| Some(&last.attribute) == attribute)
}
