//! Reads the cases of a script, and gives each trigger its meaning in a model.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use itertools::Itertools;
use nom::Parser;
use nom::combinator::{cut, opt};
use nom::multi::many0;
use nom::sequence::preceded;
use rustc_hash::FxHashMap;
use specline_asn1::{Encoding, Strictness, Value, notation as values};
use specline_gdmo::Model;
use specline_source::parse::{Parsed, expected, fatal, quoted, token, whole};
use specline_source::{Diagnostic, Dialect, Input, Outcome, Phrase, SourceFile, Span, Topic};

use super::{RESTORE_AFTER_TEST, Script, encoding_word, test_name};
use crate::block::{self, starts_part};
use crate::notation::{self, Line, explain};
use crate::{Address, Case, Defaults, Form, LineScope, Probe, Step, Test, bind, in_branch};

impl Script {
    /// Its cases, in order.
    pub fn cases(self, model: &Model) -> ScriptCases<'_> {
        let name = self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let test = Arc::new(Test::named(name));
        ScriptCases { script: self, model, test, encoding: None, ready: VecDeque::new(), forms: FxHashMap::default() }
    }
}

/// A line, and all its tokens.
struct Written(Line, Phrase);

impl AsMut<Line> for Written {
    fn as_mut(&mut self) -> &mut Line {
        &mut self.0
    }
}

/// The cases of a [`Script`].
pub struct ScriptCases<'m> {
    script: Script,
    model: &'m Model,
    test: Arc<Test>,
    /// The encoding that overrides each test's own.
    encoding: Option<Encoding>,
    ready: VecDeque<Case>,
    /// Lines that differ only in value and object mean the same, so each is bound once.
    forms: FxHashMap<String, Arc<Form>>,
}

impl Iterator for ScriptCases<'_> {
    type Item = Outcome<Case>;

    fn next(&mut self) -> Option<Outcome<Case>> {
        while self.ready.is_empty() {
            if let Err(problem) = self.script.next_run().transpose()?.and_then(|run| self.read(&run)) {
                return Some(Err(problem));
            }
        }
        self.ready.pop_front().map(Ok)
    }
}

