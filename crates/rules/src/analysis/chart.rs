//! The parser: a bottom-up chart with costs, packed and pruned cell by cell.

use super::grammar::{Function, Grammar, MOST_DAUGHTERS, Rule};
use super::{LONGEST_PARSE, Reading};
use crate::features::Features;
use crate::notation::{
    Category, Cost, FINAL, INITIAL, NOTHING, SENTENCE, SEPARABLE, Symbol, TOKEN,
};
use crate::sieve::{Answer, Memory, set_bits};

/// A phrase is dropped if one of its category over the same words costs this much less.
const BEAM: Cost = 8;
/// The most phrases over the same words: of one category, and in all.
const MOST_OF_A_CATEGORY: u8 = 5;
const MOST_IN_A_CELL: usize = 64;
/// What it costs to copy a token that is no fragment by itself.
const COPY: Cost = 1000;

pub(super) type ItemId = u32;
pub(super) const NONE: u32 = u32::MAX;

/// A phrase, standing for all derivations that no rule can tell apart.
#[derive(Clone, Copy, Debug)]
pub(super) struct Item {
    pub features: Features,
    /// Of its head, or of its preposition.
    pub lemma: Symbol,
    pub cost: Cost,
    /// Its cheapest derivation, which links to the others.
    pub edge: u32,
    /// The item before it with the same end and category.
    previous: ItemId,
    /// Which daughters it can be.
    fits: Answer,
    /// The reading of its head word.
    head: u16,
    pub category: Category,
    pub start: u8,
    pub end: u8,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    Reading(u16),
    Rule(u16, [ItemId; MOST_DAUGHTERS]),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub source: Source,
    pub cost: Cost,
    pub next: u32,
}

/// The phrases over some words, while they are being found.
#[derive(Default)]
struct Cell {
    items: Vec<ItemId>,
    /// The first so many have been used or dropped, and keep their cost.
    settled: usize,
}

/// Keeps its memory from one sentence to the next.
#[derive(Default)]
pub(crate) struct Chart {
    pub(super) items: Vec<Item>,
    pub(super) edges: Vec<Edge>,
    /// By start, for the end that is being worked on.
    cells: Vec<Cell>,
    /// By end and category, the last of the items that were kept.
    last: Vec<[ItemId; u64::BITS as usize]>,
    /// By end, a bit for each rule that has one daughter, or whose last but one ends there.
    waiting: Vec<u64>,
    length: u8,
    keeps_all_edges: bool,
}

/// What the parse of one sentence reads.
#[derive(Clone, Copy)]
struct Input<'a> {
    grammar: &'a Grammar,
    readings: &'a [Reading<'a>],
}

impl Chart {
    /// Finds the phrases of a sentence of `length` tokens. Unless `keeps_all_edges`, it keeps only the
    /// best derivation of each.
    pub fn parse(
        &mut self,
        grammar: &Grammar,
        readings: &[Reading],
        length: usize,
        keeps_all_edges: bool,
        memory: &mut Memory,
    ) {
        self.items.clear();
        self.edges.clear();
        self.cells.resize_with(LONGEST_PARSE, Cell::default);
        self.last.clear();
        self.last.resize(length + 1, [NONE; _]);
        self.waiting.clear();
        (0..=length).for_each(|_| self.waiting.extend(&grammar.unary));
        (self.length, self.keeps_all_edges) = (length as u8, keeps_all_edges);
        let input = Input { grammar, readings };
        for end in 1..=self.length {
            for (head, reading) in (0..u16::MAX).zip(readings).filter(|(_, r)| r.tokens.end == end)
            {
                let Reading { features, lemma, cost, category, .. } = *reading;
                let (start, edge, previous) = (reading.tokens.start, NONE, NONE);
                let fits = Answer::default();
                let item = Item {
                    features,
                    lemma,
                    cost,
                    edge,
                    previous,
                    fits,
                    head,
                    category,
                    start,
                    end,
                };
                self.add(item, Source::Reading(head));
            }
            (0..end).rev().for_each(|start| self.settle(input, start as usize, memory));
        }
    }

