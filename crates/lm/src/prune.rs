//! Leaving out rare n-grams. As in KenLM, their counts go to the back-off weights of their contexts.

use bytemuck::Pod;
use tolmach_store::{Array, Budget, WorkError};

use crate::probing::Level;
use crate::tree::Tree;

/// For each level that is pruned, whether each n-gram stays.
pub(crate) struct Kept(Vec<Option<Array<u8>>>);

impl Kept {
    /// Keeps the n-grams that occur more often than their order's threshold. The last threshold serves
    /// all higher orders. They must not fall, so that an n-gram's suffix and context stay if it does.
    pub fn new(tree: &Tree, thresholds: &[u32], budget: &Budget) -> Result<Kept, WorkError> {
        let (mut kept, mut above) = (vec![None; tree.0.len()], None::<Array<u32>>);
        for (n, ngrams) in tree.0.iter().enumerate().rev() {
            let Some(&threshold @ 1..) = thresholds.get(n).or(thresholds.last()) else { break };
            let occurrences = budget.tabulate(ngrams.counts.len(), |i| {
                let longer =
                    above.as_ref().map_or(0, |above| above[ngrams.children(i)].iter().sum());
                ngrams.counts[i].max(longer)
            })?;
            kept[n] = Some(
                budget
                    .tabulate(occurrences.len(), |i| u8::from(occurrences[i] > threshold))?
                    .into(),
            );
            above = Some(occurrences.into());
        }
        Ok(Kept(kept))
    }

    #[inline]
    pub fn has(&self, n: usize, index: usize) -> bool {
        self.0[n].as_ref().is_none_or(|kept| kept[index] != 0)
    }

    /// Takes the other n-grams out of `levels`.
    pub fn apply(&self, levels: &mut [Level], budget: &Budget) -> Result<(), WorkError> {
        // The new index of each n-gram of the level below, if that is pruned.
        let mut below: Option<Array<u32>> = None;
        for (level, kept) in levels.iter_mut().zip(&self.0) {
            let Some(kept) = kept else { continue };
            let mut renumbered = budget.zeroed(kept.len())?;
            let mut old = budget.zeroed(kept.iter().filter(|&&kept| kept != 0).count())?;
            for (new, i) in (0..kept.len()).filter(|&i| kept[i] != 0).enumerate() {
                (old[new], renumbered[i]) = (i as u32, new as u32);
            }
            let links = |links: &[u32]| {
                let links = gather(links, &old, budget)?;
                below.as_ref().map_or(Ok(links.clone()), |below| gather(below, &links, budget))
            };
            *level = Level {
                first: gather(&level.first, &old, budget)?,
                suffix: links(&level.suffix)?,
                context: links(&level.context)?,
                probabilities: gather(&level.probabilities, &old, budget)?,
                backoffs: gather(&level.backoffs, &old, budget)?,
            };
            below = Some(renumbered.into());
        }
        Ok(())
    }
}

/// The items at `indices`, or none if there are no items.
fn gather<T: Pod + Send + Sync>(
    items: &[T],
    indices: &[u32],
    budget: &Budget,
) -> Result<Array<T>, WorkError> {
    let len = if items.is_empty() { 0 } else { indices.len() };
    Ok(budget.tabulate(len, |i| items[indices[i] as usize])?.into())
}
