//! What `SCOPE` and `FILTER` mean: a line goes to all the objects of its class that they select.

use itertools::Itertools;
use specline_asn1::Oid;
use specline_element::filter::{Filter, Filtered};
use specline_element::{Request, Scope};
use specline_gdmo::{Class, Id, Model, x721};
use specline_source::parse::whole;
use specline_source::{Diagnostic, Outcome, Span, Topic};

use crate::notation::Line;
use crate::{Enclosure, Expectation, Expected, LineScope, Operation, filter};

/// The objects that a scoped line selects. The line's `AT` names the base object.
#[derive(Clone, Debug)]
pub struct Scoping {
    /// The class of the base object.
    pub base: Id<Class>,
    /// The levels at and under the base object.
    pub scope: Scope,
    /// The line's `FILTER`.
    pub filter: Option<Filter>,
    /// The filter that is sent. It also keeps the request away from objects of other classes than the line's.
    pub sent_filter: Option<Filter>,
    /// Whether the base object itself may be among the selected ones.
    pub may_select_base: bool,
}

/// How many of the selected objects must match an expectation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// Every one, and at least one.
    All,
    /// At least the first number, and at most the second.
    Between(u32, u32),
}

impl Quantity {
    /// Whether it is met if `matching` of the `selected` objects match.
    pub fn is_met(self, matching: usize, selected: usize) -> bool {
        match self {
            Self::All => matching == selected && selected > 0,
            Self::Between(least, most) => (least as usize..=most as usize).contains(&matching),
        }
    }
}

impl Scoping {
    /// Resolves a line's `SCOPE` and `FILTER`. `None` if it has neither.
    pub(crate) fn resolve(
        names: LineScope<'_>,
        line: &Line,
        operation: Operation,
        expects_error: bool,
    ) -> Outcome<Option<Self>> {
        let model = names.model;
        let place = line.scope.as_ref().map(|(_, base)| base.span()).or(line.filter.as_ref().map(|text| text.span()));
        let Some(place) = place else { return Ok(None) };
        let class = operation.class().filter(|_| operation.is_request() && !matches!(operation, Operation::Create(_)));
        let Some(class) = class else {
            let message = format!("a {} line takes no `SCOPE` or `FILTER`", operation.verb().keyword());
            return Err(Diagnostic::error(Topic::Meaning, &place, message));
        };
        if line.nest.iter().any(|block| matches!(block, Enclosure::Branch { .. })) {
            let error = Diagnostic::error(Topic::Meaning, &place, "a scoped line cannot stand in a `PARALLEL` block");
            return Err(error.hint("another branch could change what it selects, so its answer could not be judged"));
        }
        let (scope, base) = match &line.scope {
            Some((scope, label)) => (*scope, model.find::<Class>(label)?),
            None => (Scope::BaseObject, class),
        };
        model[base].head.oid()?;
        let mut own_filter = None;
        if let Some(text) = &line.filter {
            let filter = whole(text, |input| filter::condition(names, Some(class), input))?;
            if let Some(test) = filter.unsupported_test(model, Filtered::Objects).filter(|_| !expects_error) {
                let error = Diagnostic::error(Topic::Meaning, &text.span(), test.to_string());
                return Err(error.hint("to test that it is refused, add `EXPECT ERROR ANY`"));
            }
            own_filter = Some(filter);
        }
        let is_any_class = scope == Scope::BaseObject || model[class].head.known_oid().is_some_and(is_top);
        let of_class = (!is_any_class).then(|| Filter::of_classes(&model.family(class)));
        let sent_filter = match (of_class, own_filter.clone()) {
            (Some(of_class), Some(own)) => Some(Filter::And(vec![of_class, own])),
            (of_class, own) => of_class.or(own),
        };
        let are_related = is_any_class || model.is_a(base, class) || model.is_a(class, base);
        let may_select_base = are_related && scope.levels().contains(&0);
        Ok(Some(Self { base, scope, filter: own_filter, sent_filter, may_select_base }))
    }

    /// Makes a request to the base object go to the selected objects.
    pub fn apply(&self, request: Request) -> Request {
        Request { scope: self.scope, filter: self.sent_filter.as_ref().map(Filter::encode), ..request }
    }

    /// Its `SCOPE` and `FILTER`, as a script writes them.
    pub fn to_string(&self, model: &Model) -> String {
        let scope = (self.scope != Scope::BaseObject)
            .then(|| format!("SCOPE {} OF {}", self.scope, model.reference(self.base)));
        let filter = self.filter.as_ref().map(|filter| format!("FILTER ({})", filter.to_string(model)));
        scope.into_iter().chain(filter).join(" ")
    }

    /// What it adds to a case's id. Subclasses that the model gains later do not change this.
    pub(crate) fn identity(&self, model: &Model) -> String {
        let filter = self.filter.as_ref().map(|filter| hex::encode(filter.encode())).unwrap_or_default();
        format!(" SCOPE {} OF {} FILTER {filter}", self.scope, model[self.base].head.name())
    }
}

fn is_top(class: &Oid) -> bool {
    x721::TOP.is(class)
}

/// Checks that an expectation's quantity suits its line. On a scoped line, `VALUE` and `OBJECT` with no quantity are
/// about all the selected objects.
pub(crate) fn quantify(expectation: &mut Expectation, operation: Operation, is_scoped: bool) -> Outcome<()> {
    let span = expectation.span.clone();
    let is_own = expectation.is_about_own_object(operation);
    if !is_scoped {
        return match expectation.quantity {
            Some(_) => Err(unfit(&span, "only a line with `SCOPE` or `FILTER` selects objects that can be counted")),
            None => Ok(()),
        };
    }
    match (expectation.what, expectation.quantity) {
        (Expected::Selected, Some(Quantity::All)) | (_, Some(Quantity::Between(0, u32::MAX))) => {
            Err(unfit(&span, "any number of objects meets this expectation, so it could not fail")
                .hint("write `SOME`, `NONE` or a number"))
        }
        (Expected::Value | Expected::Object(_), _) if is_own && matches!(operation, Operation::Delete(_)) => {
            Err(unfit(&span, "the objects that this line deletes cannot be read afterwards")
                .hint("`EXPECT 2 SELECTED` counts them"))
        }
        (Expected::Value | Expected::Object(_), quantity) if is_own => {
            expectation.quantity = quantity.or(Some(Quantity::All));
            Ok(())
        }
        (Expected::NoObject(_), _) if is_own => {
            Err(unfit(&span, "a scoped line has no single object").hint("write `EXPECT NONE OBJECT (...)`"))
        }
        (Expected::Selected | Expected::Reply | Expected::Error(_) | Expected::SpecificError(_), _) | (_, None) => {
            Ok(())
        }
        (_, Some(_)) => Err(unfit(&span, "a quantity counts the objects that the line selects")
            .hint("it stands before `SELECTED`, `VALUE`, `REPLY`, `ERROR`, or an `OBJECT` with no `ON` and no `AT`")),
    }
}

fn unfit(span: &Span, message: &str) -> Diagnostic {
    Diagnostic::error(Topic::Meaning, span, message)
}
