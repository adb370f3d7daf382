//! Signs that a score will not be the one that the user wants.

use tolmach_pipeline::Translations;

use crate::progress::say;

/// Counts over all the batches.
#[derive(Default)]
pub struct Signs {
    lines: usize,
    /// For each system, the lines that end in a space and a full stop.
    tokenized: Vec<usize>,
    /// The lines that are blank in some references and not in others.
    partly_blank: usize,
    /// The lines of the first reference that begin in Chinese, Japanese or Thai.
    unspaced: usize,
}

impl Signs {
    pub fn add(&mut self, Translations { references, systems, .. }: &Translations) {
        self.lines += references[0].len();
        self.tokenized.resize(systems.len(), 0);
        for (count, lines) in self.tokenized.iter_mut().zip(systems) {
            *count += lines.iter().filter(|line| line.ends_with(" .")).count();
        }
        for line in 0..references[0].len() {
            let blank = references.iter().filter(|lines| lines[line] == Some("")).count();
            self.partly_blank += usize::from((1..references.len()).contains(&blank));
            let first = references[0][line].and_then(|text| text.chars().next());
            self.unspaced +=
                usize::from(matches!(first, Some('\u{E01}'..='\u{E5B}' | '\u{3041}'..='\u{9FFF}')));
        }
    }

    /// `splits_words` says that a metric counts words with a tokeniser that nobody has chosen.
    pub fn tell(&self, names: &[String], splits_words: bool) {
        let is_common = |count: usize| count >= 100 || count >= 10 && 2 * count >= self.lines;
        for (name, &count) in
            names.iter().zip(&self.tokenized).filter(|&(_, &count)| is_common(count))
        {
            say(format_args!(
                "warning: {name} looks tokenised: {count} lines end in a space and a full stop. Scores \
                 compare with others only on detokenised text; --force hides this warning"
            ));
        }
        if splits_words && is_common(self.unspaced) {
            say(
                "warning: the reference is in a script without spaces; name its language with -l, or use --tokenize char",
            );
        }
        if self.partly_blank > 0 {
            say(format_args!(
                "warning: {} lines are blank in only some references. As in sacreBLEU, each counts as a \
                 reference of no words; --missing-refs leaves them out",
                self.partly_blank
            ));
        }
    }
}
