//! Draws an outline: as indented text, and as an SVG picture.

use std::fmt::Write;

use crate::Outline;

/// Draws the outline as a tree of indented text.
pub fn text(outline: &Outline) -> String {
    let mut out = String::new();
    write_text(outline, "", "", &mut out);
    out
}

/// `branch` goes before the node's first line, and `indent` before all later lines of its subtree.
fn write_text(node: &Outline, branch: &str, indent: &str, out: &mut String) {
    let count = node.count.as_ref().map(|count| format!("  [{count}]")).unwrap_or_default();
    let mut detail = node.detail.lines();
    let first = detail.next().map(|line| format!("  {line}")).unwrap_or_default();
    let _ = writeln!(out, "{branch}{}{first}{count}", node.label);
    let stem = if node.children.is_empty() { " " } else { "│" };
    for line in detail {
        let _ = writeln!(out, "{}", format!("{indent}{stem} {line}").trim_end());
    }
    for (index, child) in node.children.iter().enumerate() {
        let is_last = index + 1 == node.children.len();
        let (branch, below) = if is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        write_text(child, &format!("{indent}{branch}"), &format!("{indent}{below}"), out);
    }
}

const CHARACTER_WIDTH: usize = 8;
const BOX_HEIGHT: usize = 40;
const ROW_HEIGHT: usize = 48;
const GAP: usize = 36;
const MARGIN: usize = 12;
const LONGEST_LINE: usize = 60;

/// Draws the outline as an SVG picture of boxes, with the root on the left.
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

/// Escapes text for XML.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\'', "&apos;").replace('"', "&quot;")
}

/// Widens the column at each depth until it fits every box of this subtree.
fn measure(node: &Outline, depth: usize, widths: &mut Vec<usize>) {
    let [label, count, detail] = captions(node).map(|caption| caption.chars().count());
    widths.resize(widths.len().max(depth + 1), 0);
    widths[depth] = widths[depth].max(((label + 2 + count).max(detail) + 2) * CHARACTER_WIDTH);
    for child in &node.children {
        measure(child, depth + 1, widths);
    }
}

struct Picture {
    /// The width of the boxes at each depth.
    widths: Vec<usize>,
    /// How many rows the leaves drawn so far take.
    rows: usize,
    body: String,
}

impl Picture {
    /// Draws a subtree, and returns the y coordinate of the top of its root's box.
    fn place(&mut self, node: &Outline, depth: usize, left: usize) -> usize {
        let width = self.widths[depth];
        let right = left + width;
        let next_row = MARGIN + self.rows * ROW_HEIGHT;
        let child_tops: Vec<usize> =
            node.children.iter().map(|child| self.place(child, depth + 1, right + GAP)).collect();
        // A leaf takes the next row. Any other node is centred beside its children.
        let is_leaf = child_tops.is_empty();
        self.rows += usize::from(is_leaf);
        let top = child_tops.first().zip(child_tops.last()).map_or(next_row, |(first, last)| first.midpoint(*last));
        let middle = BOX_HEIGHT / 2;
        for child in child_tops {
            let _ = writeln!(self.body, r#"<path d="M{right} {}h{}V{}h{1}"/>"#, top + middle, GAP / 2, child + middle);
        }
        let class = if is_leaf { "leaf" } else { "node" };
        let [label, count, detail] = captions(node).map(|caption| escape(&caption));
        let inset = CHARACTER_WIDTH;
        let x = left + inset;
        // The baselines of the two lines of text. With no detail, the first line is centred in the box.
        let first = top + if node.detail.is_empty() { 25 } else { 17 };
        let second = top + 33;
        let _ = writeln!(
            self.body,
            r#"<rect class="{class}" x="{left}" y="{top}" width="{width}" height="{BOX_HEIGHT}" rx="5"/><text class="name" x="{x}" y="{first}">{label}</text><text class="count" x="{}" y="{first}">{count}</text><text class="detail" x="{x}" y="{second}">{detail}</text>"#,
            right - inset
        );
        top
    }
}
