//! The grammar of blocks, which plans and scripts share: `PARALLEL { ... } AND { ... }` and `{ ... } WITHIN 5 s`.

use nom::Parser;
use nom::combinator::cut;
use specline_source::parse::{Parsed, after, expected, fatal, nested, token, unexpected};
use specline_source::{Diagnostic, Input, Topic};

use crate::notation::{Line, duration, starts_line};
use crate::{Enclosure, Phase};

/// How many lines of a case may run at the same time. Each takes a thread and an association.
pub const MOST_BRANCHES: usize = 100;

/// Whether a spec-line or a block begins here.
pub fn starts_part(input: Input<'_>) -> bool {
    input.is("{") || starts_line(input)
}

/// Reads a spec-line or a block, and adds its lines to `lines`. `line` reads one.
pub fn part<'a, L: AsMut<Line>>(
    input: Input<'a>,
    lines: &mut Vec<L>,
    line: &mut dyn FnMut(Input<'a>) -> Parsed<'a, L>,
) -> Parsed<'a, ()> {
    Reader { lines, line }.part(input).map(|(rest, _)| (rest, ()))
}

/// Each of its productions gives how many of the lines that it read may run at once.
struct Reader<'r, 'a, L> {
    lines: &'r mut Vec<L>,
    line: &'r mut dyn FnMut(Input<'a>) -> Parsed<'a, L>,
}

impl<'a, L: AsMut<Line>> Reader<'_, 'a, L> {
    fn part(&mut self, input: Input<'a>) -> Parsed<'a, usize> {
        let block = self.lines.len();
        // `PARALLEL` is a keyword only before a bracket, so a model may have a type of that name.
        let (rest, width) = match input.text() {
            "PARALLEL" if input.skip(1).is("{") => self.branches(input)?,
            "{" => self.body(input)?,
            _ => return (self.line)(input).map(|(rest, line)| (rest, (self.lines.push(line), 1).1)),
        };
        let (rest, within) = after("WITHIN", duration).parse(rest)?;
        match within {
            Some(within) => self.enclose(block, Enclosure::Deadline { block, within }),
            None if input.is("{") => {
                let hint = "a block is `{ ... } WITHIN 5 s`, or `PARALLEL { ... } AND { ... }`";
                return Err(fatal(unexpected(rest, "`WITHIN`").hint(hint)));
            }
            None => {}
        }
        Ok((rest, width))
    }

    fn branches(&mut self, input: Input<'a>) -> Parsed<'a, usize> {
        let (block, mut rest, mut width) = (self.lines.len(), input, 0);
        for branch in 0.. {
            let first = self.lines.len();
            let (next, own) = self.body(rest.skip(1))?;
            self.enclose(first, Enclosure::Branch { block, branch });
            (rest, width) = (next, width + own);
            if width > MOST_BRANCHES {
                let message = format!("more branches at once than the limit of {MOST_BRANCHES}");
                return Err(fatal(Diagnostic::error(Topic::Limit, &input.span(), message)));
            } else if branch == 0 && !rest.is("AND") {
                return Err(fatal(unexpected(rest, "`AND` and another branch")));
            } else if !rest.is("AND") {
                break;
            }
        }
        Ok((rest, width))
    }

    fn body(&mut self, input: Input<'a>) -> Parsed<'a, usize> {
        let (mut rest, ()) = cut(token("{")).parse(input)?;
        let (first, mut width) = (self.lines.len(), 0);
        while width == 0 || !rest.is("}") {
            rest = match rest.text() {
                ";" | "," => rest.skip(1),
                _ if starts_part(rest) => {
                    nested(|input| self.part(input)).map(|own| width = width.max(own)).parse(rest)?.0
                }
                _ if width == 0 => return cut(|input| expected(input, "a spec-line")).parse(rest),
                _ => {
                    let error = unexpected(rest, "a spec-line or `}`");
                    return Err(fatal(error.related(&input.span(), "inside this bracket")));
                }
            };
        }
        if let Some(line) = self.lines[first..].iter_mut().map(L::as_mut).find(|line| line.phase != Phase::Main) {
            let message = "SETUP and TEARDOWN lines stand outside all blocks";
            return Err(fatal(Diagnostic::error(Topic::Syntax, &line.name.span(), message)));
        }
        Ok((rest.skip(1), width))
    }

    fn enclose(&mut self, first: usize, enclosure: Enclosure) {
        self.lines[first..].iter_mut().for_each(|line| line.as_mut().nest.insert(0, enclosure));
    }
}
