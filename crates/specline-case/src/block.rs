//! The grammar of blocks, which plans and scripts share: `PARALLEL { ... } AND { ... }` and `{ ... } WITHIN 5 s`.

use nom::Parser;
use specline_source::parse::{Mistake, Parsed, after, fatal, group, nested, unexpected};
use specline_source::{Diagnostic, Input, TokenKind, Topic};

use crate::notation::{Line, duration, starts_line};
use crate::{Enclosure, Phase};

/// How many lines of a case may run at the same time. Each takes a thread and an association.
pub const MOST_BRANCHES: usize = 100;

/// Whether a spec-line or a block begins here.
pub fn starts_part(input: Input<'_>) -> bool {
    input.is("{") || starts_line(input)
}

/// Reads a spec-line or a block, and adds its lines to `lines`. `line` reads one spec-line. The first error ends it.
pub fn part<'a, L: AsMut<Line>>(
    input: Input<'a>,
    lines: &mut Vec<L>,
    line: &mut dyn FnMut(Input<'a>) -> Parsed<'a, L>,
) -> Parsed<'a, ()> {
    part_with(input, &mut StrictReader { lines, line })
}

/// Reads a spec-line or a block. `reader` reads the spec-lines, and decides whether to go on after an error.
///
/// Whatever the reader decides, this fails if a block is never closed or exceeds a limit.
pub fn part_with<'a>(input: Input<'a>, reader: &mut impl LineReader<'a>) -> Parsed<'a, ()> {
    let (rest, _) = BlockParser { reader }.part(input, false)?;
    Ok((rest, ()))
}

/// Reads and keeps the spec-lines that the grammar of blocks comes across.
pub trait LineReader<'a> {
    /// A spec-line, with whatever the reader keeps beside it.
    type Line: AsMut<Line>;

    /// The lines that have been read so far.
    fn lines(&mut self) -> &mut [Self::Line];

    /// Reads one spec-line, and adds it to the lines.
    fn read_line(&mut self, input: Input<'a>) -> Parsed<'a, ()>;

    /// Handles a syntax error in the text that begins at `start`. To go on, return a position after that text.
    fn recover(&mut self, _start: Input<'a>, failure: nom::Err<Mistake<'a>>, _is_in_block: bool) -> Parsed<'a, ()> {
        Err(failure)
    }

    /// Handles an error in a block's structure, after which no text has to be skipped. To go on, return `Ok`.
    fn report(&mut self, error: BlockError) -> Result<(), nom::Err<Mistake<'a>>> {
        Err(fatal(error.problem))
    }
}

/// An error in the structure of a block, such as a missing `WITHIN`.
pub struct BlockError {
    /// What is wrong.
    pub problem: Diagnostic,
    /// Whether later braces may be paired wrongly because of it.
    pub upsets_braces: bool,
}

/// A reader that stops at the first error.
struct StrictReader<'r, 'a, L> {
    lines: &'r mut Vec<L>,
    line: &'r mut dyn FnMut(Input<'a>) -> Parsed<'a, L>,
}

impl<'a, L: AsMut<Line>> LineReader<'a> for StrictReader<'_, 'a, L> {
    type Line = L;

    fn lines(&mut self) -> &mut [L] {
        self.lines
    }

    fn read_line(&mut self, input: Input<'a>) -> Parsed<'a, ()> {
        let (rest, line) = (self.line)(input)?;
        self.lines.push(line);
        Ok((rest, ()))
    }
}

/// Each production returns the width of what it read: how many of those lines may run at the same time.
struct BlockParser<'r, R> {
    reader: &'r mut R,
}

