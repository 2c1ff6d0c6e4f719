//! Completes the word at the cursor of a spec-line that is half typed.
//!
//! Such a line does not parse, so this goes by its words alone. It asks the element nothing.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use specline_asn1::{Kind, TypeId};
use specline_case::Verb;
use specline_element::CmipError;
use specline_gdmo::{Action, Attribute, Class, Model, NameBinding, Notification, ObjectName, Template};

/// The words that may follow a line's name or a clause.
const LINE_KEYWORDS: [&str; 7] = ["ON", "AT", "LIKE", "SCOPE", "FILTER", "WHERE", "EXPECT"];
const EXPECTATIONS: [&str; 7] = ["REPLY", "VALUE", "ERROR", "ANY", "EVENT", "NO", "OBJECT"];

/// Offers the verbs, the model's labels, the selectors and values of a line's type, and the objects that it knows.
pub struct LineCompleter<'m> {
    model: &'m Model,
    /// The names of objects, as a line writes them.
    names: BTreeSet<String>,
}

impl<'m> LineCompleter<'m> {
    /// A completer that knows no object yet.
    pub fn new(model: &'m Model) -> Self {
        Self { model, names: BTreeSet::new() }
    }

    /// Offers these objects from now on.
    pub fn learn_names(&mut self, names: impl IntoIterator<Item = ObjectName>) {
        self.names.extend(names.into_iter().map(|name| self.model.name_to_string(&name)));
    }

    /// Where the last word of `typed` begins, and the sorted words that can replace it.
    pub fn candidates(&self, typed: &str) -> (usize, Vec<String>) {
        let last = typed.rsplit(|c: char| c.is_whitespace() || "(){},|".contains(c)).next().unwrap_or_default();
        let last = if last.starts_with('/') { last } else { last.rsplit(':').next().unwrap_or_default() };
        let before = &typed[..typed.len() - last.len()];
        if last.starts_with('/') || words(before).last().is_some_and(|word| matches!(*word, "AT" | "LIKE")) {
            return (before.len(), self.object_names(last));
        }
        let segment = last.rsplit('.').next().unwrap_or_default();
        let path = &last[..last.len() - segment.len()];
        let in_small_letters = segment.to_lowercase();
        let offered = self.offered(before, path).into_iter();
        let fitting = offered.filter(|word| word.to_lowercase().starts_with(&in_small_letters));
        (typed.len() - segment.len(), fitting.sorted().dedup().map(String::from).collect())
    }

    /// The known names that begin so, each up to the end of the step that is being typed. If there are none, the naming
    /// attributes.
    fn object_names(&self, start: &str) -> Vec<String> {
        let known = self.names.range(start.to_owned()..).take_while(|name| name.starts_with(start));
        let up_to_step = |name: &String| {
            let end = name.match_indices('/').map(|(at, _)| at).find(|&at| at >= start.len().max(1));
            name[..end.unwrap_or(name.len())].to_owned()
        };
        let known = known.map(up_to_step).sorted().dedup().collect_vec();
        if !known.is_empty() {
            return known;
        }
        let superior = start.rsplit_once('/').map_or("", |(superior, _)| superior);
        let bindings = self.model.all::<NameBinding>();
        let attributes = bindings.filter_map(|(_, binding)| binding.attribute.as_ref().ok());
        let steps = attributes.map(|&id| format!("{superior}/{}=", self.model[id].head.name()));
        steps.filter(|name| name.starts_with(start)).sorted().dedup().collect()
    }

