//! References to earlier lines, as functions that search what those lines sent and got.

use rustc_hash::FxHashSet;
use specline_asn1::{Earlier, Kind, Name, ResolvedSelector, Role, Schema, ShapeId, TypeId};
use specline_case::fit;

use super::asn1::{is_attribute_list, is_recent, is_structured};
use super::module::{Module, Section};
use super::syntax::{block, for_each, go_on_if, message};

/// How often a search enters a recursive type on one path.
const DEEPEST: usize = 2;

/// The way from a root down to a node.
#[derive(Clone, Default)]
pub(super) struct Trail {
    pub path: Vec<Name>,
    shapes: Vec<ShapeId>,
}

impl Trail {
    /// One step on, into a part of `ty`; none if that goes too deep into a recursive type.
    pub(super) fn further(&self, schema: &Schema, ty: TypeId, name: Option<&Name>) -> Option<Self> {
        let mut trail = self.clone();
        trail.path.extend(name.cloned());
        trail.shapes.push(schema[ty].shape);
        (self.shapes.iter().filter(|&&shape| shape == schema[ty].shape).count() < DEEPEST).then_some(trail)
    }

    /// Whether `selector` may mean the node of type `ty` at its end, or one under that.
    pub(super) fn may_lead_to(&self, schema: &Schema, ty: TypeId, selector: &ResolvedSelector) -> bool {
        let (path, segments) = (&self.path, &selector.segments);
        if selector.anchored || selector.matches(path) {
            return selector.matches(path) || segments.starts_with(path);
        }
        let is_named = |name: &Name| segments[..segments.len() - 1].contains(name);
        let (mut seen, mut pending) = (FxHashSet::default(), vec![(path.last(), ty)]);
        while let Some((name, ty)) = pending.pop() {
            match schema.kind(ty) {
                Kind::Open if name.is_some_and(is_named) => return true,
                Kind::Open => pending.extend(schema.column_types(ty).map(|ty| (None, ty))),
                _ if !seen.insert(schema[ty].shape) => {}
                Kind::List { element, .. } => pending.push((name, *element)),
                kind if kind.members().iter().any(|member| Some(&member.name) == segments.last()) => return true,
                kind => pending.extend(kind.members().iter().map(|member| (Some(&member.name), member.ty))),
            }
        }
        false
    }
}

/// What a search collects.
#[derive(Clone, Copy)]
enum Sought {
    Values(TypeId),
    Names,
}

