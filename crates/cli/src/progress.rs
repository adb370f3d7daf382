//! Progress on standard error: a bar on a terminal, and plain lines elsewhere.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use tolmach_pipeline::Event;

use crate::output::bytes;

/// Without a terminal, steps that have nothing to tell get a line this often.
const QUIET_INTERVAL: Duration = Duration::from_secs(5);

/// Writes a line to standard error. Nobody can be told if that fails.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

struct Stage {
    name: String,
    bar: ProgressBar,
    last_line: Instant,
}

/// Shows the events of one stage after another.
#[derive(Default)]
pub struct Reporter(Mutex<Option<Stage>>);

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> ")
}

impl Reporter {
    /// A reporter of one stage, which ends when it is dropped.
    pub fn started(stage: &str) -> Reporter {
        let reporter = Reporter::default();
        reporter.show(Event::Started(stage));
        reporter
    }

    /// Shows an event. A `total` of 0 stands for an unknown one.
    pub fn show(&self, event: Event) {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match (event, &mut *current) {
            (Event::Started(name), _) => {
                let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr())
                    .with_style(style("{prefix:<15} {spinner} {elapsed:>4}  {wide_msg}"))
                    .with_prefix(name.to_owned())
                    .with_finish(ProgressFinish::AndClear);
                if !bar.is_hidden() {
                    bar.enable_steady_tick(Duration::from_millis(100));
                }
                *current = Some(Stage { name: name.to_owned(), bar, last_line: Instant::now() });
            }
            (Event::Advanced { done, total, detail }, Some(stage)) => {
                stage.advance(done, total, detail)
            }
            (Event::Advanced { .. }, None) => {}
            (Event::Note(note), Some(stage)) => {
                stage.bar.suspend(|| say(format_args!("note: {note}")))
            }
            (Event::Note(note), None) => say(format_args!("note: {note}")),
            (Event::Finished(report), _) => {
                current.take().inspect(|stage| stage.bar.finish_and_clear());
                let how = if report.cached { "unchanged" } else { "done" };
                let spilled = match report.spilled_bytes {
                    0 => String::new(),
                    count => format!(", {} spilled", bytes(count as u64)),
                };
                say(format_args!(
                    "{}: {how}, {:.1} s, {}{spilled}",
                    report.stage,
                    report.seconds,
                    bytes(report.peak_bytes as u64)
                ));
            }
        }
    }
}

impl Stage {
    fn advance(&mut self, done: usize, total: usize, detail: &str) {
        let open_ended =
            || if detail.is_empty() { format!("{done} lines") } else { detail.to_owned() };
        if self.bar.is_hidden() {
            if !detail.is_empty() || self.last_line.elapsed() >= QUIET_INTERVAL {
                let steps =
                    if total == 0 { open_ended() } else { format!("{done}/{total} {detail}") };
                say(format_args!("{}: {}", self.name, steps.trim_end()));
                self.last_line = Instant::now();
            }
        } else if total == 0 {
            self.bar.set_message(open_ended());
        } else {
            if self.bar.length().is_none() {
                self.bar.set_style(style(
                    "{prefix:<15} [{bar:24}] {pos}/{len} {elapsed:>4}  {wide_msg}",
                ));
                self.bar.set_length(total as u64);
            }
            self.bar.set_position(done as u64);
            self.bar.set_message(detail.to_owned());
        }
    }
}
