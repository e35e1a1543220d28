//! From fetched pieces to batches, on all cores.

use std::collections::VecDeque;
use std::task::Poll;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::runtime::SpawnedTask;
use futures::stream::BoxStream;
use futures::{SinkExt, StreamExt, TryStreamExt};
use lakeglass_core::Result;
use lakeglass_core::scan::Piece;

use super::Batches;

/// How many batches of one row group may wait for the query: enough for a usual group to be decoded in one go.
const BATCHES_AHEAD: usize = 16;

/// Decodes several pieces at once, and yields their batches in order. With one thread, nothing is spawned.
pub(super) fn decode(
    pieces: BoxStream<'static, Result<Piece>>,
    threads: usize,
) -> BoxStream<'static, Result<RecordBatch>> {
    if threads < 2 {
        return pieces.map_ok(futures::stream::iter).try_flatten().boxed();
    }
    let begin = |piece: Piece| {
        let (mut sender, receiver) = futures::channel::mpsc::channel(BATCHES_AHEAD);
        let task = SpawnedTask::spawn_blocking(move || {
            futures::executor::block_on(sender.send_all(&mut futures::stream::iter(piece.map(Ok)))).ok();
        });
        // A decoder that died must not pass for one that finished.
        let ending = futures::stream::once(task.join()).filter_map(async |joined| joined.err());
        receiver.chain(ending.map(|_| Err(lakeglass_core::Error::damaged("A file could not be decoded")))).boxed()
    };
    let (mut pieces, mut started) = (pieces.fuse(), VecDeque::<Batches>::new());
    let batches = futures::stream::poll_fn(move |waker| {
        loop {
            while started.len() < threads
                && let Poll::Ready(Some(piece)) = pieces.poll_next_unpin(waker)
            {
                started.push_back(piece.map_or_else(|error| futures::stream::iter([Err(error)]).boxed(), begin));
            }
            match started.front_mut().map(|oldest| oldest.poll_next_unpin(waker)) {
                Some(Poll::Ready(None)) => drop(started.pop_front()),
                Some(polled) => return polled,
                None if pieces.is_done() => return Poll::Ready(None),
                None => return Poll::Pending,
            }
        }
    });
    batches.boxed()
}
