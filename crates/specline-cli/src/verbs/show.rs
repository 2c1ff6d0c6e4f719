//! `show`: a template, a type or a test, as a tree or a picture.

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use specline_asn1::notation::NameScope;
use specline_asn1::{Definition, Origin};
use specline_command::{Console, Failure, Home};
use specline_gdmo::grammar::label;
use specline_gdmo::{
    Action, Attribute, AttributeGroup, Behaviour, Class, Label, Model, NameBinding, Notification, Package, Parameter,
    TemplateKind,
};
use specline_outline::templates::{self, HasOutline};
use specline_outline::{Outline, picture, types};
use specline_plan::TestPlan;
use specline_source::parse::whole;
use specline_source::paths::has_extension;
use specline_source::{Disk, Outcome, Phrase, Topic, listing, matching, nearest};

use super::options::{DefinitionOptions, argument};

/// Shows a class, another template, a type or a test as a tree; part of a name searches
#[derive(Args)]
#[command(after_help = "Examples: specline show msiFp\n          specline show plans/msi.plan --svg > msi.svg")]
pub(crate) struct Show {
    /// A label, "document":label, Type, Module.Type, a test of --plan, a plan's path, or part of a name
    name: String,
    #[command(flatten)]
    definitions: DefinitionOptions,
    /// Look among this plan's tests, and then in its definitions
    #[arg(long, value_name = "PLAN", conflicts_with_all = ["used", "fixes"])]
    plan: Option<PathBuf>,
    /// Print an SVG picture
    #[arg(long)]
    svg: bool,
}

impl Show {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let path = Path::new(&self.name);
        if has_extension(path, "plan") {
            let input = specline_command::load(path)?;
            return input.with_plan(|plan| self.draw(plan.tests.iter().map(TestPlan::outline).collect()));
        }
        let Some(plan) = &self.plan else { return self.definition(&self.definitions.files(home)?.model(&Disk), &[]) };
        let input = specline_command::load(plan)?;
        input.with_plan(|plan| match matching(&self.name, &plan.tests, |test| &test.test.name) {
            tests if tests.is_empty() => self.definition(&input.model, &plan.tests),
            tests => self.draw(tests.into_iter().map(TestPlan::outline).collect()),
        })
    }

    fn definition(&self, model: &Model, tests: &[TestPlan<'_>]) -> Result<(), Failure> {
        let found = named(model, &self.name)?;
        if !found.is_empty() {
            return self.draw(found);
        }
        let names =
            tests.iter().map(|test| (&*test.test.name, "test".to_owned(), "")).chain(names(model)).collect_vec();
        let part = self.name.to_lowercase();
        let found =
            names.iter().filter(|(name, ..)| name.to_lowercase().contains(&part)).sorted().dedup().collect_vec();
        if let Some(width) = found.iter().map(|(name, ..)| name.len()).max() {
            let lines = found.iter().map(|(name, kind, place)| format!("{name:width$}  {kind:15}  {place}"));
            if self.svg {
                return Err(Failure::BadInput(format!("a picture needs a whole name, such as `{}`", found[0].0)));
            }
            return Console::print(lines.map(|line| line.trim_end().to_owned()).format("\n"));
        }
        let hint = match &nearest(&self.name, names.iter().map(|(name, ..)| *name))[..] {
            [] if model.problems.iter().any(|problem| problem.is_error()) => {
                "; `check` lists what could not be read".into()
            }
            [] => String::new(),
            near => format!("; did you mean {}?", listing(near, "or")),
        };
        Err(Failure::BadInput(format!("nothing has `{}` in its name{hint}", self.name)))
    }

    fn draw(&self, mut outlines: Vec<Outline>) -> Result<(), Failure> {
        if !self.svg {
            return Console::print(outlines.iter().map(picture::text).join("\n").trim_end());
        }
        let root = match outlines.len() {
            1 => outlines.swap_remove(0),
            _ => Outline { children: outlines, ..Outline::new(&self.name, "") },
        };
        Console::print(picture::svg(&root).trim_end())
    }
}

/// Outlines every type and template with exactly this name, or else with this name in another letter case.
fn named(model: &Model, name: &str) -> Outcome<Vec<Outline>> {
    let phrase = argument(name);
    let mut found = types_named(model, &phrase)?;
    if let Ok(label) = whole(&phrase, label) {
        let kinds = [
            labelled::<Class>,
            labelled::<Attribute>,
            labelled::<Action>,
            labelled::<Notification>,
            labelled::<Package>,
            labelled::<NameBinding>,
            labelled::<AttributeGroup>,
            labelled::<Parameter>,
            labelled::<Behaviour>,
        ];
        for kind in kinds {
            found.extend(kind(model, &label)?);
        }
        found = matching(label.name.text(), found, |outline| &outline.label);
    }
    Ok(found)
}

fn labelled<T: HasOutline>(model: &Model, label: &Label) -> Outcome<Vec<Outline>> {
    let candidates = model.candidates::<T>(label)?.into_iter().max_set_by_key(|&id| model.is_users(model[id].head()));
    Ok(candidates.into_iter().map(|id| templates::outline(model, id)).collect())
}

fn types_named(model: &Model, phrase: &Phrase) -> Outcome<Vec<Outline>> {
    let mut scope = model.scope();
    let schema = &model.schema;
    let input = phrase.input();
    let found = match whole(phrase, |input| scope.ty(input)) {
        Ok(ty) => vec![ty],
        Err(_) if input.skip(1).is_empty() => scope.types(None, &input.span())?,
        // `Module.Type` cannot be a search for part of a name, so the user is told why it was not found.
        Err(problem) if input.is_upper() && input.skip(1).is(".") && problem.topic != Topic::Syntax => {
            return Err(problem);
        }
        Err(_) => vec![],
    };
    let outline = |ty| {
        let mut outline = types::outline(model, schema.type_name(ty), ty);
        if let Some(module) = schema[ty].name.as_ref().and_then(|name| name.module) {
            outline.detail += &format!(", in {} at {}", schema[module].name(), schema[ty].span);
        }
        outline
    };
    Ok(found.into_iter().map(outline).collect())
}

/// Each name that a search may find, with what it is and where.
fn names(model: &Model) -> impl Iterator<Item = (&str, String, &str)> {
    let heads = model.heads().filter(|(kind, _)| *kind != TemplateKind::Behaviour);
    let templates = heads.map(|(kind, head)| (head.name(), kind.to_string(), model[head.document].title()));
    // The first module is ASN.1's own.
    let types = model.schema.modules().skip(1).flat_map(|(_, module)| {
        let kind = if module.origin == Origin::BuiltIn { "built-in type" } else { "type" };
        let types = module.definitions.iter().filter(|(_, definition)| matches!(definition, Definition::Type(_)));
        types.map(move |(name, _)| (name.text(), kind.to_owned(), module.name()))
    });
    templates.chain(types)
}
