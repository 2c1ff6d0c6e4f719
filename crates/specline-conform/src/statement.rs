//! The conformance statement, as data. The page, the CSV and the JSON are views of it.

use serde::{Serialize, Serializer};

use crate::ConformanceFinding;

/// How far an element implements its model, as far as reading shows.
#[derive(Debug, Serialize)]
pub struct ConformanceStatement {
    /// What was checked.
    #[serde(flatten)]
    pub heading: StatementHeading,
    /// The result for the whole element.
    pub result: ConformanceResult,
    /// How many objects were read.
    pub objects: u64,
    /// How many of them have a gap.
    pub objects_with_gaps: u64,
    /// How many of the others could not be judged in full.
    pub objects_not_judged: u64,
    /// How many values were compared with their types.
    pub values: u64,
    /// Sentences that say what the result does not cover.
    pub limits: Vec<String>,
    /// The gaps, and then what could not be judged.
    pub findings: Vec<ConformanceFinding>,
    /// The tables of each class that has objects, by label.
    pub classes: Vec<ClassStatement>,
    /// The other registered classes in the user's definitions.
    pub classes_without_objects: Vec<StatementRow>,
}

/// What a statement is about.
#[derive(Debug, Default, Serialize)]
pub struct StatementHeading {
    /// The target or the inventory.
    pub element: String,
    /// The files and folders of the definitions.
    pub definitions: Vec<String>,
    /// When the statement was made.
    pub time: String,
}

/// The tables for the objects of one class.
#[derive(Debug, Serialize)]
pub struct ClassStatement {
    /// The class itself.
    #[serde(flatten)]
    pub class: StatementRow,
    /// Its packages.
    pub packages: Vec<StatementRow>,
    /// Its attributes.
    pub attributes: Vec<StatementRow>,
    /// Its actions.
    pub actions: Vec<StatementRow>,
    /// Its notifications.
    pub notifications: Vec<StatementRow>,
    /// Its name bindings.
    pub name_bindings: Vec<StatementRow>,
}

/// One template in a table.
#[derive(Debug, Serialize)]
pub struct StatementRow {
    /// Its label.
    pub label: String,
    /// Its object identifier. It is empty if it has none.
    pub registration: String,
    /// What the model asks for.
    pub status: ItemStatus,
    /// What the element was seen to do.
    pub support: ItemSupport,
    /// How many objects were seen to have it, or say that they do.
    pub objects: u64,
    /// Whether that is allowed. `None` if reading cannot show it.
    pub result: Option<ConformanceResult>,
    /// Anything else, such as a package's condition.
    pub note: String,
    /// For an attribute or a name binding, the operations that the model gives it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<OperationSupport>,
}

/// One operation on an attribute, or under a name binding.
#[derive(Debug, Serialize)]
pub struct OperationSupport {
    /// Its name, such as `get` or `create`.
    pub operation: &'static str,
    /// What the model asks for.
    pub status: ItemStatus,
    /// What the element was seen to do.
    pub support: ItemSupport,
}

/// Declares an enumeration whose variants are written as words, in every view alike.
macro_rules! worded {
    ($(#[$doc:meta])* $visibility:vis enum $name:ident { $($(#[$own:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        $visibility enum $name {
            $($(#[$own])* $variant,)*
        }

        impl $name {
            /// How a statement writes it.
            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.word())
            }
        }
    };
}

worded! {
    /// The result for an element, an object or a row. The worst comes last.
    pub enum ConformanceResult {
        /// All that reading can show was judged, and is allowed.
        Conforms = "conforms",
        /// No gap was found, but something was not read or could not be judged.
        NotJudged = "not judged",
        /// The model does not allow something.
        Gap = "gap",
    }
}

worded! {
    /// What the model asks for, in the notation of X.724.
    pub enum ItemStatus {
        /// Every object of the class must have it.
        Mandatory = "m",
        /// It comes with a conditional package.
        Conditional = "c",
        /// The model leaves it to the element.
        Optional = "o",
        /// The model does not have it.
        NotApplicable = "n/a",
    }
}

worded! {
    /// What the element was seen to do.
    pub enum ItemSupport {
        /// It implements this.
        Yes = "Y",
        /// It does not implement this, or not as the model says.
        No = "N",
        /// Reading did not show it.
        NotChecked = "not checked",
    }
}

impl ConformanceResult {
    pub(crate) fn of(has_gap: bool, has_doubt: bool) -> Self {
        match (has_gap, has_doubt) {
            (true, _) => Self::Gap,
            (false, true) => Self::NotJudged,
            (false, false) => Self::Conforms,
        }
    }
}

impl ClassStatement {
    /// Each table, with the name of the kind of template that it lists.
    pub(crate) fn tables(&self) -> [(&'static str, &[StatementRow]); 5] {
        [
            ("package", &self.packages),
            ("attribute", &self.attributes),
            ("action", &self.actions),
            ("notification", &self.notifications),
            ("name binding", &self.name_bindings),
        ]
    }
}
