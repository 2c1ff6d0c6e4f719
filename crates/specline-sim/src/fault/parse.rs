//! Parses a fault: a word that says what goes wrong, then a spec-line that says when.
//!
//! ```text
//! ignore SET connectionChoice
//! refuse accessDenied SET userLabel ("x") ON fabric
//! delay 3 s EVENT stateChange AT /managedElementId=1
//! ```

use std::time::Duration;

use itertools::Itertools;
use nom::Parser;
use nom::combinator::cond;
use specline_asn1::{Oid, TypeId};
use specline_case::notation::{self, Line};
use specline_case::{LineScope, Pattern, Phase, Verb};
use specline_element::CmipError;
use specline_gdmo::{Action, Attribute, Class, Id, Label, Model, Notification, Parameter, ParameterContext, Template};
use specline_source::parse::{Parsed, fatal, flag, whole};
use specline_source::{Diagnostic, Dialect, Input, Outcome, Phrase, SourceFile, Span, Topic, listing};

use super::{Fault, FaultEffect};

impl Fault {
    /// Parses a fault such as `refuse SET connectionChoice (from.sN 5)`. With no `ON` or `AT`, it applies to every
    /// object.
    pub fn parse(model: &Model, text: &str) -> Outcome<Self> {
        let phrase = Phrase::lex(&SourceFile::new("fault", text), Dialect::Plan);
        let (effect, error, is_event, line) = whole(&phrase, |input| {
            let (rest, effect) = FaultEffect::read(input)?;
            let names_parameter = effect == FaultEffect::Refuse(None) && is_label_before_verb(rest);
            let (rest, error) = cond(names_parameter, notation::name).parse(rest)?;
            let (rest, is_event) = flag(rest, "EVENT");
            let (rest, line) = notation::line(rest, |_| Ok(None))?;
            Ok((rest, (effect, error, is_event, line)))
        })?;
        let wrong = |span: &Span, message: &str| Diagnostic::error(Topic::Meaning, span, message);
        if is_event == line.verb.is_some() || matches!(line.verb, Some(Verb::Value | Verb::Wait)) {
            let error = wrong(&line.name.span(), "a fault must say which kind of request or event it applies to");
            return Err(error.hint(
                "write `SET`, `ADD`, `REMOVE`, `RESET`, `GET`, `ACTION`, `CREATE`, `DELETE` or `EVENT` before the name",
            ));
        }
        let has_more = line.label.is_some() || line.invalid.is_some() || line.is_scoped();
        if line.phase != Phase::Main || has_more || !line.expectations.is_empty() {
            return Err(wrong(&phrase.span(), "a fault takes only clauses, `ON` and `AT`"));
        }
        if !effect.applies_to(line.verb) {
            let word = phrase.input();
            let what = line.verb.map_or("EVENT", Verb::keyword);
            let fitting = EFFECTS.iter().filter(|(_, effect)| effect.applies_to(line.verb)).map(|(word, _)| word);
            let error = wrong(&word.span(), &format!("`{}` does not apply to `{what}`", word.text()));
            return Err(error.hint(format!("these do: {}", fitting.format(", "))));
        }
        let specific = error.map(|label| specific_error(model, &label)).transpose()?;
        let class = line.on.as_ref().map(|label| model.find::<Class>(label)).transpose()?;
        let (subject, syntax) = subject(model, &line, class, effect)?;
        let scope = LineScope { model, earlier: &[] };
        let condition = match (syntax, line.clauses.first()) {
            (_, None) => None,
            (Some(syntax), _) => Some((syntax, Pattern::new(scope, syntax, line.name.name.text(), &line.clauses)?)),
            (None, Some(clause)) => {
                return Err(wrong(&clause.inside.span(), "this request or event has no value for a clause to test"));
            }
        };
        let at = line.at.as_ref().map(|at| model.read_name_in(class, at)).transpose()?;
        Ok(Self { text: phrase.to_string(), effect, specific, verb: line.verb, subject, condition, class, at })
    }
}

const EFFECTS: [(&str, FaultEffect); 13] = [
    ("ignore", FaultEffect::Ignore),
    ("corrupt", FaultEffect::Corrupt),
    ("accept", FaultEffect::Accept),
    ("refuse", FaultEffect::Refuse(None)),
    ("fail", FaultEffect::Fail),
    ("lose", FaultEffect::Lose),
    ("overlook", FaultEffect::Overlook),
    ("overreach", FaultEffect::Overreach),
    ("delay", FaultEffect::Delay(Duration::ZERO)),
    ("silence", FaultEffect::Silence),
    ("reject", FaultEffect::Reject),
    ("abort", FaultEffect::Abort),
    ("crash", FaultEffect::Crash),
];

