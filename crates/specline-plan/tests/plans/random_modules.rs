//! On random modules with object sets and `CONTAINING`, a plan gives exactly the values that the module permits. Each
//! of them conforms, and decodes from every encoding.

use fastrand::Rng;
use itertools::Itertools;
use num_bigint::BigUint;
use serde_json::{Map, Value as Json, json};
use specline_asn1::{Encoding, Strictness};

use crate::support::Lab;

/// A type in ASN.1, and all its values in JSON.
#[derive(Clone)]
struct Sample {
    notation: String,
    values: Vec<Json>,
}

fn sample(notation: impl Into<String>, values: impl IntoIterator<Item = Json>) -> Sample {
    Sample { notation: notation.into(), values: values.into_iter().collect() }
}

/// A JSON object of those members that have a value.
fn object(members: &[(&str, Option<&Json>)]) -> Json {
    Json::Object(
        members.iter().filter_map(|(name, value)| Some((name.to_string(), (*value)?.clone()))).collect::<Map<_, _>>(),
    )
}

/// Each value, and none.
fn or_absent(values: &[Json]) -> Vec<Option<&Json>> {
    values.iter().map(Some).chain([None]).collect()
}

/// One object of a set: its two keys, as written and in JSON, and its type.
struct Row {
    major: (String, Json),
    minor: u8,
    content: Option<Sample>,
}

struct Module {
    rng: Rng,
    assignments: Vec<String>,
}

impl Module {
    /// A type with at most a few dozen values. Half of the types get a name.
    fn ty(&mut self, depth: usize) -> Sample {
        let made = std::iter::repeat_with(|| self.any_type(depth)).find(|made| made.values.len() <= 40).unwrap();
        if self.rng.bool() { Sample { notation: self.assign("T", "", &made.notation), ..made } } else { made }
    }

    fn assign(&mut self, prefix: &str, class: &str, body: &str) -> String {
        let name = format!("{prefix}{}", self.assignments.len());
        self.assignments.push(format!("{name} {class} ::= {body}"));
        name
    }

    fn any_type(&mut self, depth: usize) -> Sample {
        match if depth == 0 { self.rng.u8(0..3) } else { self.rng.u8(0..12) } {
            0 => sample("BOOLEAN", [json!(false), json!(true)]),
            1 => sample("NULL", [Json::Null]),
            2 => {
                let least = [-129, 0, 254, 65_535][self.rng.usize(..4)];
                sample(format!("INTEGER ({least}..{})", least + 1), [json!(least), json!(least + 1)])
            }
            3 | 4 => {
                let inner = self.ty(depth - 1);
                let string = ["OCTET", "BIT"][self.rng.usize(..2)];
                let values = inner.values.iter().map(|value| json!({ "containing": value }));
                sample(format!("{string} STRING (CONTAINING {})", inner.notation), values)
            }
            5 => {
                let [first, second] = [self.ty(depth - 1), self.ty(depth - 1)];
                let pairs = first.values.iter().cartesian_product(or_absent(&second.values));
                let notation = format!("SEQUENCE {{ a {}, ..., [[ b {} ]] }}", first.notation, second.notation);
                sample(notation, pairs.map(|(a, b)| object(&[("a", Some(a)), ("b", b)])))
            }
            6 | 7 => self.information_elements(depth),
            _ => self.relation(depth),
        }
    }

    /// A class and a set of its objects. No two objects agree in both keys. `presence` ends each object's definition.
    fn object_set(&mut self, depth: usize, presence: &[&str]) -> (String, String, Vec<Row>) {
        let (key, keys) = match self.rng.u8(0..4) {
            0 => ("INTEGER (0..300)", [("7", json!(7)), ("300", json!(300)), ("0", json!(0))]),
            1 => ("ENUMERATED { x, y, z, w }", [("w", json!("w")), ("x", json!("x")), ("z", json!("z"))]),
            2 => (
                "OBJECT IDENTIFIER",
                [("{ 2 9 }", json!("2.9")), ("{ 1 2 3 }", json!("1.2.3")), ("{ 2 5 }", json!("2.5"))],
            ),
            _ => (
                "CHOICE { n INTEGER, o OBJECT IDENTIFIER }",
                [("n : 4", json!({ "n": 4 })), ("o : { 2 9 }", json!({ "o": "2.9" })), ("n : 9", json!({ "n": 9 }))],
            ),
        };
        let mut rows = vec![];
        for (index, (written, value)) in keys.into_iter().enumerate().take(presence.len()) {
            let is_element = !presence[index].is_empty();
            for minor in 1..=if is_element { 1 } else { self.rng.u8(1..=2) } {
                let content = (is_element || index == 0 || self.rng.u8(..4) > 0).then(|| self.ty(depth - 1));
                rows.push((Row { major: (written.into(), value.clone()), minor, content }, presence[index]));
            }
        }
        let fields = "&minor INTEGER (1..2), &Content OPTIONAL, &presence ENUMERATED { optional, mandatory } OPTIONAL";
        let class = self.assign("CLASS-", "", &format!("CLASS {{ &major {key}, {fields} }}"));
        let definition = |(row, presence): &(Row, &str)| {
            let content =
                row.content.as_ref().map_or(String::new(), |content| format!(", &Content {}", content.notation));
            format!("{{ &major {}, &minor {}{content}{presence} }}", row.major.0, row.minor)
        };
        let marker = if self.rng.bool() { ", ..." } else { "" };
        let set = self.assign("Set", &class, &format!("{{ {}{marker} }}", rows.iter().map(definition).join(" | ")));
        (class, set, rows.into_iter().map(|(row, _)| row).collect())
    }

