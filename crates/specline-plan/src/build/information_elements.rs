//! Builds a list of information elements as a record: a node for each element, which is optional unless the element is
//! mandatory.

use num_bigint::BigInt;
use specline_asn1::{ElementList, End, Extent, InformationElement, Integers, Name, TypeId};
use specline_source::{Diagnostic, Outcome, Topic};

use super::{Builder, Context, NoValue, NoValueCause, NodeOutcome};
use crate::tree::{Node, Shape};

impl Builder<'_> {
    /// Builds a list of information elements. `None` if it is to be built as any other list: a line that expects an
    /// error may choose the elements by their identifiers, in any number and order.
    pub(super) fn information_elements(
        &mut self,
        ty: TypeId,
        element_type: TypeId,
        list: &ElementList<'_>,
        context: &Context,
    ) -> Outcome<Option<Result<Node, NoValue>>> {
        let model = self.model;
        let schema = &model.schema;
        let mark = self.log.len();
        self.path.push(list.key.name.clone());
        let identifiers = self.given_values(list.key.ty, &Context::default(), None);
        self.path.pop();
        let identifiers = identifiers?.and_then(Result::ok).zip(self.clause_since(mark));
        if identifiers.is_some() && self.form.expects_error() {
            return Ok(None);
        }
        if let Some((Node { shape: Shape::Leaf(domain), .. }, clause)) = &identifiers {
            let listed = list.elements.iter().filter(|element| domain.pick_of(model, element.id).is_some()).count();
            if *domain.size() > listed.into() {
                self.decide(|builder| {
                    format!(
                        "holds no element that its object set lacks, though ({}) names one",
                        builder.clauses[*clause].inside
                    )
                });
            }
        }
        let mut elements = vec![];
        for (rank, element) in list.elements.iter().enumerate() {
            let stated = element.name.and_then(|name| self.row_presence(name));
            let (stated, is_named) = match &identifiers {
                Some((Node { shape: Shape::Leaf(domain), .. }, clause)) => match domain.pick_of(model, element.id) {
                    Some(_) => (stated, true),
                    None => (Some((false, *clause)), false),
                },
                _ => (stated, false),
            };
            if let Some((false, clause)) = stated {
                if element.is_mandatory && !self.form.expects_error() {
                    let why = NoValueCause::LacksElement(clause, list.name(schema, rank));
                    return Ok(Some(Err(self.lack(why))));
                }
                continue;
            }
            let is_demanded = element.is_mandatory || stated.is_some();
            let needs_naming = !is_demanded && !is_named && self.settings.others_absent;
            if needs_naming && !self.clauses.may_name(element.name.unwrap_or(&Name::default()), element_type) {
                continue;
            }
            let mark = self.log.len();
            match self.information_element(ty, element_type, list, element, context)? {
                Ok(_) if needs_naming && !self.has_clause_since(mark) => self.log.truncate(mark),
                Ok(node) if is_demanded => elements.push(node),
                Ok(node) => elements.push(Node::new(self.tree, element_type, Shape::Optional(Box::new(node)))),
                Err(lack) if is_demanded => return Ok(Some(Err(lack))),
                Err(lack) => {
                    self.log.truncate(mark);
                    self.left_out(Some(&list.name(schema, rank).into()), &lack);
                }
            }
        }
        self.sized(ty, elements, context).map(Some)
    }

    fn information_element(
        &mut self,
        list_type: TypeId,
        ty: TypeId,
        list: &ElementList<'_>,
        element: &InformationElement<'_>,
        context: &Context,
    ) -> NodeOutcome {
        self.charge(1)?;
        let inner = self.context_of_part(list_type, context, None);
        self.unfolding(ty, |builder| builder.record(ty, &inner, Some((list.key, element.id))))
    }

    /// The list of these elements, with the lengths that its type and its `SIZE` clause permit.
    fn sized(&mut self, ty: TypeId, mut elements: Vec<Node>, context: &Context) -> NodeOutcome {
        let schema = &self.model.schema;
        let given = self.given_sizes(ty, context)?;
        let permitted = match &given {
            Some((sizes, _)) => Integers::of(sizes.iter().map(|&size| BigInt::from(size))),
            None => schema.sizes(ty, Extent::Root).intersection(&schema.sizes_of(&context.inherited, Extent::Root)),
        };
        let is_optional = |node: &Node| matches!(node.shape, Shape::Optional(_));
        let fewest = BigInt::from(elements.iter().filter(|node| !is_optional(node)).count());
        let most = BigInt::from(elements.len());
        let sizes = permitted.intersection(&Integers::range(End::At(fewest.clone()), End::At(most.clone())));
        if sizes.is_empty() {
            let Some((_, clause)) = given else { return Ok(Err(self.lack(NoValueCause::Impossible))) };
            let possible = Integers::range(End::At(fewest), End::At(most));
            let message = format!(
                "the list `{}` cannot have this size: it holds {possible} information elements",
                self.path.join(".")
            );
            let hint = "it holds each mandatory element once; name another to add it, as in `(name PRESENT)`";
            return Err(Diagnostic::error(Topic::Meaning, &self.clauses[clause].inside.span(), message).hint(hint));
        }
        // Where the size decides every element, the space needs no condition for it.
        if sizes.least() == Some(&most) {
            let present = |node: Node| if let Shape::Optional(inner) = node.shape { *inner } else { node };
            elements = elements.into_iter().map(present).collect();
        } else if sizes.greatest() == Some(&fewest) {
            elements.retain(|node| !is_optional(node));
        }
        Ok(Ok(Node::new(self.tree, ty, Shape::Elements { elements, sizes })))
    }
}
