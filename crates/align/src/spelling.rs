//! How alike two words are spelt, across scripts.

const LETTERS: usize = 16;
/// The letters that make a word's [`Spelling::key`].
const KEY_LETTERS: usize = 5;

/// The start of a word in small Latin letters, without distinctions that languages often blur.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spelling {
    letters: [u8; LETTERS],
    /// A bit for each pair of neighbouring letters, and one for the first letter.
    pairs: u64,
    length: u8,
}

impl Spelling {
    pub fn of(word: &str) -> Spelling {
        let latin = word.chars().flat_map(|c| any_ascii::any_ascii_char(c).bytes());
        let mut spelling = Spelling::default();
        let mut previous = 0;
        for letter in latin {
            let letter = match letter.to_ascii_lowercase() {
                b'h' | b'\'' if previous != 0 => continue,
                b'k' | b'q' => b'c',
                b'y' | b'j' => b'i',
                b'z' => b's',
                b'w' => b'v',
                other => other,
            };
            let Some(slot) = spelling.letters.get_mut(usize::from(spelling.length)) else { break };
            if letter != previous || letter.is_ascii_digit() {
                (*slot, spelling.length) = (letter, spelling.length + 1);
                spelling.pairs |= 1
                    << ((u32::from(previous) << 8 | u32::from(letter)).wrapping_mul(0x9E37_79B1)
                        >> 26);
                previous = letter;
            }
        }
        spelling
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// A number that names and cognates often share with their translations.
    pub fn key(&self) -> u64 {
        self.letters[..KEY_LETTERS].iter().fold(0, |key, &letter| key << 8 | u64::from(letter))
    }

    /// From 0 to 1: the share of their letters in the longest common subsequence (Melamed 1995).
    /// It is 0 for words with too few pairs of letters in common to be worth comparing.
    #[inline(always)]
    pub fn likeness(&self, other: &Spelling) -> f32 {
        let (short, long) = (self.length.min(other.length), self.length.max(other.length));
        let shared = self.pairs & other.pairs;
        if (shared & shared.wrapping_sub(u64::from(long > 3))) == 0 {
            return 0.0;
        }
        // The bit-parallel method of Crochemore, Iliopoulos, Pinzon and Reid (2001).
        let unmatched =
            other.letters[..other.length.into()].iter().fold(u32::MAX, |unmatched, &letter| {
                let same = (0..LETTERS)
                    .fold(0u16, |same, at| same | u16::from(self.letters[at] == letter) << at);
                let matched = unmatched & u32::from(same);
                unmatched.wrapping_add(matched) | (unmatched - matched)
            });
        // The half letter makes a match of short words count for less.
        unmatched.count_zeros() as f32 / (0.7 * f32::from(long) + 0.3 * f32::from(short) + 0.5)
    }
}
