//! A first guess at the counts, from how often forms share a sentence pair (after Moore 2004).

use rayon::prelude::*;
use tolmach_corpus::WordId;
use tolmach_store::Rows;

use crate::forms::Sides;

/// Taken from each number of meetings, since a single one is mostly chance.
const DISCOUNT: f32 = 0.7;
/// The least correlation that counts.
const LEAST: f32 = 0.1;
/// The count of two forms that always go together, over the root of their number. It stays small for
/// frequent forms, or their other partners would never get a first link.
const TRUST: f32 = 0.03;
const FORMS_PER_JOB: usize = 64;

/// Pairs of forms with a count each. `pairs` has the distinct forms of each side of each pair.
pub(super) fn associate(
    pairs: &Sides<Rows<WordId>>,
    sizes: Sides<usize>,
) -> Vec<(Sides<WordId>, f32)> {
    let occurrences = pairs[0].transposed(sizes[0]);
    let mut target_pairs = vec![0u32; sizes[1]];
    pairs[1].items().iter().for_each(|&form| target_pairs[form as usize] += 1);
    let total = pairs[0].len() as f32;
    let deviation = |count: f32| (count * (1.0 - count / (total + 1.0))).sqrt();
    let targets: Vec<(f32, f32)> =
        target_pairs.iter().map(|&count| (count as f32, deviation(count as f32))).collect();

    let row = |(meetings, met): &mut (Vec<u32>, Vec<WordId>), source: usize| {
        let mut distinct = 0;
        for &pair in occurrences.row(source) {
            for &target in pairs[1].row(pair as usize) {
                met[distinct] = target;
                distinct += usize::from(meetings[target as usize] == 0);
                meetings[target as usize] += 1;
            }
        }
        let own = occurrences.row(source).len() as f32;
        let spread = deviation(own);
        let count = |&target: &WordId| {
            let (together, (other, other_spread)) =
                (std::mem::take(&mut meetings[target as usize]) as f32, targets[target as usize]);
            // The phi coefficient.
            let phi = (together - DISCOUNT - own * other / total) / (spread * other_spread);
            (phi > LEAST).then(|| {
                ([source as WordId, target], TRUST * phi * phi * (own * other).sqrt().sqrt())
            })
        };
        met[..distinct].iter().filter_map(count).collect::<Vec<_>>()
    };
    let buffers = || (vec![0; sizes[1]], vec![0; sizes[1] + 1]);
    (0..sizes[0])
        .into_par_iter()
        .with_min_len(FORMS_PER_JOB)
        .map_init(buffers, row)
        .flatten_iter()
        .collect()
}
