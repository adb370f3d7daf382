//! One reading of one sentence, from the chart to its words.

use std::ops::Range;

use tolmach_corpus::{Token, is_markup};

use crate::analysis::{Branch, Chart, Reading, Readout};
use crate::choices::Choices;
use crate::frame::{Content, Frame};
use crate::generation::{Letter, Word as Unspelt};
use crate::notation::{Cost, IMPLIED, NOTHING, SILENT, UNTRANSLATED, VERBATIM};
use crate::pack::Compiled;
use crate::sieve::Memory;
use crate::transfer::Firing;
use crate::{Level, Word};

/// What an explanation needs of the way.
#[derive(Default)]
pub(crate) struct Trace {
    pub tree: Vec<Branch>,
    pub meaning: Vec<Firing>,
    pub frame: Option<Frame>,
    pub dictionary: Vec<Firing>,
    pub transfer: Vec<Firing>,
    /// The nodes that each word was made of, with its morphemes and its form.
    pub forms: Vec<(Vec<Content>, String, String)>,
}

/// A sentence that has been parsed.
pub(crate) struct Sentence<'a> {
    pub pack: &'a Compiled,
    pub line: &'a str,
    /// The index in the line of each token whose translation is given, and that.
    pub terms: &'a [(usize, String)],
    pub tokens: &'a [Token<'a>],
    /// The index in the line of the first of them.
    pub start: usize,
    pub readings: &'a [Reading<'a>],
    pub chart: &'a Chart,
}

impl Sentence<'_> {
    /// The words of the reading that `choices` lead to, the level of its parse, and the best one's cost.
    pub fn translate(
        &self,
        choices: &mut Choices,
        memory: &mut Memory,
        mut trace: Option<&mut Trace>,
    ) -> (Vec<Word>, Level, Cost) {
        let (rules, mut frame) = (&self.pack.rules, Frame::new(self.tokens.len()));
        let tree = trace.as_mut().map(|trace| &mut trace.tree);
        let (chart, grammar, readings) = (self.chart, &rules.grammar, self.readings);
        let (level, cost) =
            Readout { chart, grammar, readings, choices, frame: &mut frame, tree }.run();
        for pass in &rules.meaning {
            pass.run(&mut frame, memory, trace.as_mut().map(|trace| &mut trace.meaning));
        }
        frame.keep_only(self.pack.inventory.frame);
        trace.iter_mut().for_each(|trace| trace.frame = Some(frame.clone()));
        rules.dictionary.run(
            &mut frame,
            choices,
            trace.as_mut().map(|trace| &mut trace.dictionary),
        );
        for pass in &rules.transfer {
            pass.run(&mut frame, memory, trace.as_mut().map(|trace| &mut trace.transfer));
        }
        (self.generate(&frame, trace), level, cost)
    }

    /// The tokens of the sentence that a node came from.
    pub fn tokens_of(&self, content: &Content) -> Option<Range<usize>> {
        let tokens = &self.readings[content.reading? as usize].tokens;
        Some(tokens.start.into()..tokens.end.into())
    }

    /// Some tokens as they were written.
    pub fn text(&self, tokens: Range<usize>) -> &str {
        match &self.tokens[tokens] {
            [token] => &token.text,
            [first, .., last] => &self.line[first.span.start..last.span.end],
            [] => "",
        }
    }

    /// The translation that was given for a node.
    fn term(&self, content: &Content) -> Option<&str> {
        let at = self.start + self.tokens_of(content)?.start;
        self.terms.iter().find(|own| own.0 == at).map(|own| &*own.1)
    }

    /// The target's lemma, or else what was written.
    pub fn lemma(&self, content: &Content) -> &str {
        match (content.word, content.reading.zip(self.tokens_of(content))) {
            (NOTHING, _) if let Some(target) = self.term(content) => target,
            (NOTHING, Some((reading, tokens))) => {
                let text = self.text(tokens);
                &text[..text.len() - self.readings[reading as usize].ending]
            }
            (NOTHING | SILENT, _) => "",
            (word, _) => self.pack.vocabulary.word(word),
        }
    }

    fn generate(&self, frame: &Frame, mut trace: Option<&mut Trace>) -> Vec<Word> {
        let Compiled { rules, vocabulary, .. } = self.pack;
        let arranged = rules.order.arrange(frame).into_iter().map(|id| &frame[id].content);
        let nodes = Vec::from_iter(arranged.filter(|node| !node.features.intersects(IMPLIED)));
        let mut words = Vec::with_capacity(nodes.len() + 2);
        let (mut unspelt, mut spelt) = (Unspelt::default(), Vec::<Letter>::new());
        for (at, &host) in nodes.iter().enumerate() {
            let lemma = self.lemma(host);
            if lemma.is_empty() {
                continue;
            }
            let is_copied = host.word == NOTHING;
            let converted = (is_copied && !host.features.intersects(VERBATIM))
                .then(|| rules.lexicon.numbers.convert(lemma, &rules.numbers))
                .flatten();
            // A term is a word of the target, and is inflected as one.
            let is_term = is_copied && self.term(host).is_some();
            let features =
                if is_term { host.features.without(UNTRANSLATED) } else { host.features };
            let (lemma, kind) = (converted.as_deref().unwrap_or(lemma), (host.category, features));
            rules.morphology.stem(&mut unspelt, lemma, kind, |text| vocabulary.id(text));
            // A node without a word is a clitic. It leans on the word before, across any quotes.
            let is_mark = |lemma: &str| !lemma.contains(char::is_alphanumeric);
            let clitics = || {
                let following = nodes[at + 1..].iter().map(|&&node| node);
                (following.take_while(|node| !is_mark(lemma) && is_mark(self.lemma(node))))
                    .filter(|node| self.lemma(node).is_empty())
            };
            for clitic in clitics() {
                rules.morphology.add_suffixes(&mut unspelt, clitic.category, clitic.features);
            }
            let mut text = String::with_capacity(lemma.len() + 16);
            rules.morphology.spell(&unspelt, &mut spelt, &mut text);
            if let Some(trace) = trace.as_mut() {
                let parts = [*host].into_iter().chain(clitics()).collect();
                trace.forms.push((parts, unspelt.morphemes(), text.clone()));
            }
            let source =
                self.tokens_of(host).map(|own| self.start + own.start..self.start + own.end);
            let word = |text: String| Word {
                text,
                source: source.clone(),
                is_copied,
                takes_capital: false,
            };
            match text.contains(' ') {
                true => words.extend(text.split_whitespace().map(String::from).map(word)),
                false => words.extend((!text.is_empty()).then(|| word(text))),
            }
        }
        self.mark_capitals(&mut words);
        words
    }

    fn mark_capitals(&self, words: &mut [Word]) {
        let is_word = |text: &str| text.contains(char::is_alphanumeric) && !is_markup(text);
        let is_capital_from = |at: usize| {
            let first = self.tokens[at..].iter().find(|token| is_word(&token.text));
            first.is_some_and(|first| !first.text.starts_with(char::is_lowercase))
        };
        let mut is_due = is_capital_from(0);
        for word in words {
            if is_word(&word.text) {
                word.takes_capital = std::mem::take(&mut is_due);
            } else if let Some(end) = word.source.as_ref().map(|own| own.end - self.start) {
                let opens = self
                    .tokens
                    .get(end)
                    .is_some_and(|next| next.span.start == self.tokens[end - 1].span.end);
                is_due |= matches!(&*word.text, "\"" | "“")
                    && opens
                    && is_word(&self.tokens[end].text)
                    && is_capital_from(end);
            }
        }
    }
}
