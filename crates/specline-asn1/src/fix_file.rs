//! The text of a FIX file that gives a module a name which it lacks.

use specline_source::is_slip;

/// Where the meaning of a missing name can be had.
#[derive(Clone, Copy)]
pub enum MissingName<'m> {
    /// It is a misspelling of this type of the same module.
    Type(&'m str),
    /// It is a misspelling of a value of the same module. The fields are that value's type and its name.
    Value(&'m str, &'m str),
    /// This other module defines it.
    From(&'m str),
    /// Only the user can tell.
    Unknown,
}

impl MissingName<'_> {
    /// Which of the `similar` names was probably meant by `name`. A wrong guess would give equipment wrong identifiers,
    /// so it must be of the same kind, and only one slip away.
    pub fn likely_meant<'s>(name: &str, similar: &[&'s str]) -> Option<&'s str> {
        let is_type = |name: &str| name.starts_with(char::is_uppercase);
        similar.iter().copied().find(|meant| is_type(meant) == is_type(name) && is_slip(name, meant))
    }

    /// A FIX file that defines `name` in `module`. Dots stand for what the user must fill in.
    pub fn fix_file(self, module: &str, name: &str) -> String {
        let body = match self {
            Self::Type(meant) => format!("{name} ::= {meant}"),
            Self::Value(ty, meant) => format!("{name} {ty} ::= {meant}"),
            Self::From(other) => format!("IMPORTS {name} FROM {other};"),
            Self::Unknown if name.starts_with(char::is_uppercase) => format!("{name} ::= ..."),
            Self::Unknown => format!("{name} ... ::= ..."),
        };
        format!("{module} DEFINITIONS ::= BEGIN {body} END")
    }
}
