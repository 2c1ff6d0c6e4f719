//! `show`: a template, a type or a test, as a tree or a picture.

mod identifier;

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use specline_asn1::notation::NameScope;
use specline_asn1::{Definition, Oid, Origin};
use specline_command::{Console, Failure, Home};
use specline_gdmo::grammar::label;
use specline_gdmo::{
    Action, Attribute, AttributeGroup, Behaviour, Class, Id, Label, Model, NameBinding, Notification, Package,
    Parameter, TemplateKind,
};
use specline_outline::templates::{self, HasOutline};
use specline_outline::{Fullness, Outline, picture, types};
use specline_plan::TestPlan;
use specline_source::parse::whole;
use specline_source::paths::has_extension;
use specline_source::{Disk, Outcome, Phrase, Topic, listing, matching, nearest};

use super::options::{DefinitionOptions, argument};

/// How many of the templates under an object identifier are listed without `--all`.
const MOST_LISTED: usize = 40;

/// Shows a class, another template, a type or a test as a tree; part of a name searches
#[derive(Args)]
#[command(after_help = "Examples: specline show msiFp --all
          specline show 2.9.3.2.7.31
          specline show plans/msi.plan --svg > msi.svg")]
pub(crate) struct Show {
    /// A label, "document":label, Type, Module.Type, an OID, a test of --plan, a plan's path, or part of a name
    #[arg(value_name = "NAME", required = true)]
    words: Vec<String>,
    #[command(flatten)]
    definitions: DefinitionOptions,
    /// Look among this plan's tests, and then in its definitions
    #[arg(long, value_name = "PLAN", conflicts_with_all = ["used", "fixes"])]
    plan: Option<PathBuf>,
    /// Show everything, and not only what fits on a screen
    #[arg(long)]
    all: bool,
    /// Print an SVG picture of everything
    #[arg(long)]
    svg: bool,
}

