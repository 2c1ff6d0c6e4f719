//! TAP3 files of any size, drawn with a fixed seed from the types of the module.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use fastrand::Rng;
use specline_asn1::ber::{self, Reader, Tlv};
use specline_asn1::{Component, Definition, Extent, Kind, Nearness, Schema, TypeId, Value, grammar, resolve};
use specline_source::parse::whole;
use specline_source::{Dialect, Phrase, SourceFile};

/// Nine records in ten are of these kinds. The others are of any kind.
const USUAL_CALLS: [&str; 3] = ["mobileOriginatedCall", "mobileTerminatedCall", "gprsCall"];

/// A component whose name has one of these words is in one record of ten. Any other is in nine.
const RARE: [&str; 10] = [
    "camel",
    "operatorSpec",
    "discount",
    "rapFile",
    "thirdParty",
    "Indicator",
    "BitRate",
    "fnur",
    "sMS",
    "homeLocation",
];

/// The files that [`write`] writes, each with the type of its records.
pub(crate) const FILES: [(&str, &str); 3] =
    [("records.ber", "CallEventDetail"), ("definite.tap", "DataInterChange"), ("indefinite.tap", "DataInterChange")];

/// Writes the same calls into each of [`FILES`] in `folder`: one after another, as one batch with definite lengths, and
/// as one batch in which every constructed element has an indefinite length.
pub(crate) fn write(module: &Path, calls: usize, folder: &Path) -> Result<()> {
    let schema = &load(module)?;
    let mut drawing = Drawing { schema, chance: Rng::with_seed(3) };
    let create = |index: usize| File::create(folder.join(FILES[index].0)).map(BufWriter::new);
    let batch = type_named(schema, "TransferBatch")?;
    let members = schema.kind(batch).members();
    let at = members.iter().position(|member| &*member.name == "callEventDetails").context("a batch has no calls")?;
    let call = schema.kind(members[at].ty).element().context("the calls are no list")?;
    let mut encoded = |members: &[Component]| -> Vec<u8> {
        members.iter().flat_map(|member| ber::encode(schema, member.ty, &drawing.value(member.ty))).collect()
    };
    let before = encoded(&members[..at]);
    let after = encoded(&members[at + 1..]);
    let opening = |ty: TypeId, length: Option<usize>| {
        let mut octets = vec![];
        ber::write_tag(schema[ty].tag.expect("it is a SEQUENCE or a list"), true, &mut octets);
        match length {
            Some(length) => ber::write_length(length, &mut octets),
            None => octets.push(0x80),
        }
        octets
    };

    let mut records = create(0)?;
    let mut indefinite = create(2)?;
    let mut length = 0;
    indefinite.write_all(&[opening(batch, None), loosened(&before)?, opening(members[at].ty, None)].concat())?;
    for _ in 0..calls {
        let octets = ber::encode(schema, call, &drawing.value(call));
        records.write_all(&octets)?;
        indefinite.write_all(&loosened(&octets)?)?;
        length += octets.len();
    }
    indefinite.write_all(&[vec![0, 0], loosened(&after)?, vec![0, 0]].concat())?;
    indefinite.flush()?;
    records.flush()?;

    let mut definite = create(1)?;
    let list = opening(members[at].ty, Some(length));
    let whole_length = before.len() + list.len() + length + after.len();
    definite.write_all(&[opening(batch, Some(whole_length)), before, list].concat())?;
    io::copy(&mut File::open(folder.join(FILES[0].0))?, &mut definite)?;
    definite.write_all(&after)?;
    Ok(definite.flush()?)
}

struct OneFile;

impl Nearness for OneFile {
    fn distance(&self, _: &SourceFile, _: &SourceFile) -> u64 {
        0
    }
}

fn load(module: &Path) -> Result<Schema> {
    let text = specline_source::decode_bytes(&std::fs::read(module)?);
    let tokens = Phrase::lex(&SourceFile::new("tap.asn", text.as_str()), Dialect::Definitions);
    let module = whole(&tokens, grammar::module).map_err(|problem| anyhow!("{problem}"))?;
    Ok(resolve(vec![module], &OneFile).0)
}

fn type_named(schema: &Schema, name: &str) -> Result<TypeId> {
    match schema.modules().find_map(|(module, _)| schema.lookup(module, name)) {
        Some(Ok((_, Definition::Type(ty)))) => Ok(*ty),
        _ => bail!("the module has no type {name}"),
    }
}

/// The same elements, with an indefinite length on each constructed one.
fn loosened(octets: &[u8]) -> Result<Vec<u8>, ber::Error> {
    fn append(element: Tlv<'_>, out: &mut Vec<u8>) -> Result<(), ber::Error> {
        if !element.constructed {
            out.extend(element.whole);
            return Ok(());
        }
        ber::write_tag(element.tag, true, out);
        out.push(0x80);
        element.children()?.try_for_each(|child| append(child?, out))?;
        out.extend([0, 0]);
        Ok(())
    }
    let mut out = vec![];
    Reader::new(octets).try_for_each(|element| append(element?, &mut out))?;
    Ok(out)
}

struct Drawing<'a> {
    schema: &'a Schema,
    chance: Rng,
}

impl Drawing<'_> {
    fn value(&mut self, ty: TypeId) -> Value {
        let schema = self.schema;
        match schema.kind(ty) {
            Kind::Record { components, .. } => {
                let mut values = vec![];
                for component in &*components.items {
                    let tenths = if RARE.iter().any(|word| component.name.contains(word)) { 1 } else { 9 };
                    if self.chance.u8(..10) < tenths {
                        values.push((component.name.clone(), self.value(component.ty)));
                    }
                }
                Value::Record(values)
            }
            Kind::Choice(alternatives) => {
                let usual = schema.kind(ty).member(USUAL_CALLS[self.chance.usize(..USUAL_CALLS.len())]);
                let alternative = match self.chance.u8(..10) {
                    0 => &alternatives.items[self.chance.usize(..alternatives.items.len())],
                    _ => usual.unwrap_or(&alternatives.items[0]),
                };
                Value::choice(alternative.name.clone(), self.value(alternative.ty))
            }
            &Kind::List { element, .. } => {
                let count = [1, 1, 1, 1, 2, 3][self.chance.usize(..6)];
                Value::List((0..count).map(|_| self.value(element)).collect())
            }
            Kind::Integer(_) => {
                let limit = [10, 10, 1000, 100_000, 100_000_000][self.chance.usize(..5)];
                Value::integer(self.chance.u32(..limit))
            }
            _ => {
                let size = schema.sizes(ty, Extent::Root).nearest(&self.chance.usize(4..16).into());
                let size = size.and_then(|size| usize::try_from(size).ok()).unwrap_or(0);
                Value::Octets((0..size).map(|_| self.chance.u8(b'0'..=b'9')).collect())
            }
        }
    }
}
