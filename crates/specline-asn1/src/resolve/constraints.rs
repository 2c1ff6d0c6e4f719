//! Resolves constraints into [`ConstraintRule`]s. This comes after types, because a constraint's values can be read only when the
//! constrained type is known.

use std::cmp::Ordering;
use std::ops::Bound;
use std::sync::Arc;

use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic};

use super::library::PRELUDE;
use super::{Env, PendingConstraint, Resolver};
use crate::ast::{ComponentConstraint, Elements, Limit, Type};
use crate::{ComponentRule, ConstraintRule, ContentsRule, Kind, Presence, TypeId, Value, pattern};

impl Resolver {
    pub(super) fn complete_constraint(&mut self, index: usize) {
        if let ConstraintRule::Containing(_) = self.schema.constraints[index].rule {
            return;
        }
        let PendingConstraint { written, parent, env } = &self.constraints[index];
        let written = Arc::clone(written);
        let parent = *parent;
        let env = env.clone();
        let rule = match self.completed(parent, &written.span) {
            // The type itself is broken, and has its own error. Some such errors are reported only when a plan uses the
            // type, so none is added here.
            Err(_) => Ok(ConstraintRule::All),
            Ok(_) => self.rule(&written.elements, parent, &env, &written.span),
        };
        self.problems.extend(rule.as_ref().err().cloned());
        self.schema.constraints[index].rule = rule.unwrap_or_else(ConstraintRule::Broken);
    }

    /// Resolves the contents constraint of `ty` ahead of its turn, because a value of the type is about to be read.
    pub(super) fn complete_contents(&mut self, ty: TypeId) {
        for index in self.schema[ty].constraints.clone() {
            if let Elements::Containing { .. } = self.constraints[index as usize].written.elements {
                self.complete_constraint(index as usize);
            }
        }
    }

    fn contents(&mut self, ty: Option<&Type>, encoded_by: Option<&Phrase>, env: &Env) -> Outcome<ContentsRule> {
        let ty = ty.map(|ty| self.ty(ty, env)).transpose()?;
        let Some(rules) = encoded_by else { return Ok(ContentsRule { ty, encoded_by: None }) };
        match self.read_value(self.schema.built_in["OBJECT IDENTIFIER"], &env.close(rules))? {
            Value::Oid(rules) => Ok(ContentsRule { ty, encoded_by: Some(rules) }),
            _ => Err(Diagnostic::error(Topic::Value, &rules.span(), "expected an object identifier")),
        }
    }

