//! ASN.1 values as a template sees them, and the filters that write them as notation, as JSON or in an encoding.

use std::fmt;
use std::sync::{Arc, OnceLock};

use minijinja::value::{Enumerator, Object, ObjectRepr};
use minijinja::{Environment, Error, ErrorKind, Value};
use specline_asn1::{self as asn1, Encoding, Open, TypeId, ber, json, typed_parts};
use specline_gdmo::Names;

use super::step::SharedStep;

/// A step's value or a part of it, with its type. Its notation and encoding are computed when they are first used.
pub(super) struct TypedValue {
    shared: Arc<SharedStep>,
    ty: TypeId,
    pub value: asn1::Value,
    notation: OnceLock<Value>,
    ber: OnceLock<Option<Vec<u8>>>,
}

impl TypedValue {
    pub(super) fn new(shared: &Arc<SharedStep>, ty: TypeId, value: asn1::Value) -> Self {
        Self { shared: Arc::clone(shared), ty, value, notation: OnceLock::new(), ber: OnceLock::new() }
    }

    fn notation_value(&self) -> &Value {
        self.notation.get_or_init(|| {
            let model = &*self.shared.model;
            let mut text = String::with_capacity(256);
            asn1::notation::write(&model.schema, &Names(model), self.ty, &self.value, &mut text);
            text.as_str().into()
        })
    }

    pub(super) fn notation(&self) -> &str {
        self.notation_value().as_str().unwrap_or_default()
    }

    /// The encoding from which case ids are computed. It is `None` if part of the value is known only when the case
    /// runs.
    pub(super) fn ber(&self) -> Option<&[u8]> {
        self.ber.get_or_init(|| (!self.value.is_deferred()).then(|| self.encode(&self.value))).as_deref()
    }

    /// The encoding as it is sent, in hexadecimal.
    fn sent_ber(&self) -> Option<String> {
        let octets = self.ber()?;
        if ber::may_hold_decimal_real(octets)
            && let Some(sent) = self.shared.model.schema.value_to_send(self.ty, &self.value)
        {
            return Some(hexadecimal(&self.encode(&sent)));
        }
        Some(hexadecimal(octets))
    }

    /// The value in an encoding, in hexadecimal. It is `none` if part of the value is known only when the case runs.
    fn sent_in(&self, encoding: Encoding) -> Result<Value, Error> {
        if encoding == Encoding::Ber || self.value.is_deferred() {
            return Ok(self.sent_ber().into());
        }
        self.shared.step.form.check_encoding(encoding).map_err(|problem| filter_error(&problem.message))?;
        match encoding.encode(&self.shared.model.schema, self.ty, &self.value) {
            Ok(octets) => Ok(hexadecimal(&octets).into()),
            Err(why) => Err(filter_error(format!("{encoding} has no room for this value: {why}"))),
        }
    }

    fn encode(&self, value: &asn1::Value) -> Vec<u8> {
        let model = &self.shared.model;
        let form = &self.shared.step.form;
        let mut octets = Vec::with_capacity(64);
        if form.syntax == Some(self.ty) {
            form.encode(model, value, &mut octets);
        } else {
            ber::write(&model.schema, self.ty, value, &mut octets);
        }
        octets
    }

    fn json(&self) -> String {
        let mut text = Vec::with_capacity(128);
        json::write(&self.shared.model.schema, self.ty, &self.value, &mut text);
        String::from_utf8_lossy(&text).into_owned()
    }

    /// The components or elements of the value. For an open type, they are those of the value inside it.
    fn parts(&self) -> impl Iterator<Item = (Option<&asn1::Name>, TypeId, &asn1::Value)> {
        let schema = &self.shared.model.schema;
        match &self.value {
            asn1::Value::Open(Open::Typed(ty, value)) => typed_parts(schema, *ty, value),
            value => typed_parts(schema, self.ty, value),
        }
    }

