//! `VP [-transitive] -> head: V [transitive], object: NP +1`: the rules of the parser.

use crate::features::{Features, Update};
use crate::notation::{
    Category, Cost, FRAGMENT, GAP, Line, NOTHING, Names, Parsed, Place, Symbol, TOKEN, Test,
};
use crate::sieve::Sieve;

pub(super) const MOST_DAUGHTERS: usize = 5;

/// What becomes of a daughter in the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Function {
    /// Its word stands for the phrase, and its features are the phrase's.
    Head,
    /// Hangs below the head with this role.
    Dependent(Symbol),
    /// Its lemma is the role of the phrase: a preposition.
    Relation,
    /// Its word goes, and its dependents become the head's: an auxiliary.
    Merge,
    /// Takes the place of the head's gap.
    Filler,
    /// The one that the head's lemma ends with.
    Particle,
    /// Leaves no trace but in features.
    Marker,
}

const FUNCTIONS: [(&str, Function); 5] = [
    ("head", Function::Head),
    ("relation", Function::Relation),
    ("merge", Function::Merge),
    ("filler", Function::Filler),
    ("particle", Function::Particle),
];

#[derive(Debug)]
pub(super) struct Daughter {
    pub test: Test,
    pub category: Category,
    pub function: Function,
    /// `@`: its preposition must be one that the head selects.
    pub is_selected: bool,
    /// `^negative`: those that it passes to the phrase.
    pub lifted: Features,
    /// `+predicative`: those that it is given in the frame.
    pub marks: Update,
}

#[derive(Debug)]
pub(super) struct Rule {
    pub category: Category,
    pub update: Update,
    /// Those that cover words.
    pub daughters: Vec<Daughter>,
    pub gap: Option<Daughter>,
    /// None if the gap is the head.
    pub head: Option<usize>,
    pub cost: Cost,
    pub place: Place,
}

#[derive(Debug, Default)]
pub(crate) struct Grammar {
    pub(super) rules: Vec<Rule>,
    /// Tests the last daughter of each rule, and then from a word of its own the one before that.
    pub(super) sieve: Sieve,
    /// A bit for each rule with one daughter.
    pub(super) unary: Vec<u64>,
    pub(super) fragments: Vec<u16>,
    /// A daughter other than the head has one of these only if its rule speaks of it.
    pub guarded: Features,
}

impl Grammar {
    /// Makes the names of the functions known as roles.
    pub fn declare_functions(names: &mut Names) {
        names.roles.extend(FUNCTIONS.map(|(name, _)| names.symbols.number(name)));
    }

    pub fn len(&self) -> usize {
        self.rules.len()
    }

    fn read_daughter(&self, line: &mut Line) -> Parsed<Daughter> {
        let is_selected = line.take("@");
        let mut test = Test::read_names(line)?;
        if test.categories == Test::ANY_CATEGORY && !test.lemmas.is_empty() {
            test.categories = 1 << TOKEN;
        }
        let category = test.category().ok_or_else(|| line.expected("one category, or a word"))?;
        let (mut lifted, mut marks) = (Features::NONE, Update::default());
        line.bracketed(|line| match () {
            () if line.take("^") => line.feature().map(|named| lifted |= named.features),
            () if line.take("+") => line.update_item(&mut marks).map(drop),
            () => line.condition_item(&mut test.condition),
        })?;
        let function = match *test.roles {
            [] => Function::Marker,
            [role] => (FUNCTIONS.iter().find(|&&(name, _)| line.symbol(name) == role))
                .map_or(Function::Dependent(role), |&(_, function)| function),
            _ => return Err("a daughter has one role".into()),
        };
        if function != Function::Head {
            test.condition.none |= self.guarded.without(test.condition.wanted() | lifted);
        }
        Ok(Daughter { test, category, function, is_selected, lifted, marks })
    }

    pub fn finish(&mut self) {
        let words = self.rules.len().div_ceil(64);
        let test = |index: usize| {
            let rule =
                self.rules.get(index % (64 * words)).filter(|rule| rule.category != FRAGMENT)?;
            let daughter = rule.daughters.iter().nth_back(index / (64 * words))?;
            Some(Test { roles: Vec::new(), ..daughter.test.clone() })
        };
        self.sieve = Sieve::new((0..2 * 64 * words).map(test).collect());
        let unary = |rules: &[Rule]| {
            rules.iter().rfold(0, |word, rule| word << 1 | u64::from(rule.daughters.len() == 1))
        };
        self.unary = self.rules.chunks(64).map(unary).collect();
    }

    pub fn read_rule(&mut self, line: &mut Line) -> Parsed<()> {
        let (category, update) = (line.category()?, line.update()?);
        line.expect("->")?;
        let mut daughters = vec![self.read_daughter(line)?];
        while line.take(",") {
            daughters.push(self.read_daughter(line)?);
        }
        let cost = line.cost()?;
        line.finish()?;
        if daughters.iter().filter(|daughter| daughter.function == Function::Head).count() != 1 {
            return Err("a rule has one daughter with `head:`".into());
        }
        let gap = daughters.iter().position(|d| d.category == GAP).map(|at| daughters.remove(at));
        if !(1..=MOST_DAUGHTERS).contains(&daughters.len())
            || daughters.iter().any(|daughter| daughter.category == GAP)
        {
            return Err(format!("a rule has 1 to {MOST_DAUGHTERS} daughters, and one Gap at most"));
        }
        if daughters.len() == 1 && cost < 0 {
            return Err("a rule with one daughter cannot cost less than 0".into());
        }
        let number = u16::try_from(self.rules.len()).map_err(|_| "there are too many rules")?;
        match (category, &daughters[..]) {
            (FRAGMENT, [_]) => self.fragments.push(number),
            (FRAGMENT, _) => return Err("a Fragment has one daughter".into()),
            _ => {}
        }
        let head = daughters.iter().position(|daughter| daughter.function == Function::Head);
        self.rules.push(Rule { category, update, daughters, gap, head, cost, place: line.place });
        Ok(())
    }
}

impl Function {
    /// The role that it gives, if any.
    pub(super) fn role(self) -> Symbol {
        if let Function::Dependent(role) = self { role } else { NOTHING }
    }
}