    /// A record with two keys and an open type, which stand in one of several ways.
    fn relation(&mut self, depth: usize) -> Sample {
        let majors = self.rng.usize(1..=3);
        let (class, set, rows) = self.object_set(depth, &vec![""; majors]);
        let field = |name: &str, keys: &str| format!("{class}.&{name} ({{{set}}}{keys})");
        let major = field("major", "");
        let layout = self.rng.u8(0..4);
        let notation = match layout {
            0 => format!(
                "SEQUENCE {{ major {major}, minor {}, content [9] {} OPTIONAL }}",
                field("minor", "{@major}"),
                field("Content", "{@major, @minor}")
            ),
            1 => format!(
                "SEQUENCE {{ head SEQUENCE {{ major {major} }}, minor {}, content {} OPTIONAL }}",
                field("minor", "{@head.major}"),
                field("Content", "{@minor, @head.major}")
            ),
            2 => format!(
                "SEQUENCE {{ major {major}, body SEQUENCE {{ minor {}, content {} OPTIONAL }} }}",
                field("minor", "{@major}"),
                field("Content", "{@major, @.minor}")
            ),
            _ => format!(
                "SEQUENCE {{ major {major}, minor {}, content OCTET STRING (CONTAINING {}) OPTIONAL }}",
                field("minor", "{@major}"),
                field("Content", "{@major, @minor}")
            ),
        };
        let values = rows.iter().flat_map(|row| {
            let contents = or_absent(row.content.as_ref().map_or(&[], |content| &content.values));
            contents.into_iter().map(move |content| {
                let major = ("major", Some(&row.major.1));
                let minor = json!(row.minor);
                let minor = ("minor", Some(&minor));
                let contained = content.map(|content| json!({ "containing": content }));
                match layout {
                    0 => object(&[major, minor, ("content", content)]),
                    1 => object(&[("head", Some(&object(&[major]))), minor, ("content", content)]),
                    2 => object(&[major, ("body", Some(&object(&[minor, ("content", content)])))]),
                    _ => object(&[major, minor, ("content", contained.as_ref())]),
                }
            })
        });
        // `@major` starts at the outermost type of an assignment, so this type must have one to itself.
        let values = values.collect_vec();
        sample(self.assign("Related", "", &notation), values)
    }

    fn information_elements(&mut self, depth: usize) -> Sample {
        let words = [", &presence optional", ", &presence mandatory"];
        let presence = (0..self.rng.usize(1..=3)).map(|_| words[self.rng.usize(..2)]).collect_vec();
        let (class, set, rows) = self.object_set(depth, &presence);
        let element =
            format!("SEQUENCE {{ id {class}.&major ({{{set}}}), content {class}.&Content ({{{set}}}{{@id}}) }}");
        let element = self.assign("Element", "", &element);
        let choices = rows.iter().zip(&presence).map(|(row, presence)| {
            let contents = row.content.iter().flat_map(|content| &content.values);
            let present = contents.map(|content| Some(json!({ "id": row.major.1, "content": content })));
            present.chain(presence.ends_with("optional").then_some(None)).collect_vec()
        });
        let least = self.rng.usize(0..=1);
        let lists = choices.multi_cartesian_product().map(|elements| elements.into_iter().flatten().collect_vec());
        let values = lists.filter(|list| list.len() >= least).map(Json::Array);
        sample(format!("SEQUENCE (SIZE ({least}..65535)) OF {element}"), values)
    }
}

#[test]
fn every_value_is_generated_conforms_and_decodes_from_every_encoding() {
    let mut checked = 0;
    for seed in 0..120 {
        let mut module = Module { rng: Rng::with_seed(seed), assignments: vec![] };
        let root = std::iter::repeat_with(|| module.ty(3)).find(|root| root.values.len() > 2).unwrap();
        let text = format!("{}\nRoot ::= {}", module.assignments.join("\n"), root.notation);
        println!("seed {seed}:\n{text}");
        let lab = Lab::types(&text);
        let schema = &lab.0.schema;
        lab.expanded("VALUE Root", |_, suite| {
            let lines = lab.check_printing(suite);
            let generated = lines.iter().map(|line| &line["steps"][0]["value"]).collect_vec();
            assert_eq!(generated.len(), root.values.len(), "{}", generated.iter().join("\n"));
            assert_eq!(
                root.values.iter().find(|value| !generated.contains(value)),
                None,
                "{}",
                generated.iter().join("\n")
            );
            for step in suite.cases(BigUint::ZERO..suite.count()).flat_map(|case| case.steps) {
                let ty = step.form.syntax.unwrap();
                let value = step.value.unwrap();
                for strictness in [Strictness::Known, Strictness::Received] {
                    schema.conform(ty, &value, strictness).unwrap();
                }
                for encoding in Encoding::ALL {
                    let decoded = encoding.decode(schema, ty, &encoding.encode(schema, ty, &value).unwrap()).unwrap();
                    assert_eq!((&decoded.value, decoded.passed_over.len()), (&value, 0), "in {encoding}");
                }
                checked += 1;
            }
        });
    }
    assert!(checked > 1000, "only {checked} values were checked");
}
