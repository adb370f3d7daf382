//! Files and pipes with equally many lines, read in step and in bounded memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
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

/// Batches that a pipe has given before their turn. They wait on disk.
#[derive(Default)]
struct Backlog {
    file: Option<File>,
    /// Where each is in the file.
    batches: VecDeque<Range<u64>>,
}

impl Backlog {
    fn push(&mut self, lines: &Lines) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let start = file.seek(SeekFrom::Start(self.batches.back().map_or(0, |last| last.end)))?;
        self.batches.push_back(start..start + lines.as_str().len() as u64);
        file.write_all(lines.as_str().as_bytes())
    }

    fn pop(&mut self) -> io::Result<Option<Lines>> {
        let (Some(file), Some(bytes)) = (&mut self.file, self.batches.pop_front()) else {
            return Ok(None);
        };
        file.seek(SeekFrom::Start(bytes.start))?;
        Ok(Some(io::read_to_string(file.take(bytes.end - bytes.start))?.into()))
    }
}

struct Input {
    name: String,
    source: Source,
    batch: Lines,
    /// The bytes and the lines of that batch which have not been handed out.
    left: [usize; 2],
    backlog: Backlog,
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
        Ok(Input {
            name: display_name(path),
            source,
            batch: Lines::default(),
            left: [0; 2],
            backlog: Backlog::default(),
        })
    }

    fn is_waiting(&self) -> bool {
        self.left[0] == 0 && !matches!(self.source, Source::Ended)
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
            Some(lines) if self.left[0] == 0 => self.begin(lines),
            Some(lines) => self.backlog.push(&lines).map_err(|cause| self.cannot_wait(cause))?,
            None => self.source = Source::Ended,
        }
        Ok(true)
    }

    fn begin(&mut self, lines: Lines) {
        (self.left, self.batch) = ([lines.as_str().len(), lines.count()], lines);
    }

    fn catch_up(&mut self) -> Result<(), ReadError> {
        if self.left[0] == 0
            && let Some(lines) = self.backlog.pop().map_err(|cause| self.cannot_wait(cause))?
        {
            self.begin(lines);
        }
        Ok(())
    }

    fn cannot_wait(&self, cause: io::Error) -> ReadError {
        ReadError::Io { name: format!("the temporary copy of {}", self.name), cause }
    }
}

fn unused(batch: &Lines, bytes: usize) -> &str {
    &batch.as_str()[batch.as_str().len() - bytes..]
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
        self.inputs.iter_mut().try_for_each(Input::catch_up)?;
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
        Ok(self.inputs.iter().map(|input| unused(&input.batch, input.left[0])).collect())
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
        let take = self.inputs.iter_mut().map(|Input { batch, left, .. }| {
            let text = unused(batch, left[0]);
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
                take(index, unused(&input.batch, std::mem::take(&mut input.left)[0]));
            }
        }
        Ok(())
    }
}
