//! Gives a spec-line its meaning in a model: which attribute or action, of which class, and whether that is permitted.

use itertools::Itertools;
use specline_asn1::{Kind, TypeId};
use specline_gdmo::{Action, Attribute, Class, Id, Label, Model, ObjectName, Template};
use specline_source::parse::whole;
use specline_source::{Diagnostic, Outcome, Phrase, Topic, listing};

use crate::notation::{ExpectKind, Line, small_keyword};
use crate::{Form, LineScope, Operation, Verb};

/// What a test says for the lines that do not say it themselves.
#[derive(Clone, Copy, Debug, Default)]
pub struct Defaults {
    /// Its `ON`.
    pub class: Option<Id<Class>>,
    /// The attribute that `EVERY ATTRIBUTE` stands for in it.
    pub attribute: Option<Id<Attribute>>,
}

/// Resolves all of a line but its clauses and its `AT`.
pub fn bind(scope: LineScope<'_>, line: &Line, defaults: Defaults) -> Outcome<Form> {
    let model = scope.model;
    let on = line.on.as_ref().map(|label| model.find::<Class>(label)).transpose()?;
    let expects_error =
        line.invalid.is_some() || line.expectations.iter().any(|expect| matches!(expect.what, ExpectKind::Error(_)));
    let binder = Binder {
        model,
        line,
        class: on.or(defaults.class),
        swept: defaults.attribute.filter(|_| line.name.name.text() == "EVERY"),
        expects_error,
    };
    let (operation, syntax, reply) = binder.operation()?;
    if let Some(class) = operation.class() {
        model[class].head.registration.as_ref().map_err(Clone::clone)?;
    }
    let label = line.label.as_ref().map(|label| label.text().into());
    let (span, nest) = (line.name.span(), line.nest.clone());
    let like = line.like.as_ref().map(|name| binder.reference_object(operation, name)).transpose()?;
    let form = Form { span, phase: line.phase, label, nest, operation, like, syntax, reply, expectations: vec![] };
    form.with_expectations(scope, &line.expectations)
}

/// An operation, the type of what it sends, and the type of what comes back.
type Bound = (Operation, Option<TypeId>, Option<TypeId>);

struct Binder<'b> {
    model: &'b Model,
    line: &'b Line,
    class: Option<Id<Class>>,
    swept: Option<Id<Attribute>>,
    expects_error: bool,
}