impl Module<'_> {
    /// A variable with the values of `ty` that a reference finds, whose number meets `condition`.
    pub(super) fn found(&mut self, ty: TypeId, reference: &Earlier, condition: &str) -> Option<String> {
        self.search(reference, Sought::Values(ty), condition)
    }

    /// The name that a reference after `AT` means.
    pub(super) fn found_name(&mut self, reference: &Earlier) -> Option<String> {
        if !reference.is_whole_line() {
            let name = format!("{}[0]", self.search(reference, Sought::Names, "== 1")?);
            self.preparations.extend(reference.is_reply.then(|| format!("f_named_in_reply({name});")));
            return Some(name);
        }
        let line = self.line_of(reference)?;
        let name = format!("vc_progress.lines[{line}].instance");
        self.preparations
            .push(go_on_if(&format!("f_resolves({line}, ispresent({name}), {})", message(&reference.spelling))));
        Some(name)
    }

    fn line_of(&self, reference: &Earlier) -> Option<usize> {
        self.forms.iter().position(|form| form.label.as_ref() == Some(&reference.label))
    }

    fn search(&mut self, reference: &Earlier, sought: Sought, condition: &str) -> Option<String> {
        let line = self.line_of(reference)?;
        let form = self.forms[line].clone();
        let (root, part) = if reference.is_reply { (form.reply?, "got") } else { (form.syntax?, "sent") };
        let walk = self.walk(&reference.selector, sought, root, "v_root", &Trail::default());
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
            go_on_if(&format!("f_resolves({line}, lengthof({found}) {condition}, {})", message(&reference.spelling))),
        ]);
        Some(found)
    }

    /// The statements that add to `v_found` what the selector means at or under `place`.
    fn walk(
        &mut self,
        selector: &ResolvedSelector,
        sought: Sought,
        ty: TypeId,
        place: &str,
        trail: &Trail,
    ) -> Vec<String> {
        let schema = &self.model.schema;
        if selector.matches(&trail.path) {
            return self.collect(sought, ty, place).unwrap_or_default();
        } else if !trail.may_lead_to(schema, ty, selector) {
            return vec![];
        }
        let (kind, index) = (schema.kind(ty), format!("i_{}", trail.shapes.len()));
        if let Kind::List { element, .. } = *kind {
            let inner = trail.further(schema, ty, None);
            let inner = inner.map(|trail| self.walk(selector, sought, element, &format!("{place}[{index}]"), &trail));
            return Vec::from_iter(
                inner.filter(|inner| !inner.is_empty()).map(|inner| for_each(&index, place, &inner)),
            );
        }
        let in_member = |member: &specline_asn1::Component| {
            let (trail, name) = (trail.further(schema, ty, Some(&member.name))?, self.types.member(ty, &member.name)?);
            let part = if is_attribute_list(schema, ty) { "v_attribute".into() } else { format!("{place}.{name}") };
            let inner =
                Some(self.walk(selector, sought, member.ty, &part, &trail)).filter(|inner| !inner.is_empty())?;
            Some(match kind {
                _ if is_attribute_list(schema, ty) => {
                    let id = self.oid(self.model[self.attribute_of(ty, &member.name)?.1.attribute].head.known_oid()?);
                    let (own, decoder) = (self.types.name(member.ty, &name), self.decoder(member.ty, &name));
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

    fn collect(&mut self, sought: Sought, source: TypeId, place: &str) -> Option<Vec<String>> {
        let schema = &self.model.schema;
        let Sought::Values(mut ty) = sought else { return self.collect_name(source, place, 0) };
        let (last, mut statements) = (self.variable(), vec![]);
        let mut target = format!("v_found[{last}]");
        for name in fit(schema, ty, source)? {
            target += &format!(".{}", self.types.member(ty, &name)?);
            ty = schema.kind(ty).member(&name)?.ty;
        }
        statements.push(format!("var integer {last} := lengthof(v_found);"));
        statements.extend(self.assignment((ty, &target), (source, place), &Trail::default())?);
        Some(statements)
    }

    fn collect_name(&mut self, ty: TypeId, place: &str, depth: usize) -> Option<Vec<String>> {
        let schema = &self.model.schema;
        let element = |ty| schema.kind(ty).element();
        if schema[ty].role == Some(Role::DistinguishedName) {
            let assertion = element(element(ty)?)?;
            let [id, value, ..] = schema.kind(assertion).members() else { return None };
            let (id, value) = (self.types.member(assertion, &id.name)?, self.types.member(assertion, &value.name)?);
            let (name, step) = (self.variable(), format!("{place}[i][0]"));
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

    /// Copies a value between types that are alike. TTCN-3 tools refuse that in one step where their names differ.
    fn assignment(
        &mut self,
        (ty, target): (TypeId, &str),
        (source, place): (TypeId, &str),
        trail: &Trail,
    ) -> Option<Vec<String>> {
        let (schema, kind) = (&self.model.schema, self.model.schema.kind(ty));
        if schema[ty].shape == schema[source].shape || !is_structured(kind) {
            let value = match (kind, schema.kind(source)) {
                (&Kind::Text(own), &Kind::Text(other))
                    if own != other || self.types.limits(ty) != self.types.limits(source) =>
                {
                    let is_wide = own.has('é') || is_recent(own);
                    format!("{}(unichar2oct({place}))", if is_wide { "oct2unichar" } else { "oct2char" })
                }
                // Ranges that do not meet would be an error to the compiler, and not a mismatch when the case runs.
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
            statements.extend(names.map(|(own, other)| format!("if ({place} == {other}) {{ {target} := {own}; }}")));
        }
        for (member, other) in kind.members().iter().zip(schema.kind(source).members()) {
            let Some(name) = self.types.member(ty, &member.name) else { continue };
            let (target, place) = (format!("{target}.{name}"), format!("{place}.{name}"));
            let is_choice = matches!(kind, Kind::Choice(_));
            statements.extend((!is_choice && self.types.is_optional(member)).then(|| format!("{target} := omit;")));
            let inner = self.types.member(source, &other.name).and(self.assignment(
                (member.ty, &target),
                (other.ty, &place),
                &trail,
            ));
            let test = if is_choice { "ischosen" } else { "ispresent" };
            statements.extend(inner.map(|inner| block(&format!("if ({test}({place}))"), &inner)));
        }
        Some(statements)
    }
}
