//! CoNLL-U, the format of Universal Dependencies.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

/// An empty field.
pub const NONE: &str = "_";

/// A word and what is known of it. A field that is not known is [`NONE`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word<'a> {
    /// As it is written.
    pub form: &'a str,
    /// Its dictionary form.
    pub lemma: Cow<'a, str>,
    /// Its universal part of speech.
    pub tag: &'a str,
    /// Its part of speech in the treebank's own set.
    pub fine_tag: &'a str,
    /// Its morphology, as in `Case=Acc|Number=Plur`.
    pub features: &'a str,
    /// The number of the word that it depends on, from 1, or 0 for the root.
    pub head: Option<usize>,
    /// How it depends on that.
    pub relation: &'a str,
    /// The last field of its line.
    pub misc: &'a str,
}

impl<'a> Word<'a> {
    /// A word of which nothing is known.
    pub fn new(form: &'a str) -> Word<'a> {
        let [tag, fine_tag, features, relation, misc] = [NONE; 5];
        Word { form, lemma: NONE.into(), tag, fine_tag, features, head: None, relation, misc }
    }
}

/// A token that is several words, such as `don't`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Multiword<'a> {
    /// The indices of its words.
    pub words: Range<usize>,
    /// As it is written.
    pub form: &'a str,
    /// The last field of its line.
    pub misc: &'a str,
}

/// A sentence. It is displayed as CoNLL-U, with the blank line that ends it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sentence<'a> {
    /// Each with its `#`.
    pub comments: Vec<Cow<'a, str>>,
    /// Its words. The empty nodes of enhanced dependencies are not among them.
    pub words: Vec<Word<'a>>,
    /// Its tokens of several words.
    pub multiwords: Vec<Multiword<'a>>,
}

/// A line that is not CoNLL-U.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("line {line}: {message}")]
pub struct FormatError {
    /// From 1.
    pub line: usize,
    /// What is wrong with it.
    pub message: String,
}

impl<'a> Sentence<'a> {
    /// The forms of its words.
    pub fn forms(&self) -> Vec<&'a str> {
        self.words.iter().map(|word| word.form).collect()
    }

    /// The head of each word, if every word has one.
    pub fn heads(&self) -> Option<Vec<usize>> {
        self.words.iter().map(|word| word.head).collect()
    }

    fn add(&mut self, line: &'a str) -> Result<(), String> {
        let fields: Vec<&str> = line.trim_end().split('\t').map(str::trim).collect();
        let fields: Vec<&str> =
            fields.into_iter().map(|field| if field.is_empty() { NONE } else { field }).collect();
        let &[id, form, lemma, tag, fine_tag, features, head, relation, _, misc] = &fields[..]
        else {
            return Err(format!(
                "expected the 10 fields of CoNLL-U between tabs, but found {}",
                fields.len()
            ));
        };
        let number = |text: &str| {
            text.parse::<usize>().map_err(|_| format!("`{text}` is not the number of a word"))
        };
        if let Some((first, last)) = id.split_once('-') {
            let words = number(first)?.saturating_sub(1)..number(last)?;
            self.multiwords.push(Multiword { words, form, misc });
        } else if !id.contains('.') {
            if number(id)? != self.words.len() + 1 {
                let expected = self.words.len() + 1;
                return Err(format!(
                    "expected word {expected}, but found {id}; a blank line must end each sentence"
                ));
            }
            let head = (head != NONE).then(|| number(head)).transpose()?;
            self.words.push(Word {
                form,
                lemma: lemma.into(),
                tag,
                fine_tag,
                features,
                head,
                relation,
                misc,
            });
        }
        Ok(())
    }

    fn check(&self) -> Result<(), String> {
        let length = self.words.len();
        if self.multiwords.iter().any(|token| token.words.is_empty() || token.words.end > length) {
            return Err(
                "a token of the sentence that ends here spans words that it lacks".to_owned()
            );
        }
        // Each word is marked with the first one whose way to the root passes it.
        let mut passed = vec![0; length + 1];
        for start in 1..=length {
            let mut at = start;
            while at != 0 && passed[at] == 0 {
                passed[at] = start;
                at = self.words[at - 1].head.unwrap_or(0);
                if at > length || passed[at] == start {
                    return Err(format!(
                        "in the sentence that ends here, the heads of word {start} lead to no root"
                    ));
                }
            }
        }
        Ok(())
    }
}

/// The sentences of a file.
pub fn parse(text: &str) -> Result<Vec<Sentence<'_>>, FormatError> {
    let (mut sentences, mut sentence) = (Vec::new(), Sentence::default());
    for (number, line) in (1..).zip(text.lines().chain([""])) {
        // Files that were joined may each have brought a byte order mark.
        let line = line.trim_start_matches('\u{FEFF}');
        let fail = |line| move |message| FormatError { line, message };
        if line.trim_end().contains('\r') {
            let message = "a carriage return stands alone; save the file with LF or CRLF line ends";
            return Err(fail(number)(message.to_owned()));
        } else if line.starts_with('#') {
            sentence.comments.push(line.into());
        } else if !line.trim().is_empty() {
            sentence.add(line).map_err(fail(number))?;
        } else if !sentence.words.is_empty() {
            sentence.check().map_err(fail(number - 1))?;
            sentences.push(std::mem::take(&mut sentence));
        }
    }
    Ok(sentences)
}

impl fmt::Display for Sentence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.comments.iter().try_for_each(|comment| writeln!(f, "{comment}"))?;
        let mut multiwords = self.multiwords.iter().peekable();
        for (index, word) in self.words.iter().enumerate() {
            let Word { form, lemma, tag, fine_tag, features, head, relation, misc } = word;
            if let Some(token) = multiwords.next_if(|token| token.words.start == index) {
                let blanks = "\t_".repeat(7);
                writeln!(
                    f,
                    "{}-{}\t{}{blanks}\t{}",
                    index + 1,
                    token.words.end,
                    token.form,
                    token.misc
                )?;
            }
            let head: &dyn fmt::Display = if let Some(head) = head { head } else { &NONE };
            writeln!(
                f,
                "{}\t{form}\t{lemma}\t{tag}\t{fine_tag}\t{features}\t{head}\t{relation}\t_\t{misc}",
                index + 1
            )?;
        }
        writeln!(f)
    }
}
