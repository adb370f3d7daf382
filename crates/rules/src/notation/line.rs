//! Reading one line of a pack from left to right.

use std::borrow::Cow;

use hashbrown::HashSet;
use tolmach_corpus::{Numbering, Vocabulary};

use super::inventory::Named;
use super::{Category, Cost, Inventory, Place, Side, Symbol};
use crate::features::{Condition, Features, Update};

/// Something read, or what is wrong with the line.
pub(crate) type Parsed<T> = Result<T, String>;

/// Costs are added up over a sentence, and must not overflow.
const MOST_COST: Cost = 10_000;

/// All that the lines so far have named.
pub(crate) struct Names<'a> {
    pub inventory: Inventory,
    pub symbols: Numbering<'a>,
    /// What can name a role: those declared, and the lemmas of the lexicon.
    pub roles: HashSet<Symbol>,
    /// The roles that rules named before they were known to be any.
    pub doubtful_roles: Vec<(Symbol, Place)>,
}

impl Names<'_> {
    /// With room for the words of so many bytes of text.
    pub fn new(bytes: usize) -> Self {
        let mut symbols = Numbering::with_capacity(bytes / 40);
        symbols.number("");
        let (inventory, roles) = Default::default();
        Names { inventory, symbols, roles, doubtful_roles: Vec::new() }
    }

    pub fn finish(self) -> (Vocabulary, Inventory) {
        (self.symbols.finish(), self.inventory)
    }
}

pub(crate) struct Line<'a, 'n> {
    /// Never begins with white space.
    rest: &'a str,
    pub place: Place,
    pub side: Side,
    pub names: &'n mut Names<'a>,
}

/// By byte, since most of a pack's loading is finding the ends of words.
const ENDS_WORD: [bool; 256] = {
    let (marks, mut table, mut at) = (b" \t\r\n()[],:;|=^~!$&\"@<>", [false; 256], 0);
    while at < marks.len() {
        table[marks[at] as usize] = true;
        at += 1;
    }
    table
};

impl<'a, 'n> Line<'a, 'n> {
    pub fn new(text: &'a str, place: Place, side: Side, names: &'n mut Names<'a>) -> Self {
        Line { rest: text.trim_ascii_start(), place, side, names }
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_ascii_start();
        taken
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with('#')
    }

    #[inline]
    pub fn is_at(&self, mark: &str) -> bool {
        self.rest.starts_with(mark)
    }

    /// Takes `mark` if it comes next.
    #[inline]
    pub fn take(&mut self, mark: &str) -> bool {
        let is_there = self.is_at(mark);
        if is_there {
            self.advance(mark.len());
        }
        is_there
    }

    /// The message for finding something else than `wanted`.
    pub fn expected(&self, wanted: &str) -> String {
        match self.rest.split_whitespace().next().filter(|_| !self.is_done()) {
            Some(found) => format!("expected {wanted}, found `{found:.40}`"),
            None => format!("expected {wanted}, found the end of the line"),
        }
    }

    pub fn expect(&mut self, mark: &str) -> Parsed<()> {
        if self.take(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    pub fn finish(&self) -> Parsed<()> {
        if self.is_done() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    #[inline]
    fn peek_word(&self) -> Option<&'a str> {
        let word = &self.rest[..self
            .rest
            .bytes()
            .position(|byte| ENDS_WORD[byte as usize])
            .unwrap_or(self.rest.len())];
        (!word.is_empty() && !word.starts_with(['#', '+', '-', '*'])).then_some(word)
    }

    /// The next word, if it names a feature and stands alone before `)`.
    pub fn peek_feature(&self) -> Option<&'a str> {
        let is_alone = |word: &&str| self.rest[word.len()..].starts_with(')');
        self.peek_word().filter(is_alone).filter(|word| self.names.inventory.has(self.side, word))
    }

    pub fn word(&mut self) -> Option<&'a str> {
        Some(self.advance(self.peek_word()?.len()))
    }

