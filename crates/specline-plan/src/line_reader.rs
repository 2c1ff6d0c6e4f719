//! Reads a test's spec-lines in order. For each it finds the operation, the tree of its value, and its object.

use std::sync::Arc;

use specline_asn1::TypeId;
use specline_case::notation::Line;
use specline_case::{Defaults, Expectation, Form, LineScope, Operation, Phase, Reference, bind, in_branch};
use specline_gdmo::{Class, Model};
use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic};
use specline_space::Tree;

use crate::build::{BuildRequest, BuiltTree, SetReader, build};
use crate::domain::Domain;
use crate::incomplete::is_about_name_or_value;
use crate::syntax::{SpecLine, WrittenTest};
use crate::tree::{LineAddress, LineTree, Node, Shape};

use crate::test_plan::{Decision, Purpose, TestInstance};

/// A test's lines, as far as they have been read.
pub(crate) struct LineTrees<'d> {
    model: &'d Model,
    instance: &'d TestInstance,
    pub tree: Tree,
    pub lines: Vec<LineTree>,
    pub forms: Vec<Arc<Form>>,
    pub objects: Vec<Domain>,
    pub decisions: Vec<Decision>,
    pub warnings: Vec<Diagnostic>,
    /// For each of `lines`, the line as it is written. Lines with errors are in neither.
    pub written: Vec<&'d SpecLine>,
    pub problems: Vec<Diagnostic>,
}

impl<'d> LineTrees<'d> {
    pub(crate) fn read(model: &'d Model, instance: &'d TestInstance) -> Self {
        let mut read = Self {
            model,
            instance,
            tree: Tree::default(),
            lines: vec![],
            forms: vec![],
            objects: vec![],
            decisions: vec![],
            warnings: vec![],
            written: vec![],
            problems: vec![],
        };
        read.read_all();
        read
    }

    fn read_all(&mut self) {
        let written = &self.instance.written;
        let class = written.settings.on.as_ref().map(|label| self.model.find::<Class>(label)).transpose();
        let is_class_unknown = class.is_err();
        let class = class.unwrap_or_else(|problem| {
            self.problems.push(problem);
            None
        });
        let defaults = Defaults { class: self.instance.defaults.class.or(class), ..self.instance.defaults };
        let mut failed_labels = vec![];
        for (index, line) in written.lines.iter().enumerate() {
            // A line that refers to one with an error would only repeat that error.
            if line.mentions_any(&failed_labels) {
                failed_labels.extend(line.label().map(str::to_owned));
                continue;
            }
            let earlier = self.forms.clone();
            let read = |earlier: &_| self.line(line, earlier, defaults);
            let Err(mut problem) = in_branch(&earlier, &line.line.nest, line.line.label.as_ref(), read) else {
                self.written.push(line);
                continue;
            };
            let mut later_labels = written.lines[index..].iter().flat_map(|later| &later.line.label);
            if later_labels.any(|label| label.text() == problem.span.text() && *label != problem.span) {
                problem = problem.hint("a line can refer only to one that is sent before it");
            }
            if !is_class_unknown || is_about_name_or_value(&problem) {
                self.problems.push(problem);
            }
            failed_labels.extend(line.label().map(str::to_owned));
        }
    }

    fn line(&mut self, written: &SpecLine, earlier: &[Arc<Form>], defaults: Defaults) -> Outcome<()> {
        let line = &written.line;
        let model = self.model;
        let scope = LineScope { model, earlier };
        let form = Arc::new(bind(scope, line, defaults)?);
        let root = match (form.syntax, line.clauses.first().or(written.type_clauses.first())) {
            (Some(syntax), _) if let Some(values) = &written.values => {
                let domain = Domain::of_values(values.iter().cloned());
                Some(Node::new(&mut self.tree, syntax, Shape::Leaf(domain.into())))
            }
            (Some(syntax), _) => {
                let mut built = self.value_tree(scope, &form, syntax, written)?;
                self.decisions.append(&mut built.decisions);
                self.warnings.append(&mut built.warnings);
                Some(built.root)
            }
            (None, Some(clause)) => {
                let message = format!("`{}` sends no value for a clause to give", form.opening(model));
                let error = Diagnostic::error(Topic::Meaning, &clause.inside.span(), message);
                return Err(
                    error.hint("to test what comes back, write `EXPECT REPLY` or `EXPECT VALUE` before the clause")
                );
            }
            (None, None) => None,
        };
        let class = form.addressed_class();
        if let Some(class) = class
            && let Err(problem) = model[class].head.oid()
        {
            self.warnings.push(problem.with_severity(specline_source::Severity::Warning));
        }
        let shares_object = class
            .is_some_and(|class| defaults.class.is_none_or(|own| model.is_a(class, own) || model.is_a(own, class)));
        let tests_address = self.instance.written.settings.at.as_ref().filter(|_| shares_object);
        let at = match (line.at.as_ref().or(tests_address), &self.instance.objects) {
            (_, Some(objects)) if line.at.is_none() && shares_object => {
                let names = objects.iter().filter_map(|name| model.name_as_value(model.object_instance(), name));
                self.each_of(Domain::of_values(names))
            }
            (Some(at), _) => self.address(scope, at)?,
            (None, _) if form.needs_address() => {
                return Err(Diagnostic::error(Topic::Meaning, &form.span, "DELETE needs `AT`, naming the object"));
            }
            (None, _) => LineAddress::Fixed(None),
        };
        if let (LineAddress::Each(set), Some(written)) = (&at, line.at.as_ref().or(tests_address)) {
            self.check_names(&self.objects[*set], &form, &written.span())?;
        }
        let if_invalid = self.expectations_if_invalid(scope, written, &form)?;
        self.forms.push(Arc::clone(&form));
        self.lines.push(LineTree { form, if_invalid, at, root });
        Ok(())
    }

