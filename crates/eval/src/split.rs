//! The one scan behind all the tokenisers. They differ in the class that they give each character.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Space,
    /// Always a word of its own.
    Alone,
    /// A word of its own, except between digits.
    Stop,
    /// A word of its own after a digit.
    Dash,
    Digit,
    Other,
}

/// White space as Python's `str.split` has it.
#[inline]
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

#[inline]
pub(crate) fn spaces_only(c: char) -> Class {
    if is_space(c) { Class::Space } else { Class::Other }
}

/// The classes of mteval-v13a.
#[inline]
pub(crate) fn western(c: char) -> Class {
    match c {
        '.' | ',' => Class::Stop,
        '-' => Class::Dash,
        '0'..='9' => Class::Digit,
        '\'' => Class::Other,
        _ if c.is_ascii_punctuation() => Class::Alone,
        _ => spaces_only(c),
    }
}

/// A bit for each of up to 64 bytes that starts a character other than an ASCII letter or digit.
#[inline]
fn notable(bytes: &[u8]) -> u64 {
    let mut flags = [b'a'; 64];
    flags[..bytes.len()].copy_from_slice(bytes);
    for byte in &mut flags {
        let is_letter = (*byte | 0x20).wrapping_sub(b'a') < 26;
        *byte = u8::from(!(is_letter | (byte.wrapping_sub(b'0') < 10) | (*byte & 0xC0 == 0x80)));
    }
    // The product gathers the low bits of eight bytes in its top byte.
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080);
    flags.as_chunks().0.iter().fold(0, |mask, eight| mask >> 8 | gather(eight) & 0xFF << 56)
}

/// The words of `text`. If it is not `padded`, a stop at either end has no neighbour to split from.
#[inline]
pub(crate) fn split(text: &str, padded: bool, class: impl Fn(char) -> Class) -> Vec<Range<usize>> {
    let mut spans = Vec::with_capacity(text.len() / 3 + 1);
    let is_not_digit = |c: Option<char>| c.map_or(padded, |c| class(c) != Class::Digit);
    // The peers' patterns take two characters at a time, so in a run of stops only every second one
    // is seen to follow a non-digit. This is where the last that was seen ends.
    let (mut start, mut taken) = (0, usize::MAX);
    for (chunk, bytes) in text.as_bytes().chunks(64).enumerate() {
        let mut left = notable(bytes);
        while left != 0 {
            let at = 64 * chunk + left.trailing_zeros() as usize;
            left &= left - 1;
            if text.as_bytes()[at] == b' ' {
                spans.extend((start < at).then_some(start..at));
                start = at + 1;
                continue;
            }
            let (before, mut after) = (text[..at].chars().next_back(), text[at..].chars());
            let Some(c) = after.next() else { break };
            let end = at + c.len_utf8();
            let is_word = match class(c) {
                Class::Space => false,
                Class::Alone => true,
                Class::Stop if taken != at && is_not_digit(before) => {
                    taken = end;
                    true
                }
                Class::Stop if is_not_digit(after.next()) => true,
                Class::Dash if before.is_some_and(|c| class(c) == Class::Digit) => true,
                _ => continue,
            };
            spans.extend((start < at).then_some(start..at));
            spans.extend(is_word.then_some(at..end));
            start = end;
        }
    }
    spans.extend((start < text.len()).then_some(start..text.len()));
    spans
}