/// What the templates of an outline are found by.
enum Wanted<'w> {
    Label(&'w Label),
    Registration(&'w Oid),
}

impl Show {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let name = self.name();
        let path = Path::new(&name);
        if has_extension(path, "plan") {
            let input = specline_command::load(path)?;
            return input.with_plan(|plan| self.draw(plan.tests.iter().map(TestPlan::outline).collect()));
        }
        let Some(plan) = &self.plan else { return self.definition(&self.definitions.files(home)?.model(&Disk), &[]) };
        let input = specline_command::load(plan)?;
        input.with_plan(|plan| match matching(&name, &plan.tests, |test| &test.test.name) {
            tests if tests.is_empty() => self.definition(&input.model, &plan.tests),
            tests => self.draw(tests.into_iter().map(TestPlan::outline).collect()),
        })
    }

    /// The name as one text. A shell splits `{ 2 9 3 2 7 31 }` into words unless it is quoted.
    fn name(&self) -> String {
        self.words.join(" ")
    }

    fn definition(&self, model: &Model, tests: &[TestPlan<'_>]) -> Result<(), Failure> {
        let name = self.name();
        let oid = identifier::read(model, &name)?;
        let outlines = |fullness| match &oid {
            Some(oid) => templates_of(model, &Wanted::Registration(oid), fullness),
            None => named(model, &name, fullness),
        };
        let whole = outlines(Fullness::Whole)?;
        if whole.is_empty() {
            return oid.as_ref().map_or_else(|| self.search(model, tests), |oid| self.list_under(model, oid));
        }
        if self.all || self.svg {
            return self.draw(whole);
        }
        let short = outlines(Fullness::Short)?;
        let is_cut = short != whole;
        self.draw(short)?;
        if is_cut {
            Console::say("note: --all shows everything");
        }
        Ok(())
    }

    /// Lists the names that contain the one that was given.
    fn search(&self, model: &Model, tests: &[TestPlan<'_>]) -> Result<(), Failure> {
        let wanted = self.name();
        let names =
            tests.iter().map(|test| (&*test.test.name, "test".to_owned(), "")).chain(names(model)).collect_vec();
        let part = wanted.to_lowercase();
        let found =
            names.iter().filter(|(name, ..)| name.to_lowercase().contains(&part)).sorted().dedup().collect_vec();
        if let Some(width) = found.iter().map(|(name, ..)| name.len()).max() {
            let lines = found.iter().map(|(name, kind, place)| format!("{name:width$}  {kind:15}  {place}"));
            if self.svg {
                return Err(Failure::BadInput(format!("a picture needs a whole name, such as `{}`", found[0].0)));
            }
            return Console::print(lines.map(|line| line.trim_end().to_owned()).format("\n"));
        }
        let hint = match &nearest(&wanted, names.iter().map(|(name, ..)| *name))[..] {
            [] if model.problems.iter().any(|problem| problem.is_error()) => {
                "; `check` lists what could not be read".into()
            }
            [] => String::new(),
            near => format!("; did you mean {}?", listing(near, "or")),
        };
        Err(Failure::BadInput(format!("nothing has `{wanted}` in its name{hint}")))
    }

    /// Lists the templates whose identifiers begin with `prefix`.
    fn list_under(&self, model: &Model, prefix: &Oid) -> Result<(), Failure> {
        let found = identifier::under(model, prefix.arcs());
        let Some(first) = found.first() else { return Err(identifier::not_found(model, prefix)) };
        if self.svg {
            return Err(Failure::BadInput(format!("a picture needs a whole identifier, such as {}", first.oid)));
        }
        let shown = &found[..if self.all { found.len() } else { found.len().min(MOST_LISTED) }];
        let width = shown.iter().map(|own| own.oid.to_string().len()).max().unwrap_or_default();
        let lines = shown
            .iter()
            .map(|own| format!("{:width$}  {:15}  {}", own.oid.to_string(), own.kind.to_string(), own.head.name()));
        Console::print(lines.format("\n"))?;
        if shown.len() < found.len() {
            Console::say(format_args!("note: --all lists {} more under {prefix}", found.len() - shown.len()));
        }
        Ok(())
    }

    fn draw(&self, mut outlines: Vec<Outline>) -> Result<(), Failure> {
        if !self.svg {
            return Console::print(outlines.iter().map(picture::text).join("\n").trim_end());
        }
        let root = match outlines.len() {
            1 => outlines.swap_remove(0),
            _ => Outline { children: outlines, ..Outline::new(self.name(), "") },
        };
        Console::print(picture::svg(&root).trim_end())
    }
}

/// Outlines every type and template with exactly this name, or else with this name in another letter case.
fn named(model: &Model, name: &str, fullness: Fullness) -> Outcome<Vec<Outline>> {
    let phrase = argument(name);
    let mut found = types_named(model, &phrase, fullness)?;
    if let Ok(label) = whole(&phrase, label) {
        found.extend(templates_of(model, &Wanted::Label(&label), fullness)?);
        found = matching(label.name.text(), found, |outline| &outline.label);
    }
    Ok(found)
}

/// Outlines the wanted templates of every kind.
fn templates_of(model: &Model, wanted: &Wanted<'_>, fullness: Fullness) -> Outcome<Vec<Outline>> {
    let kinds = [
        of_kind::<Class>,
        of_kind::<Attribute>,
        of_kind::<Action>,
        of_kind::<Notification>,
        of_kind::<Package>,
        of_kind::<NameBinding>,
        of_kind::<AttributeGroup>,
        of_kind::<Parameter>,
        of_kind::<Behaviour>,
    ];
    kinds.into_iter().map(|kind| kind(model, wanted, fullness)).flatten_ok().collect()
}

fn of_kind<T: HasOutline>(model: &Model, wanted: &Wanted<'_>, fullness: Fullness) -> Outcome<Vec<Outline>> {
    let candidates = match wanted {
        Wanted::Label(label) => model.candidates::<T>(label)?,
        Wanted::Registration(oid) => model.registered_as::<T>(oid).to_vec(),
    };
    let is_shown = |&id: &Id<T>| T::KIND != TemplateKind::Attribute || !model.is_whole_index(model[id].head());
    let candidates = candidates.into_iter().filter(is_shown).max_set_by_key(|&id| model.is_users(model[id].head()));
    Ok(candidates.into_iter().map(|id| templates::outline(model, id, fullness)).collect())
}

fn types_named(model: &Model, phrase: &Phrase, fullness: Fullness) -> Outcome<Vec<Outline>> {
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
        let mut outline = types::outline(model, schema.type_name(ty), ty, fullness);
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