    fn part(&self, (_, ty, value): (Option<&asn1::Name>, TypeId, &asn1::Value)) -> Value {
        Value::from_object(Self::new(&self.shared, ty, value.clone()))
    }
}

impl fmt::Debug for TypedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.notation())
    }
}

impl Object for TypedValue {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        match self.parts().next() {
            Some((Some(_), ..)) => ObjectRepr::Map,
            Some((None, ..)) => ObjectRepr::Seq,
            None => ObjectRepr::Plain,
        }
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let part = match key.as_str() {
            Some(name) => self.parts().find(|(own, ..)| own.is_some_and(|own| &**own == name)),
            None => self.parts().nth(key.as_usize()?),
        };
        part.map(|part| self.part(part))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(
            self.parts().map(|part| part.0.map_or_else(|| self.part(part), |name| Value::from(&**name))).collect(),
        )
    }

    /// Every value is true, even FALSE or 0, so that `if step.value` tests whether the step has a value.
    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.notation())
    }
}

pub(super) fn add_filters(environment: &mut Environment<'_>) {
    environment.add_filter("notation", |value: &Value| of_typed(value, |typed| Ok(typed.notation_value().clone())));
    for encoding in Encoding::ALL {
        environment.add_filter(encoding.word(), move |value: &Value| of_typed(value, |typed| typed.sent_in(encoding)));
    }
    environment.add_filter("encoded", |value: &Value| of_typed(value, |typed| typed.sent_in(typed.shared.encoding)));
    environment.add_filter("data", |value: &Value| {
        of_typed(value, |typed| {
            serde_json::from_str::<serde_json::Value>(&typed.json()).map(Value::from_serialize).map_err(filter_error)
        })
    });
    environment.add_filter("json", |value: &Value| {
        let mut text = String::new();
        write_json(value, &mut text, 0).map(|()| text)
    });
}

/// Applies a filter to an ASN.1 value. For a step with no value, the result is `none`.
fn of_typed(value: &Value, filter: impl FnOnce(&TypedValue) -> Result<Value, Error>) -> Result<Value, Error> {
    match value.downcast_object_ref() {
        Some(typed) => filter(typed),
        None if value.is_none() => Ok(value.clone()),
        None if value.is_undefined() => Err(ErrorKind::UndefinedError.into()),
        None => {
            Err(filter_error(format!("this filter takes a step's value or a part of one, and not a {}", value.kind())))
        }
    }
}

fn hexadecimal(octets: &[u8]) -> String {
    let mut digits = vec![0; 2 * octets.len()];
    hex::encode_to_slice(octets, &mut digits).expect("there are two digits to an octet");
    String::from_utf8(digits).expect("digits are text")
}

/// Writes any value of a template as JSON. ASN.1 values inside it are written according to X.697.
fn write_json(value: &Value, out: &mut String, depth: usize) -> Result<(), Error> {
    use minijinja::value::ValueKind::{Iterable, Map, Seq, Undefined};
    match (value.downcast_object_ref::<TypedValue>(), value.kind()) {
        (Some(typed), _) => out.push_str(&typed.json()),
        (_, Undefined) => return Err(ErrorKind::UndefinedError.into()),
        _ if depth > specline_source::MAX_NESTING => return Err(filter_error("this value is nested too deeply")),
        (_, kind @ (Map | Seq | Iterable)) => {
            out.push(if kind == Map { '{' } else { '[' });
            for (index, mut item) in value.try_iter()?.enumerate() {
                if index > 0 {
                    out.push(',');
                }
                if kind == Map {
                    out.extend([&serde_json::to_string(&item.to_string()).map_err(filter_error)?, ":"]);
                    item = value.get_item(&item)?;
                }
                write_json(&item, out, depth + 1)?;
            }
            out.push(if kind == Map { '}' } else { ']' });
        }
        _ => out.push_str(&serde_json::to_string(value).map_err(filter_error)?),
    }
    Ok(())
}

pub(super) fn filter_error(why: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, why.to_string())
}
