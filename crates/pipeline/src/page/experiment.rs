//! The page of an experiment.

use askama::Template;

use super::Comparison;
use super::chart::Chart;
use crate::{Checkpoint, Report, SystemReport};

/// Its name, and its value at a checkpoint.
type Curve = (&'static str, fn(&Checkpoint) -> Option<f64>);

#[derive(Template)]
#[template(path = "experiment.html")]
struct ExperimentPage<'a> {
    report: &'a Report,
    comparisons: Vec<(String, Comparison)>,
}

/// `comparisons` has one for each test set, with its name.
pub(crate) fn experiment_page(report: &Report, comparisons: Vec<(String, Comparison)>) -> String {
    ExperimentPage { report, comparisons }.to_string()
}

fn numbered(count: usize) -> Vec<String> {
    (1..=count).map(|number| number.to_string()).collect()
}

impl SystemReport {
    /// The share of the longest stage's time, in percent.
    fn share(&self, seconds: &f64) -> f64 {
        100.0 * seconds / self.stages.iter().map(|stage| stage.seconds).fold(1e-9, f64::max)
    }

    fn em_chart(&self) -> Option<Chart> {
        let curve = |(side, name): (usize, &str)| {
            (name.to_owned(), self.log_likelihoods.iter().map(|both| both[side]).collect())
        };
        let curves = ["forward", "reverse"].into_iter().enumerate().map(curve).collect();
        Chart::new("Log likelihood by iteration", numbered(self.log_likelihoods.len()), curves)
    }

    /// A chart of some of the checkpoints' values, each with its name.
    fn checkpoint_chart(&self, title: &str, curves: &[Curve]) -> Option<Chart> {
        let curve = |&(name, value): &Curve| {
            (name.to_owned(), self.checkpoints.iter().filter_map(value).collect())
        };
        Chart::new(
            title,
            self.checkpoints.iter().map(|own| own.steps.to_string()).collect(),
            curves.iter().map(curve).collect(),
        )
    }

    fn loss_chart(&self) -> Option<Chart> {
        self.checkpoint_chart(
            "Loss by step",
            &[("training", |own| Some(own.loss)), ("dev", |own| Some(own.dev?[0]))],
        )
    }

    fn validation_chart(&self) -> Option<Chart> {
        self.checkpoint_chart("Dev score by step", &[("dev score", |own| Some(own.dev?[1]))])
    }

    fn tuning_chart(&self) -> Option<Chart> {
        let tuned = self.tuned.as_ref()?;
        let curve = (format!("dev {}", tuned.metric), tuned.dev_scores.clone());
        Chart::new("Dev score by round", numbered(tuned.dev_scores.len()), vec![curve])
    }
}
