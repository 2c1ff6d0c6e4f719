//! A model in memory, and plans expanded against it.

use std::path::{Path, PathBuf};

use num_bigint::BigUint;
use serde_json::Value as Json;
use specline_asn1::{Origin, Strictness, ber};
use specline_case::Step;
use specline_case::script::Script;
use specline_gdmo::{Definitions, Model};
use specline_plan::{Effort, ExpandedPlan, Format, Inputs, Plan, PlanFile};
use specline_source::{Diagnostic, Disk, SourceFile};

pub(crate) struct Lab(pub Model);

pub(crate) fn workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

impl Lab {
    pub(crate) fn of(definitions: &str) -> Self {
        let mut files = Definitions::default();
        files.add(SourceFile::new("m.gdmo", definitions), Origin::Folder);
        Self(files.resolve())
    }

    /// These assignments, in a module with automatic tags.
    pub(crate) fn types(assignments: &str) -> Self {
        Self::of(&format!("M DEFINITIONS AUTOMATIC TAGS ::= BEGIN\n{assignments}\nEND"))
    }

    /// Like [`Self::types`], with an attribute `held` whose syntax is one of the types.
    pub(crate) fn holding(ty: &str, assignments: &str) -> Self {
        Self::of(&format!(
            "M DEFINITIONS AUTOMATIC TAGS ::= BEGIN\n{assignments}\nEND
            holder MANAGED OBJECT CLASS CHARACTERIZED BY holderPackage PACKAGE ATTRIBUTES held GET-REPLACE;;;
            REGISTERED AS {{ 2 999 3 1 }};
            held ATTRIBUTE WITH ATTRIBUTE SYNTAX M.{ty}; REGISTERED AS {{ 2 999 7 1 }};"
        ))
    }

    pub(crate) fn example() -> Self {
        Self(Definitions::read(&Disk, &[workspace("crates/specline-cli/example/gdmo")], &[]).resolve())
    }

    /// The model of a shelf, its units and their cross-connections.
    pub(crate) fn unit() -> Self {
        Self::of(include_str!("models/unit.gdmo"))
    }

    /// The model of racks, shelves, cards and ports.
    pub(crate) fn rack() -> Self {
        Self(Definitions::read(&Disk, &[workspace("tests/data/rack.gdmo")], &[]).resolve())
    }

    pub(crate) fn with<T>(
        &self,
        plan: &str,
        inputs: Inputs<'_>,
        work: impl FnOnce(&Plan<'_>, &ExpandedPlan<'_>) -> T,
    ) -> Result<T, Diagnostic> {
        let first = |mut problems: Vec<Diagnostic>| problems.remove(0);
        let file = PlanFile::parse(&SourceFile::new("p.plan", plan)).map_err(first)?;
        let plan = Plan::new(&file, &self.0, inputs).map_err(first)?;
        Ok(work(&plan, &plan.suite(Effort::Low, &mut |_, _| {})?))
    }

    #[track_caller]
    pub(crate) fn expanded<T>(&self, plan: &str, work: impl FnOnce(&Plan<'_>, &ExpandedPlan<'_>) -> T) -> T {
        self.with(plan, Inputs::default(), work).unwrap_or_else(|problem| panic!("{problem}"))
    }

    #[track_caller]
    pub(crate) fn count(&self, plan: &str) -> String {
        self.expanded(plan, |_, suite| suite.count().to_string())
    }

    /// Each case's values in value notation, with `; ` between its triggers.
    #[track_caller]
    pub(crate) fn values(&self, plan: &str) -> Vec<String> {
        self.expanded(plan, |_, suite| self.check_printing(suite));
        self.values_as_made(plan)
    }

    /// Like [`Self::values`], for values that do not decode to themselves. No decoder knows the type of a made-up row.
    #[track_caller]
    pub(crate) fn values_as_made(&self, plan: &str) -> Vec<String> {
        self.expanded(plan, |_, suite| {
            let text = |case: specline_case::Case| {
                case.steps.iter().filter_map(|step| step.value_text(&self.0)).collect::<Vec<_>>().join("; ")
            };
            suite.cases(BigUint::ZERO..suite.count()).map(text).collect()
        })
    }

    #[track_caller]
    pub(crate) fn error(&self, plan: &str) -> Diagnostic {
        self.with(plan, Inputs::default(), |_, suite| suite.count()).expect_err(plan)
    }

    /// The three streams, the cases one by one, and the script read back must all say the same.
    pub(crate) fn check_printing(&self, suite: &ExpandedPlan<'_>) -> Vec<Json> {
        let (model, all) = (&self.0, BigUint::ZERO..suite.count());
        let [script, lines, octets] =
            [Format::Trig, Format::Jsonl, Format::Octets].map(|format| printed(suite, format, all.clone()));
        let lines: Vec<Json> = serde_json::Deserializer::from_slice(&lines).into_iter().map(Result::unwrap).collect();
        let mut read_back = Script::new(Path::new("p.trig"), std::io::Cursor::new(script)).unwrap().cases(model);
        let mut encodings = vec![];
        assert_eq!(BigUint::from(lines.len()), suite.count());
        for (case, line) in suite.cases(all).zip(&lines) {
            let again = read_back.next().unwrap().unwrap_or_else(|problem| panic!("{problem}"));
            assert_eq!([line["id"].as_str().unwrap(), &again.id(model).to_string()], [&case.id(model).to_string(); 2]);
            for ((step, again), printed) in case.steps.iter().zip(&again.steps).zip(line["steps"].as_array().unwrap()) {
                assert_eq!(step.to_string(model), again.to_string(model));
                let typed = step.form.syntax.zip(step.value.as_ref());
                let binary = typed.and_then(|(syntax, value)| model.schema.value_to_send(syntax, value));
                let sent = Step { value: binary.or(step.value.clone()), ..step.clone() }.ber(model);
                assert_eq!(printed["ber"].as_str(), sent.as_ref().map(hex::encode).as_deref());
                encodings.extend(sent.unwrap_or_default());
                let (Some(syntax), Some(value), Some(ber)) = (step.form.syntax, &step.value, step.ber(model)) else {
                    continue;
                };
                let mut json = vec![];
                specline_asn1::json::write(&model.schema, syntax, value, &mut json);
                assert_eq!(serde_json::from_slice::<Json>(&json).unwrap(), printed["value"]);
                if step.invalid.is_none() && !step.form.expects_error() {
                    step.form.conform(model, value, Strictness::Known).unwrap();
                    assert!(
                        printed["op"] == "create" || ber::decode(&model.schema, syntax, &ber).as_ref() == Ok(value),
                        "{}",
                        step.to_string(model)
                    );
                }
            }
        }
        assert!(read_back.next().is_none());
        assert_eq!(octets, encodings);
        lines
    }
}

pub(crate) fn printed(suite: &ExpandedPlan<'_>, format: Format, ranks: std::ops::Range<BigUint>) -> Vec<u8> {
    let mut out = vec![];
    suite.print(format, ranks, &mut out).unwrap();
    out
}