impl<'a, R: LineReader<'a>> BlockParser<'_, R> {
    fn part(&mut self, input: Input<'a>, is_in_block: bool) -> Parsed<'a, usize> {
        let block = self.reader.lines().len();
        // `PARALLEL` is a keyword only before a brace, so a model may have a type of that name.
        let (rest, width) = if input.is("{") {
            self.body(input)?
        } else if input.is("PARALLEL") && input.skip(1).is("{") {
            self.branches(input)?
        } else if is_misspelt_parallel(input) {
            let problem = unexpected(input, "`PARALLEL`").suggest(input.text(), ["PARALLEL"]);
            self.reader.report(BlockError { problem, upsets_braces: false })?;
            self.branches(input)?
        } else {
            let read = self.reader.read_line(input);
            let (rest, ()) = read.or_else(|failure| self.reader.recover(input, failure, is_in_block))?;
            return Ok((rest, 1));
        };
        match after("WITHIN", duration).parse(rest) {
            Ok((end, Some(within))) => {
                self.enclose(block, Enclosure::Deadline { block, within });
                Ok((end, width))
            }
            Ok((_, None)) if input.is("{") => {
                let hint = "a block is `{ ... } WITHIN 5 s`, or `PARALLEL { ... } AND { ... }`";
                let problem = missing_after_brace(rest, "`WITHIN`").hint(hint);
                self.reader.report(BlockError { problem, upsets_braces: rest.is("AND") })?;
                Ok((rest, width))
            }
            Ok((_, None)) => Ok((rest, width)),
            Err(failure) => {
                let (end, ()) = self.reader.recover(rest, failure, is_in_block)?;
                Ok((end, width))
            }
        }
    }

    /// `PARALLEL { ... } AND { ... }`
    fn branches(&mut self, input: Input<'a>) -> Parsed<'a, usize> {
        let block = self.reader.lines().len();
        let mut rest = input;
        let mut width = 0;
        for branch in 0.. {
            let opening = rest.skip(1);
            if !opening.is("{") {
                self.reader.report(BlockError { problem: unexpected(opening, "`{`"), upsets_braces: true })?;
                return Ok((opening, width));
            }
            let first = self.reader.lines().len();
            let (next, branch_width) = self.body(opening)?;
            self.enclose(first, Enclosure::Branch { block, branch });
            rest = next;
            width += branch_width;
            if width > MOST_BRANCHES {
                let message = format!("more branches at once than the limit of {MOST_BRANCHES}");
                return Err(fatal(Diagnostic::error(Topic::Limit, &input.span(), message)));
            }
            if !rest.is("AND") {
                if branch == 0 {
                    let problem = missing_after_brace(rest, "`AND` and another branch");
                    self.reader.report(BlockError { problem, upsets_braces: rest.is("{") })?;
                }
                break;
            }
        }
        Ok((rest, width))
    }

    /// `{ ... }`
    fn body(&mut self, opening: Input<'a>) -> Parsed<'a, usize> {
        let first = self.reader.lines().len();
        let mut rest = opening.skip(1);
        let mut width = 0;
        while !rest.is("}") {
            if rest.is(";") || rest.is(",") {
                rest = rest.skip(1);
                continue;
            }
            if starts_part(rest) {
                let (next, part_width) = nested(|input| self.part(input, true)).parse(rest)?;
                rest = next;
                width = width.max(part_width);
                continue;
            }
            let problem = if width == 0 {
                unexpected(rest, "a spec-line")
            } else {
                unexpected(rest, "a spec-line or `}`").related(&opening.span(), "inside this bracket")
            };
            if rest.is_empty() || rest.is("TEST") {
                return Err(fatal(problem));
            }
            width = width.max(1);
            if rest.is("AND") && rest.skip(1).is("{") {
                // The next branch begins here, so only the `}` of this one is missing.
                self.reader.report(BlockError { problem, upsets_braces: true })?;
                return Ok((rest, width));
            }
            rest = self.reader.recover(rest, fatal(problem), true)?.0;
        }
        if width == 0 {
            self.reader.report(BlockError { problem: unexpected(rest, "a spec-line"), upsets_braces: false })?;
        }
        self.check_phases(first)?;
        Ok((rest.skip(1), width))
    }

    /// Reports each SETUP or TEARDOWN line among the lines from index `first` on.
    fn check_phases(&mut self, first: usize) -> Result<(), nom::Err<Mistake<'a>>> {
        for index in first..self.reader.lines().len() {
            let line = self.reader.lines()[index].as_mut();
            if line.phase != Phase::Main {
                let message = "SETUP and TEARDOWN lines stand outside all blocks";
                let problem = Diagnostic::error(Topic::Syntax, &line.name.span(), message);
                self.reader.report(BlockError { problem, upsets_braces: false })?;
            }
        }
        Ok(())
    }

    /// Puts the lines from index `first` on into a block.
    fn enclose(&mut self, first: usize, enclosure: Enclosure) {
        for line in &mut self.reader.lines()[first..] {
            line.as_mut().nest.insert(0, enclosure);
        }
    }
}

/// Whether the text has the form `word { ... } AND`, in which the word can only be meant as `PARALLEL`.
fn is_misspelt_parallel(input: Input<'_>) -> bool {
    let opening = input.skip(1);
    opening.is("{") && input.kind() == TokenKind::Word && group(opening).is_ok_and(|(rest, ())| rest.is("AND"))
}

/// The error for something that must follow a block's `}`. It is shown on the line of that brace.
fn missing_after_brace(rest: Input<'_>, wanted: &str) -> Diagnostic {
    if rest.starts_line() && !rest.is_empty() {
        let message = format!("expected {wanted}, found the end of the line");
        return Diagnostic::error(Topic::Syntax, &rest.back().span(), message);
    }
    unexpected(rest, wanted)
}
