//! Translates references to earlier lines. Each becomes a TTCN-3 function that searches what the line sent or received.

use rustc_hash::FxHashSet;
use specline_asn1::{Earlier, Kind, Name, ResolvedSelector, Role, Schema, ShapeId, TypeId};
use specline_case::fit;

use super::asn1::{is_attribute_list, is_newer_than_2002, is_structured};
use super::module::{ModuleBuilder, Section};
use super::syntax::{block, for_each, message, return_unless};
use super::value::ber_contents;

/// How many times a search may enter the same recursive type on one path.
const DEEPEST: usize = 2;

/// The path from the root of a type down to a node, with the types on the way.
#[derive(Clone, Default)]
pub(super) struct TypePath {
    pub path: Vec<Name>,
    shapes: Vec<ShapeId>,
}

impl TypePath {
    /// Extends the path into a member or element of `ty`. Returns `None` if that goes too deep into a recursive type.
    pub(super) fn further(&self, schema: &Schema, ty: TypeId, name: Option<&Name>) -> Option<Self> {
        if self.shapes.iter().filter(|&&shape| shape == schema[ty].shape).count() >= DEEPEST {
            return None;
        }
        let mut trail = self.clone();
        trail.path.extend(name.cloned());
        trail.shapes.push(schema[ty].shape);
        Some(trail)
    }

    /// Whether `selector` may match the node at the end of this path, whose type is `ty`, or a node below it.
    pub(super) fn may_lead_to(&self, schema: &Schema, ty: TypeId, selector: &ResolvedSelector) -> bool {
        let path = &self.path;
        let segments = &selector.segments;
        if selector.anchored || selector.matches(path) {
            return selector.matches(path) || segments.starts_with(path);
        }
        let is_named = |name: &Name| segments[..segments.len() - 1].contains(name);
        let mut seen = FxHashSet::default();
        let mut pending = vec![(path.last(), ty)];
        while let Some((name, ty)) = pending.pop() {
            match schema.kind(ty) {
                Kind::Open if name.is_some_and(is_named) => return true,
                Kind::Open => pending.extend(schema.column_types(ty).map(|ty| (None, ty))),
                _ if !seen.insert(schema[ty].shape) => {}
                _ if let Some(inner) = schema.inner_level(ty) => pending.push((name, inner)),
                kind if kind.members().iter().any(|member| Some(&member.name) == segments.last()) => return true,
                kind => pending.extend(kind.members().iter().map(|member| (Some(&member.name), member.ty))),
            }
        }
        false
    }
}

/// What a search collects: values of a type, or the names of objects.
#[derive(Clone, Copy)]
enum Sought {
    Values(TypeId),
    Names,
}

