//! The sentences that tell most about a system.

use tolmach_eval::analysis::Analysis;
use tolmach_eval::{Scoreboard, references_of};

use super::Translations;

/// How many are shown each way.
const SHOWN: usize = 5;
/// A sentence of a word or two scores all or nothing, so gaps are scaled down below this many characters.
const TELLING: f64 = 60.0;

/// One text of a sentence.
pub struct Line {
    pub label: String,
    /// Empty unless it is a system's.
    pub score: String,
    /// Each with whether it is marked.
    pub stretches: Vec<(String, bool)>,
}

pub struct Example {
    /// From 1.
    pub number: usize,
    pub given: Vec<Line>,
    pub compared: [Line; 2],
}

/// Those of one system, or of one and the first.
pub struct Examples {
    pub title: String,
    pub groups: Vec<(String, Vec<Example>)>,
}

/// Where each system and the first differ most, or where a lone system does worst.
pub fn examples(lines: &Translations, board: &Scoreboard, analysis: &Analysis) -> Vec<Examples> {
    let (metric, names) = (&board.metrics()[0], &lines.names);
    let score = |line, system| metric.sentence_score(board.statistics(line, system, 0));
    let merit = |line, system| metric.merit(score(line, system));
    // `None` stands for the first reference.
    let example = |line: usize, sides: [Option<usize>; 2]| {
        let references = references_of(&lines.references, line);
        let texts =
            sides.map(|side| side.map_or(references[0], |system| lines.systems[system][line]));
        let mut stretches = analysis.differences(texts);
        let source =
            lines.source.iter().flat_map(|source| source.get(line)).map(|&text| ("Source", text));
        let others = references
            .iter()
            .skip(usize::from(sides[0].is_none()))
            .map(|&text| ("Reference", text));
        let plain = |(label, text): (&str, &str)| Line {
            label: label.to_owned(),
            score: String::new(),
            stretches: vec![(text.to_owned(), false)],
        };
        let compared = [0, 1].map(|side| Line {
            label: sides[side].map_or("Reference", |system| &names[system]).to_owned(),
            score: sides[side]
                .map_or(String::new(), |system| format!("{:.1}", score(line, system))),
            stretches: std::mem::take(&mut stretches[side]),
        });
        Example { number: line + 1, given: source.chain(others).map(plain).collect(), compared }
    };
    let widest = |gap: &dyn Fn(usize) -> f64, sides: [Option<usize>; 2]| {
        let length = |line| references_of(&lines.references, line)[0].chars().count() as f64;
        let scaled = |line| (gap(line) * ((length(line) + 1.0) / TELLING).min(1.0), line);
        let mut gaps: Vec<(f64, usize)> =
            (0..board.sentences()).map(scaled).filter(|gap| gap.0 > 1e-9).collect();
        gaps.sort_by(|a, b| b.0.total_cmp(&a.0));
        gaps.iter().take(SHOWN).map(|&(_, line)| example(line, sides)).collect()
    };
    if let [name] = &names[..] {
        let differs =
            |line| !references_of(&lines.references, line).contains(&lines.systems[0][line]);
        let best = (0..board.sentences()).map(|line| merit(line, 0)).fold(100.0, f64::max);
        let worst = widest(
            &|line| if differs(line) { best - merit(line, 0) } else { 0.0 },
            [None, Some(0)],
        );
        return vec![Examples {
            title: name.clone(),
            groups: vec![("Where it does worst".to_owned(), worst)],
        }];
    }
    let against_first = |system: usize| Examples {
        title: format!("{} against {}", names[system], names[0]),
        groups: Vec::from([(system, 0), (0, system)].map(|(better, worse)| {
            let found =
                widest(&|line| merit(line, better) - merit(line, worse), [Some(0), Some(system)]);
            (format!("Where {} does better", names[better]), found)
        })),
    };
    (1..names.len()).map(against_first).collect()
}
