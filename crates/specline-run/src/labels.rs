//! Writes the identifiers in a value as a plan does: `sES`, and not `globalForm : { 0 0 7 774 1 7 10 }`.

use specline_asn1::notation::{self, Style};
use specline_asn1::{Definition, Kind, Oid, Schema, TypeId, Value};
use specline_gdmo::{
    Action, Attribute, AttributeGroup, Class, Model, NameBinding, Names, Notification, Package, Parameter, Template,
};

/// Writes a value in value notation, with labels for the identifiers that the model knows.
pub(crate) fn value_to_string(model: &Model, ty: TypeId, value: &Value) -> String {
    let mut text = String::new();
    notation::write(&model.schema, &Labels(model), ty, value, &mut text);
    text
}

/// Whether a type is a choice between a global form and a local one, as `AttributeId` and `ProbableCause` are.
pub(crate) fn is_identifier(schema: &Schema, ty: TypeId) -> bool {
    let kind @ Kind::Choice(_) = schema.kind(ty) else { return false };
    let [first, second] = kind.members() else { return false };
    matches!(
        (schema.kind(first.ty), schema.kind(second.ty)),
        (Kind::Oid, Kind::Integer(_)) | (Kind::Integer(_), Kind::Oid)
    )
}

struct Labels<'m>(&'m Model);

impl Style for Labels<'_> {
    fn write(&self, ty: TypeId, value: &Value, out: &mut String) -> bool {
        match label(self.0, ty, value) {
            Some(label) => {
                out.push_str(&label);
                true
            }
            None => Names(self.0).write(ty, value, out),
        }
    }
}

/// The label of a value, if it is an identifier that names a template or equals a named ASN.1 value.
fn label(model: &Model, ty: TypeId, value: &Value) -> Option<String> {
    let schema = &model.schema;
    if !matches!(schema.kind(ty), Kind::Oid) && !is_identifier(schema, ty) {
        return None;
    }
    match value.innermost() {
        global @ Value::Oid(oid) => {
            template_label(model, oid).or_else(|| value_reference(schema, |_, own| own.innermost() == global))
        }
        // A local form means something only in its own type.
        _ => value_reference(schema, |own_type, own| own == value && schema[own_type].shape == schema[ty].shape),
    }
}

fn template_label(model: &Model, oid: &Oid) -> Option<String> {
    let kinds = [
        label_among::<Attribute>,
        label_among::<Class>,
        label_among::<Notification>,
        label_among::<Action>,
        label_among::<Parameter>,
        label_among::<Package>,
        label_among::<NameBinding>,
        label_among::<AttributeGroup>,
    ];
    kinds.iter().find_map(|label| label(model, oid))
}

/// The label of the template of kind `T` with this identifier. It includes the document only if another template of
/// that name has a different identifier.
fn label_among<T: Template>(model: &Model, oid: &Oid) -> Option<String> {
    let &id = model.registered_as::<T>(oid).first()?;
    let name = model[id].head().name();
    let reference = model.reference(id);
    let clashes = |other: &T| other.head().name() == name && other.head().known_oid().is_some_and(|own| own != oid);
    Some(if reference == name || T::all(model).iter().any(clashes) { reference } else { name.into() })
}

/// The name of the first ASN.1 value for which `is_meant` holds. It includes the module only if a different value has
/// the same name.
fn value_reference(schema: &Schema, is_meant: impl Fn(TypeId, &Value) -> bool) -> Option<String> {
    let values = || {
        schema.modules().flat_map(|(_, module)| {
            module.definitions.iter().filter_map(move |(name, definition)| match definition {
                Definition::Value(Ok((ty, value))) => Some((module, name, *ty, value)),
                _ => None,
            })
        })
    };
    let (module, name, _, value) = values().find(|&(_, _, ty, value)| is_meant(ty, value))?;
    let name = name.text();
    let clashes = values().any(|(_, other, _, own)| other.text() == name && own.innermost() != value.innermost());
    Some(if clashes { format!("{}.{name}", module.name()) } else { name.into() })
}
