//! Results, to standard output or to a file.

use std::collections::HashSet;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tolmach_corpus::LineReader;

/// Gives `write` standard output, buffered.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out)?;
    Ok(out.flush()?)
}

/// Gives `write` a file that appears only if it succeeds.
pub fn to_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut failure = None;
    let saved = tolmach_store::write_atomically(path, |file| {
        write(file).map_err(|error| {
            error.downcast().unwrap_or_else(|other| {
                failure = Some(other);
                ErrorKind::Other.into()
            })
        })
    });
    failure.map_or_else(|| saved.with_context(|| path.display().to_string()), Err)
}

/// Fails if writing `outputs` would destroy one of `inputs`, or one of themselves.
pub fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let inputs: HashSet<PathBuf> =
        inputs.into_iter().filter_map(|input| input.canonicalize().ok()).collect();
    let mut written = HashSet::new();
    for output in outputs {
        let (output, name) = (output.as_ref(), output.as_ref().display());
        ensure!(
            !tolmach_corpus::is_compressed(output),
            "{name} would hold plain text; choose a name that does not say it is compressed"
        );
        let real = output
            .canonicalize()
            .or_else(|_| std::path::absolute(output))
            .with_context(|| name.to_string())?;
        if real.is_file() || !real.exists() {
            ensure!(
                !inputs.contains(&real),
                "{name} is also an input, so it is left alone; choose another path"
            );
            ensure!(written.insert(real), "two results would go to {name}");
        }
    }
    Ok(())
}

/// Answers the lines of `input` in order, as they arrive. `answer` is given a line and its index,
/// and runs on every thread; `emit` is given the answers in order.
pub fn each_line<T: Send>(
    input: &Path,
    out: &mut dyn Write,
    answer: impl Fn(usize, &str) -> T + Sync,
    emit: impl FnMut(&mut dyn Write, T) -> io::Result<()>,
) -> Result<()> {
    each_group(input, out, 1, |index, lines| [answer(index, lines[0])], emit)
}

/// As [`each_line`], where `answer` is given up to `size` lines and the index of the first.
pub fn each_group<A: IntoIterator + Send>(
    input: &Path,
    out: &mut dyn Write,
    size: usize,
    answer: impl Fn(usize, &[&str]) -> A + Sync,
    mut emit: impl FnMut(&mut dyn Write, A::Item) -> io::Result<()>,
) -> Result<()> {
    /// Enough to keep every thread busy, and few enough that answers keep coming.
    const GROUPS_PER_THREAD: usize = 256;
    let mut reader = LineReader::open(input)?;
    let mut done = 0;
    while let Some(batch) = reader.next_batch()? {
        for lines in batch.to_vec().chunks(size * GROUPS_PER_THREAD * rayon::current_num_threads())
        {
            let size = size.min(lines.len().div_ceil(rayon::current_num_threads()));
            let answers: Vec<A> = lines
                .par_chunks(size)
                .enumerate()
                .with_max_len(4)
                .map(|(i, lines)| answer(done + i * size, lines))
                .collect();
            answers.into_iter().flatten().try_for_each(|answer| emit(out, answer))?;
            out.flush()?;
            done += lines.len();
        }
    }
    Ok(())
}

/// Prints one line for each line of `input`.
pub fn map_lines(input: &Path, answer: impl Fn(&str) -> String + Sync) -> Result<()> {
    to_stdout(|out| {
        each_line(input, out, |_, line| answer(line), |out, line| writeln!(out, "{line}"))
    })
}

/// A size such as `1.2 GB`.
pub fn bytes(count: u64) -> String {
    match count as f64 {
        count if count >= 1e9 => format!("{:.1} GB", count / 1e9),
        count if count >= 1e6 => format!("{:.0} MB", count / 1e6),
        count => format!("{:.0} kB", (count / 1e3).ceil()),
    }
}
