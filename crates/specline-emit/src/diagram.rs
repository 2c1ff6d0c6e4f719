//! A picture of the state machine that a plan's rules describe.

use std::collections::BTreeMap;
use std::io::{self, Write};

use itertools::Itertools;
use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::style::StyleAttr;
use layout::std_shapes::render::get_shape_size;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use specline_search::Diagram;

/// The name of the picture in a plan's folder.
pub const DIAGRAM_FILE: &str = "states.svg";

/// More arrows than this, with the same rules and the same end, are drawn as one.
const MOST_ARROWS_ALIKE: usize = 2;

/// Draws a box for each state, which lists the rules that stay in it, and an arrow for those that lead to another.
pub fn diagram(diagram: &Diagram, out: &mut dyn Write) -> io::Result<()> {
    // The library's own labels have this size, and it would list two sizes in the order of a hash table.
    const FONT_SIZE: usize = 15;
    let (direction, mut svg) = (Orientation::TopToBottom, SVGWriter::new());
    let style = |fill: &str, width| StyleAttr::new(Color::fast("black"), width, Some(Color::fast(fill)), 8, FONT_SIZE);
    let lines =
        |names: &mut dyn Iterator<Item = String>| names.map(|name| name.replace(char::is_control, " ")).join("\n");
    let mut graph = VisualGraph::new(direction);
    let add_box = |graph: &mut VisualGraph, text: String, look| {
        let shape = ShapeKind::new_box(&text);
        let size = get_shape_size(direction, &shape, FONT_SIZE, false);
        graph.add_node(Element::create(shape, look, direction, size))
    };
    let node = |(state, name): (usize, &String)| {
        let staying = diagram.transitions.get(&(state, state)).into_iter().flatten().map(|rule| format!("↻ {rule}"));
        let title = if state == 0 { format!("{} = {name}", diagram.subject) } else { name.clone() };
        add_box(
            &mut graph,
            lines(&mut [title].into_iter().chain(staying)),
            style(if state == 0 { "gold" } else { "lightblue" }, 2),
        )
    };
    let nodes = diagram.states.iter().enumerate().map(node).collect_vec();
    let mut sources: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    diagram
        .transitions
        .iter()
        .filter(|((from, to), _)| from != to)
        .for_each(|((from, to), rules)| sources.entry((*to, rules)).or_default().push(*from));
    for ((to, rules), sources) in sources {
        let starts = match sources.len() > MOST_ARROWS_ALIKE {
            true => vec![add_box(
                &mut graph,
                lines(
                    &mut ["from any of".into()]
                        .into_iter()
                        .chain(sources.iter().map(|&from| diagram.states[from].clone())),
                ),
                style("white", 1),
            )],
            false => sources.iter().map(|&from| nodes[from]).collect(),
        };
        starts
            .into_iter()
            .for_each(|start| graph.add_edge(Arrow::simple(&lines(&mut rules.iter().cloned())), start, nodes[to]));
    }
    graph.do_it(false, false, false, &mut svg);
    out.write_all(svg.finalize().as_bytes())
}