impl ModuleBuilder<'_> {
    /// The name of a variable that holds the list of values that a reference finds. The line goes on only if the length
    /// of the list meets `condition`, such as `== 1`.
    pub(super) fn found(&mut self, ty: TypeId, reference: &Earlier, condition: &str) -> Option<String> {
        self.search(reference, Sought::Values(ty), condition)
    }

    /// An expression for the object name that a reference after `AT` finds.
    pub(super) fn found_name(&mut self, reference: &Earlier) -> Option<String> {
        if !reference.is_whole_line() {
            let name = format!("{}[0]", self.search(reference, Sought::Names, "== 1")?);
            if reference.is_reply {
                self.preparations.push(format!("f_named_in_reply({name});"));
            }
            return Some(name);
        }
        let line = self.line_of(reference)?;
        let name = format!("vc_progress.lines[{line}].instance");
        self.preparations
            .push(return_unless(&format!("f_resolves({line}, ispresent({name}), {})", message(&reference.spelling))));
        Some(name)
    }

    fn line_of(&self, reference: &Earlier) -> Option<usize> {
        self.forms.iter().position(|form| form.label.as_ref() == Some(&reference.label))
    }

    fn search(&mut self, reference: &Earlier, sought: Sought, condition: &str) -> Option<String> {
        let line = self.line_of(reference)?;
        let form = self.forms[line].clone();
        let (root, part) = if reference.is_reply { (form.reply?, "got") } else { (form.syntax?, "sent") };
        let walk = self.walk(&reference.selector, sought, root, "v_root", &TypePath::default());
        if walk.is_empty() {
            return None;
        }
        let element = match sought {
            Sought::Values(ty) => self.types.name(ty, &reference.spelling),
            Sought::Names => "CmisName".into(),
        };
        let list = self.define(Section::Codecs, &format!("type record of {element}"), &format!("found_{element}"), ";");
        let hint = form.operation.name(self.model);
        let opening = [
            format!("var {list} v_found := {{ }};"),
            format!(
                "if (not (ispresent(p_line.{part}) and match(p_line.{part}, {}))) {{ return v_found; }}",
                self.well_formed(root, hint)
            ),
            format!("var {} v_root := {}(p_line.{part});", self.types.name(root, hint), self.decoder(root, hint)),
        ];
        let body = block(
            &format!("(LineRecord p_line) return {list}"),
            &[&opening[..], &walk, &["return v_found;".into()]].concat(),
        );
        let finder = self.define(Section::Steps, "function", &format!("f_find_{}", reference.spelling), &body);
        let found = self.variable();
        self.preparations.extend([
            format!("var {list} {found} := {finder}(vc_progress.lines[{line}]);"),
            return_unless(&format!(
                "f_resolves({line}, lengthof({found}) {condition}, {})",
                message(&reference.spelling)
            )),
        ]);
        Some(found)
    }

    /// The statements that add to `v_found` every node which the selector matches, at or below the expression `place`.
    fn walk(
        &mut self,
        selector: &ResolvedSelector,
        sought: Sought,
        ty: TypeId,
        place: &str,
        trail: &TypePath,
    ) -> Vec<String> {
        let schema = &self.model.schema;
        if selector.matches(&trail.path) {
            return self.collect(sought, ty, place).unwrap_or_default();
        }
        if !trail.may_lead_to(schema, ty, selector) {
            return vec![];
        }
        let kind = schema.kind(ty);
        let index = format!("i_{}", trail.shapes.len());
        if let Kind::List { element, .. } = *kind {
            let Some(trail) = trail.further(schema, ty, None) else { return vec![] };
            let inner = self.walk(selector, sought, element, &format!("{place}[{index}]"), &trail);
            return if inner.is_empty() { vec![] } else { vec![for_each(&index, place, &inner)] };
        }
        if let Some(own) = ber_contents(schema, ty) {
            let Some(trail) = trail.further(schema, ty, None) else { return vec![] };
            let contents = self.variable();
            let inner = self.walk(selector, sought, own, &contents, &trail);
            if inner.is_empty() {
                return vec![];
            }
            let hint = schema.type_name(own);
            let octets = if let Kind::Octets = kind { place.to_owned() } else { format!("bit2oct({place})") };
            let decoded =
                format!("var {} {contents} := {}({octets});", self.types.name(own, hint), self.decoder(own, hint));
            let condition = format!("if (match({octets}, {}))", self.well_formed(own, hint));
            return vec![block(&condition, &[vec![decoded], inner].concat())];
        }
        let in_member = |member: &specline_asn1::Component| {
            let trail = trail.further(schema, ty, Some(&member.name))?;
            let name = self.types.member(ty, &member.name)?;
            let part = if is_attribute_list(schema, ty) { "v_attribute".into() } else { format!("{place}.{name}") };
            let inner = self.walk(selector, sought, member.ty, &part, &trail);
            if inner.is_empty() {
                return None;
            }
            Some(match kind {
                _ if is_attribute_list(schema, ty) => {
                    let id = self.oid(self.model[self.attribute_of(ty, &member.name)?.1.attribute].head.known_oid()?);
                    let own = self.types.name(member.ty, &name);
                    let decoder = self.decoder(member.ty, &name);
                    let inner = [vec![format!("var {own} {part} := {decoder}({place}[{index}].ber);")], inner].concat();
                    vec![for_each(&index, place, &[block(&format!("if ({place}[{index}].id == {id})"), &inner)])]
                }
                Kind::Choice(_) => vec![block(&format!("if (ischosen({part}))"), &inner)],
                _ if self.types.is_optional(member) => vec![block(&format!("if (ispresent({part}))"), &inner)],
                _ => inner,
            })
        };
        kind.members().iter().filter_map(in_member).flatten().collect()
    }

    /// The statements that append the value of the expression `place`, of type `source`, to `v_found`.
    fn collect(&mut self, sought: Sought, source: TypeId, place: &str) -> Option<Vec<String>> {
        let schema = &self.model.schema;
        let Sought::Values(mut ty) = sought else { return self.collect_name(source, place, 0) };
        let last = self.variable();
        let mut statements = vec![];
        let mut target = format!("v_found[{last}]");
        for name in fit(schema, ty, source)? {
            target += &format!(".{}", self.types.member(ty, &name)?);
            ty = schema.kind(ty).member(&name)?.ty;
        }
        statements.push(format!("var integer {last} := lengthof(v_found);"));
        statements.extend(self.assignment((ty, &target), (source, place), &TypePath::default())?);
        Some(statements)
    }

    fn collect_name(&mut self, ty: TypeId, place: &str, depth: usize) -> Option<Vec<String>> {
        let schema = &self.model.schema;
        let element = |ty| schema.kind(ty).element();
        if schema[ty].role == Some(Role::DistinguishedName) {
            let assertion = element(element(ty)?)?;
            let [id, value, ..] = schema.kind(assertion).members() else { return None };
            let id = self.types.member(assertion, &id.name)?;
            let value = self.types.member(assertion, &value.name)?;
            let name = self.variable();
            let step = format!("{place}[i][0]");
            return Some(vec![
                format!("var CmisName {name} := {{ }};"),
                for_each("i", place, &[format!("{name}[i] := {{ {step}.{id}, {step}.{value} }};")]),
                format!("v_found[lengthof(v_found)] := {name};"),
            ]);
        }
        let Kind::Choice(forms) = schema.kind(ty) else { return None };
        let in_form = forms.items.iter().filter(|_| depth < 5).filter_map(|form| {
            let part = format!("{place}.{}", self.types.member(ty, &form.name)?);
            Some(block(&format!("if (ischosen({part}))"), &self.collect_name(form.ty, &part, depth + 1)?))
        });
        Some(in_form.collect()).filter(|statements: &Vec<_>| !statements.is_empty())
    }

    /// The statements that copy a value between two types with the same structure. TTCN-3 tools refuse a plain
    /// assignment if the types' names differ, so it is copied part by part.
    fn assignment(
        &mut self,
        (ty, target): (TypeId, &str),
        (source, place): (TypeId, &str),
        trail: &TypePath,
    ) -> Option<Vec<String>> {
        let schema = &self.model.schema;
        let kind = self.model.schema.kind(ty);
        if schema[ty].shape == schema[source].shape || !is_structured(kind) {
            let value = match (kind, schema.kind(source)) {
                (&Kind::Text(own), &Kind::Text(other))
                    if own != other || self.types.limits(ty) != self.types.limits(source) =>
                {
                    let is_wide = own.has('é') || is_newer_than_2002(own);
                    format!("{}(unichar2oct({place}))", if is_wide { "oct2unichar" } else { "oct2char" })
                }
                // If the types have different limits, the assignment goes through an operation that changes nothing.
                // Otherwise disjoint ranges would be a compile error, and not a mismatch when the case runs.
                _ if self.types.limits(ty) == self.types.limits(source) => place.into(),
                (Kind::Integer(_), _) => format!("{place} + 0"),
                (Kind::Octets, _) => format!("{place} & ''O"),
                (Kind::Bits(_), _) => format!("{place} & ''B"),
                _ => place.into(),
            };
            return Some(vec![format!("{target} := {value};")]);
        }
        let trail = trail.further(schema, ty, None)?;
        if let (&Kind::List { element, .. }, &Kind::List { element: other, .. }) = (kind, schema.kind(source)) {
            let index = format!("j_{}", trail.shapes.len());
            let each = self.assignment(
                (element, &format!("{target}[{index}]")),
                (other, &format!("{place}[{index}]")),
                &trail,
            )?;
            let emptied = self
                .types
                .limits(ty)
                .is_none_or(|sizes| sizes.contains(&0.into()))
                .then(|| format!("{target} := {{ }};"));
            return Some(emptied.into_iter().chain([for_each(&index, place, &each)]).collect());
        }
        let mut statements = vec![];
        for item in kind.named_numbers() {
            let names = self.types.member(ty, &item.name).zip(self.types.member(source, &item.name));
            if let Some((own, other)) = names {
                statements.push(format!("if ({place} == {other}) {{ {target} := {own}; }}"));
            }
        }
        for (member, other) in kind.members().iter().zip(schema.kind(source).members()) {
            let Some(name) = self.types.member(ty, &member.name) else { continue };
            let target = format!("{target}.{name}");
            let place = format!("{place}.{name}");
            let is_choice = matches!(kind, Kind::Choice(_));
            if !is_choice && self.types.is_optional(member) {
                statements.push(format!("{target} := omit;"));
            }
            let inner = self.types.member(source, &other.name).and(self.assignment(
                (member.ty, &target),
                (other.ty, &place),
                &trail,
            ));
            let test = if is_choice { "ischosen" } else { "ispresent" };
            if let Some(inner) = inner {
                statements.push(block(&format!("if ({test}({place}))"), &inner));
            }
        }
        Some(statements)
    }
}
