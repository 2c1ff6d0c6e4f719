//! Reads a target's tree of objects, for `discover` and `conform`.

use std::sync::Arc;

use specline_asn1::Oid;
use specline_command::{Console, Failure};
use specline_element::{Element, actual_class};
use specline_gdmo::{Class, Model, ObjectName, grammar};
use specline_lab::{Connection, Discovery, Target, discover};
use specline_source::parse::whole;
use specline_source::{Dialect, Phrase, SourceFile};

pub(super) const NO_SCOPES: &str = "has not agreed to the functional units multipleObjectSelection and multipleReply";

/// Where a walk begins.
#[derive(clap::Args)]
pub(super) struct WalkOptions {
    /// The object to begin at, such as /managedElementId=1 [default: the root]
    #[arg(long, value_name = "NAME")]
    at: Option<String>,
    /// That object's class, for an element that does not take actualClass
    #[arg(long, value_name = "CLASS", requires = "at")]
    on: Option<String>,
}

/// A walk whose options have been read.
pub(super) struct Walk {
    /// The object to begin at. The empty name is the root.
    pub base: ObjectName,
    class: Oid,
    /// Whether the user has named that object.
    is_named: bool,
}

impl WalkOptions {
    pub(super) fn is_given(&self) -> bool {
        self.at.is_some()
    }

    pub(super) fn resolve(&self, model: &Model) -> Result<Walk, Failure> {
        let lex = |option, text: &String| Phrase::lex(&SourceFile::new(option, text.as_str()), Dialect::Plan);
        let base = match &self.at {
            Some(name) if name.trim() != "/" => whole(&lex("--at", name), |input| model.read_name(input))?,
            _ => ObjectName::default(),
        };
        let class = match &self.on {
            Some(label) => {
                let label = whole(&lex("--on", label), grammar::label)?;
                model[model.find::<Class>(&label)?].head.oid()?.clone()
            }
            None => actual_class(),
        };
        Ok(Walk { base, class, is_named: self.is_given() })
    }
}

impl Walk {
    /// Reads the objects, and fails if there are none. If the element has no scopes, only the base object can be read,
    /// and `permit_base_only` is asked first.
    pub(super) fn read(
        &self,
        target: &Target,
        model: &Arc<Model>,
        permit_base_only: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<Discovery, Failure> {
        // Holding the lock makes sure that no other run is in the middle of a case while the element is read.
        let turn = target.lock().take(&|| false)?;
        let mut element = Connection::new(target.clone(), Arc::clone(model), None);
        let permission = match (element.takes_scopes()?, self.is_named) {
            (true, _) => Ok(()),
            (false, true) => permit_base_only(),
            (false, false) => Err(Failure::Rig(format!(
                "{target} {NO_SCOPES}, so it cannot list its objects; read one with `--at` and `--on`, \
                 and name those that plans use with `AT`, or under `objects` in lab.toml"
            ))),
        };
        let discovery = permission.and_then(|()| Ok(discover(&mut element, &self.class, &self.base)?));
        if let Err(error) = element.close() {
            Console::say(format_args!("warning: {error}"));
        }
        drop(turn);

        let discovery = discovery?;
        if discovery.inventory.objects.is_empty() {
            let refusal = discovery.refused.first();
            let why = refusal.map_or("it reports none".into(), |(_, refusal)| format!("it answered {refusal}"));
            return Err(Failure::Rig(format!(
                "{target} gave no object: {why}; name its top object with `--at` and `--on`"
            )));
        }
        Ok(discovery)
    }
}