    fn add(&mut self, mut item: Item, source: Source) {
        item.features = item.features.without(INITIAL | FINAL);
        if item.start == 0 {
            item.features |= INITIAL;
        }
        if item.end == self.length {
            item.features |= FINAL;
        }
        let cell = &mut self.cells[item.start as usize];
        let (edge, number) =
            (Edge { source, cost: item.cost, next: NONE }, self.edges.len() as u32);
        let same = cell.items.iter().position(|&id| {
            let old = &self.items[id as usize];
            (old.category, old.head, old.lemma) == (item.category, item.head, item.lemma)
                && old.features == item.features
        });
        let Some(at) = same else {
            if cell.items.len() < MOST_IN_A_CELL || item.category == TOKEN {
                cell.items.push(self.items.len() as ItemId);
                self.items.push(Item { edge: number, ..item });
                self.edges.push(edge);
            }
            return;
        };
        let old = &mut self.items[cell.items[at] as usize];
        if item.cost < old.cost && at >= cell.settled {
            self.edges.push(Edge { next: old.edge, ..edge });
            (old.cost, old.edge) = (item.cost, number);
        } else if self.keeps_all_edges && item.cost <= old.cost + BEAM {
            let next = std::mem::replace(&mut self.edges[old.edge as usize].next, number);
            self.edges.push(Edge { next, ..edge });
        }
    }

    /// Uses the items of a cell, the cheapest first, since rules with one daughter add to it.
    fn settle(&mut self, input: Input, start: usize, memory: &mut Memory) {
        if self.cells[start].items.is_empty() {
            return;
        }
        let (mut kept, mut best) = ([0; u64::BITS as usize], [0; u64::BITS as usize]);
        loop {
            let cell = &mut self.cells[start];
            let cost = |&at: &usize| self.items[cell.items[at] as usize].cost;
            let Some(cheapest) = (cell.settled..cell.items.len()).min_by_key(cost) else { break };
            cell.items[cell.settled..=cheapest].rotate_right(1);
            let id = cell.items[cell.settled];
            cell.settled += 1;

            let item = &mut self.items[id as usize];
            let category = item.category as usize;
            if kept[category] == 0 {
                best[category] = item.cost;
            }
            // A word's readings are few, and the grammar must choose among them.
            if item.end - item.start > 1
                && (kept[category] >= MOST_OF_A_CATEGORY || item.cost > best[category] + BEAM)
            {
                continue;
            }
            kept[category] += 1;
            item.previous = std::mem::replace(&mut self.last[item.end as usize][category], id);
            item.fits = input.grammar.sieve.sift(
                memory,
                [NOTHING, item.lemma],
                item.category,
                item.features,
            );
            self.use_item(input, id, memory);
        }
        self.cells[start].items.clear();
        self.cells[start].settled = 0;
    }

    /// Ends the rules that were waiting for an item, and has those wait that it is the last but one of.
    fn use_item(&mut self, input: Input, id: ItemId, memory: &Memory) {
        let (Item { fits, start, end, .. }, words) =
            (self.items[id as usize], input.grammar.unary.len());
        for index in 0..words {
            self.waiting[end as usize * words + index] |= memory.word(fits, words + index);
            let ready = memory.word(fits, index) & self.waiting[start as usize * words + index];
            for number in set_bits(ready, index) {
                let (at, mut found) = (input.grammar.rules[number].daughters.len() - 1, [NONE; _]);
                found[at] = id;
                self.extend(input, number as u16, at, &mut found, memory);
            }
        }
    }

