//! What comes with the cases that a search has found: a traceability matrix, and a picture of the state machine.

use std::collections::BTreeMap;
use std::io::{self, Write};

use indexmap::IndexMap;
use itertools::Itertools;
use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::style::StyleAttr;
use layout::std_shapes::render::get_shape_size;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use specline_case::{Case, CaseId};
use specline_rules::{Diagram, Rules};

/// The name of the matrix in a plan's folder.
pub const MATRIX_FILE: &str = "traceability.md";
/// The name of the picture there.
pub const DIAGRAM_FILE: &str = "states.svg";

/// How many cases of a test a cell names.
const MOST_NAMED: usize = 3;
/// More arrows than this, with the same rules and the same end, are drawn as one.
const MOST_ARROWS_ALIKE: usize = 2;

/// Writes a Markdown table, with a row for each requirement of each rule and a column for each test. Each case comes
/// with the rules that it makes fire.
pub fn matrix(rules: &Rules, cases: impl Iterator<Item = (Vec<usize>, Case)>, out: &mut dyn Write) -> io::Result<()> {
    let mut tests: IndexMap<String, Vec<(usize, Vec<CaseId>)>> = IndexMap::new();
    for (fired, case) in cases {
        let cells = tests.entry(case.test.name.clone()).or_insert_with(|| vec![(0, vec![]); rules.headings().count()]);
        for rule in fired {
            let (count, named) = &mut cells[rule];
            named.extend((*count < MOST_NAMED).then(|| case.id(rules.model())));
            *count += 1;
        }
    }
    writeln!(out, "# Traceability\n\nThe cases of each test that make each rule fire.\n")?;
    writeln!(out, "| Requirement | Rule | Cases | {} |", tests.keys().map(|name| plain(name)).join(" | "))?;
    writeln!(out, "|---|---|---:|{}", "---|".repeat(tests.len()))?;
    let rows = rules.headings().enumerate().flat_map(|(rule, heading)| {
        heading.requirements.iter().map(Some).pad_using(1, |_| None).map(move |id| (id, rule, &heading.name))
    });
    for (id, rule, name) in rows.sorted_by_key(|&(id, ..)| (id.is_none(), id.map(|id| (id.len(), id)))) {
        let cell = |(count, named): &(usize, Vec<CaseId>)| {
            let more = (*count > named.len()).then(|| format!("and {} more", count - named.len()));
            named.iter().map(|id| format!("`{id}`")).chain(more).join(" ")
        };
        let total = match tests.values().map(|cells| cells[rule].0).sum() {
            0 => "**none**".to_owned(),
            total => usize::to_string(&total),
        };
        let cells = tests.values().map(|cells| cell(&cells[rule])).join(" | ");
        writeln!(out, "| {} | {} | {total} | {cells} |", id.map_or(String::new(), |id| plain(id)), plain(name))?;
    }
    Ok(())
}

/// Text that Markdown shows as it is.
fn plain(text: &str) -> String {
    let escaped = |c: char| match c {
        _ if c.is_control() => " ".to_owned(),
        _ if c.is_ascii_punctuation() && !matches!(c, '-' | '.' | ',' | '/') => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}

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
