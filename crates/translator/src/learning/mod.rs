//! Learning from each translation that a person confirms, and helping with the next.

mod assist;
mod corrections;
mod phrases;
mod recent;

use tolmach_decode::NBest;
use tolmach_documents::{Lifted, Link, marks};
use tolmach_memory::Memory;

use crate::{Detail, Translation, Translator};
pub use assist::Suggestion;
use corrections::Corrections;
pub(crate) use phrases::{GIVEN, Phrases};

/// What has been learnt from confirmed translations, for one [`Translator`]. The model itself stays as it is.
pub struct Learnt {
    /// The confirmed pairs, without their marks.
    pub memory: Memory,
    pub(crate) phrases: Phrases,
    corrections: Corrections,
}

impl Learnt {
    /// With nothing learnt yet.
    pub fn new(translator: &Translator) -> Learnt {
        let memory = Memory::new(translator.languages().clone());
        Learnt { memory, phrases: Phrases::default(), corrections: Corrections::default() }
    }
}

impl Translator {
    /// Learns from a segment and its confirmed translation. Where that is a light edit of what was `suggested`,
    /// its changes are also made in later translations.
    pub fn learn(&self, learnt: &mut Learnt, source: &str, target: &str, suggested: Option<&str>) {
        let [source, target] = [source, target].map(marks::plain);
        learnt.memory.add(&source, &target);
        if let Some(own) = self.phrases() {
            learnt.phrases.add(own, [&source, &target], &self.align(&source, &target));
        }
        let suggested = suggested.map(marks::plain).unwrap_or_default();
        learnt.corrections.add(self, [&source, &suggested, &target]);
    }

    /// The best translations of a lifted segment, given what has been learnt.
    fn adapted(&self, learnt: &Learnt, lifted: &Lifted, most: usize) -> Vec<Translation> {
        let mut found = self
            .with_placeholders(&[&lifted.text], NBest::distinct(most), Detail::Links, Some(learnt))
            .swap_remove(0);
        let is_exact = self.exact(&lifted.text, Some(learnt)).is_some();
        let terms = Vec::from_iter(self.terms(&lifted.text).into_iter().map(|term| term.span));
        found
            .iter_mut()
            .skip(is_exact.into())
            .for_each(|own| learnt.corrections.apply(self, &lifted.text, &terms, own));
        found
    }
}

/// The bytes from the first to the last of what one side of `links` has for some bytes of the other.
fn linked(
    links: &[Link],
    side: usize,
    span: &std::ops::Range<usize>,
) -> Option<std::ops::Range<usize>> {
    let found =
        links.iter().filter(|link| link[side].start < span.end && span.start < link[side].end);
    found.map(|link| link[1 - side].clone()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}
