//! Word alignment, and the order of the source that is learnt from it.

use rayon::prelude::*;
use tolmach_align::{Aligner, Alignment, Iteration, Knowledge, Link, Method};
use tolmach_analysis::{Annotated, Reorderer};
use tolmach_corpus::{Bitext, Classes, Text};
use tolmach_store::{Budget, Executor, Rows, Small};
use tolmach_translator::Model;

use crate::factoring::{Corpus, Factored, Side};
use crate::inputs::Inputs;
use crate::stages::{Key, Stages};
use crate::{Error, Event, Part, Progress, describe_iteration};

/// The aligner does better once the two sides run alike, and the order is then learnt from better links.
const ROUNDS: usize = 2;

/// The links, the aligner if more text can be added to it, and the log likelihoods of each iteration.
type Aligned = ((Alignment, Option<Aligner>), Small<Vec<[f64; 2]>>);

/// A corpus with its links.
pub(crate) struct Linked {
    /// Its source is in the order that is searched.
    pub bitext: Bitext,
    pub links: Alignment,
    /// The same links, for the source as it was written.
    pub original_links: Alignment,
    pub aligner: Option<Aligner>,
    pub reorderer: Option<Reorderer>,
    pub log_likelihoods: Vec<[f64; 2]>,
    pub key: Key,
}

/// For each sentence, the indices of its words in a new order.
struct Orders(Rows<u32>);

impl Orders {
    fn learn(source: &Annotated, classes: &Classes, links: &Alignment) -> (Reorderer, Rows<u32>) {
        let reorderer = Reorderer::train(source, classes.clone(), |pair| places(links.links(pair)));
        let order = |pair| {
            reorderer.order(&source.sentence(pair)).into_iter().map(|at| at as u32).collect()
        };
        let orders: Vec<Vec<u32>> = (0..links.len()).into_par_iter().map(order).collect();
        (reorderer, Rows::new(orders))
    }

    fn apply(&self, bitext: &Bitext, budget: &Budget) -> Result<Bitext, Error> {
        let (source, words) = (bitext.source(), bitext.source().vocabulary());
        let sentence = |i: usize| {
            self.0.row(i).iter().map(move |&at| words.word(source.sentence(i)[at as usize]))
        };
        Ok(Bitext::new(Text::from_words(source.len(), budget, sentence)?, bitext.target().clone())?)
    }

    /// The links of the sentences in their new order, or with `back` in their old one.
    fn move_links(&self, links: &Alignment, back: bool) -> Alignment {
        let moved = |pair: usize| {
            let mut places = self.0.row(pair).to_vec();
            (0..)
                .zip(self.0.row(pair))
                .filter(|_| !back)
                .for_each(|(new, &old)| places[old as usize] = new);
            links
                .links(pair)
                .iter()
                .map(|link| Link { source: places[link.source as usize], ..*link })
                .collect()
        };
        Alignment::new((0..links.len()).into_par_iter().map(moved).collect())
    }
}

/// The mean target position of each source word that has links.
fn places(links: &[Link]) -> Vec<Option<f32>> {
    let mut places = vec![None; links.last().map_or(0, |last| last.source as usize + 1)];
    for same in links.chunk_by(|a, b| a.source == b.source) {
        places[same[0].source as usize] =
            Some(same.iter().map(|link| link.target as f32).sum::<f32>() / same.len() as f32);
    }
    places
}

/// The share of the pairs of linked source words whose translations are in the other order, in a sample of sentences.
pub(crate) fn disorder(links: &Alignment) -> f64 {
    const SAMPLE: usize = 5000;
    let (mut swapped, mut all) = (0, 0);
    for pair in (0..links.len()).step_by(links.len().div_ceil(SAMPLE).max(1)) {
        let places = Vec::from_iter(places(links.links(pair)).into_iter().flatten());
        for (at, place) in places.iter().enumerate() {
            // Distant words are mostly in different clauses, which keep their order in any language.
            let near = &places[at.saturating_sub(10)..at];
            swapped += near.iter().filter(|&earlier| earlier > place).count();
            all += near.len();
        }
    }
    swapped as f64 / all.max(1) as f64
}

fn linked_lemmas<'a>(
    corpus: &Corpus,
    [source, target]: &'a [Side; 2],
) -> Option<(&'a Factored, &'a Factored)> {
    source
        .factored
        .as_ref()
        .zip(target.factored.as_ref())
        .filter(|_| corpus.parts.contains(&Part::LemmaLinks))
}

