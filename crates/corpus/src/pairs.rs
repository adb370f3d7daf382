//! Parallel text, read as it arrives.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

use crate::bitext::{Separator, check_inputs};
use crate::{BitextError, BitextFiles, LineReader, Lines, ReadError, display_name, is_blank};

/// One input, read by a thread of its own so that one program can feed two pipes in any order.
struct Input {
    path: PathBuf,
    batches: Receiver<Result<Lines, ReadError>>,
    waiting: VecDeque<String>,
}

impl Input {
    fn open(path: &Path) -> Input {
        let ((sender, batches), own) = (channel(), path.to_owned());
        std::thread::spawn(move || {
            let read = || {
                let mut reader = LineReader::open(&own)?;
                while reader.next_batch()?.is_some_and(|lines| sender.send(Ok(lines)).is_ok()) {}
                Ok(())
            };
            read().or_else(|error| sender.send(Err(error)))
        });
        Input { path: path.to_owned(), batches, waiting: VecDeque::new() }
    }

    /// The number of lines at hand, after waiting for some if there is none. It is 0 at the end.
    fn fill(&mut self) -> Result<usize, ReadError> {
        if self.waiting.is_empty()
            && let Ok(lines) = self.batches.recv()
        {
            self.waiting.extend(lines?.as_str().lines().map(str::to_owned));
        }
        Ok(self.waiting.len())
    }

    fn count_rest(&mut self) -> Result<usize, ReadError> {
        let mut rest = 0;
        while self.fill()? > 0 {
            rest += self.waiting.drain(..).count();
        }
        Ok(rest)
    }
}

/// Reads pairs from pipes. In one input for both sides, the first line with text sets the separator.
pub struct PairReader {
    source: Input,
    target: Option<Input>,
    separator: Option<Separator>,
    done: usize,
}

impl PairReader {
    /// Starts reading.
    pub fn open(files: &BitextFiles) -> Result<PairReader, BitextError> {
        check_inputs(&files.paths())?;
        Ok(PairReader {
            source: Input::open(&files.source),
            target: files.target.as_deref().map(Input::open),
            separator: None,
            done: 0,
        })
    }

    /// The pairs that have arrived, waiting only if there is none. `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<Vec<[String; 2]>>, BitextError> {
        let (source, mut pairs) = (&mut self.source, Vec::new());
        let sources = source.fill()?;
        if let Some(target) = &mut self.target {
            let count = sources.min(target.fill()?);
            if count == 0 && sources + target.waiting.len() > 0 {
                return Err(BitextError::Unequal {
                    first: display_name(&source.path),
                    first_lines: self.done + source.count_rest()?,
                    second: display_name(&target.path),
                    second_lines: self.done + target.count_rest()?,
                });
            }
            pairs.extend(
                source
                    .waiting
                    .drain(..count)
                    .zip(target.waiting.drain(..count))
                    .map(<[String; 2]>::from),
            );
        } else {
            while let Some(line) = source.waiting.front() {
                let separator = self.separator.unwrap_or_else(|| Separator::of(line));
                self.separator = self.separator.or((!is_blank(line)).then_some(separator));
                match separator.split(line, &source.path, self.done + pairs.len() + 1) {
                    Ok(pair) => pairs.push(pair.map(str::to_owned)),
                    // The lines before a bad one get their answers first.
                    Err(_) if !pairs.is_empty() => break,
                    Err(error) => return Err(error),
                }
                source.waiting.pop_front();
            }
        }
        self.done += pairs.len();
        Ok((!pairs.is_empty()).then_some(pairs))
    }
}
