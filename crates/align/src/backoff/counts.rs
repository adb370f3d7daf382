//! How often each source form has been linked with each target form, at one level.

use bytemuck::{Pod, Zeroable};
use tolmach_corpus::WordId;
use tolmach_store::{Array, Kind, Reader, Rows, Stored, Writer};

use crate::forms::Sides;

/// A pair is forgotten if it has less than this share of its rarer form's links.
const NEGLIGIBLE: f32 = 1e-3;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Partner {
    pub form: WordId,
    pub count: f32,
}

/// A sparse matrix. Each pair is in the row of its rarer form, which keeps every row short: a
/// sentence pair's counts are found by reading the rows of its words.
#[derive(Clone, Debug)]
pub(crate) struct PairCounts {
    rows: Sides<Rows<Partner>>,
    /// The sum of each form's counts.
    links: Sides<Array<f32>>,
}

impl PairCounts {
    /// Adds up the counts that `each` gives, in order, to the function that it is handed.
    #[inline]
    pub fn collect(
        sizes: Sides<usize>,
        each: impl Fn(&mut dyn FnMut(Sides<WordId>, f32)),
    ) -> PairCounts {
        let all = Rows::group(sizes[0] + sizes[1], |add| {
            each(&mut |[source, target], count| {
                let (row, form) = if source >= target {
                    (source as usize, target)
                } else {
                    (sizes[0] + target as usize, source)
                };
                add(row, Partner { form, count });
            });
        });
        let mut links = sizes.map(|size| vec![0.0; size]);
        let mut sums = vec![0f64; sizes[0].max(sizes[1])];
        let mut met = Vec::new();
        let rows = [0, 1].map(|side| {
            Rows::new((0..sizes[side]).map(|owner| {
                for &Partner { form, count } in all.row(side * sizes[0] + owner) {
                    if sums[form as usize] == 0.0 {
                        met.push(form);
                    }
                    sums[form as usize] += f64::from(count);
                }
                met.sort_unstable();
                let total: f64 = met.iter().map(|&form| sums[form as usize]).sum();
                links[side][owner] += total;
                let kept = met.drain(..).filter_map(|form| {
                    let count = std::mem::take(&mut sums[form as usize]);
                    links[1 - side][form as usize] += count;
                    (count > total * f64::from(NEGLIGIBLE))
                        .then_some(Partner { form, count: count as f32 })
                });
                kept.collect::<Vec<_>>()
            }))
        });
        let links =
            links.map(|links| links.into_iter().map(|sum| sum as f32).collect::<Vec<_>>().into());
        PairCounts { rows, links }
    }

    /// The pairs that a form of this side holds.
    #[inline]
    pub fn row(&self, side: usize, form: WordId) -> &[Partner] {
        self.rows[side].row(form as usize)
    }

    #[inline]
    pub fn links(&self, side: usize, form: WordId) -> f32 {
        self.links[side].get(form as usize).copied().unwrap_or(0.0)
    }

    pub fn total(&self) -> f32 {
        self.links[0].iter().map(|&links| f64::from(links)).sum::<f64>() as f32
    }

    pub fn each(&self, mut emit: impl FnMut(Sides<WordId>, f32)) {
        for (side, rows) in self.rows.iter().enumerate() {
            for (owner, row) in (0..).zip(rows.iter()) {
                for &Partner { form, count } in row {
                    emit(if side == 0 { [owner, form] } else { [form, owner] }, count);
                }
            }
        }
    }
}

impl Stored for PairCounts {
    const KIND: Kind = Kind::new("pair counts", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.rows.write(writer);
        self.links.iter().for_each(|links| writer.array(links));
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        Ok(PairCounts { rows: Stored::read(reader)?, links: [reader.array()?, reader.array()?] })
    }
}
