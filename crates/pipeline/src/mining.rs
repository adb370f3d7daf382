//! Adding to a corpus the pairs that are found in comparable text.

use hashbrown::HashSet;
use tolmach_align::{Aligner, DEFAULT_MARGIN, Knowledge};
use tolmach_corpus::{Bitext, Text};
use tolmach_store::Executor;

use crate::factoring::Corpus;
use crate::inputs::Inputs;
use crate::stages::{Key, Stages};
use crate::{Error, Event};

impl Inputs {
    /// What a sentence has in common with its tokens in any case.
    fn letters<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> Key {
        let letters = words.into_iter().flat_map(|word| self.job.settings.surface(0, word).chars());
        let letters: String =
            letters.filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
        Key::of(&tolmach_corpus::normalize(&letters))
    }

    /// The new pairs that the aligner of `bitext` finds, but for those whose source is `held_out`.
    fn mine(
        &self,
        bitext: &Bitext,
        texts: &[Text; 2],
        held_out: &[Key],
        executor: &Executor,
    ) -> Result<Bitext, Error> {
        let knowledge = Knowledge { aligner: None, dictionary: Some(&self.knowledge.dictionary) };
        let local = Executor { budget: executor.budget.clone(), cluster: None };
        let aligner = Aligner::train_on(bitext, &Default::default(), knowledge, &local, |_| {})?;
        let mut mined = tolmach_align::mine(&aligner, &texts[0], &texts[1], DEFAULT_MARGIN);
        let known: HashSet<Key> = (0..bitext.len())
            .map(|pair| Key::of(&[bitext.source().spell(pair), bitext.target().spell(pair)]))
            .collect();
        let held_out: HashSet<&Key> = held_out.iter().collect();
        mined.retain(|pair| {
            let sides = [texts[0].spell(pair.source), texts[1].spell(pair.target)];
            self.job.settings.clean.judge(sides.each_ref().map(Vec::len)).is_none()
                && !known.contains(&Key::of(&sides))
                && !held_out.contains(&self.letters(sides[0].iter().copied()))
        });
        let (sources, targets): (Vec<usize>, Vec<usize>) =
            mined.iter().map(|pair| (pair.source, pair.target)).unzip();
        Ok(Bitext::new(texts[0].select(&sources), texts[1].select(&targets))?)
    }

    /// No sentence of a dev or test set is among what is added.
    pub(crate) fn add_mined(
        &self,
        corpus: &mut Corpus,
        texts: &[Text; 2],
        stages: &mut Stages,
    ) -> Result<(), Error> {
        let (job, keys) = (&self.job, &self.knowledge.keys);
        let lines =
            job.dev.iter().map(|dev| &dev.source).chain(job.tests.iter().map(|(_, lines)| lines));
        let held_out: Vec<Key> =
            lines.flatten().map(|line| self.letters(line.split_ascii_whitespace())).collect();
        let key = Key::of(&(corpus.key, keys.comparable, keys.dictionary, &held_out));
        let mined = stages
            .run("mine", key, |executor| self.mine(&corpus.bitext, texts, &held_out, executor))?;
        (stages.progress)(Event::Note(&format!(
            "{} new pairs are mined from the comparable text",
            mined.len()
        )));
        let join =
            |old: &Text, new: &Text| Text::concat(&[old.clone(), new.clone()], &stages.budget);
        *corpus = Corpus {
            parts: corpus.parts.clone(),
            bitext: Bitext::new(
                join(corpus.bitext.source(), mined.source())?,
                join(corpus.bitext.target(), mined.target())?,
            )?,
            key,
            fluent: join(&corpus.fluent, mined.target())?,
            fluent_key: Key::of(&(corpus.fluent_key, key)),
        };
        Ok(())
    }
}