    /// A word, which the message calls `wanted` if there is none.
    pub fn name(&mut self, wanted: &str) -> Parsed<&'a str> {
        self.word().ok_or_else(|| self.expected(wanted))
    }

    /// Whatever stands before the next space, or between quotes.
    pub fn field(&mut self) -> Parsed<Option<&'a str>> {
        if self.is_done() || self.is_at("\"") {
            return self.quoted();
        }
        Ok(Some(self.advance(self.rest.find(char::is_whitespace).unwrap_or(self.rest.len()))))
    }

    /// Three quotes are a quote between quotes.
    fn quoted(&mut self) -> Parsed<Option<&'a str>> {
        let Some(inside) = self.rest.strip_prefix('"') else { return Ok(None) };
        let length = if inside.starts_with("\"\"") { Some(1) } else { inside.find('"') };
        let length = length.ok_or("this quote is not closed")?;
        self.advance(length + 2);
        Ok(Some(&inside[..length]))
    }

    /// The words up to the next category or mark, or anything between quotes.
    pub fn phrase(&mut self) -> Parsed<Option<Cow<'a, str>>> {
        if let Some(text) = self.quoted()? {
            return Ok(Some(text.into()));
        }
        let (all, mut length, mut is_tidy) = (self.rest, 0, true);
        while let Some(word) =
            self.peek_word().filter(|word| self.names.inventory.category(word).is_none())
        {
            let start = all.len() - self.rest.len();
            is_tidy &= length == 0 || &all[length..start] == " ";
            length = start + self.advance(word.len()).len();
        }
        Ok((length > 0).then(|| match is_tidy {
            true => all[..length].into(),
            false => Vec::from_iter(all[..length].split_whitespace()).join(" ").into(),
        }))
    }

    pub fn symbol(&mut self, text: impl Into<Cow<'a, str>>) -> Symbol {
        self.names.symbols.number(text)
    }

    pub fn lemma(&mut self) -> Parsed<Option<Symbol>> {
        Ok(self.phrase()?.map(|phrase| self.symbol(phrase)))
    }

    /// Notes that `symbol` is used as a role, so that a misspelt one is reported.
    pub fn role(&mut self, symbol: Symbol) -> Symbol {
        if !self.names.roles.contains(&symbol) {
            self.names.doubtful_roles.push((symbol, self.place));
        }
        symbol
    }

    pub fn any_category(&mut self) -> Option<Category> {
        let category = self.names.inventory.category(self.peek_word()?)?;
        self.word();
        Some(category)
    }

    pub fn category(&mut self) -> Parsed<Category> {
        self.any_category().ok_or_else(|| self.expected_category())
    }

    pub fn expected_category(&self) -> String {
        let declared = &self.names.inventory.categories()[super::FRAGMENT as usize + 1..];
        let some = declared.iter().take(6).cloned().collect::<Vec<_>>().join(", ");
        match declared {
            [] => {
                "no category is declared yet; `base = \"frame\"` in model.toml has the usual ones"
                    .into()
            }
            _ => self.expected(&format!("a category ({some}, ...)")),
        }
    }

    /// `+2` or `-1`.
    pub fn any_cost(&mut self) -> Parsed<Option<Cost>> {
        let digits = self.rest.strip_prefix(['+', '-']).unwrap_or("");
        let length = digits.find(|c: char| !c.is_ascii_digit()).unwrap_or(digits.len());
        if length == 0 {
            return Ok(None);
        }
        let cost = self.advance(length + 1).parse().ok();
        (cost.filter(|cost| (-MOST_COST..=MOST_COST).contains(cost)).map(Some))
            .ok_or_else(|| format!("a cost lies between -{MOST_COST} and +{MOST_COST}"))
    }

    pub fn cost(&mut self) -> Parsed<Cost> {
        Ok(self.any_cost()?.unwrap_or(0))
    }

    pub fn feature(&mut self) -> Parsed<Named> {
        let name = self.name("a feature")?;
        self.names.inventory.named(self.side, name)
    }

    /// Has `item` read each item between square brackets, if there are any.
    pub fn bracketed(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if self.take("[") {
            while !self.take("]") {
                if self.is_done() {
                    return Err(self.expected("`]`"));
                }
                item(self)?;
            }
        }
        Ok(())
    }

    /// `past`, `!past`, `past|future`, or the name of a group for any of its features.
    pub fn condition_item(&mut self, condition: &mut Condition) -> Parsed<()> {
        let is_negated = self.take("!");
        let mut features = self.feature()?.features;
        while self.take("|") {
            features |= self.feature()?.features;
        }
        match (is_negated, features.count()) {
            (true, _) => condition.none |= features,
            (false, 1) => condition.all |= features,
            (false, _) => condition.any.push(features),
        }
        Ok(())
    }

    pub fn condition(&mut self) -> Parsed<Condition> {
        let mut condition = Condition::default();
        self.bracketed(|line| line.condition_item(&mut condition))?;
        Ok(condition)
    }

    /// `past`, `-past` or `-tense`. Gives the features of a group that is named for another purpose,
    /// which is when `=` follows.
    pub fn update_item(&mut self, update: &mut Update) -> Parsed<Option<Features>> {
        let (is_cleared, named) = (self.take("-"), self.feature()?);
        match named.group {
            _ if is_cleared => update.clear |= named.features,
            _ if self.is_at("=") => return Ok(Some(named.features)),
            Some(group) => {
                update.clear |= group;
                update.set |= named.features;
            }
            None => return Err("a group cannot be set; name one of its features".into()),
        }
        Ok(None)
    }

    pub fn update(&mut self) -> Parsed<Update> {
        let mut update = Update::default();
        self.bracketed(|line| line.update_item(&mut update).map(drop))?;
        Ok(update)
    }
}
