//! Reads the entries of an inventory of version 2. After a mistake it goes on at the next entry.

use std::collections::hash_map;

use itertools::Itertools;
use nom::Parser;
use nom::branch::alt;
use rustc_hash::FxHashMap;
use specline_asn1::Oid;
use specline_element::Inventory;
use specline_gdmo::grammar::label;
use specline_gdmo::{Attribute, Class, Id, Label, Model, ObjectName, Package};
use specline_source::parse::{after, diagnose, list, token, unexpected, whole};
use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic};

use super::attribute::{self, Given, Owner, registration};
use super::entries::{Entries, Entry};
use super::name::{MOST_OBJECTS, NameReader};
use super::{EXACTLY, fill};
use crate::Problems;

/// Reading stops after this many mistakes.
const MOST_PROBLEMS: usize = 50;
/// The most lines whose meaning is remembered for one class.
const MOST_REMEMBERED: usize = 10_000;

/// An `OBJECT` line with the lines under it.
pub(super) struct Block {
    /// The place of its name.
    pub span: Span,
    pub class: Oid,
    pub owner: Owner,
    /// The conditional packages that a `PACKAGES` line gives.
    pub packages: Option<Vec<Id<Package>>>,
    pub given: Vec<Given>,
    /// How many objects it names.
    pub count: usize,
}

/// The blocks of a file, and its objects in the order in which they are first named.
#[derive(Default)]
pub(super) struct Listing {
    pub blocks: Vec<Block>,
    /// Each object's name, and the indexes of the blocks that name it.
    pub objects: Vec<(ObjectName, Vec<usize>)>,
    /// Each name's index in `objects`.
    pub index: FxHashMap<ObjectName, usize>,
}

/// Where the reader is.
#[derive(Clone, Copy)]
enum Place {
    Start,
    InBlock,
    /// Under an `OBJECT` line with a mistake. The lines are still checked if its class is known.
    InBrokenBlock(Option<Owner>),
}

struct Reader<'m> {
    model: &'m Model,
    names: NameReader<'m>,
    listing: Listing,
    place: Place,
    /// How many names the `OBJECT` lines have stood for, counting repeats.
    named: usize,
    /// The meaning of the lines read so far. Most lines of a large inventory are repeats.
    known: FxHashMap<Owner, FxHashMap<String, Given>>,
}

pub(super) fn read(model: &Model, mut entries: Entries<'_>) -> Result<Inventory, Problems> {
    let names = NameReader::new(model);
    let mut reader = Reader {
        model,
        names,
        listing: Listing::default(),
        place: Place::Start,
        named: 0,
        known: FxHashMap::default(),
    };
    let mut problems = vec![];
    while let Some(entry) = entries.next()? {
        if let Err(problem) = reader.entry(entry) {
            if problems.len() + 1 == MOST_PROBLEMS {
                problems
                    .push(problem.hint(format!("the rest of the file was not read, after {MOST_PROBLEMS} mistakes")));
                break;
            }
            problems.push(problem);
        }
    }
    if problems.is_empty() {
        problems = orphans(model, &reader.listing);
    }
    if problems.is_empty() { Ok(fill::inventory(model, reader.listing)) } else { Err(problems) }
}

impl Reader<'_> {
    fn entry(&mut self, entry: Entry<'_>) -> Outcome<()> {
        if entry.starts_with("OBJECT") {
            return self.object(&entry.lex());
        }
        let (owner, block) = match (self.place, self.listing.blocks.last_mut()) {
            (Place::InBlock, Some(block)) => (block.owner, Some(block)),
            (Place::InBrokenBlock(Some(owner)), _) => (owner, None),
            (Place::InBrokenBlock(None), _) => return Ok(()),
            _ => {
                self.place = Place::InBrokenBlock(None);
                let line = entry.lex();
                return Err(unexpected(line.input(), "`OBJECT`").suggest(line.input().text(), ["OBJECT"]));
            }
        };
        let again = |what: &str| Diagnostic::error(Topic::Meaning, &entry.lex().span(), format!("{what} given twice"));
        if entry.starts_with("PACKAGES") {
            let packages = packages(self.model, owner, &entry.lex())?;
            let earlier = block.and_then(|block| block.packages.replace(packages));
            return earlier.map_or(Ok(()), |_| Err(again("this object's packages are")));
        }
        let known = self.known.entry(owner).or_default();
        let given = match known.get(entry.text) {
            Some(given) => given.clone(),
            None => {
                let given = attribute::read(self.model, owner, &entry.lex())?;
                if known.len() < MOST_REMEMBERED {
                    known.insert(entry.text.to_owned(), given.clone());
                }
                given
            }
        };
        let Some(block) = block else { return Ok(()) };
        if !owner.is_exact && block.given.iter().any(|earlier| earlier.attribute() == given.attribute()) {
            return Err(again("this attribute is"));
        }
        block.given.push(given);
        Ok(())
    }

    /// `OBJECT class name [EXACTLY]`
    fn object(&mut self, line: &Phrase) -> Outcome<()> {
        let model = self.model;
        self.place = Place::InBrokenBlock(None);
        let input = line.input().skip(1);
        if input.is("/") {
            return Err(unexpected(input, "the object's class"));
        }
        let (start, class) = registration::<Class>(model, input).map_err(diagnose)?;
        let last = input.at_end().back();
        let is_exact = last.is(EXACTLY);
        let end = if is_exact { last } else { input.at_end() };
        let owner = Owner { class: model.registered_as(&class).first().copied(), is_exact };
        self.place = Place::InBrokenBlock(Some(owner));

        let mut names = self.names.names(start, end, MOST_OBJECTS - self.named.min(MOST_OBJECTS))?;
        self.named += names.len();
        let span = start.span_to(end);
        if let Some(class) = owner.class.filter(|_| !is_exact) {
            names = names.into_iter().map(|name| model.name_in_class(class, name, &span)).collect::<Outcome<_>>()?;
            check_naming(model, class, &names[0], &span)?;
        }
        let Listing { blocks, objects, index } = &mut self.listing;
        let number = blocks.len();
        blocks.push(Block { span: span.clone(), class, owner, packages: None, given: vec![], count: names.len() });
        for name in names {
            match index.entry(name) {
                hash_map::Entry::Vacant(free) => {
                    objects.push((free.key().clone(), vec![number]));
                    free.insert(objects.len() - 1);
                }
                hash_map::Entry::Occupied(taken) => {
                    let own = &mut objects[*taken.get()].1;
                    let first = &blocks[own[0]];
                    if first.class != blocks[number].class {
                        let message = format!("{} already has another class", model.name_to_string(taken.key()));
                        return Err(
                            Diagnostic::error(Topic::Meaning, &span, message).related(&first.span, "listed here")
                        );
                    }
                    own.push(number);
                }
            }
        }
        self.place = Place::InBlock;
        Ok(())
    }
}

