//! Bytes to lines. Every stage reads text through here.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use tolmach_store::{Budget, Spool, Utf8, WorkError};

const BLOCK_BYTES: usize = 1 << 20;

/// Why text could not be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ReadError {
    #[error("{name}: {cause}")]
    Io { name: String, cause: io::Error },
    #[error(
        "{name}, line {line}: these bytes are not text; expected UTF-8, UTF-16 with a byte order \
         mark, or a compressed file whose name ends in .gz, .xz, .zst or .bz2"
    )]
    NotText { name: String, line: usize },
    #[error("{name} has no text")]
    Empty { name: String },
    #[error(transparent)]
    Work(#[from] WorkError),
}

/// How messages call the input at `path`.
pub fn display_name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() }
}

/// Whole lines in one allocation.
#[derive(Clone, Debug, Default)]
pub struct Lines(Utf8);

impl Lines {
    /// The lines, without their LF or CRLF. Nothing else ends a line.
    pub fn to_vec(&self) -> Vec<&str> {
        self.0.lines().collect()
    }

    /// The text, line ends included.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The number of lines.
    pub fn count(&self) -> usize {
        count_line_ends(&self.0) + usize::from(!self.0.is_empty() && !self.0.ends_with('\n'))
    }

    /// The text, cut at line ends into pieces that are each worth a thread's while.
    pub fn batches(&self) -> impl Iterator<Item = &str> {
        let mut rest = self.as_str();
        std::iter::from_fn(move || {
            let beyond = rest.as_bytes().get(BLOCK_BYTES..).unwrap_or(&[]);
            let end = memchr::memchr(b'\n', beyond).map_or(rest.len(), |at| BLOCK_BYTES + at + 1);
            let batch;
            (batch, rest) = rest.split_at(end);
            (!batch.is_empty()).then_some(batch)
        })
    }

    /// Reads a whole file, which must hold more than white space. `-` is standard input.
    pub fn read(path: &Path) -> Result<Lines, ReadError> {
        Lines::read_within(path, &Budget::default())
    }

    /// As [`read`](Self::read), within a budget.
    pub fn read_within(path: &Path, budget: &Budget) -> Result<Lines, ReadError> {
        let lines = LineReader::open(path)?.read_all(budget)?;
        if crate::is_blank(&lines.0) {
            return Err(ReadError::Empty { name: display_name(path) });
        }
        Ok(lines)
    }

    /// The text of a spool that has been given nothing but strings.
    pub(crate) fn of_spool(spool: Spool<u8>) -> Result<Lines, WorkError> {
        Ok(Lines(Utf8::new(spool.finish()?.into()).expect("strings join to a string")))
    }
}

impl From<String> for Lines {
    fn from(text: String) -> Lines {
        Lines(text.into())
    }
}

/// Reads lines as they arrive.
pub struct LineReader {
    name: String,
    input: Box<dyn Read + Send>,
    /// `None` once the input has ended.
    decoder: Option<Decoder>,
    block: Vec<u8>,
    /// Text not yet handed out.
    pending: String,
    lines_done: usize,
}

impl LineReader {
    /// Opens a file or pipe, decompressing it if its name says so. `-` is standard input.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let name = display_name(path);
        match open_bytes(path) {
            Ok(input) => Ok(Self::new(input, name)),
            Err(cause) => Err(ReadError::Io { name, cause }),
        }
    }

    /// Reads UTF-8, or UTF-16 with a byte order mark. Errors call the input `name`.
    pub fn new(input: impl Read + Send + 'static, name: impl Into<String>) -> Self {
        LineReader::with_encoding(input, name, UTF_8)
    }

    /// The same, for a format that declares its encoding. A byte order mark prevails.
    pub fn with_encoding(
        input: impl Read + Send + 'static,
        name: impl Into<String>,
        encoding: &'static Encoding,
    ) -> Self {
        LineReader {
            name: name.into(),
            input: Box::new(input),
            decoder: Some(encoding.new_decoder()),
            block: vec![0; BLOCK_BYTES],
            pending: String::new(),
            lines_done: 0,
        }
    }

    /// How errors call the input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The lines that have arrived, waiting only if there is none. `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<Lines>, ReadError> {
        while self.decoder.is_some() {
            let searched = self.pending.len();
            self.decode_block()?;
            if let Some(end) = memchr::memrchr(b'\n', &self.pending.as_bytes()[searched..]) {
                let rest = self.pending.split_off(searched + end + 1);
                self.lines_done += count_line_ends(&self.pending);
                return Ok(Some(Lines(std::mem::replace(&mut self.pending, rest).into())));
            }
        }
        Ok((!self.pending.is_empty()).then(|| Lines(std::mem::take(&mut self.pending).into())))
    }

    /// All the remaining lines.
    pub fn read_all(mut self, budget: &Budget) -> Result<Lines, ReadError> {
        let mut spool = budget.spool();
        while let Some(batch) = self.next_batch()? {
            spool.push(batch.as_str().as_bytes())?;
        }
        Ok(Lines::of_spool(spool)?)
    }

    fn decode_block(&mut self) -> Result<(), ReadError> {
        let Some(decoder) = &mut self.decoder else { return Ok(()) };
        let count = match self.input.read(&mut self.block) {
            Ok(count) => count,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => return Ok(()),
            Err(cause) => return Err(ReadError::Io { name: self.name.clone(), cause }),
        };
        let room = decoder.max_utf8_buffer_length_without_replacement(count);
        // A string of its own, since the decoder touches all the spare capacity that it is given.
        let mut text = String::with_capacity(room.unwrap_or(0));
        let (result, _) = decoder.decode_to_string_without_replacement(
            &self.block[..count],
            &mut text,
            count == 0,
        );
        // NUL is valid UTF-8, but marks binary data or UTF-16 without its byte order mark.
        let nul = memchr::memchr(0, text.as_bytes());
        self.pending.push_str(&text[..nul.unwrap_or(text.len())]);
        if result != DecoderResult::InputEmpty || nul.is_some() {
            let line = self.lines_done + count_line_ends(&self.pending) + 1;
            return Err(ReadError::NotText { name: self.name.clone(), line });
        }
        if count == 0 {
            self.decoder = None;
        }
        Ok(())
    }
}

fn count_line_ends(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

type Decompressor = fn(File) -> io::Result<Box<dyn Read + Send>>;

/// Whether the name says that a file is compressed.
pub fn is_compressed(path: &Path) -> bool {
    decompressor(path).is_some()
}

/// The bytes of a file, decompressed if its name says so. `-` is standard input.
pub fn open_bytes(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    decompressor(path).unwrap_or(|file| Ok(Box::new(file)))(File::open(path)?)
}

fn decompressor(path: &Path) -> Option<Decompressor> {
    Some(match path.extension()?.to_ascii_lowercase().to_str()? {
        "gz" => |file| Ok(Box::new(flate2::read::MultiGzDecoder::new(file))),
        "xz" => |file| Ok(Box::new(liblzma::read::XzDecoder::new_multi_decoder(file))),
        "zst" => |file| Ok(Box::new(zstd::Decoder::new(file)?)),
        "bz2" => |file| Ok(Box::new(bzip2::read::MultiBzDecoder::new(file))),
        _ => return None,
    })
}
