//! Draws an outline: as indented text, and as an SVG picture.

use std::fmt::Write;

use quick_xml::escape::escape;

use crate::Outline;

/// The outline with a line to each node, and lines drawn between them.
pub fn text(outline: &Outline) -> String {
    fn draw(node: &Outline, branch: &str, indent: &str, out: &mut String) {
        let count = node.count.as_ref().map(|count| format!("  [{count}]")).unwrap_or_default();
        let mut detail = node.detail.lines();
        let first = detail.next().map(|line| format!("  {line}")).unwrap_or_default();
        let _ = writeln!(out, "{branch}{}{first}{count}", node.label);
        let _ = detail.try_for_each(|line| {
            writeln!(
                out,
                "{}",
                format!("{indent}{} {line}", if node.children.is_empty() { " " } else { "│" }).trim_end()
            )
        });
        for (index, child) in node.children.iter().enumerate() {
            let (branch, below) =
                if index + 1 < node.children.len() { ("├─ ", "│  ") } else { ("└─ ", "   ") };
            draw(child, &format!("{indent}{branch}"), &format!("{indent}{below}"), out);
        }
    }
    let mut out = String::new();
    draw(outline, "", "", &mut out);
    out
}

const CHARACTER_WIDTH: usize = 8;
const BOX_HEIGHT: usize = 40;
const ROW_HEIGHT: usize = 48;
const GAP: usize = 36;
const MARGIN: usize = 12;
const LONGEST_LINE: usize = 60;

/// The outline as boxes from left to right, the root first.
pub fn svg(outline: &Outline) -> String {
    let mut widths = vec![];
    measure(outline, 0, &mut widths);
    let mut picture = Picture { widths, rows: 0, body: String::new() };
    picture.place(outline, 0, MARGIN);
    let width = picture.widths.iter().map(|width| width + GAP).sum::<usize>() - GAP + 2 * MARGIN;
    let height = picture.rows * ROW_HEIGHT - (ROW_HEIGHT - BOX_HEIGHT) + 2 * MARGIN;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="monospace" font-size="13">
<style>path{{fill:none;stroke:#8c959f}} .node{{fill:#f6f8fa;stroke:#57606a}} .leaf{{fill:#ddf4ff;stroke:#0969da}} .name{{font-weight:bold;fill:#1f2328}} .detail{{fill:#424a53}} .count{{fill:#953800;text-anchor:end}}</style>
<rect width="100%" height="100%" fill="#fff"/>
{}</svg>
"##,
        picture.body
    )
}

/// A node's name, its count and its detail, each on one line of bounded length.
fn captions(node: &Outline) -> [String; 3] {
    let fitted = |text: &str| {
        let mut characters =
            text.chars().map(|c| if c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}') { ' ' } else { c });
        let shown: String = characters.by_ref().take(LONGEST_LINE).collect();
        if characters.next().is_some() { shown + "…" } else { shown }
    };
    [
        fitted(&node.label),
        fitted(&node.count.as_ref().map(ToString::to_string).unwrap_or_default()),
        fitted(&node.detail),
    ]
}

fn measure(node: &Outline, depth: usize, widths: &mut Vec<usize>) {
    let [label, count, detail] = captions(node).map(|caption| caption.chars().count());
    widths.resize(widths.len().max(depth + 1), 0);
    widths[depth] = widths[depth].max(((label + 2 + count).max(detail) + 2) * CHARACTER_WIDTH);
    node.children.iter().for_each(|child| measure(child, depth + 1, widths));
}

struct Picture {
    /// Of the boxes at each depth.
    widths: Vec<usize>,
    rows: usize,
    body: String,
}

impl Picture {
    /// Draws a subtree, and gives the top of its root's box.
    fn place(&mut self, node: &Outline, depth: usize, left: usize) -> usize {
        let (width, next_row) = (self.widths[depth], MARGIN + self.rows * ROW_HEIGHT);
        let tops: Vec<usize> =
            node.children.iter().map(|child| self.place(child, depth + 1, left + width + GAP)).collect();
        self.rows += usize::from(tops.is_empty());
        let top = tops.first().zip(tops.last()).map_or(next_row, |(first, last)| first.midpoint(*last));
        let (right, middle, class) = (left + width, BOX_HEIGHT / 2, if tops.is_empty() { "leaf" } else { "node" });
        for child in tops {
            let _ = writeln!(self.body, r#"<path d="M{right} {}h{}V{}h{1}"/>"#, top + middle, GAP / 2, child + middle);
        }
        let ([label, count, detail], inset) = (captions(node).map(escape), CHARACTER_WIDTH);
        let (x, first, second) = (left + inset, top + if node.detail.is_empty() { 25 } else { 17 }, top + 33);
        let _ = writeln!(
            self.body,
            r#"<rect class="{class}" x="{left}" y="{top}" width="{width}" height="{BOX_HEIGHT}" rx="5"/><text class="name" x="{x}" y="{first}">{label}</text><text class="count" x="{}" y="{first}">{count}</text><text class="detail" x="{x}" y="{second}">{detail}</text>"#,
            right - inset
        );
        top
    }
}
