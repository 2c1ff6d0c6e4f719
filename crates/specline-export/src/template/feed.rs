//! Feeds cases to a template, a batch at a time.
//!
//! The values that a template uses must own their data, but the iterator over the cases borrows from the plan. So the
//! template runs on a thread of its own, and requests cases through a channel. The thread that owns the plan answers.
//!
//! A template may loop over the cases several times, even in nested loops. Each such loop is called a pass.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use itertools::Itertools;
use specline_source::Outcome;

use super::TemplateInput;
use super::suite::{CaseView, CaseViewBuilder, SuiteInfo};
use crate::{CaseStream, ExportError};

/// The number of cases in a batch. It is small enough to stay in the processor's cache, and large enough to make the
/// cost of passing it between threads negligible.
const BATCH: usize = 256;

/// The stack of the template's thread. The template engine recurses on nested values and macros.
const STACK_BYTES: usize = 256 << 20;

type Batch = Vec<Arc<CaseView>>;

/// A request from the template's thread.
enum FeedRequest {
    /// Begins a pass. The number of the pass goes to the first channel, and its batches go to the second.
    Open(Sender<usize>, Sender<Batch>),
    /// Asks for the next batch of the pass with this number. It hands back the previous batch, because memory is freed
    /// fastest by the thread that allocated it.
    More(usize, Batch),
    /// Ends the pass with this number.
    Close(usize),
    /// The template has finished. It may not have closed all its passes.
    End,
}

/// The handle with which the template's thread requests cases.
#[derive(Clone, Debug)]
pub(super) struct Feed(Sender<FeedRequest>);

/// One pass over the cases. It ends early if one of them cannot be read.
pub(super) struct Pass {
    requests: Sender<FeedRequest>,
    number: usize,
    batches: std::sync::Mutex<Receiver<Batch>>,
    batch: Batch,
    next: usize,
}

impl Feed {
    pub(super) fn pass(&self) -> Pass {
        let (to_number, number) = channel();
        let (to_batches, batches) = channel();
        let _ = self.0.send(FeedRequest::Open(to_number, to_batches));
        let number = number.recv().unwrap_or(usize::MAX);
        let _ = self.0.send(FeedRequest::More(number, vec![]));
        Pass { requests: self.0.clone(), number, batches: batches.into(), batch: vec![], next: 0 }
    }
}

impl Iterator for Pass {
    type Item = Arc<CaseView>;

    fn next(&mut self) -> Option<Arc<CaseView>> {
        if self.next == self.batch.len() {
            let batch = self.batches.get_mut().ok()?.recv().ok()?;
            // Request the next batch now, so that it is prepared while the template writes this one.
            let used = std::mem::replace(&mut self.batch, batch);
            self.requests.send(FeedRequest::More(self.number, used)).ok()?;
            self.next = 0;
        }
        self.next += 1;
        Some(Arc::clone(&self.batch[self.next - 1]))
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        let _ = self.requests.send(FeedRequest::Close(self.number));
    }
}

/// Sends [`FeedRequest::End`] when the template's thread ends, even by a panic.
struct EndOnDrop(Sender<FeedRequest>);

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        let _ = self.0.send(FeedRequest::End);
    }
}

/// Runs `render` on a new thread, and answers its requests for the cases of `suite`.
pub(super) fn serve(
    suite: &TemplateInput<'_>,
    render: impl FnOnce(Feed, Arc<SuiteInfo>) -> Result<(), ExportError> + Send,
) -> Result<(), ExportError> {
    let (sender, requests) = channel();
    let info = Arc::new(SuiteInfo::of(suite));
    std::thread::scope(|scope| {
        let renderer = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
            let _ending = EndOnDrop(sender.clone());
            render(Feed(sender), info)
        })?;
        let served = answer(suite, requests);
        let rendered = renderer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        served.map_err(ExportError::from).and(rendered)
    })
}

fn answer(suite: &TemplateInput<'_>, requests: Receiver<FeedRequest>) -> Outcome<()> {
    let mut passes: Vec<Option<(CaseStream<'_>, CaseViewBuilder, Sender<Batch>)>> = vec![];
    // The numbers of closed passes, which can be used again.
    let mut free = vec![];
    for request in requests {
        match request {
            FeedRequest::Open(to_number, batches) => {
                let number = free.pop().unwrap_or(passes.len());
                passes.resize_with(passes.len().max(number + 1), || None);
                passes[number] = Some(((suite.cases)(), CaseViewBuilder::new(&suite.model), batches));
                let _ = to_number.send(number);
            }
            FeedRequest::More(number, mut used) => {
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
            FeedRequest::Close(number) => {
                passes[number] = None;
                free.push(number);
            }
            FeedRequest::End => break,
        }
    }
    Ok(())
}
