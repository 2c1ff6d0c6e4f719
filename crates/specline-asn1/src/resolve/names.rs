//! Looks up references inside modules, and instantiates parameterised definitions.

use std::rc::Rc;

use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic, listing, nearest};

use super::library::{PRELUDE, Place};
use super::{Closure, Env, Instance, Resolver};
use crate::ast::Reference;

pub(super) enum Target {
    /// A definition, with the environment inside it.
    Defined(Instance, Env),
    /// A dummy reference's actual parameter.
    Bound(Closure),
}

impl Env {
    /// The actual parameter for the dummy reference `name`.
    pub(super) fn bound(&self, name: &str) -> Option<&Closure> {
        self.bindings.as_ref()?.iter().find(|(dummy, _)| dummy.text() == name).map(|(_, actual)| actual)
    }

    /// Pairs a phrase with this environment. If the phrase only passes a parameter on, as `T` or `{Set}`, the result is
    /// that parameter's own closure. A recursive parameterised type then leads back to the same instance.
    pub(super) fn close(&self, phrase: &Phrase) -> Closure {
        let input = phrase.input();
        let passed_on = match (input.is("{"), input.skip(1).is_empty(), input.skip(3).is_empty()) {
            (_, true, _) => self.bound(input.text()),
            (true, _, true) if input.skip(1).is_upper() => {
                self.bound(input.skip(1).text()).filter(|set| set.phrase.input().is("{"))
            }
            _ => None,
        };
        passed_on.cloned().unwrap_or_else(|| Closure { phrase: phrase.clone(), env: self.clone(), governor: None })
    }
}

impl Resolver {
    /// Looks up a reference. Returns `None` if the name is not visible, without the cost of building an error.
    pub(super) fn find(&mut self, reference: &Reference, env: &Env) -> Option<Outcome<Target>> {
        let name = reference.name.text();
        let place = match &reference.module {
            Some(module) => self.qualified(module, &reference.name, env),
            None => match env.bound(name) {
                Some(actual) => return Some(Ok(Target::Bound(actual.clone()))),
                None => match [env.module, PRELUDE].iter().find_map(|&module| self.library[module].visible.get(name)) {
                    Some(place) => place.clone(),
                    None => Ok(self.unimported(&reference.name, env)?),
                },
            },
        };
        Some(place.and_then(|place| self.instantiate(place, reference, env)))
    }

    /// The definition of a name that a MIB uses without importing it, if it can mean only one thing. That is a common
    /// slip, and gets a warning.
    fn unimported(&mut self, name: &Span, env: &Env) -> Option<Place> {
        let library = Some(&self.library).filter(|_| self.is_in_mib(env))?;
        let place = library.in_smi(name.text()).or_else(|| library.in_any_mib(name.text()))?;
        let source = library[place.0].module.name.text();
        let message = format!("`{}` is not imported, so the one of {source} is used", name.text());
        self.problems.push(Diagnostic::warning(Topic::Undefined, name, message));
        Some(place)
    }

    pub(super) fn target(&mut self, reference: &Reference, env: &Env) -> Outcome<Target> {
        self.find(reference, env).unwrap_or_else(|| Err(self.undefined(&reference.name, env)))
    }

    fn qualified(&self, module: &Span, name: &Span, env: &Env) -> Outcome<Place> {
        let own = &self.library[env.module];
        let imported =
            own.module.imports.iter().zip(&own.sources).find(|(import, _)| import.module.text() == module.text());
        let source = match imported {
            _ if own.module.name.text() == module.text() => env.module,
            Some((_, source)) => source.clone()?,
            None => self.library.only(module, self.library.named(module.text(), own.module.origin))?,
        };
        self.library[source].visible.get(name.text()).cloned().unwrap_or_else(|| Err(self.library.not_in(source, name)))
    }

    fn instantiate(&mut self, place: Place, reference: &Reference, env: &Env) -> Outcome<Target> {
        let assignment = self.library.assignment(place);
        let due = assignment.parameters.len();
        let given = reference.arguments.len();
        if let crate::ast::Body::Broken(cause) = &assignment.body {
            return Err(cause.clone());
        }
        if due != given {
            let message = format!("`{}` takes {due} parameters, but is given {given}", reference.name.text());
            return Err(
                Diagnostic::error(Topic::Meaning, &reference.name, message).related(&assignment.name, "defined here")
            );
        }
        if due == 0 {
            return Ok(Target::Defined((place, vec![]), self.env_of(place)));
        }
        let mut bindings: Vec<(Span, Closure)> = vec![];
        for (parameter, argument) in assignment.parameters.iter().zip(&reference.arguments) {
            // A governor may be an earlier parameter, as in `{ CLASS, CLASS : Set }`.
            let earlier = || Env { bindings: Some(bindings.clone().into()), ..self.env_of(place) };
            let governor = parameter.governor.as_ref().map(|governor| Rc::new((governor.clone(), earlier())));
            bindings.push((parameter.name.clone(), Closure { governor, ..env.close(argument) }));
        }
        let instance = (place, bindings.iter().map(|(_, actual)| actual.identity()).collect());
        if !self.instances.contains_key(&instance) {
            /// An instance costs about as much as this many components.
            const COST: usize = 20;
            self.expand(COST, &reference.name)?;
            self.instances.insert(instance.clone(), Env { bindings: Some(bindings.into()), ..self.env_of(place) });
        }
        let inside = self.instances[&instance].clone();
        Ok(Target::Defined(instance, inside))
    }

    /// The error for an undefined name. Its hints are worked out once for each module.
    pub(super) fn undefined(&mut self, name: &Span, env: &Env) -> Diagnostic {
        let library = &self.library;
        let built_in = &self.schema.built_in;
        let problem = self.undefined.entry((env.module, name.text().to_owned())).or_insert_with(|| {
            let text = name.text();
            let visible = &library[env.module].visible;
            let error = Diagnostic::error(Topic::Undefined, name, format!("`{text}` is not defined"));
            let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
            if !library.may_search() {
                return error;
            }
            // In `{ arc3 }`, the space between an object identifier and the next arc is probably missing.
            if visible.contains_key(stem) {
                return error.offer(text, &[format!("{stem} {}", &text[stem.len()..])]);
            }
            let defines = |(id, entry): &(_, &super::library::Entry)| {
                entry.visible.get(text).is_some_and(|place| place.as_ref().is_ok_and(|place| place.0 == *id))
            };
            let mut elsewhere: Vec<&str> =
                library.entries().filter(defines).map(|(_, entry)| entry.module.name.text()).collect();
            elsewhere.sort_unstable();
            elsewhere.dedup();
            let standard = built_in.keys().copied().chain(["joint-iso-itu-t", "joint-iso-ccitt", "itu-t", "ccitt"]);
            let similar = nearest(text, standard.chain(visible.keys().map(|name| &**name)));
            let fix_file = library.fix_file(env.module, text, &similar);
            let error = error.offer(text, &similar).with_fix_file(fix_file);
            if elsewhere.is_empty() {
                error
            } else {
                error.hint(format!("import it from {}", listing(elsewhere, "or")))
            }
        });
        problem.repeated_at(name)
    }
}
