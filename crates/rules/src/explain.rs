//! What each of the five stages made of a sentence.

use serde::Serialize;

use crate::Level;
use crate::analysis::{Branch, Reading};
use crate::features::Features;
use crate::frame::{Content, Frame, NodeId};
use crate::notation::{NOTHING, Place, Side, Symbol, TOKEN};
use crate::sentence::{Sentence, Trace};
use crate::transfer::Firing;

/// A line of a pack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rule {
    /// The name of its file.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// As it stands there.
    pub text: String,
}

/// A word or an expression of the source, as the parse took it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tagged {
    /// As it was written.
    pub text: String,
    /// The same, for a word that the lexicon lacks.
    pub lemma: String,
    /// Its part of speech.
    pub category: String,
    /// Those of its lemma and its form.
    pub features: Vec<String>,
    /// The other parts of speech that it could have had.
    pub others: Vec<String>,
}

/// A verb, with what its auxiliaries and dependents made of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Verb {
    /// Its lemma.
    pub lemma: String,
    /// The roles of its dependents.
    pub frame: Vec<String>,
    /// Tense, aspect, voice and the like.
    pub features: Vec<String>,
    /// Those of its subject.
    pub subject: Vec<String>,
}

/// A node of the parse. They are listed from the top down.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Phrase {
    /// 0 for a sentence or a fragment.
    pub depth: usize,
    /// Its kind.
    pub category: String,
    /// What it is to its head, if it is a dependent.
    pub role: Option<String>,
    /// Its words.
    pub text: String,
    /// None for a word.
    pub rule: Option<Rule>,
}

/// A node of the meaning frame. They are listed from the top down.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Concept {
    /// 0 for the predicate of a sentence.
    pub depth: usize,
    /// What it is to the concept above.
    pub role: Option<String>,
    /// The lemma of the source that names it.
    pub name: String,
    /// Its kind.
    pub category: String,
    /// Only those that belong to neither language.
    pub features: Vec<String>,
}

/// A rule that applied to a node of the frame.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Step {
    /// The node's name.
    pub concept: String,
    /// Its word in the target so far.
    pub word: Option<String>,
    /// The rule.
    pub rule: Rule,
}

/// A word of the target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Form {
    /// Its lemma.
    pub lemma: String,
    /// Its own, and those of its clitics.
    pub features: Vec<String>,
    /// Its stem and suffixes, before they are spelt.
    pub morphemes: String,
    /// The result.
    pub text: String,
}

/// How one sentence was translated.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Stages {
    /// The sentence.
    pub source: String,
    /// How much of a parse it got.
    pub level: Level,
    /// Stage 1.
    pub words: Vec<Tagged>,
    /// Stage 2.
    pub verbs: Vec<Verb>,
    /// Stage 3: the parse.
    pub tree: Vec<Phrase>,
    /// The source's rules that made the frame of it.
    pub meaning: Vec<Step>,
    /// What lies between the languages.
    pub frame: Vec<Concept>,
    /// Stage 4.
    pub dictionary: Vec<Step>,
    /// Stage 5: the target's rules.
    pub transfer: Vec<Step>,
    /// Its words, in order.
    pub forms: Vec<Form>,
}

impl Sentence<'_> {
    fn rule(&self, place: Place) -> Rule {
        let file = &self.pack.sources.files[place.file as usize];
        let text =
            file.text[place.offset as usize..].lines().next().unwrap_or("").trim().to_owned();
        Rule { file: file.name.clone(), line: place.line as usize, text }
    }

    fn symbol(&self, symbol: Symbol) -> Option<String> {
        (symbol != NOTHING).then(|| self.pack.vocabulary.word(symbol).to_owned())
    }

    fn features(&self, side: Side, features: Features) -> Vec<String> {
        let spell = |(name, group): (&str, Option<&str>)| {
            group.map_or_else(|| name.to_owned(), |group| format!("{group}={name}"))
        };
        self.pack.inventory.spell(side, features).map(spell).collect()
    }

    fn category(&self, category: u8) -> String {
        self.pack.inventory.category_name(category).to_owned()
    }

    fn name(&self, content: &Content) -> String {
        let written = || self.tokens_of(content).map_or("_", |tokens| self.text(tokens)).to_owned();
        self.symbol(content.concept).unwrap_or_else(written)
    }

    fn tagged(&self, reading: &Reading) -> Tagged {
        let text = self.text(reading.tokens.start.into()..reading.tokens.end.into()).to_owned();
        let mut others = Vec::from_iter(
            (self.readings.iter().filter(|other| other.tokens == reading.tokens))
                .map(|other| other.category)
                .filter(|&other| other != reading.category && other != TOKEN),
        );
        others.sort_unstable();
        others.dedup();
        Tagged {
            lemma: self.symbol(reading.lemma).unwrap_or_else(|| text.clone()),
            category: self.category(reading.category),
            features: self.features(Side::Source, reading.features),
            others: others.into_iter().map(|other| self.category(other)).collect(),
            text,
        }
    }

    fn describe(&self, frame: &Frame, id: NodeId, depth: usize, stages: &mut Stages) {
        let content = &frame[id].content;
        let features = |id: NodeId| self.features(Side::Source, frame[id].content.features);
        let role = |id: NodeId| self.symbol(frame[id].role);
        if self.pack.rules.lexicon.verbs >> content.category & 1 == 1 {
            let subject =
                frame.children(id).find(|&id| role(id).is_some_and(|role| role == "subject"));
            stages.verbs.push(Verb {
                lemma: self.name(content),
                frame: frame.children(id).filter_map(role).collect(),
                features: features(id),
                subject: subject.map(features).unwrap_or_default(),
            });
        }
        let (name, category) = (self.name(content), self.category(content.category));
        stages.frame.push(Concept {
            depth,
            role: role(id),
            name,
            category,
            features: features(id),
        });
        frame.children(id).for_each(|child| self.describe(frame, child, depth + 1, stages));
    }

    pub(crate) fn explain(&self, trace: Trace, level: Level) -> Stages {
        let steps = |fired: Vec<Firing>| {
            let step = |(place, content): Firing| Step {
                concept: self.name(&content),
                word: self.symbol(content.word),
                rule: self.rule(place),
            };
            fired.into_iter().map(step).collect()
        };
        let phrase = |branch: &Branch| Phrase {
            depth: branch.depth,
            category: self.category(branch.category),
            role: self.symbol(branch.role),
            text: self.text(branch.tokens.start.into()..branch.tokens.end.into()).to_owned(),
            rule: branch.origin.ok().map(|place| self.rule(place)),
        };
        let form = |(parts, morphemes, text): (Vec<Content>, String, String)| Form {
            lemma: self.lemma(&parts[0]).to_owned(),
            features: parts
                .iter()
                .flat_map(|part| self.features(Side::Target, part.features))
                .collect(),
            morphemes,
            text,
        };
        let leaves = trace.tree.iter().filter_map(|branch| branch.origin.err());
        let mut stages = Stages {
            source: self.text(0..self.tokens.len()).to_owned(),
            level,
            words: leaves.map(|index| self.tagged(&self.readings[index as usize])).collect(),
            verbs: Vec::new(),
            tree: trace.tree.iter().map(phrase).collect(),
            meaning: steps(trace.meaning),
            frame: Vec::new(),
            dictionary: steps(trace.dictionary),
            transfer: steps(trace.transfer),
            forms: trace.forms.into_iter().map(form).collect(),
        };
        if let Some(frame) = &trace.frame {
            frame.children(Frame::TOP).for_each(|root| self.describe(frame, root, 0, &mut stages));
        }
        stages
    }
}
