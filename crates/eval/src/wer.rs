use crate::Tokenization;
use crate::edit_rate::EditRate;
use crate::levenshtein::Levenshtein;
use crate::metric::case;
use crate::words::Words;

/// The word error rate: insertions, deletions and substitutions for each 100 words of reference.
///
/// Its statistics are the edits to the nearest reference, and the references' mean length.
#[derive(Clone, Copy, Debug)]
pub struct Wer {
    /// How text is split into words. By default, at white space alone.
    pub tokenization: Tokenization,
    /// Whether case is ignored.
    pub lowercase: bool,
}

impl Default for Wer {
    fn default() -> Self {
        Wer { tokenization: Tokenization::None, lowercase: false }
    }
}

impl EditRate for Wer {
    const NAME: &str = "WER";

    fn signed_settings(&self) -> String {
        format!("case:{}|tok:{}", case(self.lowercase), self.tokenization.name())
    }

    fn words<'a>(&self, line: &'a str, _: bool) -> Words<'a> {
        self.tokenization.words(line, self.lowercase)
    }

    fn edits(hypothesis: &[u32], reference: &[u32]) -> usize {
        Levenshtein::new(reference).distance(hypothesis)
    }
}