    fn rule(&mut self, elements: &Elements, ty: TypeId, env: &Env, span: &Span) -> Outcome<ConstraintRule> {
        let kind = self.completed(ty, span)?;
        let misplaced = |what: &str| {
            Err(Diagnostic::error(Topic::Meaning, span, format!("{what} cannot constrain {}", kind.keyword())))
        };
        let mut boxed = |elements: &Elements, ty| self.rule(elements, ty, env, span).map(Box::new);
        Ok(match (elements, &kind) {
            (Elements::All | Elements::Table { .. }, _) => ConstraintRule::All,
            (Elements::Union(parts), _) => {
                ConstraintRule::Union(parts.iter().map(|part| self.rule(part, ty, env, span)).collect::<Outcome<_>>()?)
            }
            (Elements::Intersection(parts), _) => ConstraintRule::Intersection(
                parts.iter().map(|part| self.rule(part, ty, env, span)).collect::<Outcome<_>>()?,
            ),
            (Elements::Except(kept, excluded), _) => ConstraintRule::Except(boxed(kept, ty)?, boxed(excluded, ty)?),
            (Elements::Extensible { root, additions }, _) => {
                let mut side =
                    |side: &Option<Box<Elements>>| boxed(side.as_deref().unwrap_or(&Elements::Union(vec![])), ty);
                ConstraintRule::Extensible(side(root)?, side(additions)?)
            }
            (Elements::Value(value), _) => ConstraintRule::Value(self.read_value(ty, &env.close(value))?),
            (Elements::Range { lower, upper }, Kind::Integer(_) | Kind::Real | Kind::Text(_)) => {
                let from = self.bound(lower, ty, env)?;
                let to = self.bound(upper, ty, env)?;
                if let (Bound::Included(first), Bound::Included(last)) = (&from, &to)
                    && first.compare(last) == Some(Ordering::Greater)
                {
                    self.problems.push(reversed_range(span, lower, upper));
                }
                ConstraintRule::Range(from, to)
            }
            (Elements::Range { lower, upper }, Kind::Enumerated(members)) => {
                // X.680 allows no range of enumeration items, but old models often have one. It can only mean the items
                // whose numbers lie between the two.
                let number = |bound: Bound<Value>| {
                    bound.map(|end| {
                        members
                            .items
                            .iter()
                            .find(|item| Value::Enumerated(item.name.clone()) == end)
                            .map(|item| &item.number)
                    })
                };
                let range = (number(self.bound(lower, ty, env)?), number(self.bound(upper, ty, env)?));
                let within =
                    members.items.iter().filter(|item| std::ops::RangeBounds::contains(&range, &Some(&item.number)));
                ConstraintRule::Union(
                    within.map(|item| ConstraintRule::Value(Value::Enumerated(item.name.clone()))).collect(),
                )
            }
            (Elements::Range { .. }, _) => return misplaced("a range"),
            (
                Elements::Size(sizes),
                Kind::List { .. } | Kind::Text(_) | Kind::Octets | Kind::Bits(_) | Kind::Record { .. },
            ) => ConstraintRule::Size(Box::new(self.rule(sizes, self.schema.built_in["INTEGER"], env, span)?)),
            (Elements::Size(_), _) => {
                return misplaced("`SIZE`").map_err(|error: Diagnostic| {
                    error.hint("a list's size stands before `OF`; a number's range needs no `SIZE`")
                });
            }
            (Elements::From(characters), Kind::Text(_)) => ConstraintRule::From(boxed(characters, ty)?),
            (Elements::From(_), _) => return misplaced("`FROM`"),
            (Elements::Includes(other), _) => ConstraintRule::Includes(self.ty(other, env)?),
            (Elements::Containing { ty, encoded_by }, Kind::Octets | Kind::Bits(_)) => {
                ConstraintRule::Containing(self.contents(ty.as_ref(), encoded_by.as_ref(), env)?)
            }
            (Elements::Containing { .. }, _) => {
                let message = format!("a contents constraint means nothing on {}, and is ignored", kind.keyword());
                self.problems.push(Diagnostic::warning(Topic::Meaning, span, message));
                ConstraintRule::All
            }
            (Elements::Pattern(written), _) => {
                let text = self.read_value(self.schema.built_in["UniversalString"], &env.close(written))?;
                let regex = if let Value::Text(text) = &text { pattern::compile(text) } else { None };
                let unreadable = || {
                    Diagnostic::error(
                        Topic::Value,
                        &written.span(),
                        "this pattern is malformed, or names characters with `\\N`",
                    )
                };
                ConstraintRule::Pattern(regex.ok_or_else(unreadable)?)
            }
            (Elements::WithComponent(each), &Kind::List { element, .. }) => {
                ConstraintRule::Elements(boxed(each, element)?)
            }
            (Elements::WithComponent(_), _) => return misplaced("`WITH COMPONENT`"),
            (Elements::WithComponents { partial, components }, Kind::Record { .. } | Kind::Choice(_) | Kind::Real) => {
                self.components(*partial, components, ty, env)?
            }
            (Elements::WithComponents { .. }, _) => return misplaced("`WITH COMPONENTS`"),
        })
    }

    fn bound(&mut self, limit: &Limit, ty: TypeId, env: &Env) -> Outcome<Bound<Value>> {
        let Some(value) = &limit.value else { return Ok(Bound::Unbounded) };
        let value = self.read_value(ty, &env.close(value))?;
        Ok(if limit.excluded { Bound::Excluded(value) } else { Bound::Included(value) })
    }

