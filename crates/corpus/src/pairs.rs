//! Parallel text, read as it arrives.

use std::path::PathBuf;

use crate::bitext::Separator;
use crate::{BitextError, BitextFiles, ParallelReader, is_blank};

/// Reads pairs from pipes. In one input for both sides, the first line with text sets the separator.
pub struct PairReader {
    reader: ParallelReader,
    path: PathBuf,
    separator: Option<Separator>,
    done: usize,
    /// The lines before a bad one get their answers first.
    fault: Option<BitextError>,
}

impl PairReader {
    /// Starts reading.
    pub fn open(files: &BitextFiles) -> Result<PairReader, BitextError> {
        let (reader, path) = (ParallelReader::open(&files.paths())?, files.source.clone());
        Ok(PairReader { reader, path, separator: None, done: 0, fault: None })
    }

    /// The pairs that have arrived, waiting only if there is none. `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<Vec<[String; 2]>>, BitextError> {
        self.fault.take().map_or(Ok(()), Err)?;
        let Some(sides) = self.reader.next_batch()? else { return Ok(None) };
        let mut pairs = Vec::new();
        for (index, &line) in sides[0].iter().enumerate() {
            self.done += 1;
            let pair =
                sides.get(1).map(|targets| Ok([line, targets[index]])).unwrap_or_else(|| {
                    let separator = self.separator.unwrap_or_else(|| Separator::of(line));
                    self.separator = self.separator.or((!is_blank(line)).then_some(separator));
                    separator.split(line, &self.path, self.done)
                });
            match pair {
                Ok(pair) => pairs.push(pair.map(str::to_owned)),
                Err(error) if pairs.is_empty() => return Err(error),
                Err(error) => {
                    self.fault = Some(error);
                    break;
                }
            }
        }
        Ok(Some(pairs))
    }
}
