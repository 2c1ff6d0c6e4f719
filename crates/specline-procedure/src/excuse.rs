//! The situations in which a conforming element may answer differently from what a line expects. The case is then
//! skipped, and does not fail.

use specline_asn1::{Strictness, TypeId, Value};
use specline_case::{Operation, Step};
use specline_element::{CmipError, ModifyOperator, Refusal};
use specline_gdmo::{Attribute, Class, Field, Id, Model, Notification, Package};

/// A reason for which an element need not do what a line expects.
#[derive(Clone, Debug)]
pub struct Excuse {
    /// What the element may lack.
    pub lack: OptionalFeature,
    /// The attribute concerned, if any.
    pub attribute: Option<Id<Attribute>>,
    /// The excuse does not apply to an object whose `packages` attribute lists one of these.
    pub packages: Vec<Id<Package>>,
}

/// Something that a conforming element need not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionalFeature {
    /// An attribute that only conditional packages have.
    Attribute,
    /// An operation on an attribute that only conditional packages permit.
    Access,
    /// An action that only conditional packages have.
    Action,
    /// A notification that only conditional packages have.
    Notification,
    /// The `PERMITTED VALUES` of conditional packages, which alone forbid the value.
    Restriction,
    /// Support for a value that is outside the `REQUIRED VALUES`.
    Value,
}

impl OptionalFeature {
    /// The errors by which an element shows that it lacks the feature.
    pub fn errors(self) -> &'static [CmipError] {
        match self {
            Self::Attribute => &[CmipError::NoSuchAttribute],
            Self::Access => &[CmipError::InvalidOperation, CmipError::InvalidOperator, CmipError::AccessDenied],
            Self::Action => &[CmipError::NoSuchAction],
            Self::Value => &[CmipError::InvalidAttributeValue],
            Self::Notification | Self::Restriction => &[],
        }
    }

    /// What the line needs and the element need not have, in words. `subject` is the line's attribute or action.
    pub fn in_words(self, subject: &str) -> String {
        match self {
            Self::Attribute | Self::Action | Self::Notification => {
                format!("{subject}, which only a conditional package has")
            }
            Self::Access => format!("an access to {subject} that only a conditional package gives"),
            Self::Restriction => format!("a refusal of a value of {subject} that only a conditional package forbids"),
            Self::Value => format!("support for a value of {subject} that is outside its REQUIRED VALUES"),
        }
    }
}

impl Excuse {
    /// The excuses for refusing a line. `value` is the value that the line sent.
    pub fn for_refusing(model: &Model, step: &Step, value: Option<&Value>) -> Vec<Self> {
        let operation = step.form.operation;
        let mut all = match operation {
            Operation::Modify(class, attribute, operator) => {
                Self::for_denying(model, class, attribute, &|field| operator.is_permitted(field.access))
            }
            Operation::Get(class, attribute) => Self::for_not_reading(model, class, attribute),
            Operation::Action(class, action) => {
                let packages = conditional(model, class, &|package| package.actions.contains(&action));
                Vec::from_iter(packages.map(|packages| Self {
                    lack: OptionalFeature::Action,
                    attribute: None,
                    packages,
                }))
            }
            Operation::Create(_) => {
                // The object does not exist yet, so there is no `packages` attribute that could rule the excuse out.
                let optional = given(model, operation, value).into_iter().filter(|(field, _)| field.is_conditional);
                optional.map(|(field, _)| Self::about(OptionalFeature::Attribute, field, vec![])).collect()
            }
            Operation::Delete(_) | Operation::Value(_) | Operation::Wait(..) => vec![],
        };
        let mib_class = operation.class().and_then(|class| model.mib_class(class));
        if operation.creates_or_deletes() && mib_class.is_some_and(|class| class.may_have_fixed_rows) {
            all.push(Self { lack: OptionalFeature::Access, attribute: None, packages: vec![] });
        }
        if !step.must_be_refused() {
            let given = given(model, operation, value).into_iter();
            all.extend(given.filter_map(|(field, value)| Self::for_unsupported(model, operation, field, value)));
        }
        all
    }

    /// The excuses for refusing to read an attribute.
    pub fn for_not_reading(model: &Model, class: Id<Class>, attribute: Id<Attribute>) -> Vec<Self> {
        Self::for_denying(model, class, attribute, &|field| field.access.get)
    }