/// The words that the aligner sees.
fn to_align(corpus: &Corpus, sides: &[Side; 2], budget: &Budget) -> Result<Bitext, Error> {
    let Some((source, target)) = linked_lemmas(corpus, sides) else {
        return Ok(corpus.bitext.clone());
    };
    let [source, target] = [source, target].map(|side| {
        Text::from_words(corpus.bitext.len(), budget, |i| {
            side.text.sentence(i).into_iter().map(|word| word.lemma.replace(' ', "_"))
        })
    });
    Ok(Bitext::new(source?, target?)?)
}

impl Inputs {
    fn align(
        &self,
        bitext: &Bitext,
        base: Option<&Model>,
        executor: &Executor,
        progress: Progress,
    ) -> Result<Aligned, Error> {
        let (settings, mut log_likelihoods) = (&self.job.settings.align, Vec::new());
        let adds_up = settings.method == Method::Backoff;
        let earlier = base.and_then(|base| base.aligner.as_ref()).filter(|_| adds_up);
        let dictionary =
            Some(&self.knowledge.dictionary).filter(|dictionary| dictionary.entries().len() > 0);
        let report = |iteration: Iteration| {
            log_likelihoods.push(iteration.log_likelihoods);
            progress(Event::Advanced {
                done: iteration.done,
                total: iteration.total,
                detail: &describe_iteration(&iteration),
            })
        };
        let aligner = Aligner::train_on(
            bitext,
            settings,
            Knowledge { aligner: earlier, dictionary },
            executor,
            report,
        )?;
        let links = aligner.align_all_on(bitext, executor)?;
        Ok(((links, adds_up.then_some(aligner)), Small(log_likelihoods)))
    }

    pub(crate) fn link(
        &self,
        corpus: &Corpus,
        sides: &[Side; 2],
        base: Option<&Model>,
        stages: &mut Stages,
    ) -> Result<Linked, Error> {
        let (progress, budget, lemmas) =
            (stages.progress, stages.budget.clone(), linked_lemmas(corpus, sides));
        let lemma_keys = lemmas.map(|(source, target)| [source.key, target.key]);
        let key = Key::of(&(
            corpus.key,
            self.job.settings.align,
            self.knowledge.keys.dictionary,
            lemma_keys,
        ));
        let ((links, aligner), Small(log_likelihoods)) = match &self.prepared.links {
            Some(links) => ((links.clone(), None), Small(Vec::new())),
            None => stages.run("align", key, |executor| {
                self.align(&to_align(corpus, sides, &budget)?, base, executor, progress)
            })?,
        };
        let (bitext, original_links) = (corpus.bitext.clone(), links.clone());
        let aligner = aligner.filter(|_| lemmas.is_none());
        Ok(Linked { bitext, links, original_links, aligner, reorderer: None, log_likelihoods, key })
    }

    /// Puts the source in the target's order, if the run has that part.
    pub(crate) fn reorder(
        &self,
        corpus: &Corpus,
        sides: &[Side; 2],
        mut linked: Linked,
        stages: &mut Stages,
    ) -> Result<Linked, Error> {
        let (has, progress, budget) =
            (|part| corpus.parts.contains(&part), stages.progress, stages.budget.clone());
        let source = sides[0].factored.as_ref().zip(sides[0].induced.as_ref());
        let Some((source, (induced, induced_key))) = source.filter(|_| has(Part::Reordering))
        else {
            return Ok(linked);
        };
        linked.key = Key::of(&(linked.key, source.key, induced_key));
        for round in 1..=if self.prepared.links.is_some() { 1 } else { ROUNDS } {
            let learn = |_: &Executor| {
                Ok(Orders::learn(&source.text, induced.classes(), &linked.original_links))
            };
            let (reorderer, orders) = stages.run(&format!("reorder {round}"), linked.key, learn)?;
            let orders = Orders(orders);
            let again = |executor: &Executor| {
                Ok(self
                    .align(
                        &orders.apply(&to_align(corpus, sides, &budget)?, &budget)?,
                        None,
                        executor,
                        progress,
                    )?
                    .0
                    .0)
            };
            linked.links = match &self.prepared.links {
                Some(links) => orders.move_links(links, false),
                None => stages.run(&format!("realign {round}"), linked.key, again)?,
            };
            linked.original_links = orders.move_links(&linked.links, true);
            (linked.bitext, linked.reorderer) =
                (orders.apply(&corpus.bitext, &budget)?, Some(reorderer));
        }
        Ok(linked)
    }
}
