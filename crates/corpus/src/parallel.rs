//! Files and pipes with equally many lines, read in step and in bounded memory.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use rayon::prelude::*;

use crate::bitext::check_inputs;
use crate::{BitextError, LineReader, Lines, ReadError, display_name};

/// How long a pipe may be silent before its writer is taken to be stuck on another.
const PATIENCE: Duration = Duration::from_millis(20);
/// How long it may be while another is flowing.
const GLANCE: Duration = Duration::from_micros(50);

enum Source {
    File(LineReader),
    /// Read by a thread of its own, so that one program can feed several pipes in any order.
    Pipe(Receiver<Result<Lines, ReadError>>),
    Ended,
}

struct Input {
    name: String,
    source: Source,
    batches: VecDeque<Lines>,
    /// The bytes and the lines of the first batch that have not been handed out.
    left: [usize; 2],
}

impl Input {
    fn open(path: &Path) -> Result<Input, ReadError> {
        let source = if path != Path::new("-") && path.is_file() {
            Source::File(LineReader::open(path)?)
        } else {
            let ((sender, batches), path) = (sync_channel(1), path.to_owned());
            std::thread::spawn(move || {
                let read = || {
                    let mut reader = LineReader::open(&path)?;
                    while reader.next_batch()?.is_some_and(|lines| sender.send(Ok(lines)).is_ok()) {
                    }
                    Ok(())
                };
                read().or_else(|error| sender.send(Err(error)))
            });
            Source::Pipe(batches)
        };
        Ok(Input { name: display_name(path), source, batches: VecDeque::new(), left: [0; 2] })
    }

    fn is_waiting(&self) -> bool {
        self.batches.is_empty() && !matches!(self.source, Source::Ended)
    }

    fn is_pipe(&self) -> bool {
        matches!(self.source, Source::Pipe(_))
    }

    /// Whether a batch, or the end, has come in time.
    fn receive(&mut self, patience: Duration) -> Result<bool, ReadError> {
        let batch = match &mut self.source {
            Source::File(reader) => reader.next_batch()?,
            Source::Pipe(batches) => match batches.recv_timeout(patience) {
                Err(RecvTimeoutError::Timeout) => return Ok(false),
                received => received.ok().transpose()?,
            },
            Source::Ended => None,
        };
        match batch {
            Some(lines) => self.batches.push_back(lines),
            None => self.source = Source::Ended,
        }
        self.measure();
        Ok(true)
    }

    fn measure(&mut self) {
        if let (Some(first), [0, _]) = (self.batches.front(), self.left) {
            self.left = [first.as_str().len(), first.count()];
        }
    }

    fn drop_used(&mut self) {
        if self.left[0] == 0 {
            self.batches.pop_front();
            self.measure();
        }
    }
}

fn unused(batches: &VecDeque<Lines>, bytes: usize) -> &str {
    batches.front().map_or("", |first| &first.as_str()[first.as_str().len() - bytes..])
}

/// Reads the same lines of several inputs as they arrive.
pub struct ParallelReader {
    inputs: Vec<Input>,
    done: usize,
}

impl ParallelReader {
    /// Starts reading. `-` is standard input.
    pub fn open(paths: &[&Path]) -> Result<ParallelReader, BitextError> {
        check_inputs(paths)?;
        let inputs = paths.iter().map(|path| Input::open(path)).collect::<Result<_, _>>()?;
        Ok(ParallelReader { inputs, done: 0 })
    }

    /// Waits until each input has a line at hand or has ended.
    fn fill(&mut self) -> Result<(), ReadError> {
        self.inputs.iter_mut().for_each(Input::drop_used);
        let files =
            self.inputs.par_iter_mut().filter(|input| input.is_waiting() && !input.is_pipe());
        // Collected first, so that the error is the first file's whatever the threads do.
        let read: Vec<_> = files.map(|file| file.receive(PATIENCE).map(drop)).collect();
        read.into_iter().collect::<Result<(), _>>()?;
        let mut patience = PATIENCE;
        while let Some(silent) = self.inputs.iter_mut().find(|input| input.is_waiting()) {
            if !silent.receive(patience)? {
                patience = PATIENCE;
                for pipe in self.inputs.iter_mut().filter(|input| input.is_pipe()) {
                    patience = if pipe.receive(GLANCE)? { GLANCE } else { patience };
                }
            }
        }
        Ok(())
    }

    /// The text of each input that is next, with at least a line unless it has ended.
    pub fn peek(&mut self) -> Result<Vec<&str>, ReadError> {
        self.fill()?;
        Ok(self.inputs.iter().map(|input| unused(&input.batches, input.left[0])).collect())
    }

    /// Equally many lines of each input, waiting only if there is none. `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<Vec<Vec<&str>>>, BitextError> {
        self.fill()?;
        let count = self.inputs.iter().map(|input| input.left[1]).min().unwrap_or(0);
        if count == 0 {
            let mut counts = vec![self.done; self.inputs.len()];
            self.drain(|index, text| counts[index] += text.lines().count())?;
            let names = self.inputs.iter().map(|input| input.name.clone());
            return BitextError::unless_equal(names.zip(counts)).map(|()| None);
        }
        self.done += count;
        let take = self.inputs.iter_mut().map(|Input { batches, left, .. }| {
            let text = unused(batches, left[0]);
            let end = memchr::memchr_iter(b'\n', text.as_bytes()).nth(count - 1);
            let taken = &text[..end.map_or(text.len(), |end| end + 1)];
            *left = [left[0] - taken.len(), left[1] - count];
            taken
        });
        Ok(Some(take.collect::<Vec<_>>().par_iter().map(|text| text.lines().collect()).collect()))
    }

    /// All the remaining text of each input, however many lines it has.
    pub fn read_all(mut self) -> Result<Vec<String>, ReadError> {
        let mut texts = vec![String::new(); self.inputs.len()];
        self.drain(|index, text| texts[index] += text)?;
        Ok(texts)
    }

    fn drain(&mut self, mut take: impl FnMut(usize, &str)) -> Result<(), ReadError> {
        while self.peek()?.iter().any(|text| !text.is_empty()) {
            for (index, input) in self.inputs.iter_mut().enumerate() {
                take(index, unused(&input.batches, std::mem::take(&mut input.left)[0]));
            }
        }
        Ok(())
    }
}
