//! `--explain`: a translation's reasons, laid out for reading.

use tolmach_decode::Features;
use tolmach_rules::{Level, Rule, Stages, Step};
use tolmach_translator::{Explanation, Reasons};
use unicode_width::UnicodeWidthStr;

/// A cell that is wider than this does not widen its column, or one long token would pad every row.
const WIDEST_COLUMN: usize = 60;

/// Rows under a heading, with their columns aligned.
fn section<const N: usize>(heading: &str, rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = Vec::from_iter(rows);
    let widest = |column: usize| {
        rows.iter().map(|row| row[column].width()).filter(|&width| width <= WIDEST_COLUMN).max()
    };
    let widths: [usize; N] = std::array::from_fn(|column| widest(column).unwrap_or(0));
    let mut text = format!("\n{heading}\n");
    for row in &rows {
        let cell = |(cell, &width): (&String, &usize)| {
            format!("  {cell}{}", " ".repeat(width.saturating_sub(cell.width())))
        };
        text += row.iter().zip(&widths).map(cell).collect::<String>().trim_end();
        text.push('\n');
    }
    if rows.is_empty() { text + "  (none)\n" } else { text }
}

fn cite(rule: &Rule) -> [String; 2] {
    [format!("{}:{}", rule.file, rule.line), rule.text.clone()]
}

fn steps(heading: &str, steps: &[Step]) -> String {
    let row = |step: &Step| {
        let ([place, rule], word) = (cite(&step.rule), step.word.clone().unwrap_or_default());
        [step.concept.clone(), word, place, rule]
    };
    section(heading, steps.iter().map(row))
}

fn labelled(label: &str, items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!("{label}: {}", items.join(" ")) }
}

fn indented(depth: usize, role: &Option<String>, name: &str) -> String {
    let role = role.as_ref().map_or(String::new(), |role| format!("{role}: "));
    format!("{}{role}{name}", "  ".repeat(depth))
}

fn stages(sentence: &Stages) -> String {
    let words = sentence.words.iter().map(|word| {
        let (features, others) = (word.features.join(" "), labelled("not", &word.others));
        [word.text.clone(), word.lemma.clone(), word.category.clone(), features, others]
    });
    let verbs = sentence.verbs.iter().map(|verb| {
        let (frame, subject) = (labelled("frame", &verb.frame), labelled("subject", &verb.subject));
        [verb.lemma.clone(), frame, verb.features.join(" "), subject]
    });
    let tree = sentence.tree.iter().map(|phrase| {
        let [place, rule] = phrase.rule.as_ref().map(cite).unwrap_or_default();
        [indented(phrase.depth, &phrase.role, &phrase.category), phrase.text.clone(), place, rule]
    });
    let frame = sentence.frame.iter().map(|node| {
        [
            indented(node.depth, &node.role, &node.name),
            node.category.clone(),
            node.features.join(" "),
        ]
    });
    let forms = sentence.forms.iter().map(|form| {
        [form.text.clone(), form.lemma.clone(), form.morphemes.clone(), form.features.join(" ")]
    });
    let level = match sentence.level {
        Level::Full => "one tree",
        Level::Phrases => "only phrases",
        Level::Words => "only words",
    };
    [
        section("1. Parts of speech", words),
        section("2. Verbs", verbs),
        section(&format!("3. The parse: {level}"), tree),
        steps("   Rules of meaning", &sentence.meaning),
        section("   The frame", frame),
        steps("4. Word choice", &sentence.dictionary),
        steps("5. Inflection and order: rules", &sentence.transfer),
        section("   Words", forms),
    ]
    .concat()
}

fn values(features: &Features) -> impl Iterator<Item = [String; 2]> {
    features.groups().filter(|(_, values)| values.iter().any(|&value| value != 0.0)).map(
        |(name, values)| {
            [
                name.to_owned(),
                Vec::from_iter(values.iter().map(|value| format!("{value:.2}"))).join(" "),
            ]
        },
    )
}

fn phrases(explanation: &Explanation) -> String {
    let words = |tokens: &[usize]| {
        Vec::from_iter(tokens.iter().map(|&at| &*explanation.source_tokens[at].text)).join(" ")
    };
    let mut in_source_order = Vec::from_iter((1..).zip(&explanation.phrases));
    in_source_order.sort_by_key(|(_, phrase)| phrase.source.start);
    let segments = in_source_order
        .iter()
        .map(|(step, phrase): &(usize, _)| [words(&phrase.source_tokens), format!("step {step}")]);
    let options = explanation.options.iter().map(|span| {
        let each = span.translations.iter().map(|(text, score)| format!("{text} ({score:.2})"));
        [words(&span.source_tokens), Vec::from_iter(each).join(" | ")]
    });
    let order = (1..).zip(&explanation.phrases).map(|(step, phrase): (usize, _)| {
        let scores = Vec::from_iter(values(&phrase.features).map(|pair| pair.join(" "))).join(", ");
        [step.to_string(), words(&phrase.source_tokens), phrase.target.text.clone(), scores]
    });
    [
        section("1. Segmentation", segments),
        section("2. Options, with their scores out of context", options),
        section("3. The chosen order", order),
        section(
            &format!("4. Scores: {:.4} in all", explanation.score),
            values(&explanation.features),
        ),
    ]
    .concat()
}

pub fn explain(reasons: &Reasons, drawing: super::attention::Drawing) -> String {
    let (source, steps, translation) = match reasons {
        Reasons::Phrase(own) => (&own.source, phrases(own), &own.translation),
        Reasons::Neural(own) => (
            &own.source,
            own.sentences.iter().map(|one| drawing.text(one)).collect(),
            &own.translation,
        ),
        Reasons::Memory { source, translation, .. } => {
            (source, "\nan exact match of the translation memory\n".to_owned(), translation)
        }
        Reasons::Rules(own) => {
            (&own.source, own.sentences.iter().map(stages).collect(), &own.translation)
        }
    };
    format!("{source}\n{steps}\n{translation}\n")
}
