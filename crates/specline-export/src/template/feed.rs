//! Brings cases to a template a batch at a time.
//!
//! What a template holds must own its data, and the cases borrow from their plan. So the template runs on a thread of
//! its own and asks for them, while the thread that has the plan serves.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use itertools::Itertools;
use specline_source::Outcome;

use super::Suite;
use super::suite::{About, CaseView, Viewer};
use crate::{Cases, Error};

/// Few enough to stay in the processor's cache, and enough to make the hand-over cheap.
const BATCH: usize = 256;

/// Values and macros nest, and the engine recurses with them.
const STACK_BYTES: usize = 256 << 20;

type Batch = Vec<Arc<CaseView>>;

enum Ask {
    /// To begin a pass, whose number and batches go to these.
    Open(Sender<usize>, Sender<Batch>),
    /// For its next batch. The last one comes back, since memory is freed fastest by the thread that took it.
    More(usize, Batch),
    Close(usize),
    /// The template is done, though it may still hold a pass.
    End,
}

/// The template's end of the line.
#[derive(Clone, Debug)]
pub(super) struct Feed(Sender<Ask>);

/// One pass over the cases. It ends early if one of them cannot be read.
pub(super) struct Pass {
    asks: Sender<Ask>,
    number: usize,
    batches: std::sync::Mutex<Receiver<Batch>>,
    batch: Batch,
    next: usize,
}

impl Feed {
    pub(super) fn pass(&self) -> Pass {
        let ((to_number, number), (to_batches, batches)) = (channel(), channel());
        let _ = self.0.send(Ask::Open(to_number, to_batches));
        let number = number.recv().unwrap_or(usize::MAX);
        let _ = self.0.send(Ask::More(number, vec![]));
        Pass { asks: self.0.clone(), number, batches: batches.into(), batch: vec![], next: 0 }
    }
}

impl Iterator for Pass {
    type Item = Arc<CaseView>;

    fn next(&mut self) -> Option<Arc<CaseView>> {
        if self.next == self.batch.len() {
            let batch = self.batches.get_mut().ok()?.recv().ok()?;
            // The next one is made while this one is written.
            self.asks.send(Ask::More(self.number, std::mem::replace(&mut self.batch, batch))).ok()?;
            self.next = 0;
        }
        self.next += 1;
        Some(Arc::clone(&self.batch[self.next - 1]))
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        let _ = self.asks.send(Ask::Close(self.number));
    }
}

/// Sends [`Ask::End`] however the template's thread ends.
struct Ending(Sender<Ask>);

impl Drop for Ending {
    fn drop(&mut self) {
        let _ = self.0.send(Ask::End);
    }
}

/// Runs `render`, and serves it the cases of `suite`.
pub(super) fn serve(
    suite: &Suite<'_>,
    render: impl FnOnce(Feed, Arc<About>) -> Result<(), Error> + Send,
) -> Result<(), Error> {
    let ((sender, asks), about) = (channel(), Arc::new(About::of(suite)));
    std::thread::scope(|scope| {
        let renderer = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
            let _ending = Ending(sender.clone());
            render(Feed(sender), about)
        })?;
        let served = answer(suite, asks);
        let rendered = renderer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        served.map_err(Error::from).and(rendered)
    })
}

fn answer(suite: &Suite<'_>, asks: Receiver<Ask>) -> Outcome<()> {
    let mut passes: Vec<Option<(Cases<'_>, Viewer, Sender<Batch>)>> = vec![];
    let mut free = vec![];
    for ask in asks {
        match ask {
            Ask::Open(to_number, batches) => {
                let number = free.pop().unwrap_or(passes.len());
                passes.resize_with(passes.len().max(number + 1), || None);
                passes[number] = Some(((suite.cases)(), Viewer::new(&suite.model), batches));
                let _ = to_number.send(number);
            }
            Ask::More(number, mut used) => {
                let Some((cases, viewer, batches)) = &mut passes[number] else { continue };
                // Freeing one case just before making the next lets the allocator hand the same memory back.
                let views = cases.take(BATCH).map_ok(|case| {
                    used.pop();
                    viewer.view(case)
                });
                let batch: Batch = views.try_collect()?;
                if batch.is_empty() || batches.send(batch).is_err() {
                    passes[number] = None;
                }
            }
            Ask::Close(number) => {
                passes[number] = None;
                free.push(number);
            }
            Ask::End => break,
        }
    }
    Ok(())
}
