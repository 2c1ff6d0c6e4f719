//! Resolves the clauses of the macros in a MIB module.

use std::rc::Rc;

use num_traits::ToPrimitive;
use specline_source::parse::whole;
use specline_source::{Diagnostic, Outcome, Phrase, Severity, Span, TokenKind, Topic};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Env, Resolver};
use crate::ast::{Assignment, Reference};
use crate::grammar::mib::{Argument, Listed, MibClause, clauses};
use crate::mib::{
    Compliance, IndexItem, MAX_ARCS, Mib, MibAccess, MibDefinition, MibObject, MibReference, MibSubject, Refinement,
    RowIndex, has_32_bit_arcs,
};
use crate::{Definition, ModuleId, Oid, TypeId, Value, grammar};

/// The enterprise of the generic traps, and where SNMPv2 has them (RFC 3584 3.1).
const SNMP: [u128; 7] = [1, 3, 6, 1, 2, 1, 11];
const SNMP_TRAPS: [u128; 9] = [1, 3, 6, 1, 6, 3, 1, 1, 5];

impl Resolver {
    /// The macros of a module, if it is a MIB. `values` are the module's definitions, in the order of its assignments.
    pub(super) fn mib(&mut self, module: ModuleId, values: &[(Span, Definition)]) -> Option<Mib> {
        let library = Rc::clone(&self.library);
        let written = Some(&library[module].module).filter(|module| module.is_mib)?;
        let mut mib = Mib { updated: written.last_updated(), definitions: vec![] };
        for (index, (assignment, (_, value))) in written.assignments.iter().zip(values).enumerate() {
            let (Some(name), Definition::Value(value)) = (assignment.mib_macro(), value) else { continue };
            let (clauses, damage) = clauses(name);
            let env = self.env_of((module, index));
            let mut reader = MacroReader { resolver: self, env, assignment, clauses: &clauses, errors: vec![], damage };
            mib.definitions.extend(reader.definition(name.text(), value.as_ref().ok().map(|(_, value)| value)));
            let MacroReader { errors, damage, .. } = reader;
            self.problems.extend(errors.into_iter().chain(damage).chain(value.as_ref().err().cloned()));
        }
        Some(mib)
    }
}

/// One use of a macro that is being resolved.
struct MacroReader<'r> {
    resolver: &'r mut Resolver,
    env: Env,
    assignment: &'r Assignment,
    clauses: &'r [MibClause],
    /// The syntax error after which no clause was read.
    damage: Option<Diagnostic>,
    errors: Vec<Diagnostic>,
}

impl<'r> MacroReader<'r> {
    /// What the macro defines. `None` if that has no identifier, or if no test depends on it.
    fn definition(&mut self, name: &str, value: Option<&Value>) -> Option<MibDefinition> {
        let subject = match name {
            "OBJECT-TYPE" => MibSubject::Object(self.object()),
            "NOTIFICATION-TYPE" | "TRAP-TYPE" => MibSubject::Notification(self.references(&["OBJECTS", "VARIABLES"])),
            "OBJECT-GROUP" | "NOTIFICATION-GROUP" => MibSubject::Group(self.references(&["OBJECTS", "NOTIFICATIONS"])),
            "MODULE-COMPLIANCE" => MibSubject::Compliance(self.compliance()),
            _ => return None,
        };
        let oid = match value? {
            Value::Integer(number) if name == "TRAP-TYPE" => self.trap_oid(number.to_u128()),
            Value::Oid(oid) if oid.arcs().len() > MAX_ARCS || !has_32_bit_arcs(oid) => {
                Err(self.error(&format!("needs an identifier of at most {MAX_ARCS} numbers, each of 32 bits")))
            }
            Value::Oid(oid) if oid.arcs().len() > 2 => Ok(oid.clone()),
            // Modules of 1988 also use `OBJECT-TYPE` to number the syntaxes of an `ANY DEFINED BY`.
            Value::Integer(_) => return None,
            _ => Err(self.error("needs an object identifier after `::=`")),
        };
        let tokens =
            self.assignment.text.input().onward().filter(|at| at.kind() != TokenKind::Text || at.back().is("{"));
        let is_current = self.token("STATUS").map_or(Ok(true), is_current);
        Some(MibDefinition {
            name: self.assignment.name.clone(),
            oid: self.reported(oid).ok()?,
            is_current: self.reported(is_current).unwrap_or(true),
            description: self.token("DESCRIPTION").cloned(),
            remarks: self.remarks(),
            fingerprint: tokens.fold(0, |digest, at| xxh3_64_with_seed(at.text().as_bytes(), digest)),
            errors: self.errors.iter().chain(&self.damage).filter(|error| error.is_error()).cloned().collect(),
            subject,
        })
    }

