//! The clauses of the nine templates (X.722 clause 8).

use nom::Parser;
use nom::branch::alt;
use nom::combinator::cut;
use nom::multi::separated_list1;
use specline_asn1::grammar::value_extent;
use specline_source::parse::{Mistake, Parsed, after, flag, group, list, of_kind, phrase, token, unexpected, word};
use specline_source::{Diagnostic, Input, Phrase, TokenKind};

use super::template::{head, is_keyword, reference};
use crate::TemplateKind::{self, *};
use crate::ast::{AttributeUse, Clause, Initializer, Relation, SyntaxRole, Template};
use crate::templates::prose_on_one_line;
use crate::{Access, ContainedObjects, Label, ParameterContext};

/// The words that begin each clause of a kind of template.
fn keywords(kind: TemplateKind) -> &'static [&'static str] {
    match kind {
        Class => &["DERIVED FROM", "CHARACTERIZED BY", "CONDITIONAL PACKAGES", "REGISTERED AS"],
        Package => &["BEHAVIOUR", "ATTRIBUTES", "ATTRIBUTE GROUPS", "ACTIONS", "NOTIFICATIONS", "REGISTERED AS"],
        Attribute => {
            &["DERIVED FROM", "WITH ATTRIBUTE SYNTAX", "MATCHES FOR", "BEHAVIOUR", "PARAMETERS", "REGISTERED AS"]
        }
        AttributeGroup => &["GROUP ELEMENTS", "FIXED", "DESCRIPTION", "REGISTERED AS"],
        Action => &[
            "BEHAVIOUR",
            "MODE CONFIRMED",
            "PARAMETERS",
            "WITH INFORMATION SYNTAX",
            "WITH REPLY SYNTAX",
            "REGISTERED AS",
        ],
        Notification => &["BEHAVIOUR", "PARAMETERS", "WITH INFORMATION SYNTAX", "WITH REPLY SYNTAX", "REGISTERED AS"],
        Parameter => &["CONTEXT", "WITH SYNTAX", "ATTRIBUTE", "BEHAVIOUR", "REGISTERED AS"],
        NameBinding => &[
            "SUBORDINATE OBJECT CLASS",
            "NAMED BY",
            "WITH ATTRIBUTE",
            "BEHAVIOUR",
            "CREATE",
            "DELETE",
            "REGISTERED AS",
        ],
        Behaviour => &["DEFINED AS"],
    }
}

/// A hint that lists the clauses of a kind of template.
pub(super) fn choices(kind: TemplateKind) -> String {
    format!("a clause here begins with {}", specline_source::listing(keywords(kind), "or"))
}

/// The error for a token that stands where a clause should end with `;`.
pub(super) fn missing_semicolon(input: Input<'_>) -> Diagnostic {
    let error = unexpected(input, "`;`");
    let previous = input.back().span();
    let after_previous = previous.end();
    match input.kind() {
        _ if input.back().kind() == TokenKind::Prose && input.touches_previous() => error
            .hint("the text before this may lack its closing delimiter, or hold one that is not doubled")
            .related(&previous, "the text begins here"),
        TokenKind::Word | TokenKind::Text if input.starts_line() && !is_keyword(input) => {
            // A label alone is probably the next item of a list. A whole template probably follows a finished one.
            let [likely, other] = if head(input).is_some() { [";", ","] } else { [",", ";"] };
            error
                .hint("a `,` or `;` may be missing at the end of the line before")
                .fix(&after_previous, likely)
                .fix(&after_previous, other)
        }
        TokenKind::Word if is_keyword(input) => error
            .hint("a `;` may be missing before this word")
            .suggest(input.text(), PROPERTIES)
            .fix(&after_previous, ";"),
        _ => error,
    }
}

const PROPERTIES: [&str; 9] = [
    "GET",
    "REPLACE",
    "GET-REPLACE",
    "ADD",
    "REMOVE",
    "ADD-REMOVE",
    "REPLACE-WITH-DEFAULT",
    "SET-BY-CREATE",
    "NO-MODIFY",
];