/// Fails unless the class has the attribute in the last step of the name, or a name binding names it by that.
fn check_naming(model: &Model, class: Id<Class>, name: &ObjectName, span: &Span) -> Outcome<()> {
    let Some(rdn) = name.0.last() else { return Ok(()) };
    let mut attributes = model[class].fields.iter().map(|field| &model[field.attribute].head);
    if attributes.any(|head| head.known_oid() == Some(&rdn.attribute))
        || !model.bindings_of_name(class, name).is_empty()
    {
        return Ok(());
    }
    let written = model.label_of::<Attribute>(&rdn.attribute);
    let message = format!("an object of class `{}` cannot be named by `{written}`", model[class].head.name());
    let bound = model.bindings_of(class).filter_map(|binding| binding.attribute.as_ref().ok());
    let usual = bound.map(|&id| model[id].head.name()).unique().collect_vec();
    Err(Diagnostic::error(Topic::Meaning, span, message).offer(&written, &usual))
}

/// `PACKAGES a, b`, `PACKAGES NONE` or `PACKAGES ALL [EXCEPT a, b]`. Returns the conditional packages that are present.
fn packages(model: &Model, owner: Owner, line: &Phrase) -> Outcome<Vec<Id<Package>>> {
    let no_class = || Diagnostic::error(Topic::Meaning, &line.span(), "the model does not have this object's class");
    let class = &model[owner.class.ok_or_else(no_class)?];
    let none = token("NONE").map(|()| (false, vec![]));
    let all = (token("ALL"), after("EXCEPT", list(",", label))).map(|((), labels)| (true, labels.unwrap_or_default()));
    let some = list(",", label).map(|labels| (false, labels));
    let ((), (is_all, labels)) = whole(line, (token("PACKAGES"), alt((none, all, some))))?;
    let conditional = class.packages.iter().filter(|used| used.condition.is_some()).map(|used| used.package);
    let find = |label: &Label| {
        let candidates = model.candidates::<Package>(label)?;
        let name = label.name.text();
        let own = class.packages.iter().filter(|used| candidates.contains(&used.package)).collect_vec();
        if own.is_empty() {
            let message = format!("the class `{}` has no package `{name}`", class.head.name());
            let error = Diagnostic::error(Topic::Undefined, &label.span(), message);
            return Err(error.suggest(name, conditional.clone().map(|id| model[id].head.name())));
        }
        if is_all && own.iter().all(|used| used.condition.is_none()) {
            let message = format!("`{name}` is mandatory in the class `{}`", class.head.name());
            let error = Diagnostic::error(Topic::Meaning, &label.span(), message);
            return Err(error.hint("to leave out one of its attributes, write `ABSENT` as the value"));
        }
        Ok(own.into_iter().map(|used| used.package).collect_vec())
    };
    let named: Vec<Id<Package>> = labels.iter().map(find).flatten_ok().try_collect()?;
    Ok(conditional.filter(|package| named.contains(package) != is_all).collect())
}

/// An error for each block with an object whose superior is not listed. The topmost objects need none, and neither do
/// those listed `EXACTLY`, because a walk may have been refused a part of the tree.
fn orphans(model: &Model, listing: &Listing) -> Problems {
    let top = listing.objects.iter().map(|(name, _)| name.0.len()).min().unwrap_or_default().max(1);
    let written =
        listing.objects.iter().filter(|(name, own)| name.0.len() > top && !listing.blocks[own[0]].owner.is_exact);
    let lacking = written
        .filter_map(|(name, own)| Some((own[0], name.superior().filter(|above| !listing.index.contains_key(above))?)));
    let problem = |(block, superior): (usize, ObjectName)| {
        let message = format!("no `OBJECT` line gives the superior {}", model.name_to_string(&superior));
        Diagnostic::error(Topic::Missing, &listing.blocks[block].span, message)
    };
    lacking.unique_by(|(block, _)| *block).take(MOST_PROBLEMS).map(problem).collect()
}