impl FaultEffect {
    fn read(input: Input<'_>) -> Parsed<'_, Self> {
        let rest = input.skip(1);
        match EFFECTS.iter().find(|(word, _)| input.is(word)) {
            Some((_, Self::Delay(_))) => notation::duration.map(Self::Delay).parse(rest),
            Some((_, Self::Refuse(_))) => {
                let error = CmipError::ALL.iter().copied().find(|error| rest.is(error.name()));
                Ok((rest.skip(error.is_some().into()), Self::Refuse(error)))
            }
            Some(&(_, effect)) => Ok((rest, effect)),
            None => {
                let words = listing(EFFECTS.map(|(word, _)| word), "or");
                let error = Diagnostic::error(Topic::Syntax, &input.span(), "a fault begins with what goes wrong");
                Err(fatal(error.hint(format!("write {words}")).suggest(input.text(), EFFECTS.map(|(word, _)| word))))
            }
        }
    }

    fn applies_to(self, verb: Option<Verb>) -> bool {
        match (self, verb) {
            (Self::Delay(_), _) | (Self::Lose, None) => true,
            (Self::Lose, _) | (_, None) => false,
            (Self::Overlook | Self::Overreach, Some(verb)) => verb != Verb::Create,
            (Self::Fail, Some(verb)) => verb == Verb::Action,
            (Self::Ignore, Some(verb)) => verb != Verb::Get,
            (Self::Corrupt, Some(verb)) => !matches!(verb, Verb::Get | Verb::Create | Verb::Delete),
            (Self::Accept, Some(verb)) => matches!(verb, Verb::Set | Verb::Action | Verb::Create),
            _ => true,
        }
    }
}

fn is_label_before_verb(input: Input<'_>) -> bool {
    let is_verb = |input: Input<'_>| Verb::ALL.iter().any(|verb| input.is(verb.keyword()));
    !is_verb(input) && notation::name(input).is_ok_and(|(rest, _)| is_verb(rest))
}

/// The parameter that a `refuse` names as its error.
fn specific_error(model: &Model, label: &Label) -> Outcome<Id<Parameter>> {
    let cmip_errors = CmipError::ALL.iter().map(|error| error.name());
    let id = model.find::<Parameter>(label).map_err(|problem| problem.suggest(label.name.text(), cmip_errors))?;
    match model.misplaced_parameter(model[id].head.oid()?, ParameterContext::SpecificError) {
        Some(misplaced) => Err(Diagnostic::error(Topic::Meaning, &label.span(), misplaced.to_string())),
        None => Ok(id),
    }
}

/// The registration of the template that a fault's line names, and the syntax of the value that its clauses test.
fn subject(
    model: &Model,
    line: &Line,
    class: Option<Id<Class>>,
    effect: FaultEffect,
) -> Outcome<(Oid, Option<TypeId>)> {
    let class = class.map(|class| &model[class]);
    let (head, syntax) = match line.verb {
        None => {
            let event = find::<Notification>(model, line, |id| {
                class.is_none_or(|own| own.notifications.iter().any(|offer| offer.id == id))
            })?;
            (&event.head, event.information.clone()?)
        }
        Some(Verb::Action) => {
            let action = find::<Action>(model, line, |id| {
                class.is_none_or(|own| own.actions.iter().any(|offer| offer.id == id))
            })?;
            let can_fail = action.reply.clone()?.is_some_and(|reply| !model.failure_names(reply).is_empty());
            if (effect == FaultEffect::Fail && !can_fail)
                || (effect == FaultEffect::Corrupt && action.reply.clone()?.is_none())
            {
                let lack = if effect == FaultEffect::Fail {
                    "reply with an alternative that means failure, such as `failed`"
                } else {
                    "reply"
                };
                let error = Diagnostic::error(Topic::Meaning, &line.name.span(), format!("this action has no {lack}"));
                return Err(error.hint("`refuse` makes any action fail"));
            }
            (&action.head, action.information.clone()?)
        }
        Some(verb @ (Verb::Create | Verb::Delete)) => {
            let class = find::<Class>(model, line, |_| true)?;
            (&class.head, class.attribute_record.filter(|_| verb == Verb::Create))
        }
        Some(verb) => {
            let attribute = find::<Attribute>(model, line, |id| class.is_none_or(|own| own.field(id).is_some()))?;
            (&attribute.head, Some(attribute.syntax.clone()?).filter(|_| !matches!(verb, Verb::Get | Verb::Reset)))
        }
    };
    Ok((head.oid()?.clone(), syntax))
}

fn find<'m, T: Template>(model: &'m Model, line: &Line, is_in_class: impl Fn(Id<T>) -> bool) -> Outcome<&'m T> {
    let candidates = model.candidates::<T>(&line.name)?;
    let offered = candidates.iter().copied().filter(|&id| is_in_class(id)).collect_vec();
    if offered.is_empty() && !candidates.is_empty() {
        let message = format!("that class has no such {}", T::KIND);
        return Err(Diagnostic::error(Topic::Meaning, &line.name.span(), message));
    }
    Ok(&model[model.only(&line.name, offered)?])
}
