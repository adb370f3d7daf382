//! WX notation, which writes Devanagari in ASCII letters and back.

use tolmach_corpus::normalize;

const VIRAMA: char = '\u{94D}';
const NUKTA: char = '\u{93C}';

/// Each with its own letter and its sign after a consonant. Longer spellings come first.
const VOWELS: [(&str, char, Option<char>); 17] = [
    ("eV", 'ऎ', Some('ॆ')),
    ("EY", 'ऍ', Some('ॅ')),
    ("oV", 'ऒ', Some('ॊ')),
    ("OY", 'ऑ', Some('ॉ')),
    ("a", 'अ', None),
    ("A", 'आ', Some('ा')),
    ("i", 'इ', Some('ि')),
    ("I", 'ई', Some('ी')),
    ("u", 'उ', Some('ु')),
    ("U", 'ऊ', Some('ू')),
    ("q", 'ऋ', Some('ृ')),
    ("Q", 'ॠ', Some('ॄ')),
    ("L", 'ऌ', Some('ॢ')),
    ("e", 'ए', Some('े')),
    ("E", 'ऐ', Some('ै')),
    ("o", 'ओ', Some('ो')),
    ("O", 'औ', Some('ौ')),
];
/// NFC keeps the first three composed.
const CONSONANTS: &str = "nZ ऩ rZ ऱ lYZ ऴ lY ळ k क K ख g ग G घ f ङ c च C छ j ज J झ F ञ t ट T ठ d ड D ढ N ण w त W थ x द X ध n न \
    p प P फ b ब B भ m म y य r र l ल v व S श R ष s स h ह";
const SIGNS: [(&str, char); 3] = [("M", 'ं'), ("z", 'ँ'), ("H", 'ः')];

fn consonants() -> impl Iterator<Item = (&'static str, char)> {
    let mut words = CONSONANTS.split_whitespace();
    std::iter::from_fn(move || Some((words.next()?, words.next()?.chars().next()?)))
}

/// Devanagari letters in WX. All else stays, so Latin letters would not come back as they were.
pub fn to_wx(text: &str) -> String {
    let (text, mut wx) = (normalize(text).replace(['\u{200C}', '\u{200D}'], ""), String::new());
    let mut letters = text.chars().peekable();
    while let Some(c) = letters.next() {
        if let Some((spelling, _)) = consonants().find(|consonant| consonant.1 == c) {
            wx.extend([spelling].into_iter().chain(letters.next_if_eq(&NUKTA).map(|_| "Z")));
            let sign = VOWELS
                .iter()
                .find(|vowel| vowel.2.is_some_and(|sign| letters.next_if_eq(&sign).is_some()));
            wx += sign.map_or_else(
                || if letters.next_if_eq(&VIRAMA).is_some() { "" } else { "a" },
                |vowel| vowel.0,
            );
        } else {
            let mut others = VOWELS.iter().map(|vowel| (vowel.0, vowel.1)).chain(SIGNS);
            wx += others
                .find(|other| other.1 == c)
                .map_or(&*c.encode_utf8(&mut [0; 4]), |other| other.0);
        }
    }
    wx
}

/// WX in Devanagari. What is not WX stays.
pub fn from_wx(mut wx: &str) -> String {
    let (mut text, mut is_bare) = (String::new(), false);
    while let Some(first) = wx.chars().next() {
        let mut take = |spelling: &str| wx.strip_prefix(spelling).map(|rest| wx = rest).is_some();
        if let Some(&(_, own, sign)) = VOWELS.iter().find(|vowel| take(vowel.0)) {
            text.extend(if std::mem::take(&mut is_bare) { sign } else { Some(own) });
            continue;
        }
        text.extend(std::mem::take(&mut is_bare).then_some(VIRAMA));
        if let Some((_, consonant)) = consonants().find(|consonant| take(consonant.0)) {
            text.extend([consonant].into_iter().chain(take("Z").then_some(NUKTA)));
            is_bare = true;
        } else if let Some((_, sign)) = SIGNS.into_iter().find(|sign| take(sign.0)) {
            text.push(sign);
        } else {
            text.push(first);
            wx = &wx[first.len_utf8()..];
        }
    }
    text.extend(is_bare.then_some(VIRAMA));
    text
}
