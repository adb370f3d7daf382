//! The fourth stage: a word of the target for each concept, chosen by its context.

use std::cmp::Reverse;

use super::Firing;
use super::change::Change;
use super::pattern::{Bindings, Pattern, Variables};
use crate::choices::Choices;
use crate::frame::{Content, Frame, NodeId};
use crate::index::Index;
use crate::notation::{
    Category, Cost, IMPLIED, Line, NOTHING, Parsed, Place, SILENT, Symbol, Test, UNTRANSLATED,
};

/// What a reading costs for each better translation that it passes over.
const NEXT_SENSE: Cost = 3;

/// One translation. Most have neither context nor changes, and stay small.
#[derive(Debug)]
struct Sense {
    lemma: Symbol,
    category: Category,
    word: Symbol,
    context: Option<Box<Pattern>>,
    change: Option<Box<Change>>,
    place: Place,
}

#[derive(Debug, Default)]
pub(crate) struct Dictionary {
    senses: Index<Sense>,
}

impl Dictionary {
    /// `bank N ~(river) = kıyı ; kenar`.
    pub fn read_entry(&mut self, line: &mut Line) -> Parsed<()> {
        let mut variables = Variables::default();
        let pattern = Pattern::read(line, &mut variables, 0)?;
        if pattern.test.lemmas.is_empty() {
            return Err("an entry begins with its word, as in `cat N = kedi`".into());
        }
        let category = pattern.test.category().ok_or_else(|| match pattern.test.categories {
            Test::ANY_CATEGORY => {
                line.expected_category()
                    + "; an entry has one between its word and `=`, as in `cat N = kedi`"
            }
            _ => "an entry has one category".to_owned(),
        })?;
        line.expect("=")?;
        loop {
            let change = Change::read(line, &variables)?;
            if change.word == NOTHING && !change.is_elaborate() {
                return Err(line.expected("a translation"));
            }
            for &lemma in &pattern.test.lemmas {
                self.senses.push(Sense {
                    lemma,
                    category,
                    word: change.word,
                    context: pattern.has_context().then(|| pattern.clone().into()),
                    change: change.is_elaborate().then(|| change.clone().into()),
                    place: line.place,
                });
            }
            if !line.take(";") {
                let hint = "; put `;` between translations, and quotes around one that has a mark or a category's name";
                return line.finish().map_err(|message| message + hint);
            }
        }
    }

    /// Entries with a context come first, then those of the later file, and then the earlier line.
    pub fn finish(&mut self) {
        self.senses
            .file(|sense| (sense.lemma, Reverse((sense.context.is_some(), sense.place.file))));
    }

    /// The lemma and category of each sense, and where it stands.
    pub fn lemmas(&self) -> impl Iterator<Item = (Symbol, Category, Place)> {
        self.senses.all().iter().map(|sense| (sense.lemma, sense.category, sense.place))
    }

    pub fn run(
        &self,
        frame: &mut Frame,
        choices: &mut Choices,
        mut fired: Option<&mut Vec<Firing>>,
    ) {
        frame.each_node(|frame, id| {
            // A second time if the entry has put a dependent in its place.
            for _ in 0..2 {
                let Content { word, features, concept, .. } = frame[id].content;
                // Its head's entry may have chosen for it.
                if word != NOTHING || features.intersects(IMPLIED) {
                    return;
                }
                let Some((sense, bindings)) = self.choose(frame, id, choices) else { break };
                frame[id].content.word = sense.word;
                sense.change.iter().for_each(|change| change.apply(frame, id, &bindings));
                fired.iter_mut().for_each(|fired| fired.push((sense.place, frame[id].content)));
                if frame[id].content.concept == concept {
                    break;
                }
            }
            let content = &mut frame[id].content;
            match content.reading {
                _ if content.word != NOTHING => {}
                Some(_) => content.features |= UNTRANSLATED,
                None => content.word = SILENT,
            }
        });
    }

    fn choose(
        &self,
        frame: &Frame,
        id: NodeId,
        choices: &mut Choices,
    ) -> Option<(&Sense, Bindings)> {
        let content = &frame[id].content;
        let mut senses = self.senses.of(content.concept).filter_map(|sense| {
            let mut bindings = Bindings::default();
            let fits = |context: &Pattern| context.matches(frame, id, &mut bindings);
            (sense.category == content.category && sense.context.as_deref().is_none_or(fits))
                .then_some((sense, bindings))
        });
        let others = senses.clone().skip(1).zip(1..).map(|(_, rank)| rank * NEXT_SENSE);
        senses.nth(choices.choose(others))
    }
}