    /// Every word that may follow the text `before`. `path` is the start of a selector, such as `from.`.
    fn offered(&self, before: &str, path: &str) -> Vec<&'m str> {
        let all = words(before);
        let line = if all.get(1) == Some(&":") { &all[2..] } else { &all[..] };
        let verb = line.first().and_then(|first| Verb::ALL.into_iter().find(|verb| verb.keyword() == *first));
        let name = line.get(usize::from(verb.is_some()));
        if let Some(clause) = open_clause(line) {
            let roots = self.clause_types(line, verb, name.copied().unwrap_or_default());
            return self.in_clause(roots, clause, path);
        }
        match (line, verb) {
            ([], _) => Verb::ALL.into_iter().map(Verb::keyword).collect(),
            ([_], Some(verb)) => self.subjects(verb, None),
            ([.., "ON"], Some(verb)) if let Some(name) = name.filter(|name| **name != "EVERY") => {
                let has_it = |class: &&Class| self.subjects(verb, Some(class)).contains(name);
                self.model.all::<Class>().map(|(_, class)| class).filter(has_it).map(|own| own.head.name()).collect()
            }
            ([.., "ON" | "FROM"], _) => self.labels::<Class>(),
            ([.., "EVERY"], _) => vec!["ATTRIBUTE"],
            ([.., "EXPECT"], _) => EXPECTATIONS.into(),
            ([.., "NO"], _) => vec!["EVENT", "OBJECT"],
            ([.., "EVENT"], _) => self.labels::<Notification>(),
            ([.., "ERROR"], _) => CmipError::ALL.iter().map(|error| error.name()).chain(["ANY"]).collect(),
            ([.., "FILTER" | "AND" | "OR" | "NOT"], _) => self.labels::<Attribute>(),
            ([.., attribute, "=" | "/="], _) => self.values(&self.attribute_types(attribute)),
            _ => LINE_KEYWORDS.into(),
        }
    }

    /// The labels that may follow a verb, in one class or in any.
    fn subjects(&self, verb: Verb, class: Option<&'m Class>) -> Vec<&'m str> {
        let model = self.model;
        let classes = class.map_or_else(|| model.all::<Class>().map(|(_, own)| own).collect(), |own| vec![own]);
        let classes = classes.into_iter();
        match verb {
            Verb::Create | Verb::Delete => classes.map(|class| class.head.name()).collect(),
            Verb::Action => classes.flat_map(|class| &class.actions).map(|own| model[own.id].head.name()).collect(),
            Verb::Value | Verb::Wait => vec![],
            Verb::Set | Verb::Add | Verb::Remove | Verb::Reset | Verb::Get => {
                let fields = classes.flat_map(|class| &class.fields).filter(|field| verb.is_permitted(field.access));
                let labels = fields.map(|field| model[field.attribute].head.name());
                labels.chain((verb == Verb::Get).then_some("EVERY")).collect()
            }
        }
    }

    /// The types that the clause at the end of a line may be about.
    fn clause_types(&self, line: &[&str], verb: Option<Verb>, name: &str) -> Vec<TypeId> {
        let expectation = line.iter().rposition(|word| *word == "EXPECT").map(|at| &line[at + 1..]);
        let action = self.named::<Action>(name).filter(|_| matches!(verb, None | Some(Verb::Action)));
        match (expectation, action, verb) {
            (Some(["EVENT", event, ..] | ["NO", "EVENT", event, ..]), ..) => {
                Vec::from_iter(self.named::<Notification>(event).and_then(|own| own.information.clone().ok()?))
            }
            (Some(_), Some(action), _) => Vec::from_iter(action.reply.clone().ok().flatten()),
            (None, Some(action), _) => Vec::from_iter(action.information.clone().ok().flatten()),
            (.., Some(Verb::Create)) => Vec::from_iter(self.named::<Class>(name).and_then(|own| own.attribute_record)),
            _ => self.attribute_types(name),
        }
    }

    /// The words that may follow those of an open `clause` about one of the types `roots`.
    fn in_clause(&self, roots: Vec<TypeId>, clause: &[&str], path: &str) -> Vec<&'m str> {
        let schema = &self.model.schema;
        let reachable = self.reachable(&roots);
        let members = || reachable.iter().flat_map(|&ty| schema.kind(ty).members());
        let types_of = |selector: &str| {
            let name = selector.trim_end_matches('.').rsplit('.').next().unwrap_or_default();
            members().filter(|member| member.name.eq_ignore_ascii_case(name)).map(|member| member.ty).collect_vec()
        };
        let member_names = |types: &[TypeId]| {
            let kinds = types.iter().map(|&ty| self.element_kind(ty));
            kinds.flat_map(Kind::members).map(|member| &*member.name).collect_vec()
        };
        if !path.is_empty() {
            return member_names(&if path == "." { roots } else { types_of(path) });
        }
        let selected = clause.iter().rev().map(|word| types_of(word)).find(|types| !types.is_empty());
        match (clause, selected) {
            ([.., "FILTER" | "AND" | "OR" | "NOT"], _) => self.labels::<Attribute>(),
            ([.., attribute, "=" | "/="], None) => self.values(&self.attribute_types(attribute)),
            ([], _) | ([.., ","], _) => [member_names(&reachable), self.values(&roots)].concat(),
            ([_], Some(types)) => [self.values(&types), member_names(&types), vec!["PRESENT", "ABSENT"]].concat(),
            (_, Some(types)) => [self.values(&types), member_names(&types)].concat(),
            (_, None) => [self.values(&roots), member_names(&roots)].concat(),
        }
    }

    /// These types and all the types inside them, each once.
    fn reachable(&self, roots: &[TypeId]) -> Vec<TypeId> {
        let mut found = BTreeSet::new();
        let mut waiting = roots.to_vec();
        while let Some(ty) = waiting.pop() {
            let kind = self.model.schema.kind(ty);
            // The parts of a name or a filter have a notation of their own.
            if self.model.schema[ty].role.is_none() && found.insert(ty) {
                waiting.extend(kind.members().iter().map(|member| member.ty).chain(self.model.schema.inner_level(ty)));
            }
        }
        found.into_iter().collect()
    }

    /// The kind of a type, or of its elements if it is a list.
    fn element_kind(&self, ty: TypeId) -> &'m Kind {
        let kind = self.model.schema.kind(ty);
        kind.element().map_or(kind, |element| self.model.schema.kind(element))
    }

    /// The values of these types that have names.
    fn values(&self, types: &[TypeId]) -> Vec<&'m str> {
        let of_kind = |kind: &'m Kind| match kind {
            Kind::Boolean => vec!["TRUE", "FALSE"],
            Kind::Null => vec!["NULL"],
            _ => kind.named_numbers().iter().map(|item| &*item.name).collect(),
        };
        types.iter().flat_map(|&ty| of_kind(self.element_kind(ty))).collect()
    }

    fn attribute_types(&self, name: &str) -> Vec<TypeId> {
        Vec::from_iter(self.named::<Attribute>(name).and_then(|attribute| attribute.syntax.clone().ok()))
    }

    fn named<T: Template + 'm>(&self, name: &str) -> Option<&'m T> {
        T::all(self.model).iter().find(|template| template.head().name().eq_ignore_ascii_case(name))
    }

    fn labels<T: Template + 'm>(&self) -> Vec<&'m str> {
        T::all(self.model).iter().map(|template| template.head().name()).collect()
    }
}

