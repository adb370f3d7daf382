use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// How the names of unfinished files begin. A killed process may leave one behind.
pub const TEMPORARY_PREFIX: &str = ".tolmach-tmp-";

/// Writes a file beside `path` and renames it, so that `path` is never seen half written.
pub fn write_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let write = |file: &File| {
        let mut buffered = BufWriter::new(file);
        fill(&mut buffered)?;
        buffered.flush()
    };
    let earlier = fs::metadata(path).ok();
    let is_open_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
        .iter()
        .any(|start| path.starts_with(start));
    if is_open_stream || earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        // A rename would replace the pipe or device itself, or the file that a stream is added to.
        return write(&File::options().append(true).open(path)?);
    }
    let path = if earlier.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let folder = path.parent().unwrap_or(&path);
    // `File::create_new` gives the user's usual permissions, where tempfile's own are private.
    let temporary = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .make_in(folder, |at| File::create_new(at))?;
    if let Some(earlier) = earlier {
        temporary.as_file().set_permissions(earlier.permissions())?;
    }
    write(temporary.as_file())?;
    temporary.as_file().sync_data()?;
    temporary.persist(&path)?;
    Ok(())
}
