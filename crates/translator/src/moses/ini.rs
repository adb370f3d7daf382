//! The syntax of `moses.ini`: sections of lines, and in two of them features and their weights.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::old_syntax;

pub(super) type Parsed<T> = Result<T, String>;

/// The short names of sections, and their long ones.
const SHORT_NAMES: [(&str, &str); 7] = [
    ("dl", "distortion-limit"),
    ("ttl", "ttable-limit"),
    ("d", "weight-d"),
    ("lm", "weight-l"),
    ("tm", "weight-t"),
    ("w", "weight-w"),
    ("u", "weight-u"),
];

/// The lines of each section. Those that are used are taken out, so what is left was not understood.
pub(super) struct Sections(BTreeMap<String, Vec<String>>);

/// One line of `[feature]`, with its weights.
pub(super) struct Feature {
    pub kind: String,
    pub name: String,
    /// Those that are used are taken out.
    pub arguments: BTreeMap<String, String>,
    pub weights: Option<Vec<f32>>,
}

pub(super) fn parse<T: FromStr>(text: &str, place: &str) -> Parsed<T> {
    text.parse().map_err(|_| format!("{place}: expected a number, but found `{text}`"))
}

impl Sections {
    pub fn new(text: &str) -> Parsed<Sections> {
        let (mut sections, mut current) = (BTreeMap::<String, Vec<String>>::new(), None);
        for (number, line) in (1..).zip(text.lines()) {
            let line = line.split('#').next().unwrap_or("").trim();
            if let Some(name) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
                let name = name.trim().to_ascii_lowercase();
                let name = SHORT_NAMES
                    .iter()
                    .find(|(short, _)| *short == name)
                    .map_or(name, |(_, long)| (*long).to_owned());
                current = Some(sections.entry(name).or_default());
            } else if !line.is_empty() {
                current.as_mut().ok_or(format!("line {number}: expected a section such as `[feature]`; is this a moses.ini?"))?.push(line.to_owned());
            }
        }
        Ok(Sections(sections))
    }

    pub fn take(&mut self, name: &str) -> Vec<String> {
        self.0.remove(name).unwrap_or_default()
    }

    /// All the numbers of a section.
    pub fn numbers<T: FromStr>(&mut self, name: &str) -> Parsed<Vec<T>> {
        self.take(name)
            .iter()
            .flat_map(|line| line.split_whitespace())
            .map(|text| parse(text, &format!("[{name}]")))
            .collect()
    }

    /// The sections that have not been taken.
    pub fn rest(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.0.iter().map(|(name, lines)| (name.as_str(), lines.as_slice()))
    }

    /// The features, in either syntax.
    pub fn features(&mut self) -> Parsed<Vec<Feature>> {
        let mut features = old_syntax::features(self)?;
        for line in self.take("feature") {
            let mut words = line.split_whitespace();
            let kind = words.next().unwrap_or_default().to_owned();
            let argument = |word: &str| {
                word.split_once('=')
                    .map(|(key, value)| (key.to_owned(), value.to_owned()))
                    .ok_or(format!("{kind}: expected `key=value`, but found `{word}`"))
            };
            let mut arguments: BTreeMap<_, _> = words.map(argument).collect::<Parsed<_>>()?;
            let name =
                arguments.remove("name").unwrap_or_else(|| Feature::next_name(&kind, &features));
            features.push(Feature { kind, name, arguments, weights: None });
        }
        for line in self.take("weight") {
            let (name, numbers) = line
                .split_once('=')
                .ok_or(format!("[weight]: expected `name= numbers`, but found `{line}`"))?;
            let feature = features.iter_mut().find(|feature| feature.name == name.trim());
            let feature = feature.ok_or(format!(
                "[weight] has `{}`, but [feature] does not; remove the one or add the other",
                name.trim()
            ))?;
            feature.weights = Some(
                numbers.split_whitespace().map(|text| parse(text, name)).collect::<Parsed<_>>()?,
            );
        }
        Ok(features)
    }
}

impl Feature {
    /// The name that Moses gives a feature that has none: its kind, and how many came before.
    pub fn next_name(kind: &str, before: &[Feature]) -> String {
        let numbered = |feature: &&Feature| {
            feature.name.strip_prefix(kind).is_some_and(|rest| rest.parse::<usize>().is_ok())
        };
        format!("{kind}{}", before.iter().filter(numbered).count())
    }

    pub fn number<T: FromStr>(&mut self, key: &str) -> Parsed<Option<T>> {
        self.arguments
            .remove(key)
            .map(|text| parse(&text, &format!("{} {key}", self.name)))
            .transpose()
    }

    pub fn required(&mut self, key: &str) -> Parsed<String> {
        self.arguments.remove(key).ok_or(format!("{} needs `{key}=`", self.name))
    }
}
