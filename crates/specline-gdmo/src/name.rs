//! The names of managed objects, and their short notation: `/managedElementId=1/fabricId=1`.

use nom::Parser;
use nom::combinator::cut;
use nom::multi::many1;
use nom::sequence::preceded;
use specline_asn1::notation::{self, Style, adapt};
use specline_asn1::{Oid, Open, Role, Strictness, TypeId, Value, ber};
use specline_source::parse::{Parsed, fatal, token, whole};
use specline_source::{Diagnostic, Input, Outcome, Phrase, TokenKind, Topic};

use crate::grammar::label;
use crate::{Attribute, Class, Id, Label, Model, ModelScope};

/// A distinguished name, from the root down.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectName(pub Vec<Rdn>);

/// One step of a name: a relative distinguished name with a single attribute.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rdn {
    /// The naming attribute.
    pub attribute: Oid,
    /// The encoding of its value.
    pub value: Vec<u8>,
}

impl ObjectName {
    /// Whether the input is a `/` with no step after it. As a local name, `/` means the top object.
    pub fn is_empty_at(input: Input<'_>) -> bool {
        let (next, after) = (input.skip(1), input.skip(2));
        let is_word = matches!(next.kind(), TokenKind::Word | TokenKind::Text);
        let is_qualified = next.kind() == TokenKind::Text && after.is(":") && input.skip(4).is("=");
        input.is("/") && !(is_word && (next.touches_previous() || after.is("=") || is_qualified))
    }

    /// The name of the object that contains this one.
    pub fn superior(&self) -> Option<Self> {
        self.0.split_last().map(|(_, above)| Self(above.to_vec()))
    }

    /// Whether `other` is this object or lies under it.
    pub fn contains(&self, other: &Self) -> bool {
        other.0.starts_with(&self.0)
    }
}

impl Model {
    /// The built-in `ObjectInstance`, which every model has.
    pub fn object_instance(&self) -> TypeId {
        let built_in = self.schema.modules().filter(|(_, module)| module.origin == specline_asn1::Origin::BuiltIn);
        let mut definitions = built_in.filter_map(|(id, _)| self.schema.lookup(id, "ObjectInstance")?.ok());
        let found =
            definitions.find_map(
                |(_, definition)| if let specline_asn1::Definition::Type(ty) = definition { Some(*ty) } else { None },
            );
        found.expect("the built-in CMIP-1 defines it")
    }

    /// The registration and syntax of the attribute that `label` names in a step of a name.
    pub fn naming_attribute(&self, label: &Label) -> Outcome<(Oid, TypeId)> {
        let mut candidates: Vec<Id<Attribute>> = self.candidates(label)?;
        // Several editions of an attribute share one registration, so they are not ambiguous here.
        candidates.dedup_by(|a, b| self[*a].head.known_oid().is_some_and(|oid| self[*b].head.known_oid() == Some(oid)));
        let attribute = &self[self.only(label, candidates)?];
        Ok((attribute.head.oid()?.clone(), attribute.syntax.clone()?))
    }

