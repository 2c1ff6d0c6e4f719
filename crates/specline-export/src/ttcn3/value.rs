//! Writes values in TTCN-3. A value that its TTCN-3 type cannot hold, such as an invalid one, is written as its BER
//! encoding.

use itertools::Itertools;
use num_traits::ToPrimitive;
use specline_asn1::{Deferred, Encoding, Kind, Name, Oid, Open, Real, Schema, Tag, TypeId, Value, ber, part_type};
use specline_gdmo::ObjectName;

use super::asn1::{is_attribute_list, is_newer_than_2002, may_hold_real};
use super::module::{ModuleBuilder, Section};
use super::syntax::{self, any_of, braces, call, chosen, comment, octets};

/// What a value is written for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ValueUse {
    Send,
    /// As a template that matches every encoding of the same value.
    Match,
}

/// Whether every arc of an identifier fits the 32 bits that Titan allows.
pub(super) fn is_plain_oid(oid: &Oid) -> bool {
    oid.arcs().iter().all(|&arc| i32::try_from(arc).is_ok())
}

/// The type of the value inside a string, if that value is encoded in BER.
pub(super) fn ber_contents(schema: &Schema, ty: TypeId) -> Option<TypeId> {
    let contained = schema.contained(ty)?;
    (contained.encoding.unwrap_or_default() == Encoding::Ber).then_some(contained.ty)
}

/// Whether `ty` is an open type with no tag. Its TTCN-3 value is then its whole encoding.
pub(super) fn is_bare_open_type(schema: &Schema, ty: TypeId) -> bool {
    matches!(schema.kind(ty), Kind::Open) && schema[ty].wrappers.is_empty()
}

