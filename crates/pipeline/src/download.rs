//! Fetching a corpus's file on first use.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::manifest::Download;

const PATIENCE: Duration = Duration::from_secs(30);

/// For a whole file, so that a server that stalls does not hold the run for ever.
const LONGEST: Duration = Duration::from_secs(3600);

/// A file that could not be fetched whole.
#[derive(Debug, thiserror::Error)]
#[error("cannot download {url}: {cause}; a local copy can be named with --data")]
pub struct DownloadError {
    /// The file's address.
    pub url: String,
    /// What went wrong.
    pub cause: io::Error,
}

impl Download {
    /// Whether the file at `path` is this one.
    pub fn is_at(&self, path: &Path) -> bool {
        File::open(path).and_then(|file| self.copy_checked(file, &mut io::sink())).is_ok()
    }

    /// Saves the file at `path`, or nothing if it does not match its checksum.
    pub fn fetch(&self, path: &Path) -> Result<(), DownloadError> {
        let fetch = || {
            let config = ureq::Agent::config_builder()
                .timeout_connect(Some(PATIENCE))
                .timeout_recv_response(Some(PATIENCE))
                .timeout_recv_body(Some(LONGEST));
            let response =
                config.build().new_agent().get(&self.url).call().map_err(ureq::Error::into_io)?;
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            tolmach_store::write_atomically(path, |file| {
                self.copy_checked(response.into_body().into_reader(), file)
            })
        };
        fetch().map_err(|cause| DownloadError { url: self.url.clone(), cause })
    }

    fn copy_checked(&self, mut from: impl Read, to: &mut dyn Write) -> io::Result<()> {
        let (mut hasher, mut block) = (Sha256::new(), vec![0; 1 << 16]);
        while let count @ 1.. = from.read(&mut block)? {
            hasher.update(&block[..count]);
            to.write_all(&block[..count])?;
        }
        let found: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        if !found.eq_ignore_ascii_case(&self.sha256) {
            return Err(io::Error::other(format!(
                "its SHA-256 is {found}, but {} was expected",
                self.sha256
            )));
        }
        Ok(())
    }
}