impl Binder<'_> {
    fn label(&self) -> &Label {
        &self.line.name
    }

    fn refuse(&self, message: String) -> Diagnostic {
        Diagnostic::error(Topic::Meaning, &self.label().span(), message)
    }

    fn operation(&self) -> Outcome<Bound> {
        let (model, label) = (self.model, self.label());
        match self.line.verb {
            Some(Verb::Value) => self.value(),
            Some(Verb::Wait) => self.wait(),
            Some(Verb::Action) => self.action(),
            Some(verb @ (Verb::Create | Verb::Delete)) => self.object(verb),
            Some(verb) => self.attribute(verb),
            None => {
                let (attributes, actions) = (self.attributes()?, model.candidates::<Action>(label)?);
                let in_class = |has: &dyn Fn(&Class) -> bool| self.class.is_none_or(|class| has(&model[class]));
                let has_attribute =
                    !attributes.is_empty() && in_class(&|class| attributes.iter().any(|&id| class.field(id).is_some()));
                let has_action = !actions.is_empty()
                    && in_class(&|class| class.actions.iter().any(|offer| actions.contains(&offer.id)));
                match (has_attribute, has_action) {
                    (true, true) => Err(self
                        .refuse(format!("`{}` is both an attribute and an action", label.name.text()))
                        .hint("write `SET` or `ACTION` before it")),
                    (false, true) => self.action(),
                    _ if !attributes.is_empty() => self.attribute(Verb::Set),
                    _ if !actions.is_empty() => self.action(),
                    // With no GDMO at all, a type can mean only its bare values.
                    _ if !self.types()?.is_empty() && model.counts().classes == 0 => self.value(),
                    _ => Err(self.unknown()?),
                }
            }
        }
    }

    /// The object after `LIKE`, from which a new one takes its other values.
    fn reference_object(&self, operation: Operation, name: &Phrase) -> Outcome<ObjectName> {
        let model = self.model;
        let bindings = operation.class().into_iter().flat_map(|class| model.bindings_of(class)).collect_vec();
        let is_permitted = self.expects_error || bindings.iter().any(|binding| binding.takes_reference);
        if let Some(binding) = bindings.first().filter(|_| !is_permitted) {
            let message = format!("no name binding of `{}` has WITH-REFERENCE-OBJECT", operation.name(model));
            return Err(Diagnostic::error(Topic::Meaning, &name.span(), message)
                .related(&binding.head.label, "this is one of them")
                .hint("to test that it is refused, add `EXPECT ERROR ANY`"));
        }
        whole(name, |input| model.read_name(input))
            .map_err(|problem| problem.hint("`LIKE` takes the name of one object"))
    }

    fn types(&self) -> Outcome<Vec<TypeId>> {
        if self.label().document.is_some() {
            Ok(vec![])
        } else {
            self.model.scope().types(self.line.module.as_ref(), &self.label().name)
        }
    }

    /// The attributes of this label, or else those whose syntax is the type of this name.
    fn attributes(&self) -> Outcome<Vec<Id<Attribute>>> {
        let (model, name) = (self.model, self.label().name.text());
        if let Some(attribute) = self.swept {
            return Ok(vec![attribute]);
        }
        let labelled = if self.line.module.is_some() { vec![] } else { model.candidates::<Attribute>(self.label())? };
        if labelled.iter().any(|&id| model[id].head.name() == name) {
            return Ok(labelled);
        }
        let types = self.types()?;
        let typed = model
            .all::<Attribute>()
            .filter(|(_, attribute)| attribute.syntax.as_ref().is_ok_and(|syntax| types.contains(syntax)));
        let typed = typed.map(|(id, _)| id).collect_vec();
        let is_type_name = types.iter().any(|&ty| model.schema.type_name(ty) == name);
        Ok(if labelled.is_empty() || is_type_name && !typed.is_empty() { typed } else { labelled })
    }

    fn unknown(&self) -> Outcome<Diagnostic> {
        let (model, name) = (self.model, self.label().name.text());
        if let Some(&ty) = self.types()?.first() {
            let error = self
                .refuse(format!("the type `{name}` is the syntax of no attribute"))
                .hint(format!("for its bare values, write `VALUE {name}`"));
            let actions =
                model.all::<Action>().filter(|(_, action)| matches!(action.information, Ok(Some(own)) if own == ty));
            let error = actions.take(3).fold(error, |error, (_, action)| {
                error.hint(format!("it is the information of `ACTION {}`", action.head.name()))
            });
            return Ok(model.schema.fault(ty).cloned().unwrap_or(error));
        }
        let error = Diagnostic::error(
            Topic::Undefined,
            &self.label().span(),
            format!("`{name}` is no attribute, action or type"),
        );
        let types = model.schema.modules().flat_map(|(_, module)| &module.definitions).map(|(name, _)| name.text());
        let names = model
            .all::<Attribute>()
            .map(|(_, attribute)| attribute.head.name())
            .chain(model.all::<Action>().map(|(_, action)| action.head.name()));
        Ok(match small_keyword(name) {
            Some(hint) => error.hint(hint),
            None if name == "WAIT" => error.hint("to let time pass, say how long: `WAIT 5 s`"),
            None if name == "PARALLEL" => error.hint("branches stand in brackets: `PARALLEL { ... } AND { ... }`"),
            None => error.suggest(
                name,
                names
                    .chain(types.filter(|_| self.line.verb.is_none()))
                    .chain(crate::notation::KEYWORDS.iter().copied()),
            ),
        })
    }

    fn value(&self) -> Outcome<Bound> {
        let ty = self.model.scope().named_type(self.line.module.as_ref(), &self.label().name)?;
        match self.line.on.as_ref().map(Label::span).or(self.line.at.as_ref().map(|at| at.span())) {
            Some(span) => Err(Diagnostic::error(Topic::Meaning, &span, "a VALUE line is sent to no object")),
            None => Ok((Operation::Value(ty), Some(ty), None)),
        }
    }

    fn wait(&self) -> Outcome<Bound> {
        if let (None, Some(at)) = (self.class, &self.line.at) {
            let message = "a WAIT line that names an object needs its class too";
            return Err(Diagnostic::error(Topic::Meaning, &at.span(), message).hint("add `ON class`"));
        }
        Ok((Operation::Wait(self.class, self.line.wait.unwrap_or_default()), None, None))
    }

    /// The one of `candidates` that is meant, and the class whose objects get it.
    fn owner<T: Template>(
        &self,
        candidates: &[Id<T>],
        has: impl Fn(&Class, Id<T>) -> bool,
    ) -> Outcome<(Id<Class>, Id<T>)> {
        let model = self.model;
        let classes = match self.class {
            Some(class) => vec![class],
            None => model.all::<Class>().map(|(id, _)| id).collect(),
        };
        let introduces = |&(class, id): &(Id<Class>, Id<T>)| {
            has(&model[class], id)
                && (self.class.is_some()
                    || !model[class]
                        .superclasses
                        .iter()
                        .any(|&parent| has(&model[parent], id) && model.is_users(&model[parent].head)))
        };
        let pairs = classes.into_iter().cartesian_product(candidates.iter().copied()).filter(introduces);
        let pairs = pairs.min_set_by_key(|&(class, _)| !model.is_users(&model[class].head));
        let name = self.label().name.text();
        match (&pairs[..], self.class, candidates) {
            (&[only], ..) => Ok(only),
            ([], Some(class), &[only]) if self.expects_error => Ok((class, only)),
            ([], Some(class), _) => {
                let owners = model
                    .all::<Class>()
                    .filter(|(_, class)| candidates.iter().any(|&id| has(class, id)))
                    .map(|(id, _)| model.reference(id))
                    .collect_vec();
                let error =
                    self.refuse(format!("the class `{}` has no {} `{name}`", model[class].head.name(), T::KIND));
                let error = if owners.is_empty() {
                    error
                } else {
                    error.hint(format!("these have it: {}", listing(owners, "and")))
                };
                Err(model[class].gaps.iter().take(3).fold(error, |error, gap| {
                    error.related(&gap.span, format!("it may be lost here: {}", gap.message))
                }))
            }
            ([], None, _) => {
                let gaps = model
                    .all::<Class>()
                    .flat_map(|(_, class)| &class.gaps)
                    .unique_by(|gap| gap.span.to_string())
                    .take(3);
                let error = self.refuse(format!("no class has the {} `{name}`", T::KIND));
                Err(gaps.fold(error, |error, gap| {
                    error.related(&gap.span, format!("it may be lost here: {}", gap.message))
                }))
            }
            (several, ..) if several.iter().map(|(class, _)| class).all_equal() => {
                let meanings = listing(several.iter().map(|&(_, id)| model.reference(id)), "or");
                Err(self
                    .refuse(format!("`{name}` could be {meanings}"))
                    .with_topic(Topic::Ambiguous)
                    .hint("write the one that you mean"))
            }
            (several, ..) => {
                let classes = listing(several.iter().map(|&(class, _)| model.reference(class)).unique(), "or");
                Err(self
                    .refuse(format!("more than one class has `{name}`"))
                    .with_topic(Topic::Ambiguous)
                    .hint(format!("add `ON` with {classes}")))
            }
        }
    }

    fn attribute(&self, verb: Verb) -> Outcome<Bound> {
        let model = self.model;
        let candidates = self.attributes()?;
        if candidates.is_empty() {
            return Err(if self.types()?.is_empty() {
                model.only::<Attribute>(self.label(), vec![]).err()
            } else {
                None
            }
            .map_or_else(|| self.unknown(), Ok)?);
        }
        let (class, attribute) = self.owner(&candidates, |class, id| class.field(id).is_some())?;
        let field = model[class].field(attribute);
        model[attribute].head.oid()?;
        let (full, syntax) = (
            model[attribute].syntax.clone()?,
            field.map_or(&model[attribute].syntax, |field| &field.widest_syntax).clone()?,
        );
        let access = field.map(|field| field.access).unwrap_or_default();
        let name = model[attribute].head.name();
        if let Some(field) = field.filter(|_| !verb.is_permitted(access) && !self.expects_error) {
            let error = self.refuse(format!("`{}` is not permitted on `{name}`, which is {access}", verb.keyword()));
            return Err(error
                .related(&field.span, "the package says so here")
                .hint("to test that it is refused, add `EXPECT ERROR ANY`"));
        }
        if matches!(verb, Verb::Add | Verb::Remove)
            && !matches!(model.schema.kind(syntax), Kind::List { .. } | Kind::Broken(_))
            && !self.expects_error
        {
            return Err(self.refuse(format!(
                "`{}` needs a set, and `{name}` is {}",
                verb.keyword(),
                model.schema.kind(syntax).keyword()
            )));
        }
        let operation = verb
            .operator()
            .map_or(Operation::Get(class, attribute), |operator| Operation::Modify(class, attribute, operator));
        Ok((operation, (!matches!(verb, Verb::Get | Verb::Reset)).then_some(syntax), Some(full)))
    }

    fn action(&self) -> Outcome<Bound> {
        let model = self.model;
        let candidates = model.candidates::<Action>(self.label())?;
        if candidates.is_empty() {
            model.only::<Action>(self.label(), vec![])?;
        }
        let (class, action) = self.owner(&candidates, |class, id| class.actions.iter().any(|offer| offer.id == id))?;
        model[action].head.oid()?;
        Ok((Operation::Action(class, action), model[action].information.clone()?, model[action].reply.clone()?))
    }

    fn object(&self, verb: Verb) -> Outcome<Bound> {
        let model = self.model;
        let id = model.find::<Class>(self.label())?;
        if let Some(on) = self.line.on.as_ref().filter(|_| self.class != Some(id)) {
            return Err(Diagnostic::error(
                Topic::Meaning,
                &on.span(),
                format!("`{}` names its class itself", verb.keyword()),
            ));
        }
        let (class, bindings) = (&model[id], model.bindings_of(id).collect_vec());
        let is_permitted = bindings
            .iter()
            .any(|binding| if verb == Verb::Create { binding.allows_create } else { binding.allows_delete });
        if let Some(binding) = bindings.first().filter(|_| !is_permitted && !self.expects_error) {
            let error = self.refuse(format!("no name binding of `{}` permits {}", class.head.name(), verb.keyword()));
            return Err(error
                .related(&binding.head.label, "this is one of them")
                .hint("to test that it is refused, add `EXPECT ERROR ANY`"));
        }
        match (verb, class.gaps.first()) {
            (Verb::Delete, _) => Ok((Operation::Delete(id), None, None)),
            (_, Some(gap)) => Err(gap.clone()),
            _ => Ok((Operation::Create(id), class.attribute_record, class.attribute_record)),
        }
    }
}
