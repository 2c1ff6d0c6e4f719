//! A picture of the state machine that a plan's rules describe.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::iter::once;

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

/// If more states than this lead to one state by the same rules, they are listed in a box with a single arrow.
const MOST_ARROWS_ALIKE: usize = 2;

/// The size of the layout library's own labels. With two sizes in use, it would write their styles in hash order, and
/// the file would differ from run to run.
const FONT_SIZE: usize = 15;

const DIRECTION: Orientation = Orientation::TopToBottom;

/// Draws the state machine as SVG. Each state is a box, which lists the rules that do not change the state. The other
/// rules label the arrows.
pub fn diagram(diagram: &Diagram, out: &mut dyn Write) -> io::Result<()> {
    let mut graph = VisualGraph::new(DIRECTION);
    let mut boxes = vec![];
    for (state, name) in diagram.states.iter().enumerate() {
        let is_initial = state == 0;
        let title = if is_initial { format!("{} = {name}", diagram.subject) } else { name.clone() };
        let staying = diagram.transitions.get(&(state, state)).into_iter().flatten().map(|rule| format!("↻ {rule}"));
        let fill = if is_initial { "gold" } else { "lightblue" };
        boxes.push(graph.add_node(text_box(&lines(once(title).chain(staying)), fill, 2)));
    }

    let mut sources: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (&(from, to), rules) in &diagram.transitions {
        if from != to {
            sources.entry((to, rules)).or_default().push(from);
        }
    }
    for ((to, rules), sources) in sources {
        let starts = if sources.len() > MOST_ARROWS_ALIKE {
            let names = sources.iter().map(|&from| diagram.states[from].as_str());
            vec![graph.add_node(text_box(&lines(once("from any of").chain(names)), "white", 1))]
        } else {
            sources.iter().map(|&from| boxes[from]).collect()
        };
        for start in starts {
            graph.add_edge(Arrow::simple(&lines(rules)), start, boxes[to]);
        }
    }

    let mut svg = SVGWriter::new();
    graph.do_it(false, false, false, &mut svg);
    out.write_all(svg.finalize().as_bytes())
}

fn text_box(text: &str, fill: &str, border_width: usize) -> Element {
    let style = StyleAttr::new(Color::fast("black"), border_width, Some(Color::fast(fill)), 8, FONT_SIZE);
    let shape = ShapeKind::new_box(text);
    let size = get_shape_size(DIRECTION, &shape, FONT_SIZE, false);
    Element::create(shape, style, DIRECTION, size)
}

/// Puts each text on a line of its own, with control characters replaced by spaces.
fn lines(texts: impl IntoIterator<Item: AsRef<str>>) -> String {
    texts.into_iter().map(|text| text.as_ref().replace(char::is_control, " ")).join("\n")
}
