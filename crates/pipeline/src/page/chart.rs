//! Line charts. Places are percentages, so that a chart fits any width and its text keeps its size.

use askama::Template;

/// The number of colours in the style sheet.
pub const COLOURS: usize = 8;

struct Point {
    x: f64,
    y: f64,
    value: f64,
}

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    title: String,
    columns: Vec<(f64, String)>,
    ticks: Vec<(f64, String)>,
    series: Vec<(String, Vec<Point>)>,
}

/// The least and the greatest value.
pub fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values
        .into_iter()
        .fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
}

impl Chart {
    /// Each series has a name and a value for each of `columns`. `None` if there is no value.
    pub fn new(
        title: &str,
        columns: Vec<String>,
        series: Vec<(String, Vec<f64>)>,
    ) -> Option<Chart> {
        let (low, high) = extent(series.iter().flat_map(|(_, values)| values.iter().copied()));
        if !(low <= high && low.is_finite() && high.is_finite()) {
            return None;
        }
        let least = ((high - low) / 4.0).max(high.abs() * 1e-4).max(1e-3);
        let power = 10f64.powf(least.log10().floor());
        let step =
            [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&step| step >= least);
        let step = step.unwrap_or(10.0 * power);
        let first = (low / step).floor() as i64;
        let last = ((high / step).ceil() as i64).max(first + 1);
        let y = |value: f64| 100.0 - 100.0 * (value / step - first as f64) / (last - first) as f64;
        let x = |column: usize| 100.0 * (column as f64 + 0.5) / columns.len() as f64;

        let (unit, suffix) = [(1e6, "M"), (1e3, "k")]
            .into_iter()
            .find(|&(unit, _)| step >= unit / 10.0)
            .unwrap_or((1.0, ""));
        let decimals = (-(step / unit).log10().floor()).max(0.0) as usize;
        let ticks = (first..=last).map(|steps| steps as f64 * step);
        let points = |values: Vec<f64>| {
            values
                .into_iter()
                .enumerate()
                .map(|(i, value)| Point { x: x(i), y: y(value), value })
                .collect()
        };
        let labelled = columns.iter().enumerate().step_by(columns.len().div_ceil(10).max(1));
        Some(Chart {
            title: title.to_owned(),
            ticks: ticks
                .map(|value| (y(value), format!("{:.decimals$}{suffix}", value / unit)))
                .collect(),
            series: series.into_iter().map(|(name, values)| (name, points(values))).collect(),
            columns: labelled.map(|(i, label)| (x(i), label.clone())).collect(),
        })
    }
}
