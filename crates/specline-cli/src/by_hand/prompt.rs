//! Takes lines from a terminal or from a pipe, and sends each as it comes.

use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::sync::atomic::Ordering;

use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{Behavior, CompletionType, Config, Editor};
use specline_command::{Console, Failure, counted};
use specline_load::LoadedInput;
use specline_runtime::interrupt::{self, PromptSignals};
use specline_runtime::target::{Destination, SIMULATOR};
use specline_source::{Dialect, MAX_FILE_BYTES, Phrase, SourceFile};

use super::completion::LineCompleter;
use super::history;
use super::sender::Sender;

const HISTORY_LINES: usize = 1000;
const HELP: &str = "\
Type a spec-line. It is sent at once, and what it changes stays changed.
  GET attribute [ON class] [AT /name]       GET EVERY ATTRIBUTE ON class
  SET attribute (value)                     ADD, REMOVE and RESET are alike
  ACTION action (selector value)...
  c: CREATE class (attribute value)...      DELETE class AT c
Tab completes a word. A `\\` at the end continues a line. `quit` or Ctrl-D ends.";

/// Sends the lines of standard input until it ends.
pub(crate) fn run(sender: &mut Sender<'_>, input: &LoadedInput, destination: &Destination) -> Result<(), Failure> {
    if io::stdin().is_terminal() { from_terminal(sender, input, destination) } else { from_pipe(sender) }
}

/// What a line of input is.
enum Typed {
    Nothing,
    Help,
    Quit,
    SpecLines,
}

impl Typed {
    fn of(text: &str) -> Self {
        match text.trim() {
            "help" | "?" => Self::Help,
            "quit" | "exit" => Self::Quit,
            _ if Phrase::lex(&SourceFile::new("", text), Dialect::Plan).input().is_empty() => Self::Nothing,
            _ => Self::SpecLines,
        }
    }
}

/// Reads lines with `next` up to one that does not end in `\`, and joins them. `next` is told whether its line is a
/// continuation. `None` if the input ends first.
fn joined<E>(mut next: impl FnMut(bool) -> Result<Option<String>, E>) -> Result<Option<String>, E> {
    let mut text = String::new();
    while let Some(line) = next(!text.is_empty())? {
        let Some(start) = line.trim_end().strip_suffix('\\') else { return Ok(Some(text + line.trim_end())) };
        text.extend([start, "\n"]);
    }
    if !text.is_empty() {
        Console::say("warning: the input ends in the middle of a line, which is not sent");
    }
    Ok(None)
}

fn from_terminal(sender: &mut Sender<'_>, input: &LoadedInput, destination: &Destination) -> Result<(), Failure> {
    let unusable = |error: ReadlineError| Failure::Rig(format!("cannot use the terminal: {error}"));
    let config = Config::builder()
        .behavior(Behavior::PreferTerm)
        .completion_type(CompletionType::List)
        .max_history_size(HISTORY_LINES);
    let mut editor = Editor::<_, FileHistory>::with_config(config.map_err(unusable)?.build()).map_err(unusable)?;
    editor.set_helper(Some(completer(input, destination)));
    let mut history_file = history::file();
    if let Some(path) = &history_file {
        // There is none before the first line is kept.
        let _ = editor.load_history(path);
    }
    let target = destination.equipment();
    let prompt = format!("{}> ", target.map_or(SIMULATOR, |target| &target.name));
    Console::say(format_args!("Lines go to {destination}, and their changes stay. `help` says more."));
    let signals = PromptSignals::catch();
    while !signals.must_end() {
        let typed = joined(|is_continued| match editor.readline(if is_continued { "... " } else { &prompt }) {
            Err(ReadlineError::Eof) => Ok(None),
            line => line.map(Some),
        });
        let text = match typed {
            Ok(Some(text)) => text,
            Ok(None) => return Ok(()),
            Err(ReadlineError::Interrupted) => continue,
            Err(error) => return Err(unusable(error)),
        };
        match Typed::of(&text) {
            Typed::Nothing => continue,
            Typed::Quit => return Ok(()),
            Typed::Help => {
                Console::print(HELP)?;
                continue;
            }
            Typed::SpecLines => {}
        }
        if history::may_keep(&text, target) && editor.add_history_entry(&text).is_ok() {
            let saved = history_file.as_ref().map(|path| editor.append_history(path));
            if let Some(Err(error)) = saved {
                Console::say(format_args!("warning: the history cannot be saved: {error}"));
                history_file = None;
            }
        }
        let outcome = signals.busy(|| {
            let outcome = sender.send(&SourceFile::new("(prompt)", text));
            sender.idle();
            outcome
        });
        match outcome {
            Err(Failure::OutputClosed) => return Ok(()),
            Err(failure) => Console::failure(&failure),
            Ok(()) => {}
        }
        if let Some(completer) = editor.helper_mut() {
            completer.learn_names(sender.take_names());
        }
    }
    Err(Failure::Rig("the prompt was told to end".into()))
}

