//! The schedule of models that leads from a corpus to its links.

use serde::{Deserialize, Serialize};
use tolmach_corpus::Bitext;
use tolmach_ibm1::{AlignmentModel, Em, Estimation, Matrix, Model1, Model2, TooManyCells};

use crate::{Alignment, Hmm, Link, Symmetrization};

/// Added to each count of the translation table when the directions are trained to agree.
const SMOOTHING: f32 = 1e-4;
/// The probability of the empty word in the hidden Markov model.
const EMPTY: f32 = 0.08;

/// The model that gives the links.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Method {
    /// IBM Model 1
    Model1,
    /// IBM Model 2 with a diagonal prior
    Model2,
    /// The hidden Markov model, started from Model 1
    #[default]
    Hmm,
}

impl std::fmt::Display for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Method::Model1 => "Model 1",
            Method::Model2 => "Model 2",
            Method::Hmm => "HMM",
        })
    }
}

/// How to align.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The model that gives the links.
    pub method: Method,
    /// Iterations of EM for each model.
    pub iterations: usize,
    /// Whether the two directions learn to agree. Without it, training is plain EM.
    pub agreement: bool,
    /// How the two directions are combined.
    pub symmetrize: Symmetrization,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            method: Method::default(),
            iterations: 3,
            agreement: true,
            symmetrize: Symmetrization::default(),
        }
    }
}

/// One finished iteration of EM.
#[derive(Clone, Copy, Debug)]
pub struct Iteration {
    /// The model being trained.
    pub method: Method,
    /// How many iterations are done, of all models.
    pub done: usize,
    /// How many there will be.
    pub total: usize,
    /// The natural log of the corpus's likelihood, forward and reverse.
    pub log_likelihoods: [f64; 2],
}

/// Links the words of every pair. A pair with an empty side, or with more than
/// [`MAX_LENGTH`](crate::MAX_LENGTH) words on one, gets no links.
pub fn align(
    bitext: &Bitext,
    settings: &Settings,
    mut report: impl FnMut(Iteration),
) -> Result<Alignment, TooManyCells> {
    let estimation = if settings.agreement {
        Estimation { agreement: true, smoothing: SMOOTHING }
    } else {
        Estimation::PLAIN
    };
    let total = settings.iterations * if settings.method == Method::Hmm { 2 } else { 1 };
    let mut training = Training {
        em: Em::new(bitext, estimation)?,
        settings,
        done: 0,
        total,
        report: &mut report,
    };
    Ok(match settings.method {
        Method::Model1 => training.finish(Method::Model1, Model1),
        Method::Model2 => training.finish(Method::Model2, Model2::default()),
        Method::Hmm => {
            training.train(Method::Model1, Model1);
            training.finish(Method::Hmm, Hmm::new(EMPTY))
        }
    })
}

struct Training<'a> {
    em: Em<'a>,
    settings: &'a Settings,
    done: usize,
    total: usize,
    report: &'a mut dyn FnMut(Iteration),
}

impl Training<'_> {
    fn train<M: AlignmentModel + Clone>(&mut self, method: Method, model: M) -> [M; 2] {
        let mut models = [model.clone(), model];
        for _ in 0..self.settings.iterations {
            let log_likelihoods = self.em.iterate(&mut models);
            self.done += 1;
            (self.report)(Iteration {
                method,
                done: self.done,
                total: self.total,
                log_likelihoods,
            });
        }
        models
    }

    fn finish<M: AlignmentModel + Clone>(&mut self, method: Method, model: M) -> Alignment {
        let models = self.train(method, model);
        let symmetrize = self.settings.symmetrize;
        Alignment::new(self.em.decode(&models, |[forward, reverse]| {
            let forward: Vec<_> =
                likeliest(forward).map(|(target, source)| Link { source, target }).collect();
            let reverse: Vec<_> =
                likeliest(reverse).map(|(source, target)| Link { source, target }).collect();
            symmetrize.combine(&forward, &reverse)
        }))
    }
}

/// Each generated word with the given word of greatest posterior, unless that is the empty word.
fn likeliest(posteriors: &Matrix) -> impl Iterator<Item = (u32, u32)> {
    (0..posteriors.generated()).filter_map(|j| {
        let row = posteriors.row(j);
        let best = (1..row.len()).fold(0, |best, i| if row[i] > row[best] { i } else { best });
        Some((j as u32, best.checked_sub(1)? as u32))
    })
}