    /// Finds the daughters before the one `at`, from right to left.
    fn extend(
        &mut self,
        input: Input,
        number: u16,
        at: usize,
        found: &mut [ItemId; MOST_DAUGHTERS],
        memory: &Memory,
    ) {
        let rule = &input.grammar.rules[number as usize];
        let Some(before) = at.checked_sub(1) else {
            if let Some(item) = self.mother(input, rule, found) {
                self.add(item, Source::Rule(number, *found));
            }
            return;
        };
        let daughter = &rule.daughters[before];
        let start = self.items[found[at] as usize].start;
        let mut id = self.last[start as usize][daughter.category as usize];
        while let Some(item) = self.items.get(id as usize) {
            let previous = item.previous;
            let fits = match before + 2 == rule.daughters.len() {
                true => memory.passes(item.fits, 64 * input.grammar.unary.len() + number as usize),
                false => daughter.test.accepts(item.lemma, item.category, item.features),
            };
            if fits {
                found[before] = id;
                self.extend(input, number, before, found, memory);
            }
            id = previous;
        }
    }

    fn mother(&self, input: Input, rule: &Rule, found: &[ItemId; MOST_DAUGHTERS]) -> Option<Item> {
        let item = |at: usize| &self.items[found[at] as usize];
        let mut mother = match rule.head {
            Some(head) => *item(head),
            None => Item { features: Features::NONE, lemma: NOTHING, ..*item(0) },
        };
        let entry = || input.readings[mother.head as usize].entry;
        let (mut lemma, mut features) = (mother.lemma, rule.update.apply(mother.features));
        let mut cost = rule.cost;
        for (at, daughter) in rule.daughters.iter().enumerate() {
            let own = item(at);
            if daughter.is_selected && !entry()?.partners.contains(&own.lemma) {
                return None;
            }
            match daughter.function {
                Function::Relation => lemma = own.lemma,
                Function::Particle if entry()?.particle != own.lemma => return None,
                Function::Particle => features = features.without(SEPARABLE),
                _ => {}
            }
            features |= own.features & daughter.lifted;
            cost += own.cost;
        }
        (mother.start, mother.end) = (item(0).start, item(rule.daughters.len() - 1).end);
        Some(Item { lemma, features, cost, category: rule.category, ..mother })
    }

    /// The items that were kept with this end and category.
    fn ending(&self, end: u8, category: Category) -> impl Iterator<Item = (ItemId, &Item)> {
        let get = |id: ItemId| Some((id, self.items.get(id as usize)?));
        let last = get(self.last[end as usize][category as usize]);
        std::iter::successors(last, move |(_, item)| get(item.previous))
    }

    /// The trees over all the words, the cheapest first.
    pub(super) fn sentences(&self) -> Vec<ItemId> {
        let whole = self.ending(self.length, SENTENCE).filter(|(_, item)| item.start == 0);
        let mut found: Vec<ItemId> = whole.map(|(id, _)| id).collect();
        found.reverse();
        found
    }

    /// The cheapest cover of the sentence with fragments, each with its rule, and its cost.
    pub(super) fn fragments(&self, grammar: &Grammar) -> (Vec<(ItemId, Option<u16>)>, Cost) {
        // The cost of the words up to each end, and the last fragment among them.
        let mut best = vec![(0, NONE, None)];
        for end in 1..=self.length {
            let by_rule = grammar.fragments.iter().flat_map(|&number| {
                let rule = &grammar.rules[number as usize];
                let daughter = &rule.daughters[0];
                (self.ending(end, daughter.category))
                    .filter(|(_, item)| {
                        daughter.test.accepts(item.lemma, item.category, item.features)
                    })
                    .map(move |(id, item)| (id, item, rule.cost, Some(number)))
            });
            let copied = self.ending(end, TOKEN).map(|(id, item)| (id, item, COPY, None));
            let total = |(id, item, cost, rule): (ItemId, &Item, Cost, Option<u16>)| {
                (best[item.start as usize].0 + item.cost + cost, id, rule)
            };
            let cheapest = by_rule.chain(copied).map(total).min();
            best.push(cheapest.expect("each token is an item"));
        }
        let last = |end: u8| (end > 0).then(|| best[end as usize]);
        let before =
            |&(_, id, _): &(Cost, ItemId, Option<u16>)| last(self.items[id as usize].start);
        let mut cover: Vec<_> = std::iter::successors(last(self.length), before)
            .map(|(_, id, rule)| (id, rule))
            .collect();
        cover.reverse();
        (cover, best[self.length as usize].0)
    }
}