    fn remarks(&self) -> Vec<String> {
        let worded = ["STATUS", "UNITS", "REFERENCE"].into_iter();
        let worded = worded.filter_map(|keyword| Some(format!("{keyword} {}", self.token(keyword)?.text())));
        // Both `read-write` and `read-create` become GET-REPLACE, so only a remark can tell them apart.
        let access = self.token("MAX-ACCESS").filter(|access| access.text() == "read-create");
        let augmented = self.list(&["AUGMENTS"]).iter().map(|own| format!("AUGMENTS {}", own.item.span().text()));
        worded.chain(access.map(|access| access.text().to_owned())).chain(augmented).collect()
    }

    fn argument(&self, keywords: &[&str]) -> Option<&'r Argument> {
        self.clauses.iter().find(|clause| keywords.contains(&clause.keyword.text())).map(|clause| &clause.argument)
    }

    fn token(&self, keyword: &str) -> Option<&'r Span> {
        if let Argument::Token(token) = self.argument(&[keyword])? { token.as_ref() } else { None }
    }

    fn list(&self, keywords: &[&str]) -> &'r [Listed] {
        if let Some(Argument::List(items)) = self.argument(keywords) { items } else { &[] }
    }

    /// An error about the whole definition. If it has a syntax error, that is the likely cause.
    fn error(&self, what: &str) -> Diagnostic {
        let name = &self.assignment.name;
        let own = || Diagnostic::error(Topic::Meaning, name, format!("`{}` {what}", name.text()));
        self.damage.clone().unwrap_or_else(own)
    }

    fn reported<T>(&mut self, outcome: Outcome<T>) -> Outcome<T> {
        outcome.inspect_err(|problem| self.errors.push(problem.clone()))
    }

    /// Reports an error as a warning, because the definition is of use without that clause.
    fn tolerated<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        outcome.map_err(|problem| self.errors.push(problem.with_severity(Severity::Warning))).ok()
    }

    fn oid_of(&mut self, name: &Span) -> Outcome<Oid> {
        let reference = Reference { module: None, name: name.clone(), arguments: vec![], fields: vec![] };
        match self.resolver.referenced_value(&reference, &self.env, None)? {
            (_, Value::Oid(oid)) => Ok(oid),
            _ => Err(Diagnostic::error(Topic::Meaning, name, format!("`{}` has no object identifier", name.text()))),
        }
    }

    fn reference(&mut self, item: &Phrase) -> MibReference {
        let name = item.span();
        let oid = self.oid_of(&name);
        MibReference { oid: self.reported(oid), name }
    }

    fn references(&mut self, keywords: &[&str]) -> Vec<MibReference> {
        self.list(keywords).iter().map(|listed| self.reference(&listed.item)).collect()
    }

    fn trap_oid(&mut self, number: Option<u128>) -> Outcome<Oid> {
        let (Some(Argument::Value(enterprise)), Some(number)) = (self.argument(&["ENTERPRISE"]), number) else {
            return Err(self.error("needs an `ENTERPRISE`, and a number that is not negative"));
        };
        let oid_type = self.resolver.schema.built_in["OBJECT IDENTIFIER"];
        let enterprise = match self.resolver.read_value(oid_type, &self.env.close(enterprise))? {
            Value::Oid(oid) => oid,
            _ => return Err(self.error("needs an object identifier after `ENTERPRISE`")),
        };
        Ok(if enterprise.arcs() == SNMP {
            Oid::new([&SNMP_TRAPS[..], &[number.saturating_add(1)]].concat())
        } else {
            Oid::new([enterprise.arcs(), &[0, number]].concat())
        })
    }

    fn object(&mut self) -> MibObject {
        let syntax = match self.argument(&["SYNTAX"]) {
            Some(Argument::Type(written)) if self.damage.is_none() => self.resolver.ty(written, &self.env),
            _ => Err(self.error("has no `SYNTAX`")),
        };
        let written_access = self.token("MAX-ACCESS").or(self.token("ACCESS"));
        let access = written_access.map_or_else(|| Err(self.error("has no `MAX-ACCESS`")), access);
        let syntax = self.reported(syntax);
        let access = self.reported(access).unwrap_or(MibAccess::ReadOnly);
        let default = syntax.as_ref().ok().and_then(|&syntax| self.default(syntax));
        MibObject { syntax, access, default, rows: self.row_index() }
    }

    fn default(&mut self, syntax: TypeId) -> Option<(Span, Value)> {
        let Argument::Value(written) = self.argument(&["DEFVAL"])? else { return None };
        self.resolver.completed(syntax, &written.span()).ok()?;
        let value = self.resolver.read_value(syntax, &self.env.close(written));
        Some((written.span(), self.tolerated(value)?))
    }

    fn row_index(&mut self) -> Option<RowIndex> {
        if let Some(augmented) = self.list(&["AUGMENTS"]).first() {
            return Some(RowIndex::Augments(self.reference(&augmented.item)));
        }
        let items = self.list(&["INDEX"]).iter().zip(1..);
        let items: Vec<_> =
            items.map(|(own, position)| (self.index_item(&own.item, position), own.is_implied)).collect();
        (!items.is_empty()).then_some(RowIndex::Own(items))
    }

    fn index_item(&mut self, item: &Phrase, position: usize) -> IndexItem {
        if !item.input().is_upper() || self.oid_of(&item.span()).is_ok() {
            return IndexItem::Object(self.reference(item));
        }
        let ty = whole(item, grammar::types::ty).and_then(|written| self.resolver.ty(&written, &self.env));
        IndexItem::Type(format!("index{position}").into(), self.reported(ty))
    }

    /// The sections about other modules are passed over. They bind only the agents that claim this module too.
    fn compliance(&mut self) -> Compliance {
        let library = Rc::clone(&self.resolver.library);
        let own_name = library[self.env.module].module.name.text();
        let mut compliance = Compliance::default();
        let mut is_own = true;
        for (index, MibClause { keyword, argument }) in self.clauses.iter().enumerate() {
            let is_detail = |clause: &&MibClause| !matches!(clause.keyword.text(), "MODULE" | "GROUP" | "OBJECT");
            let details = &self.clauses[index + 1..];
            match (keyword.text(), argument) {
                ("MODULE", Argument::Token(name)) => is_own = name.as_ref().is_none_or(|name| name.text() == own_name),
                _ if !is_own => {}
                ("MANDATORY-GROUPS", Argument::List(groups)) => {
                    compliance.mandatory.extend(groups.iter().filter_map(|own| self.tolerated_oid(&own.item.span())));
                }
                ("GROUP", Argument::Token(Some(group))) => {
                    let condition = details.first().filter(is_detail).and_then(|clause| match &clause.argument {
                        Argument::Token(text) => text.clone(),
                        _ => None,
                    });
                    compliance.conditional.extend(self.tolerated_oid(group).map(|group| (group, condition)));
                }
                ("OBJECT", Argument::Token(Some(object))) => {
                    compliance.refinements.extend(self.refinement(object, details.iter().take_while(is_detail)));
                }
                _ => {}
            }
        }
        compliance
    }

    fn tolerated_oid(&mut self, name: &Span) -> Option<Oid> {
        let oid = self.oid_of(name);
        self.tolerated(oid)
    }

    fn refinement(&mut self, object: &Span, details: impl Iterator<Item = &'r MibClause>) -> Option<Refinement> {
        let mut refinement = Refinement { object: self.tolerated_oid(object)?, least_access: None, required: None };
        for MibClause { keyword, argument } in details {
            match (keyword.text(), argument) {
                ("MIN-ACCESS", Argument::Token(Some(word))) => refinement.least_access = self.tolerated(access(word)),
                (keyword, Argument::Type(written)) if keyword == "WRITE-SYNTAX" || refinement.required.is_none() => {
                    let required = self.resolver.ty(written, &self.env);
                    refinement.required = self.tolerated(required);
                }
                _ => {}
            }
        }
        Some(refinement)
    }
}

fn is_current(status: &Span) -> Outcome<bool> {
    const CURRENT: [&str; 2] = ["current", "mandatory"];
    const OTHER: [&str; 3] = ["optional", "deprecated", "obsolete"];
    let word = status.text();
    if !CURRENT.contains(&word) && !OTHER.contains(&word) {
        let error = Diagnostic::error(Topic::Syntax, status, format!("`{word}` is no status"));
        return Err(error.suggest(word, CURRENT.into_iter().chain(OTHER)));
    }
    Ok(CURRENT.contains(&word))
}

fn access(word: &Span) -> Outcome<MibAccess> {
    let found = MibAccess::WORDS.into_iter().find(|(own, _)| *own == word.text());
    found.map(|(_, access)| access).ok_or_else(|| {
        let error = Diagnostic::error(Topic::Syntax, word, format!("`{}` is no kind of access", word.text()));
        error.suggest(word.text(), MibAccess::WORDS.map(|(own, _)| own))
    })
}
