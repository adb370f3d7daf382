//! A network's attention, drawn for a terminal or as SVG.

use clap::ValueEnum;
use tolmach_translator::Attention;
use unicode_width::UnicodeWidthStr;

use tolmach_documents::Xml;

/// A weaker link gets no line.
const LEAST_SHARE: f32 = 0.25;
/// A longer word is cut short in a drawing.
const LONGEST_LABEL: usize = 24;

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum Drawing {
    /// A row for each word of the source, and a column for each of the translation
    #[default]
    HeatMap,
    /// The two sentences side by side, with a line for each strong link
    Lines,
}

fn label(word: &str) -> String {
    word.chars().take(LONGEST_LABEL).collect()
}

fn padded(word: &str, width: usize) -> String {
    format!("{}{word}", " ".repeat(width.saturating_sub(word.width())))
}

/// The source's word, the translation's word and the share of each link.
fn links(own: &Attention) -> impl Iterator<Item = (usize, usize, f32)> {
    let rows = own.attention.iter().enumerate();
    rows.flat_map(|(target, row)| {
        row.iter().enumerate().map(move |(source, &share)| (source, target, share))
    })
}

impl Drawing {
    pub fn text(self, own: &Attention) -> String {
        let [source, target] = [&own.source_tokens, &own.target_tokens]
            .map(|words| Vec::from_iter(words.iter().map(|word| label(word))));
        let width = source.iter().map(|word| word.width()).max().unwrap_or(0);
        let rows: Vec<String> = match self {
            Drawing::HeatMap => {
                // Each column's word stands beside the end of a line down to it.
                let heading =
                    |(at, word)| format!("{} {}┌ {word}", padded("", width), "│ ".repeat(at));
                let shade = |share: f32| {
                    ["· ", "░░", "▒▒", "▓▓", "██"][((share * 5.0 + 0.5) as usize).min(4)]
                };
                let row = |(at, word): (usize, &String)| {
                    format!(
                        "{} {}",
                        padded(word, width),
                        String::from_iter(own.attention.iter().map(|row| shade(row[at])))
                    )
                };
                target
                    .iter()
                    .enumerate()
                    .map(heading)
                    .chain(source.iter().enumerate().map(row))
                    .collect()
            }
            Drawing::Lines => {
                const ACROSS: usize = 24;
                let mut canvas = vec![[' '; ACROSS]; 2 * source.len().max(target.len())];
                for (from, to, _) in links(own).filter(|link| link.2 >= LEAST_SHARE) {
                    let mut mark = |column: usize| {
                        let row = 2.0
                            * (from as f32
                                + (to as f32 - from as f32) * column as f32 / (ACROSS - 1) as f32);
                        canvas[row.round() as usize][column] =
                            if from == to { '─' } else { '·' };
                    };
                    (0..ACROSS).for_each(&mut mark);
                }
                let word = |words: &[String], row: usize| {
                    words
                        .get(row / 2)
                        .filter(|_| row.is_multiple_of(2))
                        .cloned()
                        .unwrap_or_default()
                };
                let row = |(at, marks): (usize, &[char; ACROSS])| {
                    format!(
                        "{} {} {}",
                        padded(&word(&source, at), width),
                        String::from_iter(marks),
                        word(&target, at)
                    )
                };
                canvas.iter().enumerate().map(row).take(canvas.len().saturating_sub(1)).collect()
            }
        };
        rows.iter().flat_map(|row| ["\n", row.trim_end()]).chain(["\n"]).collect()
    }

    /// One document on one line, with the sentences below each other.
    pub fn svg(self, sentences: &[Attention]) -> String {
        const CELL: usize = 22;
        const MARGIN: usize = 8 * LONGEST_LABEL;
        const ACROSS: usize = 160;
        let (mut body, mut top, mut width) = (String::new(), 0, 2 * MARGIN + ACROSS);
        for own in sentences {
            let first_row = top + if self == Drawing::HeatMap { MARGIN * 3 / 4 } else { CELL };
            let y = |at: usize| first_row + CELL * at + CELL / 2;
            let text = |attributes: String, word: &str| {
                format!("<text {attributes} dy=\"4\">{}</text>", Xml(&label(word)))
            };
            for (at, word) in own.source_tokens.iter().enumerate() {
                body += &text(
                    format!("x=\"{}\" y=\"{}\" text-anchor=\"end\"", MARGIN - 6, y(at)),
                    word,
                );
            }
            for (at, word) in own.target_tokens.iter().enumerate() {
                let place = match self {
                    Drawing::HeatMap => format!(
                        "transform=\"translate({} {}) rotate(-60)\"",
                        MARGIN + CELL * at + CELL / 2,
                        first_row - 6
                    ),
                    Drawing::Lines => format!("x=\"{}\" y=\"{}\"", MARGIN + ACROSS + 6, y(at)),
                };
                body += &text(place, word);
            }
            for (from, to, share) in links(own).filter(|link| link.2 >= 0.02) {
                let shape = match self {
                    Drawing::HeatMap => format!(
                        "rect x=\"{}\" y=\"{}\" width=\"{CELL}\" height=\"{CELL}\" fill",
                        MARGIN + CELL * to,
                        y(from) - CELL / 2
                    ),
                    Drawing::Lines => format!(
                        "path d=\"M{MARGIN} {}L{} {}\" stroke-width=\"2\" stroke",
                        y(from),
                        MARGIN + ACROSS,
                        y(to)
                    ),
                };
                body += &format!("<{shape}=\"#1d4ed8\" opacity=\"{share:.2}\"/>");
            }
            let (rows, columns) = (own.source_tokens.len(), own.target_tokens.len());
            top = y(if self == Drawing::HeatMap { rows } else { rows.max(columns) });
            if self == Drawing::HeatMap {
                width = width.max(MARGIN * 3 / 2 + CELL * columns);
            }
        }
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{top}\" font-family=\"sans-serif\" font-size=\"13\">\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>{body}</svg>"
        )
    }
}
