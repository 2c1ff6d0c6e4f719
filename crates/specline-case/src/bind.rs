//! Binds a spec-line to a model: finds its attribute or action and its class, and checks that the operation is
//! permitted.

use itertools::Itertools;
use specline_asn1::{Kind, TypeId};
use specline_gdmo::{Action, Attribute, Class, Id, Label, Model, ObjectName, Template, TemplateKind};
use specline_source::parse::whole;
use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic, listing, nearest};

use crate::notation::{Expect, ExpectKind, KEYWORDS, Line, keyword_in_other_case, suggest_upper_case};
use crate::{Form, LineScope, Operation, Scoping, Verb};

/// How many alternative edits one error offers.
const MOST_EDITS: usize = 12;

/// The class and attribute that a test supplies to the lines that name none themselves.
#[derive(Clone, Copy, Debug, Default)]
pub struct Defaults {
    /// The class of the test's `ON` setting.
    pub class: Option<Id<Class>>,
    /// The attribute that `EVERY ATTRIBUTE` stands for in this test.
    pub attribute: Option<Id<Attribute>>,
}

/// Resolves everything in a line except its clauses and its `AT`.
pub fn bind(scope: LineScope<'_>, line: &Line, defaults: Defaults) -> Outcome<Form> {
    let model = scope.model;
    let on = line.on.as_ref().map(|label| model.find::<Class>(label)).transpose()?;
    let is_refusal = |expect: &Expect| matches!(expect.what, ExpectKind::Error(_)) && expect.quantity.is_none();
    let expects_error = line.invalid.is_some() || line.expectations.iter().any(is_refusal);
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
    let span = line.name.span();
    let nest = line.nest.clone();
    let like = line.like.as_ref().map(|name| binder.reference_object(operation, name)).transpose()?;
    let scoping = Scoping::resolve(scope, line, operation, expects_error)?;
    let phase = line.phase;
    let form = Form { span, phase, label, nest, operation, like, scoping, syntax, reply, expectations: vec![] };
    let form = match operation {
        Operation::Value(ty) => form.with_replies(scope, ty, &line.expectations)?,
        _ => form.with_expectations(scope, &line.expectations)?,
    };
    form.check_company(scope.earlier).map(|()| form)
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
        match self.line.verb {
            Some(Verb::Value) => self.value(),
            Some(Verb::Wait) => self.wait(),
            Some(Verb::Action) => self.action(),
            Some(verb @ (Verb::Create | Verb::Delete)) => self.object(verb),
            Some(verb) => self.attribute(verb).map_err(|problem| {
                let name = &self.label().name;
                let is_every = problem.topic == Topic::Undefined && name.text().eq_ignore_ascii_case("EVERY");
                if is_every { suggest_upper_case(problem, name) } else { problem }
            }),
            None => self.without_verb(),
        }
    }

    /// Works out the verb of a line that has none from what its name means in the model.
    fn without_verb(&self) -> Outcome<Bound> {
        let model = self.model;
        let attributes = self.attributes()?;
        let actions = model.candidates::<Action>(self.label())?;
        let class = self.class.map(|class| &model[class]);
        let has_attribute = attributes.iter().any(|&id| class.is_none_or(|class| class.field(id).is_some()));
        let has_action =
            actions.iter().any(|&id| class.is_none_or(|class| class.actions.iter().any(|offer| offer.id == id)));
        if has_attribute && has_action {
            let error = self.refuse(format!("`{}` is both an attribute and an action", self.label().name.text()));
            let error = self.fix_by_adding_verb(error.hint("write `SET` or `ACTION` before it"), Verb::Set);
            Err(self.fix_by_adding_verb(error, Verb::Action))
        } else if has_action {
            self.action()
        } else if !attributes.is_empty() {
            self.attribute(Verb::Set)
        } else if !actions.is_empty() {
            self.action()
        } else if !self.types()?.is_empty() && model.counts().classes == 0 {
            // In a model with no classes, a type can mean only its bare values.
            self.value()
        } else {
            Err(self.unknown()?)
        }
    }

    /// The place of the line's name, with its module or document.
    fn qualified_name(&self) -> Span {
        let name = self.label().span();
        self.line.module.as_ref().map_or_else(|| name.clone(), |module| module.to(&name))
    }

    /// Adds the edit that puts `verb` before the name, unless the line has a verb already.
    fn fix_by_adding_verb(&self, error: Diagnostic, verb: Verb) -> Diagnostic {
        if self.line.verb.is_some() {
            return error;
        }
        let name = self.qualified_name();
        error.fix(&name, format!("{} {}", verb.keyword(), name.text()))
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

    /// The attributes that the line's name may mean: those with that label, or else those whose syntax is the type of
    /// that name.
    fn attributes(&self) -> Outcome<Vec<Id<Attribute>>> {
        let model = self.model;
        let name = self.label().name.text();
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

    /// The error for a name that means no attribute or action.
    fn unknown(&self) -> Outcome<Diagnostic> {
        let model = self.model;
        let name = self.label().name.text();
        if let Some(&ty) = self.types()?.first() {
            return Ok(model.schema.fault(ty).cloned().unwrap_or_else(|| self.type_of_no_attribute(ty)));
        }
        let message = format!("`{name}` is no attribute, action or type");
        let error = Diagnostic::error(Topic::Undefined, &self.label().span(), message);
        Ok(match name {
            _ if keyword_in_other_case(name).is_some() => suggest_upper_case(error, &self.label().name),
            "WAIT" => error.hint("to let time pass, say how long: `WAIT 5 s`"),
            "PARALLEL" => error.hint("branches stand in brackets: `PARALLEL { ... } AND { ... }`"),
            _ => {
                let attributes = model.all::<Attribute>().map(|(_, attribute)| attribute.head.name());
                let actions = model.all::<Action>().map(|(_, action)| action.head.name());
                let definitions = model.schema.modules().flat_map(|(_, module)| &module.definitions);
                let types = definitions.map(|(name, _)| name.text()).filter(|_| self.line.verb.is_none());
                let keywords = KEYWORDS.iter().copied().filter(|&word| self.line.verb.is_none() || word == "EVERY");
                let mut near = nearest(name, attributes.chain(actions).chain(types).chain(keywords));
                near.sort_by_key(|word| !self.fits_next_word(word));
                error.offer(name, &near)
            }
        })
    }

    /// Whether `word`, in place of the line's name, could stand before the word that follows. So `TET two` is more
    /// likely a `TEST` than a `GET`, unless `two` is an attribute.
    fn fits_next_word(&self, word: &str) -> bool {
        let name = &self.label().name;
        let after = name.file().text()[name.range().end..].trim_start();
        let next = after.split(|c: char| !c.is_alphanumeric() && c != '-').next().unwrap_or_default();
        let mut attributes = self.model.all::<Attribute>();
        let is_attribute = attributes.any(|(_, attribute)| attribute.head.name().eq_ignore_ascii_case(next));
        match word {
            "SET" | "GET" | "ADD" | "REMOVE" | "RESET" => is_attribute || next == "EVERY",
            "TEST" => !is_attribute && next != "EVERY",
            "SETUP" | "TEARDOWN" => true,
            _ => !is_attribute || !KEYWORDS.contains(&word),
        }
    }

    /// The error for a line that names a type which no attribute has as its syntax.
    fn type_of_no_attribute(&self, ty: TypeId) -> Diagnostic {
        let name = self.label().name.text();
        let error = self.refuse(format!("the type `{name}` is the syntax of no attribute"));
        let error = error.hint(format!("for its bare values, write `VALUE {name}`"));
        let mut error = self.fix_by_adding_verb(error, Verb::Value);
        let takes_it = |action: &Action| matches!(action.information, Ok(Some(information)) if information == ty);
        for (id, action) in self.model.all::<Action>().filter(|(_, action)| takes_it(action)).take(3) {
            error = error.hint(format!("it is the information of `ACTION {}`", action.head.name()));
            if self.line.verb.is_none() {
                error = error.fix(&self.qualified_name(), format!("ACTION {}", self.model.reference(id)));
            }
        }
        error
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

    /// Picks the attribute or action that is meant among `candidates`, and the class of the object that gets the
    /// trigger.
    ///
    /// Without `ON`, that is the class which introduces it, and not the subclasses which inherit it. The user's own
    /// classes win over the built-in ones.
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
        let is_inherited = |class: Id<Class>, id: Id<T>| {
            let mut parents = model[class].superclasses.iter().map(|&parent| &model[parent]);
            parents.any(|parent| has(parent, id) && model.is_users(&parent.head))
        };
        let is_owner = |&(class, id): &(Id<Class>, Id<T>)| {
            has(&model[class], id) && (self.class.is_some() || !is_inherited(class, id))
        };
        let owners = classes.into_iter().cartesian_product(candidates.iter().copied()).filter(is_owner);
        let owners = owners.min_set_by_key(|&(class, _)| !model.is_users(&model[class].head));
        match (&owners[..], self.class, candidates) {
            (&[only], ..) => Ok(only),
            ([], Some(class), &[only]) if self.expects_error => Ok((class, only)),
            ([], ..) => Err(self.no_owner(T::KIND, |class| candidates.iter().any(|&id| has(class, id)))),
            (several, ..) => Err(self.several_owners(several)),
        }
    }

    /// The error for an attribute or action that the line's class lacks, or that every class lacks.
    fn no_owner(&self, kind: TemplateKind, has_it: impl Fn(&Class) -> bool) -> Diagnostic {
        let model = self.model;
        let name = self.label().name.text();
        let point_to_gap = |error: Diagnostic, gap: &Diagnostic| {
            error.related(&gap.span, format!("it may be lost here: {}", gap.message))
        };
        let Some(class) = self.class else {
            let gaps = model.all::<Class>().flat_map(|(_, class)| &class.gaps).unique_by(|gap| gap.span.to_string());
            return gaps.take(3).fold(self.refuse(format!("no class has the {kind} `{name}`")), point_to_gap);
        };
        let mut error = self.refuse(format!("the class `{}` has no {kind} `{name}`", model[class].head.name()));
        let others = model.all::<Class>().filter(|(_, class)| has_it(class)).map(|(id, _)| model.reference(id));
        let others = others.collect_vec();
        if !others.is_empty() {
            error = error.hint(format!("these have it: {}", listing(&others, "and")));
        }
        if let Some(on) = &self.line.on {
            error = others.iter().take(MOST_EDITS).fold(error, |error, other| error.fix(&on.span(), other));
        }
        model[class].gaps.iter().take(3).fold(error, point_to_gap)
    }

    /// The error for a name that means several templates of one class, or that several classes have.
    fn several_owners<T: Template>(&self, owners: &[(Id<Class>, Id<T>)]) -> Diagnostic {
        let model = self.model;
        let name = self.label().name.text();
        let place = self.qualified_name();
        let (error, replacements) = if owners.iter().map(|(class, _)| class).all_equal() {
            let meanings = owners.iter().map(|&(_, id)| model.reference(id)).collect_vec();
            let error = self.refuse(format!("`{name}` could be {}", listing(&meanings, "or")));
            (error.hint("write the one that you mean"), meanings)
        } else {
            let classes = owners.iter().map(|&(class, _)| model.reference(class)).unique().collect_vec();
            let error = self.refuse(format!("more than one class has `{name}`"));
            let with_class = classes.iter().map(|class| format!("{} ON {class}", place.text())).collect();
            (error.hint(format!("add `ON` with {}", listing(&classes, "or"))), with_class)
        };
        let error = error.with_topic(Topic::Ambiguous);
        replacements.into_iter().take(MOST_EDITS).fold(error, |error, replacement| error.fix(&place, replacement))
    }

    fn attribute(&self, verb: Verb) -> Outcome<Bound> {
        let model = self.model;
        let candidates = self.attributes()?;
        if candidates.is_empty() {
            if self.types()?.is_empty() {
                // With no candidates this fails, and suggests similar attributes.
                model.only::<Attribute>(self.label(), vec![])?;
            }
            return Err(self.unknown()?);
        }
        let (class, attribute) = self.owner(&candidates, |class, id| class.field(id).is_some())?;
        let field = model[class].field(attribute);
        model[attribute].head.oid()?;
        let full_syntax = model[attribute].syntax.clone()?;
        let syntax = field.map_or(&model[attribute].syntax, |field| &field.widest_syntax).clone()?;
        let name = model[attribute].head.name();
        let keyword = verb.keyword();
        if let Some(field) = field
            && !verb.is_permitted(field.access)
            && !self.expects_error
        {
            let error = self.refuse(format!("`{keyword}` is not permitted on `{name}`, which is {}", field.access));
            return Err(error
                .related(&field.span, "the package says so here")
                .hint("to test that it is refused, add `EXPECT ERROR ANY`"));
        }
        let kind = model.schema.kind(syntax);
        let needs_set = matches!(verb, Verb::Add | Verb::Remove) && !self.expects_error;
        if needs_set && !matches!(kind, Kind::List { .. } | Kind::Broken(_)) {
            return Err(self.refuse(format!("`{keyword}` needs a set, and `{name}` is {}", kind.keyword())));
        }
        let operation = match verb.operator() {
            Some(operator) => Operation::Modify(class, attribute, operator),
            None => Operation::Get(class, attribute),
        };
        let sends_value = !matches!(verb, Verb::Get | Verb::Reset);
        Ok((operation, sends_value.then_some(syntax), Some(full_syntax)))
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
            let message = format!("`{}` names its class itself", verb.keyword());
            return Err(Diagnostic::error(Topic::Meaning, &on.span(), message));
        }
        let class = &model[id];
        let bindings = model.bindings_of(id).collect_vec();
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