    /// The excuse for accepting a `value` that a line expects to be refused.
    pub fn for_accepting(model: &Model, step: &Step, value: Option<&Value>) -> Option<Self> {
        let operation = step.form.operation;
        let class = operation.class().filter(|_| operation.is_permitted(model))?;
        let mut wrong = given(model, operation, value);
        wrong.retain(|(field, value)| field.syntax.as_ref().is_ok_and(|&ty| !conforms(model, operation, ty, value)));
        let [(field, value)] = wrong[..] else { return None };
        if !conforms(model, operation, *model[field.attribute].syntax.as_ref().ok()?, value) {
            return None;
        }
        let forbids = |own: &Field| own.permitted.iter().any(|&ty| !conforms(model, operation, ty, value));
        let packages = conditional(model, class, &|package| has_field(package, field.attribute, &forbids))?;
        Some(Self::about(OptionalFeature::Restriction, field, packages))
    }

    /// The excuse for not sending a notification.
    pub(crate) fn for_silence(model: &Model, class: Id<Class>, notification: Id<Notification>) -> Option<Self> {
        let packages = conditional(model, class, &|package| package.notifications.contains(&notification))?;
        Some(Self { lack: OptionalFeature::Notification, attribute: None, packages })
    }

    /// Whether this excuse explains a refusal: the error must be one that shows the missing feature.
    pub fn explains(&self, model: &Model, refusal: &Refusal) -> bool {
        let attribute = self.attribute.and_then(|id| model[id].head.known_oid());
        let status = attribute.map_or(Some(refusal.error), |attribute| refusal.status_of(attribute));
        status.is_some_and(|status| self.lack.errors().contains(&status))
    }

    fn about(lack: OptionalFeature, field: &Field, packages: Vec<Id<Package>>) -> Self {
        Self { lack, attribute: Some(field.attribute), packages }
    }

    fn for_denying(model: &Model, class: Id<Class>, id: Id<Attribute>, permits: &dyn Fn(&Field) -> bool) -> Vec<Self> {
        let having = conditional(model, class, &|package| has_field(package, id, &|_| true));
        let permitting = conditional(model, class, &|package| has_field(package, id, permits));
        // If every package that has the attribute also permits the operation, then lack of access is no separate
        // excuse.
        let permitting = permitting.filter(|packages| having.as_ref() != Some(packages));
        let excuse = |lack, packages: Option<_>| Some(Self { lack, attribute: Some(id), packages: packages? });
        [excuse(OptionalFeature::Attribute, having), excuse(OptionalFeature::Access, permitting)]
            .into_iter()
            .flatten()
            .collect()
    }

    fn for_unsupported(model: &Model, operation: Operation, field: &Field, value: &Value) -> Option<Self> {
        if field.required.is_empty() || matches!(operation, Operation::Modify(.., ModifyOperator::RemoveValues)) {
            return None;
        }
        let requires = |own: &Field| own.required.iter().any(|&ty| conforms(model, operation, ty, value));
        let packages = match (requires(field), operation) {
            (false, _) => vec![],
            (true, Operation::Modify(class, ..)) => {
                conditional(model, class, &|package| has_field(package, field.attribute, &requires))?
            }
            (true, _) => return None,
        };
        Some(Self::about(OptionalFeature::Value, field, packages))
    }
}

/// The packages of a class for which `gives` is true. `None` if there are none, or if one of them is mandatory.
fn conditional(model: &Model, class: Id<Class>, gives: &dyn Fn(&Package) -> bool) -> Option<Vec<Id<Package>>> {
    let giving = model[class].packages.iter().filter(|used| gives(&model[used.package]));
    let packages: Option<Vec<_>> = giving.map(|used| used.condition.as_ref().map(|_| used.package)).collect();
    packages.filter(|packages| !packages.is_empty())
}

fn has_field(package: &Package, attribute: Id<Attribute>, is_wanted: &dyn Fn(&Field) -> bool) -> bool {
    package.fields.iter().any(|field| field.attribute == attribute && is_wanted(field))
}

/// The attributes to which a trigger gives values, with those values.
fn given<'v>(model: &'v Model, operation: Operation, value: Option<&'v Value>) -> Vec<(&'v Field, &'v Value)> {
    match (operation, value) {
        (Operation::Modify(class, attribute, _), _) => Vec::from_iter(model[class].field(attribute).zip(value)),
        (Operation::Create(class), Some(value)) => model
            .record_fields(class)
            .filter_map(|(member, field)| Some((field, value.member(&member.name)?)))
            .collect(),
        _ => vec![],
    }
}

fn conforms(model: &Model, operation: Operation, ty: TypeId, value: &Value) -> bool {
    operation.conform(model, ty, value, Strictness::Known).is_ok()
}
