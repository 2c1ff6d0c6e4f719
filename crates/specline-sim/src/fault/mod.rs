//! Faults: a word for what goes wrong, then a spec-line for when.
//!
//! ```text
//! ignore SET connectionChoice
//! refuse accessDenied SET userLabel ("x") ON fabric
//! delay 3 s EVENT stateChange AT /managedElementId=1
//! ```

use std::fmt;
use std::time::Duration;

use itertools::Itertools;
use nom::Parser;
use specline_asn1::{Kind, Oid, TypeId, ber};
use specline_case::element::{AttributeValue, CmipError, Event, Modification, Refusal, Service};
use specline_case::notation::{self, Line};
use specline_case::{FAILED, LineScope, Pattern, Phase, Verb, attribute_record};
use specline_gdmo::{Action, Attribute, Class, Id, Model, Notification, ObjectName, Template};
use specline_source::parse::{Parsed, fatal, flag, whole};
use specline_source::{Diagnostic, Dialect, Input, Outcome, Phrase, SourceFile, Span, Topic, listing};

use crate::naming;

/// Something that the simulator is to do wrong, and when.
#[derive(Clone, Debug)]
pub struct Fault {
    text: String,
    pub(crate) effect: Effect,
    /// None for an event.
    verb: Option<Verb>,
    /// The attribute, action, class or notification.
    subject: Oid,
    /// What the value must match, with its syntax.
    condition: Option<(TypeId, Pattern)>,
    class: Option<Id<Class>>,
    at: Option<ObjectName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Says that it was done, and does nothing.
    Ignore,
    /// Stores another value, or gives a reply that does not conform.
    Corrupt,
    /// Takes a value that the constraints forbid.
    Accept,
    Refuse(Option<CmipError>),
    /// Replies with the alternative `failed`.
    Fail,
    Lose,
    Delay(Duration),
    Silence,
    Reject,
    Abort,
    Crash,
}

const EFFECTS: [(&str, Effect); 11] = [
    ("ignore", Effect::Ignore),
    ("corrupt", Effect::Corrupt),
    ("accept", Effect::Accept),
    ("refuse", Effect::Refuse(None)),
    ("fail", Effect::Fail),
    ("lose", Effect::Lose),
    ("delay", Effect::Delay(Duration::ZERO)),
    ("silence", Effect::Silence),
    ("reject", Effect::Reject),
    ("abort", Effect::Abort),
    ("crash", Effect::Crash),
];

impl Effect {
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
            (Self::Fail, Some(verb)) => verb == Verb::Action,
            (Self::Ignore, Some(verb)) => verb != Verb::Get,
            (Self::Corrupt, Some(verb)) => !matches!(verb, Verb::Get | Verb::Create | Verb::Delete),
            (Self::Accept, Some(verb)) => matches!(verb, Verb::Set | Verb::Action | Verb::Create),
            _ => true,
        }
    }
}

impl Fault {
    /// Reads a fault such as `refuse SET connectionChoice (from.sN 5)`. With no `ON` or `AT`, it strikes every object.
    pub fn parse(model: &Model, text: &str) -> Outcome<Self> {
        let phrase = Phrase::lex(&SourceFile::new("fault", text), Dialect::Plan);
        let (effect, is_event, line) = whole(&phrase, |input| {
            let (rest, effect) = Effect::read(input)?;
            let (rest, is_event) = flag(rest, "EVENT");
            let (rest, line) = notation::line(rest, |_| Ok(None))?;
            Ok((rest, (effect, is_event, line)))
        })?;
        let wrong = |span: &Span, message: &str| Diagnostic::error(Topic::Meaning, span, message);
        if is_event == line.verb.is_some() || matches!(line.verb, Some(Verb::Value | Verb::Wait)) {
            let error = wrong(&line.name.span(), "a fault says what it strikes");
            return Err(error.hint(
                "write `SET`, `ADD`, `REMOVE`, `RESET`, `GET`, `ACTION`, `CREATE`, `DELETE` or `EVENT` before the name",
            ));
        }
        if line.phase != Phase::Main || line.label.is_some() || line.invalid.is_some() || !line.expectations.is_empty()
        {
            return Err(wrong(&phrase.span(), "a fault takes only clauses, `ON` and `AT`"));
        }
        if !effect.applies_to(line.verb) {
            let (word, what) = (phrase.input(), line.verb.map_or("EVENT", Verb::keyword));
            let fitting = EFFECTS.iter().filter(|(_, effect)| effect.applies_to(line.verb)).map(|(word, _)| word);
            let error = wrong(&word.span(), &format!("`{}` does not apply to `{what}`", word.text()));
            return Err(error.hint(format!("these do: {}", fitting.format(", "))));
        }
        let class = line.on.as_ref().map(|label| model.find::<Class>(label)).transpose()?;
        let (subject, syntax) = subject(model, &line, class, effect)?;
        let scope = LineScope { model, earlier: &[] };
        let condition = match (syntax, line.clauses.first()) {
            (_, None) => None,
            (Some(syntax), _) => Some((syntax, Pattern::new(scope, syntax, line.name.name.text(), &line.clauses)?)),
            (None, Some(clause)) => {
                return Err(wrong(&clause.inside.span(), "this carries no value for a clause to test"));
            }
        };
        let at = line.at.as_ref().map(|at| whole(at, |input| model.read_name(input))).transpose()?;
        Ok(Self { text: phrase.to_string(), effect, verb: line.verb, subject, condition, class, at })
    }

