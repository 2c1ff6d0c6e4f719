//! The names of a MIB's objects. Many tables share one index, so a name has the class as its one step: `/ifEntry=1`.
//! Where the class is known, a user may write the columns of the index instead: `/ifIndex=1`.

use itertools::Itertools;
use specline_asn1::mib::{MAX_ARCS, has_32_bit_arcs};
use specline_asn1::{Extent, Kind, Oid, Schema, Tag, Value, ber};
use specline_source::{Diagnostic, Outcome, Span, Topic};

use super::{IndexPart, MibClass};
use crate::{Class, Head, Id, Model, ObjectName, Rdn};

/// The encoding of the number 0, which names a group of scalars.
const SCALARS: [u8; 3] = [2, 1, 0];

impl Model {
    /// The name that a user means for an object of `class`. It fails if the class is of a MIB, and has no object of such
    /// a name. A name of another table serves if that table has the same index.
    pub fn name_in_class(&self, class: Id<Class>, name: ObjectName, written: &Span) -> Outcome<ObjectName> {
        let Some(mib_class) = self.mib_class(class) else { return Ok(name) };
        let naming = &self[mib_class.naming];
        naming.syntax.clone()?;
        let own = naming.head.oid()?;
        let unless_too_large = |name: ObjectName| match mib_class.index_length(&self.schema, &name.0[0].value) {
            // The identifier of a column has one number more than that of its entry.
            Some(length) if own.arcs().len() + 1 + length <= MAX_ARCS => Ok(name),
            _ => {
                let message = format!("SNMP cannot name the row {}", self.name_to_string(&name));
                let hint = format!("an identifier has at most {MAX_ARCS} numbers, each from 0 to {}", u32::MAX);
                Err(Diagnostic::error(Topic::Value, written, message).hint(hint))
            }
        };
        if matches!(&name.0[..], [only] if only.attribute == *own) {
            return unless_too_large(name);
        }
        let steps = self.index_of(&name).unwrap_or(name.0);
        let columns = mib_class.index.iter().map(|part| part.object.as_ref());
        let has_the_index = columns.eq(steps.iter().map(|step| Some(&step.attribute)));
        if !has_the_index && !mib_class.index.is_empty() {
            let label = naming.head.name();
            let error = Diagnostic::error(Topic::Meaning, written, format!("this does not name a row of `{label}`"));
            return Err(error.hint(format!("write {}", self.name_pattern(class).unwrap_or_default())));
        }
        unless_too_large(mib_class.name(own, steps.into_iter().map(|step| step.value).collect()))
    }

    /// How the objects of a MIB's class are named, as in `/ifIndex=...`. `None` for a class of GDMO.
    pub fn name_pattern(&self, class: Id<Class>) -> Option<String> {
        let index = &self.mib_class(class)?.index;
        let label = self[class].head.name();
        Some(match &index[..] {
            [] => format!("/{label}=0"),
            parts if parts.iter().any(|part| part.object.is_none()) => format!("/{label}=..."),
            parts => parts.iter().map(|part| format!("/{}=...", part.name)).join(""),
        })
    }

    /// Whether an attribute is the one that stands for the whole index of a MIB's class, and is no object of the MIB.
    pub fn is_whole_index(&self, attribute: &Head) -> bool {
        let classes = attribute.known_oid().map_or(&[][..], |oid| self.registered_as::<Class>(oid));
        classes
            .iter()
            .filter_map(|&class| self.mib_class(class))
            .any(|own| self[own.naming].head.label == attribute.label)
    }

    /// The columns of the index in a name such as `/ifEntry=1`, with their values. `None` for any other name.
    pub fn index_of(&self, name: &ObjectName) -> Option<Vec<Rdn>> {
        let [Rdn { attribute, value }] = &name.0[..] else { return None };
        let mib_class = self.mib_class(*self.registered_as(attribute).first()?)?;
        let parts = mib_class.index.iter().zip(mib_class.index_values(value)?);
        Some(parts.filter_map(|(part, value)| Some(Rdn { attribute: part.object.clone()?, value })).collect())
    }
}

impl IndexPart {
    /// Whether its length stands before it in a row's identifier. That is so if the length can vary, and is not `IMPLIED`.
    pub fn has_length(&self, schema: &Schema) -> bool {
        let sizes = schema.sizes(self.syntax, Extent::Known);
        let is_string = matches!(schema.kind(self.syntax), Kind::Octets | Kind::Bits(_) | Kind::Oid);
        is_string && !self.is_implied && sizes.least() != sizes.greatest()
    }
}

impl MibClass {
    /// The name of the object whose index has these encoded values. `class` is the identifier of this class.
    pub fn name(&self, class: &Oid, index: Vec<Vec<u8>>) -> ObjectName {
        let mut value = vec![];
        match self.index.len() {
            0 => value.extend(SCALARS),
            1 => value = index.concat(),
            _ => ber::write_nested(Tag::SEQUENCE, &mut value, |out| out.extend(index.concat())),
        }
        ObjectName(vec![Rdn { attribute: class.clone(), value }])
    }

    /// How many numbers the index in a name adds to an identifier (RFC 2578 7.7). `None` if a number in it does not have
    /// 32 bits.
    fn index_length(&self, schema: &Schema, named: &[u8]) -> Option<usize> {
        let length = |(part, octets): (&IndexPart, Vec<u8>)| {
            let value = ber::decode(schema, part.syntax, &octets).ok()?;
            let own = match value.innermost() {
                Value::Integer(number) => u32::try_from(number).map(|_| 1).ok()?,
                Value::Oid(oid) => has_32_bit_arcs(oid).then_some(oid.arcs().len())?,
                Value::Bits(bits) => bits.octets().len(),
                other => other.size().unwrap_or(1),
            };
            // A `NetworkAddress` begins with the number of its alternative.
            Some(own + usize::from(part.has_length(schema) || matches!(value, Value::Choice(..))))
        };
        self.index.iter().zip(self.index_values(named)?).map(length).sum()
    }

    /// The encoded values of the index, given the value in an object's name.
    pub fn index_values(&self, named: &[u8]) -> Option<Vec<Vec<u8>>> {
        match self.index.len() {
            0 => (named == SCALARS).then(Vec::new),
            1 => Some(vec![named.to_vec()]),
            _ => ber::Reader::new(named)
                .only()
                .ok()?
                .children()
                .ok()?
                .map(|part| Some(part.ok()?.whole.to_vec()))
                .collect(),
        }
    }
}