impl ScriptCases<'_> {
    /// Gives every test this encoding in place of its own, if there is one.
    pub fn with_encoding(mut self, encoding: Option<Encoding>) -> Self {
        Arc::make_mut(&mut self.test).encoding = encoding.unwrap_or_default();
        Self { encoding, ..self }
    }

    /// Passes over cases without reading their triggers. Each `CASE` must begin a line, as in a generated script.
    pub fn pass(&mut self, mut count: u64) -> Outcome<()> {
        while count > 0 && self.pass_one()? {
            count -= 1;
        }
        Ok(())
    }

    /// How many cases each test has. They are passed over as by [`ScriptCases::pass`].
    pub fn sizes(mut self) -> Outcome<BTreeMap<String, u64>> {
        let mut sizes = BTreeMap::new();
        while self.pass_one()? {
            *sizes.entry(self.test.name.clone()).or_default() += 1;
        }
        Ok(sizes)
    }

    /// Passes over one case, and says whether there was one.
    fn pass_one(&mut self) -> Outcome<bool> {
        self.script.after_header = None;
        while let Some((line, text)) = self.script.next_text()? {
            if text.starts_with("CASE") {
                return Ok(true);
            }
            self.read(&Phrase::lex(&SourceFile::excerpt(self.script.path.clone(), text, line), Dialect::Plan))?;
        }
        Ok(false)
    }

    fn read(&mut self, run: &Phrase) -> Outcome<()> {
        let mut input = run.input();
        while !input.is_empty() {
            input = self.item(input).map_err(explain)?.0;
        }
        Ok(())
    }

    fn item<'a>(&mut self, input: Input<'a>) -> Parsed<'a, ()> {
        if input.is("TEST") {
            let requirements = many0(preceded(token("REQUIREMENT"), cut(quoted)));
            let restores_once = opt(token(RESTORE_AFTER_TEST)).map(|setting| setting.is_some());
            let encoding = opt(preceded(token("ENCODING"), cut(encoding_word)));
            let (rest, (name, requirements, encoding, restores_once)) =
                (test_name, requirements, encoding, restores_once).parse(input.skip(1))?;
            let encoding = self.encoding.or(encoding).unwrap_or_default();
            self.test = Arc::new(Test { name, requirements, restores_once, encoding, probe: None });
            self.forms.clear();
            return Ok((rest, ()));
        }
        if notation::starts_probe(input) {
            let (rest, line) = notation::line(input.skip(1), |_| Ok(None))?;
            let step = self.step(&line, &input.skip(1).phrase_to(rest), &[], &mut String::new()).map_err(fatal)?;
            Arc::make_mut(&mut self.test).probe = Some(Probe::new(self.model, step).map_err(fatal)?);
            return Ok((rest, ()));
        }
        // The id is only there for people to search for. It is not read, because ids are always computed from the
        // triggers.
        let has_id = !input.skip(1).starts_line()
            && input.skip(1).text().bytes().all(|byte| byte.is_ascii_hexdigit())
            && !input.skip(1).is("ADD")
            && !input.skip(2).is(":");
        let mut rest = if input.is("CASE") { input.skip(1 + u32::from(has_id)) } else { input };
        let (mut steps, mut forms, mut key, mut lines) = (vec![], vec![], String::new(), vec![]);
        while starts_part(rest) {
            if notation::starts_probe(rest) {
                let message = "`ALIVE` must stand after its `TEST`, before the first `CASE`";
                return Err(fatal(Diagnostic::error(Topic::Syntax, &rest.span(), message)));
            }
            let mut read = |input: Input<'a>| {
                notation::line(input, |_| Ok(None)).map(|(next, line)| (next, Written(line, input.phrase_to(next))))
            };
            rest = block::part(rest, &mut lines, &mut read)?.0;
            for Written(line, text) in &lines[steps.len()..] {
                let read = |earlier: &_| self.step(line, text, earlier, &mut key);
                let step = in_branch(&forms, &line.nest, line.label.as_ref(), read).map_err(fatal)?;
                forms.push(Arc::clone(&step.form));
                steps.push(step);
            }
        }
        if steps.is_empty() || !matches!(rest.text(), "" | "TEST" | "CASE") {
            return expected(rest, "a trigger, such as `SET attribute (value)`");
        }
        self.ready.push_back(Case { test: Arc::clone(&self.test), steps });
        Ok((rest, ()))
    }

    fn step(&mut self, line: &Line, text: &Phrase, earlier: &[Arc<Form>], key: &mut String) -> Outcome<Step> {
        let scope = LineScope { model: self.model, earlier };
        if earlier.last().is_some_and(|previous| previous.phase > line.phase) {
            return Err(Diagnostic::error(
                Topic::Syntax,
                &text.span(),
                "SETUP lines stand first in a case, and TEARDOWN lines last",
            ));
        }
        let form = self.form(scope, line, text, key)?;
        let value = value(scope, &form, line)?;
        let at = line.at.as_ref().map(|at| Address::read(scope, form.operation.class(), at));
        if at.is_none() && form.needs_address() {
            return Err(Diagnostic::error(Topic::Meaning, &line.name.span(), "DELETE needs `AT`, naming the object"));
        }
        let step = Step { form, at: at.transpose()?, value, invalid: line.invalid.clone() };
        self.check_encoding(&step, text).map(|()| step)
    }

    /// Checks that a step can be sent in its test's encoding.
    fn check_encoding(&self, step: &Step, text: &Phrase) -> Outcome<()> {
        let encoding = self.test.encoding;
        step.form.check_encoding(encoding)?;
        if encoding != Encoding::Ber
            && let Some(Err(why)) = step.encoded(self.model, encoding)
        {
            let error =
                Diagnostic::error(Topic::Value, &text.span(), format!("{encoding} has no room for this: {why}"));
            return Err(error.hint("a plan that is expanded for this encoding leaves such cases out"));
        }
        Ok(())
    }

    /// Binds a line, unless an equivalent line was bound before. `key` accumulates the text that decides the meaning of
    /// the case's lines so far.
    fn form(&mut self, scope: LineScope<'_>, line: &Line, text: &Phrase, key: &mut String) -> Outcome<Arc<Form>> {
        const MOST_REMEMBERED: usize = 10_000;
        /// A key contains all earlier lines, so the keys of a long case would take quadratic memory.
        const MOST_LINES: usize = 100;
        let (name, on) = (line.name.span(), line.on.as_ref().map(|on| on.span()));
        key.extend([
            text.span().to(&name).text().get(..name.range().end - text.span().range().start).unwrap_or_default(),
            on.as_ref().map_or("", Span::text),
            &line.like.iter().join(""),
            &line.scope.iter().map(|(scope, base)| format!(" SCOPE {scope} OF {}", base.span().text())).join(""),
            &line.filter.iter().map(|filter| format!(" FILTER {filter}")).join(""),
            &line.expectations.iter().map(|expect| &expect.text).join(" "),
            &line.nest.iter().map(|block| format!("{block:?}")).join(""),
            if line.invalid.is_some() { "!\n" } else { "\n" },
        ]);
        if let Some(form) = self.forms.get(key) {
            return Ok(Arc::clone(form));
        }
        let form = Arc::new(bind(scope, line, Defaults::default())?);
        if self.forms.len() < MOST_REMEMBERED && scope.earlier.len() < MOST_LINES {
            self.forms.insert(key.clone(), Arc::clone(&form));
        }
        Ok(form)
    }
}

/// The value in a line's brackets. It must conform, unless the line is to be refused.
fn value(mut scope: LineScope<'_>, form: &Form, line: &Line) -> Outcome<Option<Value>> {
    let model = scope.model;
    match (form.syntax, &line.clauses[..]) {
        (None, []) => Ok(None),
        (Some(syntax), [clause]) => {
            let value = whole(&clause.inside, |input| values::read(&mut scope, syntax, input))?;
            let value = model.schema.canonical(syntax, value);
            if line.invalid.is_none() && !form.expects_error() {
                form.conform(model, &value, Strictness::Scripted)
                    .map_err(|violation| violation.at(&clause.inside.span()))?;
            }
            Ok(Some(value))
        }
        (None, [clause, ..]) => {
            Err(Diagnostic::error(Topic::Meaning, &clause.inside.span(), "this trigger carries no value"))
        }
        (Some(_), _) => {
            let error =
                Diagnostic::error(Topic::Meaning, &line.name.span(), "this trigger needs its one value, in brackets");
            Err(error.hint("a script holds values; sets and selectors belong in a plan"))
        }
    }
}
