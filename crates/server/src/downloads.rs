//! Translated files, which wait in memory to be fetched.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use subtle::ConstantTimeEq;

use crate::{Refusal, lock};

const KEPT_FOR: Duration = Duration::from_secs(600);
const MOST_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Downloads(Mutex<VecDeque<(Instant, String, Bytes)>>);

impl Downloads {
    /// Gives a name for the file that cannot be guessed.
    pub fn add(&self, extension: &str, bytes: Vec<u8>) -> Result<String, Refusal> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(Refusal::failed)?;
        let (name, mut files) =
            (format!("{:032x}.{extension}", u128::from_le_bytes(random)), lock(&self.0));
        files.retain(|own| own.0.elapsed() < KEPT_FOR);
        if files.iter().map(|own| own.2.len() + 1024).sum::<usize>() > MOST_BYTES {
            return Err(Refusal::busy());
        }
        files.push_back((Instant::now(), name.clone(), bytes.into()));
        Ok(name)
    }

    pub fn get(&self, name: &str) -> Option<Bytes> {
        let is_it = |own: &&(Instant, String, Bytes)| {
            own.0.elapsed() < KEPT_FOR && own.1.as_bytes().ct_eq(name.as_bytes()).into()
        };
        lock(&self.0).iter().find(is_it).map(|own| own.2.clone())
    }
}