    /// Reads `/attribute=value/...`, or `/` alone.
    pub fn read_name<'a>(&self, input: Input<'a>) -> Parsed<'a, ObjectName> {
        if ObjectName::is_empty_at(input) {
            return Ok((input.skip(1), ObjectName::default()));
        }
        let step = |input: Input<'a>| {
            let (start, (label, ())) = (label, token("=")).parse(input)?;
            let (attribute, syntax) = self.naming_attribute(&label).map_err(fatal)?;
            let (rest, value) = notation::read(&mut self.scope(), syntax, start)?;
            let value = self.schema.canonical(syntax, value);
            self.schema
                .conform(syntax, &value, Strictness::Known)
                .map_err(|violation| fatal(violation.at(&start.span_to(rest))))?;
            Ok((rest, Rdn { attribute, value: ber::encode(&self.schema, syntax, &value) }))
        };
        many1(preceded(token("/"), cut(step))).map(ObjectName).parse(input)
    }

    /// Reads a whole phrase as the name of an object of `class`. See [`Self::name_in_class`].
    pub fn read_name_in(&self, class: Option<Id<Class>>, written: &Phrase) -> Outcome<ObjectName> {
        let name = whole(written, |input| self.read_name(input))?;
        match class {
            Some(class) => self.name_in_class(class, name, &written.span()),
            None => Ok(name),
        }
    }

    /// Converts a name to a canonical value of `ty`. Returns `None` unless `ty` is a type of names that can hold it.
    pub fn name_as_value(&self, ty: TypeId, name: &ObjectName) -> Option<Value> {
        let schema = &self.schema;
        let element = |ty| schema.kind(ty).element();
        let step = |ty, rdn: &Rdn| {
            let [id, value, ..] = schema.kind(element(ty)?).members() else { return None };
            let encoded = Value::Open(Open::Encoded(rdn.value.clone()));
            let assertion = Value::Record(vec![
                (id.name.clone(), Value::Oid(rdn.attribute.clone())),
                (value.name.clone(), encoded),
            ]);
            Some(schema.canonical(ty, Value::List(vec![assertion])))
        };
        match (schema[ty].role?, &name.0[..]) {
            (Role::ObjectInstance, _) => {
                let form = schema.kind(ty).member("distinguishedName")?;
                let rdns = element(form.ty)?;
                Some(Value::choice(
                    form.name.clone(),
                    Value::List(name.0.iter().map(|rdn| step(rdns, rdn)).collect::<Option<_>>()?),
                ))
            }
            (Role::DistinguishedName, rdns) => {
                rdns.iter().map(|rdn| step(element(ty)?, rdn)).collect::<Option<_>>().map(Value::List)
            }
            (Role::RelativeName, [rdn]) => step(ty, rdn),
            _ => None,
        }
    }

    /// Converts a value of `ty`, in the distinguished or the local form, to a name. Returns `None` unless each step has
    /// exactly one attribute.
    pub fn value_as_name(&self, ty: TypeId, value: &Value) -> Option<ObjectName> {
        let step = |rdn: &Value| {
            let Value::List(assertions) = rdn else { return None };
            let [Value::Record(parts)] = &assertions[..] else { return None };
            let [(_, Value::Oid(attribute)), (_, Value::Open(open))] = &parts[..] else { return None };
            let value = match open {
                Open::Typed(syntax, value) => ber::encode(&self.schema, *syntax, value),
                Open::Encoded(octets) => octets.clone(),
            };
            Some(Rdn { attribute: attribute.clone(), value })
        };
        match (self.schema[ty].role?, value.innermost()) {
            (Role::ObjectInstance | Role::DistinguishedName, Value::List(rdns)) => {
                rdns.iter().map(step).collect::<Option<_>>().map(ObjectName)
            }
            (Role::RelativeName, rdn) => Some(ObjectName(vec![step(rdn)?])),
            _ => None,
        }
    }

    /// Writes a name in the short notation. A step that the model cannot decode is written as a dotted identifier and
    /// hexadecimal octets.
    pub fn name_to_string(&self, name: &ObjectName) -> String {
        if name.0.is_empty() {
            return "/".into();
        }
        let in_numbers = |rdn: &Rdn| format!("/{}='{}'H", rdn.attribute, hex::encode_upper(&rdn.value));
        name.0.iter().map(|rdn| self.short_step(rdn).unwrap_or_else(|| in_numbers(rdn))).collect()
    }

    fn short_step(&self, rdn: &Rdn) -> Option<String> {
        let schema = &self.schema;
        let &attribute = self.registered_as::<Attribute>(&rdn.attribute).first()?;
        let syntax = *self[attribute].syntax.as_ref().ok()?;
        let value = ber::decode(schema, syntax, &rdn.value).ok()?;
        schema.conform(syntax, &value, Strictness::Known).ok()?;
        let bare_type = match value.innermost() {
            Value::Integer(_) => schema.built_in("INTEGER"),
            Value::Text(text) if !text.contains(char::is_control) => schema.built_in("UniversalString"),
            _ => None,
        };
        let reads_back =
            |&bare: &TypeId| adapt(&mut self.scope(), syntax, bare, value.innermost().clone()).as_ref() == Some(&value);
        let text = match bare_type.filter(reads_back) {
            Some(bare) => notation::to_string(schema, bare, value.innermost()),
            None => notation::to_string(schema, syntax, &value),
        };
        Some(format!("/{}={text}", self.reference(attribute)))
    }

    /// A value in value notation, with the names in it in their short notation.
    pub fn value_to_string(&self, ty: TypeId, value: &Value) -> String {
        let mut out = String::new();
        notation::write(&self.schema, &Names(self), ty, value, &mut out);
        out
    }
}

pub(crate) fn read_value<'a>(scope: ModelScope<'_>, ty: TypeId, input: Input<'a>) -> Option<Parsed<'a, Value>> {
    let model = scope.model;
    let role = model.schema[ty].role.filter(|_| input.is("/"))?;
    matches!(role, Role::ObjectInstance | Role::DistinguishedName | Role::RelativeName).then(|| {
        let (rest, name) = model.read_name(input)?;
        let too_long =
            || fatal(Diagnostic::error(Topic::Value, &input.span_to(rest), "a relative name has only one step"));
        Ok((rest, model.name_as_value(ty, &name).ok_or_else(too_long)?))
    })
}

/// A [`Style`] that writes object names in the short notation, where that notation reads back as the same value.
pub struct Names<'m>(pub &'m Model);

impl Style for Names<'_> {
    fn write(&self, ty: TypeId, value: &Value, out: &mut String) -> bool {
        let model = self.0;
        let is_distinguished = !matches!(value, Value::Choice(form, _) if &**form != "distinguishedName");
        let name = model.value_as_name(ty, value).filter(|name| is_distinguished && !name.0.is_empty());
        let steps: Option<String> = name.and_then(|name| name.0.iter().map(|rdn| model.short_step(rdn)).collect());
        steps.inspect(|steps| out.push_str(steps)).is_some()
    }
}
