//! SubRip subtitles. A sentence that runs over several is translated whole, and shared among them.

use std::ops::Range;

use tolmach_corpus::ends_sentence;

use super::message::add_text;
use crate::Error;
use crate::edit::{Chunk, Reader};
use crate::flow::{Flow, Role, Split};
use crate::wrap::{Wrapped, trimmed_lines};

/// A sentence runs over no more lines than this, and over no longer pause, in seconds.
const MOST_LINES: usize = 8;
const LONGEST_PAUSE: f64 = 2.0;
const DASHES: [char; 3] = ['-', '–', '—'];

/// The start and the end in `00:00:01,000 --> 00:00:02,500`.
fn timing(line: &str) -> Option<[f64; 2]> {
    let seconds = |time: &str| {
        let time =
            time.split_whitespace().next().filter(|own| own.contains(':'))?.replace(',', ".");
        time.split(':').try_fold(0.0, |sum, part| Some(60.0 * sum + part.parse::<f64>().ok()?))
    };
    let (start, end) = line.split_once("-->")?;
    Some([seconds(start)?, seconds(end)?])
}

/// A line of text, with the index and the times of its subtitle.
struct Line {
    span: Range<usize>,
    cue: usize,
    times: [f64; 2],
}

pub fn read(reader: &mut Reader) -> Result<(), Error> {
    let (text, spans) = (reader.text, trimmed_lines(reader.text));
    let (mut lines, mut cue) = (Vec::new(), None);
    for (index, span) in spans.iter().enumerate().filter(|(_, span)| !span.is_empty()) {
        let line = &text[span.clone()];
        let is_number = line.parse::<u64>().is_ok()
            && spans.get(index + 1).is_some_and(|next| text[next.clone()].contains("-->"));
        match (timing(line), cue) {
            (Some(times), _) => cue = Some((index, times)),
            _ if is_number => {}
            (None, Some((cue, times))) => lines.push(Line { span: span.clone(), cue, times }),
            (None, None) => {
                return Err(Error::malformed(
                    reader.name,
                    Some(index + 1),
                    "expected times such as 00:00:01,000 --> 00:00:02,500",
                ));
            }
        }
    }
    // Each subtitle's tags must stay its own.
    let tagged = Vec::from_iter(
        lines.iter().filter(|own| text[own.span.clone()].contains(['<', '{'])).map(|own| own.cue),
    );
    let goes_on = |line: &Line, next: &Line| {
        let (before, after) = (
            text[line.span.clone()].trim_end_matches(['"', '”', '»', ')']),
            &text[next.span.clone()],
        );
        let ends =
            ends_sentence(&before[before.floor_char_boundary(before.len().saturating_sub(1))..]);
        let is_plain = [line.cue, next.cue].iter().all(|cue| tagged.binary_search(cue).is_err());
        let runs_over = !ends
            && is_plain
            && next.times[0] - line.times[1] <= LONGEST_PAUSE
            && !after.starts_with(char::is_uppercase);
        !after.trim_start_matches("<i>").starts_with(DASHES)
            && (line.cue == next.cue && !ends || runs_over)
    };
    for group in lines.chunk_by(goes_on).flat_map(|own| own.chunks(MOST_LINES)) {
        let (wrapped, [from, to]) =
            (Wrapped(group.iter().map(|own| own.span.clone()).collect()), reader.languages.clone());
        let (cues, mut flow) = (Vec::from_iter(group.iter().map(|own| own.cue)), Flow::default());
        // The dash before a speaker's words is none of them.
        let joined = wrapped.joined(text, &from);
        let (tag, rest) = joined.split_at(joined.len() - joined.trim_start_matches("<i>").len());
        let words = rest.strip_prefix(DASHES).map_or(rest, str::trim_start);
        add_text(&mut flow, tag);
        if words.len() < rest.len() {
            flow.markup(
                Role::Point,
                vec![Chunk::Text(rest[..rest.len() - words.len()].to_owned())],
            );
        }
        add_text(&mut flow, words);
        let passage = reader.passage(flow, Split::Sentences);
        reader.edit(wrapped.range(), passage.segments.clone(), move |writer| {
            let text = writer.passage(&passage, str::to_owned);
            let (mut out, mut shown) = (String::new(), "");
            for (index, piece) in wrapped.share(&text, &to).into_iter().enumerate() {
                // A subtitle that no words are left for goes on showing the last.
                if !piece.is_empty() || index > 0 && cues[index - 1] != cues[index] {
                    shown = if piece.is_empty() { shown } else { piece };
                    out += index.checked_sub(1).map_or("", |before| {
                        &writer.text[wrapped.0[before].end..wrapped.0[index].start]
                    });
                    out += shown;
                }
            }
            out
        });
    }
    Ok(())
}