fn completer<'m>(input: &'m LoadedInput, destination: &Destination) -> LineCompleter<'m> {
    let mut completer = LineCompleter::new(&input.model);
    let listed = input.inventory.iter().flat_map(|inventory| &inventory.objects);
    completer.learn_names(listed.map(|object| object.name.clone()));
    let of_target = destination.equipment().and_then(|target| target.objects(&input.model).ok());
    completer.learn_names(of_target.into_iter().flatten().map(|(_, name)| name));
    completer
}

/// A mistake does not end the input, as at a terminal. The outcome has the highest exit status of any line.
fn from_pipe(sender: &mut Sender<'_>) -> Result<(), Failure> {
    let mut pipe = BufReader::new(specline_source::decode(io::stdin()));
    let signals = PromptSignals::catch();
    let mut lines_read = 0;
    let mut failed = 0;
    let mut worst = 0;
    loop {
        if !pipe.buffer().contains(&b'\n') {
            sender.idle();
        }
        let first_line = lines_read + 1;
        let next = |_| {
            lines_read += 1;
            read_line(&mut pipe)
        };
        let Some(text) = joined(next)? else { break };
        match Typed::of(&text) {
            Typed::Nothing => {}
            Typed::Quit => break,
            Typed::Help => Console::print(HELP)?,
            Typed::SpecLines => {
                match signals.busy(|| sender.send(&SourceFile::excerpt("(standard input)", text, first_line))) {
                    Ok(()) => {}
                    Err(Failure::OutputClosed) => {
                        Console::say(format_args!(
                            "note: the output is closed; nothing after line {lines_read} is sent"
                        ));
                        break;
                    }
                    Err(failure) => {
                        Console::failure(&failure);
                        failed += 1;
                        worst = worst.max(failure.status());
                    }
                }
                sender.take_names();
                if interrupt::flag().load(Ordering::Relaxed) {
                    return Err(Failure::Rig(format!("interrupted: nothing after line {lines_read} is sent")));
                }
            }
        }
    }
    let message = format!("{} failed", counted(failed, "line"));
    match worst {
        0 => Ok(()),
        1 => Err(Failure::Failed(message)),
        2 => Err(Failure::BadInput(message)),
        _ => Err(Failure::Rig(message)),
    }
}

fn read_line(pipe: &mut impl BufRead) -> Result<Option<String>, Failure> {
    let unreadable = |why: &dyn std::fmt::Display| Failure::BadInput(format!("cannot read standard input: {why}"));
    let mut line = String::new();
    let length = pipe.take(MAX_FILE_BYTES).read_line(&mut line).map_err(|error| unreadable(&error))?;
    if length as u64 == MAX_FILE_BYTES {
        return Err(unreadable(&format_args!("a line is longer than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok((length > 0).then_some(line))
}