/// The words and the punctuation of a text. Quoted strings are left out, and so is the `:` after a document's name.
fn words(text: &str) -> Vec<&str> {
    let is_punctuation = |c: char| "(){},|:".contains(c);
    let unquoted = text.split('"').step_by(2).enumerate();
    let parts = unquoted.map(|(index, part)| if index > 0 { part.strip_prefix(':').unwrap_or(part) } else { part });
    let pieces = parts.flat_map(str::split_whitespace).flat_map(|word| word.split_inclusive(is_punctuation));
    let split =
        pieces.flat_map(|piece| <[&str; 2]>::from(piece.split_at(piece.trim_end_matches(is_punctuation).len())));
    split.filter(|word| !word.is_empty()).collect()
}

/// The words after the last `(` that is not closed, if there is one.
fn open_clause<'w>(line: &'w [&'w str]) -> Option<&'w [&'w str]> {
    let mut open = vec![];
    for (index, word) in line.iter().enumerate() {
        match *word {
            "(" => open.push(index),
            ")" => drop(open.pop()),
            _ => {}
        }
    }
    open.last().map(|&index| &line[index + 1..])
}

impl Completer for LineCompleter<'_> {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.candidates(&line[..cursor]))
    }
}

impl Hinter for LineCompleter<'_> {
    type Hint = String;
}

impl Highlighter for LineCompleter<'_> {}

impl Validator for LineCompleter<'_> {}

impl rustyline::Helper for LineCompleter<'_> {}
