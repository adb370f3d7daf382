//! The part of a page that compares systems on one test set.

use askama::Template;
use tolmach_eval::analysis::{Analysis, Bucket};
use tolmach_eval::{Bleu, Details, Metric, Score, Scoreboard, references_of};

use super::Translations;
use super::chart::{COLOURS, Chart, extent};
use super::examples::{Examples, examples};

/// A score, with its place and that of its interval among those of all systems, in percent.
struct Placed {
    score: Score,
    is_best: bool,
    places: [f64; 3],
}

/// A number for each system and each column.
struct Grid {
    title: String,
    caption: String,
    /// A label and a remark.
    columns: Vec<(String, String)>,
    /// Each number, with its rank in its column from 0 to 1.
    rows: Vec<Vec<(String, f64)>>,
    chart: Option<Chart>,
}

#[derive(Template)]
#[template(path = "comparison.html")]
pub(crate) struct Comparison {
    pub names: Vec<String>,
    pub sentences: usize,
    pub references: usize,
    scores: Vec<Vec<Placed>>,
    /// The score of each metric for the first system, and whether lower is better.
    metrics: Vec<(Score, bool)>,
    grids: Vec<Grid>,
    examples: Vec<Examples>,
}

fn label(bucket: &Bucket) -> String {
    match (*bucket.start(), *bucket.end()) {
        (start, usize::MAX) => format!("{start}+"),
        (start, end) if start == end => start.to_string(),
        (start, end) => format!("{start}–{end}"),
    }
}

fn place(scores: &[Vec<Score>], metrics: &[Box<dyn Metric>]) -> Vec<Vec<Placed>> {
    let points = |one: &Score| match one.interval {
        Some(interval) => [interval.low, one.score, interval.high],
        None => [one.score; 3],
    };
    let placed = |(m, one): (usize, &Score)| {
        let column = || scores.iter().map(|system| &system[m]);
        let ((low, high), merit) =
            (extent(column().flat_map(points)), |one: &Score| metrics[m].merit(one.score));
        Placed {
            score: one.clone(),
            is_best: scores.len() > 1 && column().all(|other| merit(other) <= merit(one)),
            places: points(one)
                .map(|point| if high > low { 100.0 * (point - low) / (high - low) } else { 50.0 }),
        }
    };
    scores.iter().map(|system| system.iter().enumerate().map(placed).collect()).collect()
}

impl Grid {
    /// `values` are by system and then by column.
    fn new(
        [title, caption]: [&str; 2],
        columns: Vec<(String, String)>,
        names: &[String],
        values: Vec<Vec<f64>>,
        merit: impl Fn(f64) -> f64,
    ) -> Grid {
        let cell = |(column, &value): (usize, &f64)| {
            let (low, high) = extent(values.iter().map(|row| merit(row[column])));
            (
                format!("{value:.1}"),
                if high > low { (merit(value) - low) / (high - low) } else { 0.0 },
            )
        };
        let rows = values.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect();
        let labels = columns.iter().map(|(label, _)| label.clone()).collect();
        let chart = Chart::new(title, labels, names.iter().cloned().zip(values).collect());
        let chart = chart.filter(|_| names.len() <= COLOURS && columns.len() > 1);
        Grid { title: title.to_owned(), caption: caption.to_owned(), columns, rows, chart }
    }

    fn of_precisions(lines: &Translations, bleu: Bleu) -> Result<Grid, tolmach_eval::Error> {
        let mut board = Scoreboard::new(vec![bleu.into()], lines.systems.len());
        board.add(&lines.references, &lines.systems)?;
        let (mut values, mut lengths) = (Vec::new(), Vec::new());
        for score in board.scores().into_iter().flatten() {
            if let Some(Details::Ngrams { precisions, bp, sys_len, ref_len, .. }) = score.details {
                values.push(precisions.to_vec());
                lengths.push([sys_len as f64 / ref_len.max(1) as f64, bp]);
            }
        }
        let caption = "The percentage of each system’s n-grams that a reference has, with its length \
                       beside the references’ and BLEU’s penalty for it.";
        let columns = (1..=4).map(|n| (format!("{n}-gram"), String::new())).collect();
        let mut grid =
            Grid::new(["N-gram precision", caption], columns, &lines.names, values, |value| value);
        grid.columns.extend(["Length", "Penalty"].map(|label| (label.to_owned(), String::new())));
        for (row, lengths) in grid.rows.iter_mut().zip(lengths) {
            row.extend(lengths.map(|value| (format!("{value:.3}"), 0.0)));
        }
        Ok(grid)
    }

    fn by_length(analysis: &Analysis, names: &[String], board: &Scoreboard) -> Grid {
        let (buckets, metric) = (analysis.by_length(), &board.metrics()[0]);
        let of_system =
            |system| buckets.iter().map(|(_, lines)| board.score_of(lines, system, 0)).collect();
        Grid::new(
            [
                &format!("{} by sentence length", metric.name()),
                "By the words of the first reference, with the number of sentences.",
            ],
            buckets
                .iter()
                .map(|(bucket, lines)| (label(bucket), lines.len().to_string()))
                .collect(),
            names,
            (0..names.len()).map(of_system).collect(),
            |score| metric.merit(score),
        )
    }

    fn by_frequency(analysis: &Analysis, lines: &Translations) -> Grid {
        let buckets = analysis.by_frequency(&lines.systems);
        let of_system =
            |system: usize| buckets.iter().map(|bucket| bucket.f_measures[system]).collect();
        let caption = "The F-measure of words, by how often the first reference has each, with the number \
                       of words. Words that it never has count with the rarest.";
        Grid::new(
            ["Words by frequency", caption],
            buckets
                .iter()
                .map(|bucket| (label(&bucket.frequency), bucket.words.to_string()))
                .collect(),
            &lines.names,
            (0..lines.names.len()).map(of_system).collect(),
            |value| value,
        )
    }
}

impl Comparison {
    pub fn new(
        lines: &Translations,
        board: &Scoreboard,
        scores: &[Vec<Score>],
        bleu: Bleu,
    ) -> Result<Comparison, tolmach_eval::Error> {
        let (precisions, sentences) = (Grid::of_precisions(lines, bleu)?, board.sentences());
        let (systems, metrics) = (lines.systems.len(), board.metrics());
        let fits = [lines.names.len(), scores.len(), board.systems()] == [systems; 3]
            && scores.iter().all(|system| system.len() == metrics.len())
            && lines.systems.first().is_some_and(|first| first.len() == sentences);
        if !fits || metrics.is_empty() {
            return Err(tolmach_eval::Error::OtherLines);
        }
        let first = (0..sentences).map(|line| references_of(&lines.references, line)[0]);
        let analysis = Analysis::new(bleu, first);
        let is_error_rate = metrics.iter().map(|metric| metric.merit(1.0) < metric.merit(0.0));
        Ok(Comparison {
            names: lines.names.clone(),
            sentences,
            references: lines.references.len(),
            scores: place(scores, metrics),
            metrics: scores[0].iter().cloned().zip(is_error_rate).collect(),
            grids: vec![
                precisions,
                Grid::by_length(&analysis, &lines.names, board),
                Grid::by_frequency(&analysis, lines),
            ],
            examples: examples(lines, board, &analysis),
        })
    }
}