/// Reads one clause into `clauses`, and returns the input at its semicolon. Returns `None` if no clause begins here.
/// Templates that are written inside the clause are added to `inline`.
pub(super) fn clause<'a>(
    input: Input<'a>,
    kind: TemplateKind,
    inline: &mut Vec<Template>,
    clauses: &mut Vec<Clause>,
) -> Result<Option<Input<'a>>, nom::Err<Mistake<'a>>> {
    let respelled =
        [("BEHAVIOUR DEFINITIONS", "BEHAVIOUR"), ("BEHAVIOR", "BEHAVIOUR"), ("CHARACTERISED BY", "CHARACTERIZED BY")];
    let spellings = keywords(kind).iter().map(|&words| (words, words));
    let mut spellings = respelled.into_iter().chain(spellings);
    let Some((rest, words)) = spellings.find_map(|(spelling, words)| {
        Some((token(spelling)(input).ok()?.0, words)).filter(|_| keywords(kind).contains(&words))
    }) else {
        return Ok(None);
    };
    let mut reader = Reader { inline, clauses };
    let (rest, clause) = reader.body(rest, words, kind)?;
    clauses.push(clause);
    Ok(Some(rest))
}

struct Reader<'r> {
    inline: &'r mut Vec<Template>,
    clauses: &'r mut Vec<Clause>,
}