impl ModuleBuilder<'_> {
    /// Writes a value of the type that [`super::asn1::Asn1Module`] defines for `ty`. Returns `None` if that type cannot
    /// hold the value.
    pub(super) fn value(&mut self, ty: TypeId, value: &Value, purpose: ValueUse) -> Option<String> {
        let schema = &self.model.schema;
        let prepared = self.preparations.len();
        if !self.types.is_within_limits(ty, value) {
            return None;
        }
        let text = match (value, schema.kind(ty)) {
            (Value::Deferred(Deferred::Tester), _) => self.title(ty, 0),
            (Value::Deferred(Deferred::Earlier(reference)), _) => {
                self.found(ty, reference, "== 1").map(|values| format!("{values}[0]"))
            }
            (Value::Null, Kind::Null) => Some("NULL".into()),
            (Value::Boolean(truth), Kind::Boolean) => Some(truth.to_string()),
            (Value::Integer(number), Kind::Integer(_)) => Some(number.to_string()),
            (Value::Enumerated(item), _) => self.types.member(ty, item),
            (Value::Real(real), _) => float(real, purpose),
            (Value::Bits(bits), Kind::Bits(named)) => {
                let bits = if named.is_empty() { bits.clone() } else { bits.trimmed() };
                // X.680 22.7: with named bits, a sender may add zeros at the end.
                let highest = named
                    .iter()
                    .filter_map(|named| named.number.to_usize())
                    .max()
                    .filter(|_| purpose == ValueUse::Match);
                let longest = highest.map_or(0, |highest| (highest.min(255) + 1).next_multiple_of(8)).max(bits.len());
                any_of(
                    (bits.len()..=longest)
                        .map(|len| format!("'{}'B", bits.resized(len).iter().map(u8::from).format(""))),
                )
            }
            (Value::Octets(own) | Value::Open(Open::Encoded(own)), _) => Some(octets(own)),
            (Value::Oid(oid), Kind::Oid) => is_plain_oid(oid).then(|| self.oid(oid)),
            (Value::Oid(oid), _) => {
                let mut contents = vec![];
                ber::write_arcs(oid.arcs(), &mut contents);
                Some(octets(&contents))
            }
            (Value::Text(text), &Kind::Text(kind)) if is_newer_than_2002(kind) => {
                Some(syntax::string(&String::from_utf8_lossy(&kind.encode(text))))
            }
            (Value::Text(text), Kind::Text(kind)) => text.chars().all(|c| kind.has(c)).then(|| syntax::string(text)),
            (Value::Open(Open::Typed(own, inner)), Kind::Octets | Kind::Bits(_)) => {
                self.contents(ty, (*own, inner), value, purpose)
            }
            (Value::Open(Open::Typed(own, inner)), _) => self.encoding(*own, inner, purpose),
            (Value::Choice(name, inner), kind) => {
                let inner = self.value(kind.member(name)?.ty, inner, purpose)?;
                Some(chosen(&self.types.member(ty, name)?, &inner))
            }
            (Value::List(elements), &Kind::List { element, .. }) => self.list(ty, element, elements, purpose),
            (Value::Record(parts), _) if is_attribute_list(schema, ty) => self.attribute_list(ty, parts, purpose),
            (Value::Record(parts), _) => self.assertion(ty, parts, purpose).or_else(|| self.record(ty, value, purpose)),
            _ => None,
        };
        if text.is_none() {
            self.preparations.truncate(prepared);
        }
        text
    }

    /// Writes `string`, of type `ty`, which holds the value `inner`.
    fn contents(&mut self, ty: TypeId, inner: (TypeId, &Value), string: &Value, purpose: ValueUse) -> Option<String> {
        let schema = &self.model.schema;
        let is_octets = matches!(schema.kind(ty), Kind::Octets);
        if ber_contents(schema, ty).is_none() || !is_octets && !string.is_deferred() {
            let plain = Encoding::Ber.plain_string(schema, ty, string).ok().filter(|_| !string.is_deferred())?;
            return self.value(ty, &plain, purpose);
        }
        let purpose = if is_octets { purpose } else { ValueUse::Send };
        let octets = match inner {
            (own, inner) if is_bare_open_type(schema, own) => self.value(own, inner, purpose)?,
            (own, inner) => self.encoding(own, inner, purpose)?,
        };
        Some(if is_octets { octets } else { call("oct2bit", &[octets]) })
    }

    /// An octetstring with the BER of any value, or with [`ValueUse::Match`] a template for such encodings.
    pub(super) fn encoding(&mut self, ty: TypeId, value: &Value, purpose: ValueUse) -> Option<String> {
        let hint = self.model.schema.type_name(ty);
        let is_structured =
            matches!(value.innermost(), Value::Record(_) | Value::List(_) | Value::Bits(_) | Value::Real(_));
        let purpose = if is_structured { purpose } else { ValueUse::Send };
        match self.value(ty, value, purpose) {
            Some(text) if purpose == ValueUse::Match => {
                let same = may_hold_real(&self.model.schema, ty).then(|| self.raw(ty, value)).flatten();
                any_of(same.into_iter().chain([self.decoded_match(ty, hint, text)]))
            }
            Some(text) => Some(call(&self.encoder(ty, hint), &[text])),
            None => self.raw(ty, value),
        }
    }

    /// An expression for the BER of a value that its type cannot hold. If parts of the value are known only when the
    /// case runs, the expression builds the encoding around them.
    pub(super) fn raw(&mut self, ty: TypeId, value: &Value) -> Option<String> {
        let schema = &self.model.schema;
        if !value.is_deferred() {
            return Some(octets(&ber::encode(schema, ty, value)));
        }
        if schema.contained(ty).is_some() {
            return None;
        }
        let parts =
            value.parts().map(|(name, part)| self.encoding(part_type(schema, ty, value, name)?, part, ValueUse::Send));
        let contents = parts.collect::<Option<Vec<_>>>()?.into_iter().reduce(|all, part| format!("{all} & {part}"))?;
        let nested = |inner: String, &tag: &Tag| {
            let mut identifier = vec![];
            ber::write_tag(tag, true, &mut identifier);
            call("f_tlv", &[octets(&identifier), inner])
        };
        Some(schema[ty].wrappers.iter().chain(&schema[ty].tag).rfold(contents, nested))
    }

    fn record(&mut self, ty: TypeId, value: &Value, purpose: ValueUse) -> Option<String> {
        let schema = &self.model.schema;
        let mut fields = vec![];
        for member in schema.kind(ty).members() {
            let part = value.member(&member.name).or(self.types.stated_default(member));
            let Some(name) = self.types.member(ty, &member.name) else {
                if value.member(&member.name).is_some() {
                    return None;
                }
                continue;
            };
            let default = schema.default_of(member).filter(|_| part.is_none() && purpose == ValueUse::Match);
            let text = match (part, default.and_then(|default| self.value(member.ty, default, purpose))) {
                (Some(part), _) => self.value(member.ty, part, purpose)?,
                (None, Some(default)) => format!("{default} ifpresent"),
                (None, None) => member.may_be_missing().then(|| "omit".to_owned())?,
            };
            fields.push(format!("{name} := {text}"));
        }
        Some(braces(&fields))
    }

    /// Writes an attribute value assertion, as in a name or a filter. Each attribute gets a function that builds its
    /// assertions, which keeps object names short.
    fn assertion(&mut self, ty: TypeId, parts: &[(Name, Value)], purpose: ValueUse) -> Option<String> {
        let schema = &self.model.schema;
        let ([(_, id), (_, Value::Open(Open::Typed(syntax, inner)))], [first, second]) =
            (parts, schema.kind(ty).members())
        else {
            return None;
        };
        let Value::Oid(oid) = id.innermost() else { return None };
        let label =
            self.label(oid).filter(|_| purpose == ValueUse::Send || inner.innermost().parts().next().is_none())?;
        let argument = self.value(*syntax, inner, ValueUse::Send)?;
        let fields = [
            format!("{} := {}", self.types.member(ty, &first.name)?, self.value(first.ty, id, ValueUse::Send)?),
            format!("{} := {}(p_value)", self.types.member(ty, &second.name)?, self.encoder(*syntax, label)),
        ];
        let signature =
            format!("({} p_value) return {}", self.types.name(*syntax, label), self.types.name(ty, "Assertion"));
        let rest = format!("{signature} {{\n{}\n}}", syntax::indented(&format!("return {};", braces(&fields))));
        Some(call(&self.define(Section::Templates, "function", &format!("f_{label}"), &rest), &[argument]))
    }

    fn attribute_list(&mut self, ty: TypeId, parts: &[(Name, Value)], purpose: ValueUse) -> Option<String> {
        let mut attributes = vec![];
        for (name, part) in parts {
            let (member, field) = self.attribute_of(ty, name)?;
            if purpose == ValueUse::Send || field.access.get {
                let ber = self.encoding(member.ty, part, purpose)?;
                attributes.push(self.attribute(field, &ber)?);
            }
        }
        Some(match purpose {
            ValueUse::Send => braces(&attributes),
            ValueUse::Match => syntax::superset(&attributes),
        })
    }

    /// Writes a list. An element that is a reference is replaced by all the values that it finds.
    fn list(&mut self, ty: TypeId, element: TypeId, elements: &[Value], purpose: ValueUse) -> Option<String> {
        let is_reference = |value: &Value| matches!(value.innermost(), Value::Deferred(Deferred::Earlier(_)));
        if !elements.iter().any(is_reference) {
            return Some(braces(
                &elements.iter().map(|own| self.value(element, own, purpose)).collect::<Option<Vec<_>>>()?,
            ));
        }
        let list = self.variable();
        let mut statements = vec![];
        for own in elements {
            let append = |place: &str, text: &str| {
                [format!("{list}[{list}_length]{place} := {text};"), format!("{list}_length := {list}_length + 1;")]
            };
            let mut ty = element;
            let mut inner = own;
            let mut place = String::new();
            while let Value::Choice(name, part) = inner
                && is_reference(own)
            {
                place += &format!(".{}", self.types.member(ty, name)?);
                ty = self.model.schema.kind(ty).member(name)?.ty;
                inner = part;
            }
            match inner {
                Value::Deferred(Deferred::Earlier(reference)) => {
                    let found = self.found(ty, reference, "> 0")?;
                    statements.push(syntax::for_each("i", &found, &append(&place, &format!("{found}[i]"))));
                }
                _ => statements.extend(append("", &self.value(element, own, ValueUse::Send)?)),
            }
        }
        let declaration = format!("var {} {list};\nvar integer {list}_length := 0;", self.types.name(ty, "List"));
        self.preparations.extend([declaration].into_iter().chain(statements));
        Some(list)
    }

    /// Writes `TESTER` as an AE title, in the form that is an object identifier.
    fn title(&mut self, ty: TypeId, depth: usize) -> Option<String> {
        match self.model.schema.kind(ty) {
            Kind::Oid => Some("mp_title".into()),
            Kind::Choice(forms) if depth < 2 => forms
                .items
                .iter()
                .find_map(|form| Some(chosen(&self.types.member(ty, &form.name)?, &self.title(form.ty, depth + 1)?))),
            _ => None,
        }
    }

    /// A template for an object's name.
    pub(super) fn object(&mut self, name: &ObjectName) -> String {
        let schema = &self.model.schema;
        let steps = name.0.iter().map(|rdn| {
            let typed =
                schema.registered(&rdn.attribute).and_then(|ty| Some((ty, ber::decode(schema, ty, &rdn.value).ok()?)));
            let ber = typed.and_then(|(ty, value)| self.encoding(ty, &value, ValueUse::Send));
            braces(&[self.oid(&rdn.attribute), ber.unwrap_or_else(|| octets(&rdn.value))])
        });
        let rest = format!(" := {};", braces(&steps.collect_vec()));
        let heading = format!("{}\ntemplate (value) CmisName", comment(&self.model.name_to_string(name)));
        let label = name.0.last().and_then(|rdn| self.label(&rdn.attribute)).unwrap_or("object");
        self.define(Section::Templates, &heading, &format!("m_at_{label}"), &rest)
    }
}

/// Writes a REAL as a float. Titan encodes floats in base 10, so a number can be sent as a float only if that leaves it
/// unchanged.
fn float(real: &Real, purpose: ValueUse) -> Option<String> {
    match real {
        Real::PlusInfinity => Some("infinity".into()),
        Real::MinusInfinity => Some("-infinity".into()),
        Real::Zero => Some("0.0".into()),
        Real::Finite { mantissa, base, exponent } => {
            let is_exact = *base == 10 && mantissa.to_i32().is_some() && exponent.abs() <= 20;
            let number: f64 = real.to_decimal()?.parse().ok()?;
            let literal = |number: f64| format!("{number:?}").to_uppercase();
            // A decoder may round the last digit differently, so a match allows a small margin.
            let margin = number.abs() * 1e-14;
            match purpose {
                ValueUse::Send => is_exact.then(|| literal(number)),
                ValueUse::Match => margin
                    .is_normal()
                    .then(|| format!("({} .. {})", literal(number - margin), literal(number + margin))),
            }
        }
        Real::MinusZero | Real::NotANumber => None,
    }
}
