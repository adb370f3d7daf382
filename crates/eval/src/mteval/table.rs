//! mteval's table of NIST and BLEU for each order.

use std::fmt;

use crate::bleu::brevity_penalty;
use crate::nist::Parts;
use crate::reference::all;
use crate::{Error, Nist, Reference, Scoreboard, Smoothing, Tokenization};

const ORDER: usize = 9;

/// The scores of 1- to 9-grams.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orders {
    /// Of each order alone.
    pub individual: [f64; ORDER],
    /// Of the orders up to each.
    pub cumulative: [f64; ORDER],
}

/// One system's part of the table.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The system's name.
    pub system: String,
    /// NIST is the fifth cumulative score.
    pub nist: Orders,
    /// From 0 to 1. BLEU is the fourth cumulative score.
    pub bleu: Orders,
}

/// The table, which is displayed as mteval-v13a prints it.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// A row for each system.
    pub rows: Vec<Row>,
    /// The settings, in sacreBLEU's form.
    pub signature: String,
}

fn row(system: &str, parts: &Parts) -> Row {
    let (mut by_order, mut sum) = (parts.by_order(), 0.0);
    let individual = [(); ORDER].map(|()| by_order.next().unwrap_or(0.0));
    let cumulative = individual.map(|score| {
        sum += score;
        sum
    });
    let nist = Orders { individual, cumulative };

    // To mteval, an order without any n-gram has no mistake.
    let mut precisions = Smoothing::Exp.precisions(parts.matches, parts.totals).fuse();
    let individual = [(); ORDER].map(|()| precisions.next().unwrap_or(1.0));
    let brevity = brevity_penalty(parts.totals[0], parts.closest_length);
    let cumulative = std::array::from_fn(|n| {
        let mean = individual[..=n].iter().product::<f64>().powf(1.0 / (n + 1) as f64);
        if parts.totals[0] > 0.0 { brevity * mean } else { 0.0 }
    });
    Row { system: system.to_owned(), nist, bleu: Orders { individual, cumulative } }
}

impl Table {
    /// Scores the output of each named system. mteval's own default is `13a` and lower case.
    pub fn new<R: Reference, S: AsRef<str> + Sync>(
        tokenization: Tokenization,
        lowercase: bool,
        references: &[impl AsRef<[R]> + Sync],
        names: &[impl AsRef<str>],
        systems: &[impl AsRef<[S]> + Sync],
    ) -> Result<Table, Error> {
        let nist = Nist::of_order(ORDER, tokenization, lowercase, all(references));
        let mut board = Scoreboard::new(vec![nist.into()], names.len());
        board.add(references, systems)?;
        let rows = names.iter().enumerate().filter_map(|(system, name)| {
            Some(row(name.as_ref(), &Parts::of(&board.sum[board.columns(system, 0)])?))
        });
        let signature = board.scores().into_iter().flatten().next().map(|score| score.signature);
        Ok(Table { rows: rows.collect(), signature: signature.unwrap_or_default() })
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Row { system, nist, bleu } in &self.rows {
            let (nist, bleu) = (nist.cumulative[4], bleu.cumulative[3]);
            writeln!(f, "NIST score = {nist:.4}  BLEU score = {bleu:.4} for system \"{system}\"")?;
        }
        let orders: String = (1..=ORDER).map(|n| format!("   {n}-gram")).collect();
        for (title, is_cumulative) in [("\nIndividual", false), ("Cumulative", true)] {
            writeln!(f, "\n# {}\n{title} N-gram scoring", "-".repeat(72))?;
            writeln!(f, "     {orders}\n     {}", "   ------".repeat(ORDER))?;
            for (label, is_bleu) in [("NIST", false), ("BLEU", true)] {
                f.write_str(if is_bleu { "\n" } else { "" })?;
                for row in &self.rows {
                    let orders = if is_bleu { row.bleu } else { row.nist };
                    let scores = if is_cumulative { orders.cumulative } else { orders.individual };
                    write!(f, " {label}:")?;
                    scores.iter().try_for_each(|score| write!(f, "  {score:.4} "))?;
                    writeln!(f, " \"{}\"", row.system)?;
                }
            }
        }
        Ok(())
    }
}