    fn components(
        &mut self,
        partial: bool,
        written: &[ComponentConstraint],
        ty: TypeId,
        env: &Env,
    ) -> Outcome<ConstraintRule> {
        let kind = self.schema.kind(ty).clone();
        let mut rules = vec![];
        let is_external = kind.member("direct-reference").is_some_and(|own| self.is_in_prelude(&own.span));
        let is_pdv = kind.member("identification").is_some_and(|own| self.is_in_prelude(&own.span));
        let identification = written.iter().find(|own| is_external && own.name.text() == "identification");
        for ComponentConstraint { name, elements, present } in written {
            let member = match kind {
                Kind::Real => self.schema.built_in["INTEGER"],
                // X.680 gives these types components that their encodings lack.
                _ if (is_external || is_pdv) && kind.member(name.text()).is_none() => continue,
                _ => self.member_of(ty, name)?.ty,
            };
            let rule =
                elements.as_ref().map_or(Ok(ConstraintRule::All), |elements| self.rule(elements, member, env, name))?;
            rules.push(ComponentRule { name: name.text().into(), rule, present: *present });
        }
        // X.680 51.8.7: a full specification forbids each optional component or alternative that it does not list.
        let can_be_absent =
            |member: &&crate::Component| matches!(kind, Kind::Choice(_)) || member.presence == Presence::Optional;
        let unlisted = kind
            .members()
            .iter()
            .filter(can_be_absent)
            .filter(|member| identification.is_none() || !member.name.ends_with("direct-reference"))
            .filter(|member| !partial && written.iter().all(|listed| listed.name.text() != &*member.name));
        rules.extend(unlisted.map(|member| ComponentRule {
            name: member.name.clone(),
            rule: ConstraintRule::All,
            present: Some(false),
        }));
        let rule = ConstraintRule::Components(rules);
        Ok(match identification.and_then(|own| own.elements.as_ref()) {
            Some(forms) => ConstraintRule::Intersection(vec![rule, references_for(forms)]),
            None => rule,
        })
    }

    fn is_in_prelude(&self, span: &Span) -> bool {
        Arc::ptr_eq(self.library[PRELUDE].module.name.file(), span.file())
    }
}

/// What a constraint on the `identification` of an `EXTERNAL` demands of the two references that encode it (X.690
/// 8.18).
fn references_for(forms: &Elements) -> ConstraintRule {
    let (partial, components) = match forms {
        Elements::Union(parts) => return ConstraintRule::Union(parts.iter().map(references_for).collect()),
        Elements::WithComponents { partial, components } => (*partial, components),
        _ => return ConstraintRule::All,
    };
    let is_permitted = |form: &str| {
        let is_listed = components.iter().any(|own| own.name.text() == form);
        let excludes = |own: &ComponentConstraint| own.present == Some(own.name.text() != form);
        (partial || is_listed) && !components.iter().any(excludes)
    };
    let reference =
        |name: &str, present| ComponentRule { name: name.into(), rule: ConstraintRule::All, present: Some(present) };
    let all = [("syntax", true, false), ("presentation-context-id", false, true), ("context-negotiation", true, true)];
    let permitted = all.into_iter().filter(|(form, ..)| is_permitted(form)).map(|(_, direct, indirect)| {
        ConstraintRule::Components(vec![
            reference("direct-reference", direct),
            reference("indirect-reference", indirect),
        ])
    });
    ConstraintRule::Union(permitted.collect())
}

/// The warning for a range such as `(9..1)`, with an edit that exchanges its ends.
fn reversed_range(constraint: &Span, lower: &Limit, upper: &Limit) -> Diagnostic {
    let warning =
        Diagnostic::warning(Topic::Value, constraint, "a range here holds no value").hint("write the lesser end first");
    let (Some(lower), Some(upper)) = (&lower.value, &upper.value) else { return warning };
    let [lower, upper] = [lower.span(), upper.span()];
    warning.fix(&lower.to(&upper), format!("{}..{}", upper.text(), lower.text()))
}
