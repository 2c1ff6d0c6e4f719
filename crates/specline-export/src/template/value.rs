//! A value with its type, as a template sees it, and the filters that write one.

use std::fmt;
use std::sync::{Arc, OnceLock};

use minijinja::value::{Enumerator, Object, ObjectRepr};
use minijinja::{Environment, Error, ErrorKind, Value};
use specline_asn1::{self as asn1, Open, TypeId, ber, json, typed_parts};
use specline_gdmo::Names;

use super::step::Frame;

pub(super) struct Typed {
    frame: Arc<Frame>,
    ty: TypeId,
    pub value: asn1::Value,
    notation: OnceLock<Value>,
    ber: OnceLock<Option<Vec<u8>>>,
}

impl Typed {
    pub(super) fn new(frame: &Arc<Frame>, ty: TypeId, value: asn1::Value) -> Self {
        Self { frame: Arc::clone(frame), ty, value, notation: OnceLock::new(), ber: OnceLock::new() }
    }

    fn notation_value(&self) -> &Value {
        self.notation.get_or_init(|| {
            let (model, mut text) = (&*self.frame.model, String::with_capacity(256));
            asn1::notation::write(&model.schema, &Names(model), self.ty, &self.value, &mut text);
            text.as_str().into()
        })
    }

    pub(super) fn notation(&self) -> &str {
        self.notation_value().as_str().unwrap_or_default()
    }

    /// The encoding that case ids are made of. None if a part of it is known only when the case runs.
    pub(super) fn ber(&self) -> Option<&[u8]> {
        self.ber.get_or_init(|| (!self.value.is_deferred()).then(|| self.encode(&self.value))).as_deref()
    }

    /// The encoding as it is sent, in hexadecimal.
    fn sent_ber(&self) -> Option<String> {
        let octets = self.ber()?;
        if ber::may_hold_decimal_real(octets)
            && let Some(sent) = self.frame.model.schema.value_to_send(self.ty, &self.value)
        {
            return Some(hexadecimal(&self.encode(&sent)));
        }
        Some(hexadecimal(octets))
    }

    fn encode(&self, value: &asn1::Value) -> Vec<u8> {
        let (model, form) = (&self.frame.model, &self.frame.step.form);
        let mut octets = Vec::with_capacity(64);
        match form.syntax == Some(self.ty) {
            true => form.encode(model, value, &mut octets),
            false => ber::write(&model.schema, self.ty, value, &mut octets),
        }
        octets
    }

    fn json(&self) -> String {
        let mut text = Vec::with_capacity(128);
        json::write(&self.frame.model.schema, self.ty, &self.value, &mut text);
        String::from_utf8_lossy(&text).into_owned()
    }

    /// An open type stands for what it holds.
    fn parts(&self) -> impl Iterator<Item = (Option<&asn1::Name>, TypeId, &asn1::Value)> {
        let schema = &self.frame.model.schema;
        match &self.value {
            asn1::Value::Open(Open::Typed(ty, value)) => typed_parts(schema, *ty, value),
            value => typed_parts(schema, self.ty, value),
        }
    }

    fn part(&self, (_, ty, value): (Option<&asn1::Name>, TypeId, &asn1::Value)) -> Value {
        Value::from_object(Self::new(&self.frame, ty, value.clone()))
    }
}

impl fmt::Debug for Typed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.notation())
    }
}

impl Object for Typed {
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

    /// `if step.value` asks whether there is one.
    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.notation())
    }
}

pub(super) fn add_filters(environment: &mut Environment<'_>) {
    environment.add_filter("notation", |value: &Value| of_typed(value, |typed| Ok(typed.notation_value().clone())));
    environment.add_filter("ber", |value: &Value| of_typed(value, |typed| Ok(typed.sent_ber().into())));
    environment.add_filter("data", |value: &Value| {
        of_typed(value, |typed| {
            serde_json::from_str::<serde_json::Value>(&typed.json()).map(Value::from_serialize).map_err(unfit)
        })
    });
    environment.add_filter("json", |value: &Value| {
        let mut text = String::new();
        write_json(value, &mut text, 0).map(|()| text)
    });
}

/// A filter gives nothing for a step that has no value.
fn of_typed(value: &Value, filter: impl FnOnce(&Typed) -> Result<Value, Error>) -> Result<Value, Error> {
    match value.downcast_object_ref() {
        Some(typed) => filter(typed),
        None if value.is_none() => Ok(value.clone()),
        None if value.is_undefined() => Err(ErrorKind::UndefinedError.into()),
        None => Err(unfit(format!("this filter takes a step's value or a part of one, and not a {}", value.kind()))),
    }
}

fn hexadecimal(octets: &[u8]) -> String {
    let mut digits = vec![0; 2 * octets.len()];
    hex::encode_to_slice(octets, &mut digits).expect("there are two digits to an octet");
    String::from_utf8(digits).expect("digits are text")
}

/// Any value of a template, with those of ASN.1 in it as X.697 writes them.
fn write_json(value: &Value, out: &mut String, depth: usize) -> Result<(), Error> {
    use minijinja::value::ValueKind::{Iterable, Map, Seq, Undefined};
    match (value.downcast_object_ref::<Typed>(), value.kind()) {
        (Some(typed), _) => out.push_str(&typed.json()),
        (_, Undefined) => return Err(ErrorKind::UndefinedError.into()),
        _ if depth > specline_source::MAX_NESTING => return Err(unfit("this value is nested too deeply")),
        (_, kind @ (Map | Seq | Iterable)) => {
            out.push(if kind == Map { '{' } else { '[' });
            for (index, mut item) in value.try_iter()?.enumerate() {
                out.extend((index > 0).then_some(','));
                if kind == Map {
                    out.extend([&serde_json::to_string(&item.to_string()).map_err(unfit)?, ":"]);
                    item = value.get_item(&item)?;
                }
                write_json(&item, out, depth + 1)?;
            }
            out.push(if kind == Map { '}' } else { ']' });
        }
        _ => out.push_str(&serde_json::to_string(value).map_err(unfit)?),
    }
    Ok(())
}

pub(super) fn unfit(why: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, why.to_string())
}
