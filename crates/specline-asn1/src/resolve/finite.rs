//! Finds recursive types that have no finite value, such as `T ::= SEQUENCE { next T }`. One type in each such cycle is
//! marked as broken.

use specline_source::{Diagnostic, Topic};

use crate::{Extent, Kind, Schema, TypeId};

pub(super) fn break_endless_types(schema: &mut Schema, problems: &mut Vec<Diagnostic>) {
    let mut graph = Dependencies::of(schema);
    // For each node, the number of the last walk that visited it.
    let mut visited = vec![0; graph.needs.len()];
    let mut walk = 0;
    for start in 0..graph.needs.len() {
        while graph.waiting[start] > 0 {
            // A waiting node always needs another waiting node. So following those needs must end in a cycle.
            walk += 1;
            let mut node = start;
            while std::mem::replace(&mut visited[node], walk) != walk {
                node = graph.next(node);
            }
            let (shape, cause) = graph.blame(schema, node);
            problems.push(cause.clone());
            schema.shapes[shape] = Kind::Broken(cause);
            graph.mark_finite(node);
        }
    }
}

/// A graph of which types must contain a value of which others.
///
/// There is a node for each shape, and after those, one for each list type that may not be empty. A record is finite if
/// all that it needs is finite. A CHOICE is finite if any one alternative is.
struct Dependencies {
    needs: Vec<Vec<usize>>,
    needed_by: Vec<Vec<usize>>,
    /// For each node, how many more of its needs must be found finite before it is finite itself.
    waiting: Vec<usize>,
    /// The list types that have nodes of their own, in the order of those nodes.
    lists: Vec<TypeId>,
    /// Each type's node.
    nodes: Vec<usize>,
}

impl Dependencies {
    fn of(schema: &Schema) -> Self {
        let mut lists = vec![];
        let mut elements = vec![];
        let mut nodes = Vec::with_capacity(schema.types.len());
        for ty in (0..schema.types.len() as u32).map(TypeId) {
            match *schema.kind(ty) {
                Kind::List { element, .. }
                    if !schema[ty].constraints.is_empty() && !schema.sizes(ty, Extent::Known).contains(&0.into()) =>
                {
                    nodes.push(schema.shapes.len() + lists.len());
                    lists.push(ty);
                    elements.push(element);
                }
                _ => nodes.push(schema[ty].shape.0 as usize),
            }
        }
        let is_choice = |node: usize| matches!(schema.shapes.get(node), Some(Kind::Choice(_)));
        let of_shapes = schema.shapes.iter().enumerate().map(|(shape, kind)| {
            let needed = kind.members().iter().filter(|member| is_choice(shape) || !member.may_be_missing());
            needed.map(|member| nodes[member.ty.0 as usize]).collect()
        });
        let needs: Vec<Vec<usize>> = of_shapes.chain(elements.iter().map(|ty| vec![nodes[ty.0 as usize]])).collect();
        let mut needed_by = vec![vec![]; needs.len()];
        for (node, needs) in needs.iter().enumerate() {
            for &need in needs {
                needed_by[need].push(node);
            }
        }
        let waiting = (needs.iter().enumerate())
            .map(|(node, needs)| if is_choice(node) { needs.len().min(1) } else { needs.len() })
            .collect();
        let mut graph = Self { needs, needed_by, waiting, lists, nodes };
        for node in 0..graph.needs.len() {
            if graph.needs[node].is_empty() {
                graph.mark_finite(node);
            }
        }
        graph
    }

    /// Marks a node as finite, and then every node that was waiting only for it.
    fn mark_finite(&mut self, node: usize) {
        self.waiting[node] = 0;
        let mut finite = vec![node];
        while let Some(node) = finite.pop() {
            for &parent in &self.needed_by[node] {
                if self.waiting[parent] == 1 {
                    finite.push(parent);
                }
                self.waiting[parent] = self.waiting[parent].saturating_sub(1);
            }
        }
    }

    /// A node that `node` is still waiting for.
    fn next(&self, node: usize) -> usize {
        self.needs[node].iter().copied().find(|&need| self.waiting[need] > 0).unwrap_or(node)
    }

    /// For a node on a cycle, the shape to mark as broken and the error to report.
    fn blame(&self, schema: &Schema, node: usize) -> (usize, Diagnostic) {
        let (shape, span) = match node.checked_sub(schema.shapes.len()) {
            Some(list) => (schema[self.lists[list]].shape.0 as usize, &schema[self.lists[list]].span),
            None => {
                let members = schema.shapes[node].members();
                let next = self.next(node);
                let member = members.iter().find(|member| self.nodes[member.ty.0 as usize] == next);
                (node, &member.unwrap_or(&members[0]).span)
            }
        };
        let name = span.text().split_whitespace().next().unwrap_or_default();
        let error = Diagnostic::error(
            Topic::Meaning,
            span,
            format!("this type has no finite value: `{name}` always holds another"),
        );
        (
            shape,
            error.hint("make a component OPTIONAL, let a list be empty, or add an alternative that ends the recursion"),
        )
    }
}