    /// Resolves a line's `IF INVALID` parts. It also warns of expectations that no case of the test would check.
    fn expectations_if_invalid(
        &mut self,
        scope: LineScope<'_>,
        written: &SpecLine,
        form: &Form,
    ) -> Outcome<Vec<Expectation>> {
        let WrittenTest { settings, lines, .. } = &self.instance.written;
        let Some(first) = written.if_invalid.first() else {
            let last_main = lines.iter().rfind(|line| line.line.phase == Phase::Main);
            let is_last = last_main.is_some_and(|last| std::ptr::eq(last, written));
            if is_last && form.judges_replies() && settings.asks_only_for_invalid() {
                let message = "this is expected only of conforming messages, and the test sends none of this line";
                let warning = Diagnostic::warning(Topic::Meaning, &form.expectations[0].span, message);
                self.warnings
                    .push(warning.hint("to expect it of the invalid ones, write `IF INVALID` before `EXPECT`"));
            }
            return Ok(vec![]);
        };
        if !form.is_message() || form.phase != Phase::Main || settings.invalid.is_none() {
            let message = "`IF INVALID` is only for a VALUE line that `VALUES INVALID` makes invalid";
            return Err(Diagnostic::error(Topic::Meaning, &first.text.span(), message));
        }
        let line = Line { expectations: written.if_invalid.clone(), ..written.line.clone() };
        Ok(bind(scope, &line, Defaults::default())?.expectations)
    }

    /// Builds the tree of a line's value. `widest` is the value's syntax in an object that has no conditional package
    /// which narrows it.
    fn value_tree(&mut self, scope: LineScope<'_>, form: &Form, widest: TypeId, line: &SpecLine) -> Outcome<BuiltTree> {
        let TestInstance { written, purpose, .. } = self.instance;
        let is_change = matches!(form.operation, Operation::Modify(..)) && form.phase == Phase::Main;
        let request = BuildRequest {
            scope,
            form,
            root: widest,
            clauses: &line.line.clauses,
            type_clauses: &line.type_clauses,
            settings: &written.settings,
            needs_two_values: is_change && !form.expects_error() && *purpose != Purpose::Search,
        };
        let is_for_invalid = *purpose == Purpose::InvalidValues(self.lines.len());
        let Some(narrowest) = conditional_narrowing(self.model, form).filter(|_| !is_for_invalid) else {
            return build(request, &mut self.tree);
        };
        // Try the values that every object accepts first. The wider syntax is used only if a clause asks for other
        // values.
        build(BuildRequest { root: narrowest, ..request }, &mut self.tree).or_else(|problem| {
            let mut built = build(request, &mut self.tree)?;
            let message = "an object that has all its conditional packages refuses some of these values";
            built.warnings.push(Diagnostic::warning(Topic::Value, &problem.span, message).hint(&*problem.message));
            Ok(built)
        })
    }

    fn address(&mut self, scope: LineScope<'_>, at: &Phrase) -> Outcome<LineAddress> {
        match Reference::whole(scope, at) {
            Some(reference) => Ok(LineAddress::Fixed(Some(reference?.address(&self.model.schema)?))),
            None if !at.input().is("/") => {
                let message = format!("no earlier line is labelled `{}`", at.input().text());
                let error = Diagnostic::error(Topic::Undefined, &at.span(), message);
                Err(error.hint("an object's name begins with `/`, as in /managedElementId=1"))
            }
            None => Ok(self.each_of(SetReader::objects(scope, at)?)),
        }
    }

    /// Checks that a line on a MIB's class has names of that class.
    fn check_names(&self, names: &Domain, form: &Form, written: &Span) -> Outcome<()> {
        let model = self.model;
        let Some(class) = form.operation.class().filter(|&class| model.mib_class(class).is_some()) else {
            return Ok(());
        };
        let names = names.values(model).into_iter().flatten();
        let mut names = names.filter_map(|value| model.value_as_name(model.object_instance(), &value));
        names.try_for_each(|name| model.name_in_class(class, name, written).map(drop))
    }

    /// The address of a line that goes to each of these objects in turn. Lines with the same set share one entry, so
    /// that they go to the same object within a case.
    fn each_of(&mut self, objects: Domain) -> LineAddress {
        let model = self.model;
        let is_same = |known: &Domain| {
            known.size() == objects.size()
                && known.values(model).zip(objects.values(model)).is_some_and(|(a, b)| a.eq(b))
        };
        if let Some(index) = self.objects.iter().position(is_same) {
            return LineAddress::Each(index);
        }
        self.objects.push(objects);
        LineAddress::Each(self.objects.len() - 1)
    }
}

/// If a conditional package narrows a line's attribute, its syntax in an object that has all the packages.
pub(crate) fn conditional_narrowing(model: &Model, form: &Form) -> Option<TypeId> {
    let field = model[form.operation.class()?].field(form.operation.attribute()?)?;
    field.syntax.clone().ok().filter(|&narrowest| form.syntax.is_some_and(|widest| widest != narrowest))
}
