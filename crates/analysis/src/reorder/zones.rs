//! The stretches of a sentence that no word may enter or leave.

const PAIRS: [(&str, &str); 9] = [
    ("(", ")"),
    ("[", "]"),
    ("{", "}"),
    ("\"", "\""),
    ("“", "”"),
    ("„", "“"),
    ("‘", "’"),
    ("«", "»"),
    ("»", "«"),
];

fn closes(open: &str, close: &str) -> bool {
    let is_tag = close.strip_prefix("</").is_some_and(|name| open.strip_prefix('<') == Some(name));
    is_tag || PAIRS.contains(&(open, close))
}

/// A number for each gap between words, and for the two ends. It is that of the innermost brackets or
/// quotes around the gap. Each gap within a run of numbers, such as `10 - 12`, has one of its own.
pub(super) fn of(words: &[&str]) -> Vec<usize> {
    // Marks nest only a few deep, and one that is never closed must not cost a search.
    const DEEPEST: usize = 8;
    let (mut zones, mut open) = (vec![0; words.len() + 1], Vec::new());
    let mut ends = vec![None; words.len()];
    for (at, word) in words.iter().enumerate() {
        match (open.len().saturating_sub(DEEPEST)..open.len())
            .rfind(|&depth| closes(words[open[depth]], word))
        {
            Some(depth) => {
                ends[open[depth]] = Some(at);
                open.truncate(depth);
            }
            None if word.starts_with('<') || PAIRS.iter().any(|(first, _)| first == word) => {
                open.push(at)
            }
            None => {}
        }
    }
    open.clear();
    let is_number =
        |at: usize| words.get(at).is_some_and(|word| word.starts_with(char::is_numeric));
    let is_in_run = |at: usize| {
        is_number(at)
            || at > 0
                && is_number(at - 1)
                && is_number(at + 1)
                && ["-", "–", "/", ":", "×", "+"].contains(&words[at])
    };
    for at in 0..words.len() {
        open.pop_if(|start| ends[*start] == Some(at));
        open.extend(ends[at].map(|_| at));
        zones[at + 1] = match is_in_run(at) && is_in_run(at + 1) {
            true => at + 1,
            false => open.last().map_or(0, |start| start + 1),
        };
    }
    zones
}