    /// Whether it strikes this request to this object.
    pub(crate) fn strikes(&self, model: &Model, class: &Oid, name: &ObjectName, service: &Service) -> bool {
        let is_meant = match (self.verb, service) {
            (_, Service::Set(changes)) => changes.iter().any(|change| self.is_about(model, change)),
            (Some(Verb::Get), Service::Get(wanted)) => wanted.as_ref().is_some_and(|oids| oids.contains(&self.subject)),
            (Some(Verb::Action), Service::Action { action, information }) => {
                *action == self.subject && self.matches(model, information.as_deref())
            }
            (Some(Verb::Create), Service::Create { attributes, .. }) => {
                *class == self.subject && self.matches_attributes(model, attributes)
            }
            (Some(Verb::Delete), Service::Delete) => *class == self.subject,
            _ => false,
        };
        is_meant && self.covers(model, class, name)
    }

    pub(crate) fn strikes_event(&self, model: &Model, event: &Event) -> bool {
        self.verb.is_none()
            && event.event_type == self.subject
            && self.matches(model, event.information.as_deref())
            && self.covers(model, &event.class, &event.name)
    }

    /// Whether it waits for this modification.
    pub(crate) fn is_about(&self, model: &Model, change: &Modification) -> bool {
        self.verb == Some(change.operator.verb())
            && change.attribute == self.subject
            && self.matches(model, change.value.as_deref())
    }

    /// The refusal that it gives instead of the service, if that is its effect.
    pub(crate) fn refusal(&self, service: &Service) -> Option<Refusal> {
        use CmipError::*;
        let Effect::Refuse(error) = self.effect else { return None };
        let listed =
            |error, status| Refusal { error, attributes: vec![(self.subject.clone(), status)], specific: None };
        Some(match (service, error) {
            (Service::Set(_), None) => listed(SetListError, InvalidAttributeValue),
            (
                Service::Set(_),
                Some(status @ (NoSuchAttribute | InvalidAttributeValue | InvalidOperation | InvalidOperator)),
            ) => listed(SetListError, status),
            (Service::Get(_), Some(NoSuchAttribute)) => listed(GetListError, NoSuchAttribute),
            (_, error) => error.unwrap_or(ProcessingFailure).into(),
        })
    }

    fn covers(&self, model: &Model, class: &Oid, name: &ObjectName) -> bool {
        let is_of = |wanted| naming::class_registered_as(model, class).is_some_and(|own| model.is_a(own, wanted));
        self.at.as_ref().is_none_or(|at| at == name) && self.class.is_none_or(is_of)
    }

    fn matches(&self, model: &Model, octets: Option<&[u8]>) -> bool {
        self.condition.as_ref().is_none_or(|(syntax, pattern)| {
            let value = octets.and_then(|octets| ber::decode(&model.schema, *syntax, octets).ok());
            value.is_some_and(|value| pattern.test(model, *syntax, &value, &[]).is_ok())
        })
    }

    fn matches_attributes(&self, model: &Model, given: &[AttributeValue]) -> bool {
        let (Some((record, pattern)), Some(class)) =
            (&self.condition, naming::class_registered_as(model, &self.subject))
        else {
            return true;
        };
        pattern.test(model, *record, &attribute_record(model, class, given), &[]).is_ok()
    }
}

/// As it was written.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The registration of what a line names, and the syntax of the value that its clauses test.
fn subject(model: &Model, line: &Line, class: Option<Id<Class>>, effect: Effect) -> Outcome<(Oid, Option<TypeId>)> {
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
            let can_fail = action.reply.clone()?.is_some_and(|reply| can_fail(model, reply, MOST_LEVELS));
            if effect == Effect::Fail && !can_fail || effect == Effect::Corrupt && action.reply.clone()?.is_none() {
                let lack = if effect == Effect::Fail { "reply with an alternative named `failed`" } else { "reply" };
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
        return Err(Diagnostic::error(
            Topic::Meaning,
            &line.name.span(),
            format!("that class has no such {}", T::KIND),
        ));
    }
    Ok(&model[model.only(&line.name, offered)?])
}

/// How deep in a reply `failed` is looked for.
const MOST_LEVELS: usize = 4;

fn can_fail(model: &Model, reply: TypeId, levels: usize) -> bool {
    let deeper = |ty| levels > 0 && can_fail(model, ty, levels - 1);
    match model.schema.kind(reply) {
        &Kind::List { element, .. } => deeper(element),
        kind @ Kind::Choice(_) if kind.member(FAILED).is_some() => true,
        kind => kind.members().iter().any(|member| deeper(member.ty)),
    }
}