impl Reader<'_> {
    fn body<'a>(&mut self, input: Input<'a>, words: &str, kind: TemplateKind) -> Parsed<'a, Clause> {
        let mut refers = |relation, kind| {
            list(",", |input| reference(input, kind, self.inline))
                .map(|labels| Clause::Refers(relation, labels))
                .parse(input)
        };
        match words {
            "DERIVED FROM" => refers(Relation::DerivedFrom, kind),
            "CHARACTERIZED BY" => refers(Relation::CharacterizedBy, Package),
            "BEHAVIOUR" => refers(Relation::Behaviours, Behaviour),
            "PARAMETERS" => refers(Relation::Mentions(Parameter), Parameter),
            "GROUP ELEMENTS" => refers(Relation::GroupElements, Attribute),
            "ATTRIBUTE" | "WITH ATTRIBUTE" => refers(Relation::Attribute, Attribute),
            "ACTIONS" => self.qualified(input, Relation::Actions, Action, Parameter),
            "NOTIFICATIONS" => self.qualified(input, Relation::Notifications, Notification, Parameter),
            "ATTRIBUTE GROUPS" => self.qualified(input, Relation::Mentions(AttributeGroup), AttributeGroup, Attribute),
            "ATTRIBUTES" => list(",", |input| self.attribute_use(input)).map(Clause::Attributes).parse(input),
            "CONDITIONAL PACKAGES" => {
                let package = |input| reference(input, Package, self.inline);
                let conditional = (package, token("PRESENT IF"), of_kind(TokenKind::Prose, "a condition"));
                list(",", conditional.map(|(label, (), condition)| (label, condition)))
                    .map(Clause::ConditionalPackages)
                    .parse(input)
            }
            "WITH REPLY SYNTAX" => type_reference.map(|syntax| Clause::Syntax(SyntaxRole::Reply, syntax)).parse(input),
            "WITH ATTRIBUTE SYNTAX" | "WITH SYNTAX" | "WITH INFORMATION SYNTAX" => {
                let (rest, syntax) = type_reference(input)?;
                let field = (word, |input| reference(input, Attribute, self.inline));
                let (rest, fields) = after("AND ATTRIBUTE IDS", list(",", field)).parse(rest)?;
                if let Some(fields) = fields {
                    self.clauses.push(Clause::AttributeIds(fields));
                }
                Ok((rest, Clause::Syntax(SyntaxRole::Main, syntax)))
            }
            "MATCHES FOR" => separated_list1(token(","), cut(word)).map(Clause::MatchesFor).parse(input),
            "CONTEXT" => {
                let (rest, context) = context(input)?;
                if context == ParameterContext::Field {
                    self.clauses.push(Clause::Other(format!(
                        "CONTEXT {}",
                        input.span_to(rest).text().replace(char::is_whitespace, "")
                    )));
                }
                Ok((rest, Clause::Context(context)))
            }
            "DESCRIPTION" | "DEFINED AS" => {
                let is_behaviour = kind == Behaviour;
                let description = |text| Clause::Other(format!("DESCRIPTION {}", prose_on_one_line(&text)));
                of_kind(TokenKind::Prose, "its text")
                    .map(|text| if is_behaviour { Clause::DefinedAs(text) } else { description(text) })
                    .parse(input)
            }
            "SUBORDINATE OBJECT CLASS" => self
                .bound_class(input)
                .map(|(rest, (class, and_subclasses))| (rest, Clause::Subordinate { class, and_subclasses })),
            "NAMED BY" => {
                let (rest, (class, and_subclasses)) = self.bound_class(token("SUPERIOR OBJECT CLASS")(input)?.0)?;
                Ok((rest, Clause::Superior { class, and_subclasses }))
            }
            "CREATE" | "DELETE" => self.create_or_delete(input, words == "CREATE"),
            "MODE CONFIRMED" => Ok((input, Clause::Confirmed)),
            "REGISTERED AS" => phrase(alt((group, value_extent))).map(Clause::Registered).parse(input),
            _ => Ok((input, Clause::Other(words.into()))),
        }
    }

    /// The modifiers and parameters after a name binding's `CREATE` or `DELETE`.
    fn create_or_delete<'a>(&mut self, input: Input<'a>, is_create: bool) -> Parsed<'a, Clause> {
        const REFERENCE: &str = "WITH-REFERENCE-OBJECT";
        const AUTOMATIC: &str = "WITH-AUTOMATIC-INSTANCE-NAMING";
        const ONLY_IF_EMPTY: &str = "ONLY-IF-NO-CONTAINED-OBJECTS";
        const DELETES_CONTAINED: &str = "DELETES-CONTAINED-OBJECTS";
        let mut rest = input;
        let mut modifiers = vec![];
        while [REFERENCE, AUTOMATIC, ONLY_IF_EMPTY, DELETES_CONTAINED].contains(&rest.text()) {
            modifiers.push(rest.text());
            (rest, _) = flag(rest.skip(1), ",");
        }
        let (rest, ()) = self.mentions(rest, if is_create { "CREATE" } else { "DELETE" }, Parameter)?;
        let has = |modifier| modifiers.contains(&modifier);
        let clause = if is_create {
            Clause::Create { names_automatically: has(AUTOMATIC), takes_reference: has(REFERENCE) }
        } else if has(ONLY_IF_EMPTY) {
            Clause::Delete(ContainedObjects::PreventDeletion)
        } else if has(DELETES_CONTAINED) {
            Clause::Delete(ContainedObjects::AreDeleted)
        } else {
            Clause::Delete(ContainedObjects::Unstated)
        };
        Ok((rest, clause))
    }

    /// A class in a name binding, and whether `AND SUBCLASSES` follows it.
    fn bound_class<'a>(&mut self, input: Input<'a>) -> Parsed<'a, (Label, bool)> {
        let (rest, class) = reference(input, Class, self.inline)?;
        let (rest, and_subclasses) = flag(rest, "AND SUBCLASSES");
        Ok((rest, (class, and_subclasses)))
    }

    /// Reads a list of labels of `kind`. Each may be followed by labels of the kind `following`, as an action may be
    /// followed by its parameters.
    fn qualified<'a>(
        &mut self,
        input: Input<'a>,
        relation: Relation,
        kind: TemplateKind,
        following: TemplateKind,
    ) -> Parsed<'a, Clause> {
        let one = |input| {
            let (rest, label) = reference(input, kind, self.inline)?;
            self.mentions(rest, label.name.text(), following).map(|(rest, ())| (rest, label))
        };
        list(",", one).map(|labels| Clause::Refers(relation, labels)).parse(input)
    }

    /// Reads any number of labels of `kind` with no commas between them, such as an attribute's parameters.
    fn mentions<'a>(&mut self, mut input: Input<'a>, owner: &str, kind: TemplateKind) -> Parsed<'a, ()> {
        let mut labels = vec![];
        // A label followed by a property such as GET is not one of these. It is the next attribute of the list, and the
        // comma before it is missing.
        let is_mention = |input: Input<'a>| match input.kind() {
            TokenKind::Word => {
                !is_keyword(input)
                    && head(input).is_none_or(
                        |(_, head)| matches!(head, super::template::Head::Template(inline) if inline == kind),
                    )
            }
            other => other == TokenKind::Text || input.is("{"),
        };
        while is_mention(input) {
            let (rest, label) = reference(input, kind, self.inline)?;
            if PROPERTIES.contains(&rest.text()) {
                break;
            }
            labels.push(label);
            input = rest;
        }
        if !labels.is_empty() {
            self.clauses.push(Clause::Attached { owner: owner.into(), kind, labels });
        }
        Ok((input, ()))
    }

    fn attribute_use<'a>(&mut self, input: Input<'a>) -> Parsed<'a, AttributeUse> {
        let (mut rest, attribute) = reference(input, Attribute, self.inline)?;
        let mut found = AttributeUse {
            attribute,
            access: Access::default(),
            default: None,
            initial: None,
            permitted: None,
            required: None,
        };
        let name = found.attribute.name.clone();
        let owner = name.text();
        loop {
            let access = &mut found.access;
            let value = rest.skip(2);
            rest = match (rest.text(), rest.skip(1).text()) {
                ("DEFAULT", "VALUE") => self.initializer(value, owner, &mut found.default)?.0,
                ("INITIAL", "VALUE") => self.initializer(value, owner, &mut found.initial)?.0,
                ("PERMITTED", "VALUES") => {
                    let (rest, subset) = type_reference(value)?;
                    found.permitted = Some(subset);
                    rest
                }
                ("REQUIRED", "VALUES") => {
                    let (rest, subset) = type_reference(value)?;
                    found.required = Some(subset);
                    rest
                }
                (property, _) if PROPERTIES.contains(&property) => {
                    access.get |= matches!(property, "GET" | "GET-REPLACE");
                    access.replace |= matches!(property, "REPLACE" | "GET-REPLACE");
                    access.add |= matches!(property, "ADD" | "ADD-REMOVE");
                    access.remove |= matches!(property, "REMOVE" | "ADD-REMOVE");
                    access.reset |= property == "REPLACE-WITH-DEFAULT";
                    access.set_by_create |= property == "SET-BY-CREATE";
                    access.no_modify |= property == "NO-MODIFY";
                    rest.skip(1)
                }
                _ => return self.mentions(rest, owner, Parameter).map(|(rest, ())| (rest, found)),
            };
        }
    }

    fn initializer<'a>(&mut self, input: Input<'a>, owner: &str, slot: &mut Option<Initializer>) -> Parsed<'a, ()> {
        let (rest, initializer) = match flag(input, "DERIVATION RULE") {
            (rule, true) => {
                let (rest, behaviour) = reference(rule, Behaviour, self.inline)?;
                self.clauses.push(Clause::Attached { owner: owner.into(), kind: Behaviour, labels: vec![behaviour] });
                (rest, Initializer::Derived)
            }
            _ if input.kind() == TokenKind::Word && input.skip(1).is(".") => {
                type_reference.map(Initializer::Value).parse(input)?
            }
            _ => phrase(value_extent).map(Initializer::Value).parse(input)?,
        };
        *slot = Some(initializer);
        Ok((rest, ()))
    }
}

/// Reads what follows `CONTEXT`: one of X.722's five keywords, or `Module.Type.field`.
fn context(input: Input<'_>) -> Parsed<'_, ParameterContext> {
    let (rest, _) = separated_list1(token("."), cut(word)).parse(input)?;
    let named = ParameterContext::NAMED.into_iter().find(|context| input.is(context.keyword()));
    Ok((rest, named.unwrap_or(ParameterContext::Field)))
}

/// Reads `Module.Type`, a type's name alone, or a built-in type of two words such as `OCTET STRING`.
fn type_reference(input: Input<'_>) -> Parsed<'_, Phrase> {
    let two_words = alt((token("OBJECT IDENTIFIER"), token("OCTET STRING"), token("BIT STRING")));
    phrase(alt((two_words, (word, after(".", word)).map(drop)))).parse(input)
}
