//! Denoising: a target sentence is restored from a damaged copy of itself (Lample et al. 2018).
//!
//! If German is only ever translated into English, a network learns that German means "write English", and
//! ignores the tag. Restoring German text breaks that rule, and so lets it translate pairs that it never saw.

use crate::lexicon::as_slot;

/// The share of subwords that are left out.
const DROPPED: f32 = 0.15;
/// A subword moves by less than this many places.
const FARTHEST: f32 = 4.0;

/// A source for a `target`, with the same tag and end mark.
pub(super) fn damaged(target: &[u32], random: &mut fastrand::Rng) -> Vec<u32> {
    let [tag, subwords @ .., end] = target else { return target.to_vec() };
    let mut kept = Vec::with_capacity(subwords.len());
    for (at, &id) in subwords.iter().enumerate() {
        if as_slot(id).is_some() || random.f32() >= DROPPED {
            kept.push((at as f32 + FARTHEST * random.f32(), id));
        }
    }
    kept.sort_by(|a, b| a.0.total_cmp(&b.0));
    [*tag].into_iter().chain(kept.iter().map(|own| own.1)).chain([*end]).collect()
}
