//! The `moses.ini` of Moses 1.0 and before, with a section for each kind of table and of weight.

use super::ini::{Feature, Parsed, Sections, parse};

/// The features that the old sections stand for.
pub(super) fn features(sections: &mut Sections) -> Parsed<Vec<Feature>> {
    let mut features = Vec::new();
    let mut add = |kind: &str, arguments: &[(&str, &str)], weights: Vec<f32>| {
        let arguments =
            arguments.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        features.push(Feature {
            kind: kind.to_owned(),
            name: Feature::next_name(kind, &features),
            arguments,
            weights: Some(weights),
        });
    };
    let tables = sections.take("ttable-file");
    if tables.is_empty() {
        return Ok(features);
    }
    let limits: Vec<usize> = sections.numbers("ttable-limit")?;
    let mut weights = Weights::new(sections, "weight-t")?;
    for (index, line) in tables.iter().enumerate() {
        let (code, input, output, scores, path) = match line.split_whitespace().collect::<Vec<_>>()
            [..]
        {
            [code, input, output, scores, path, ..] => (code, input, output, scores, path),
            [input, output, scores, path] => ("0", input, output, scores, path),
            _ => {
                return Err(format!(
                    "[ttable-file]: expected `type factor factor scores path`, but found `{line}`"
                ));
            }
        };
        let kind = match code {
            "0" => "PhraseDictionaryMemory",
            "1" => "PhraseDictionaryBinary",
            "12" => "PhraseDictionaryCompact",
            _ => &format!("PhraseDictionary of type {code}"),
        };
        let limit = limits.get(index).or(limits.first()).unwrap_or(&20).to_string();
        let arguments = [
            ("input-factor", input),
            ("output-factor", output),
            ("path", path),
            ("table-limit", &limit),
        ];
        add(kind, &arguments, weights.take(parse(scores, "[ttable-file]")?)?);
    }
    weights.finish()?;

    let mut weights = Weights::new(sections, "weight-d")?;
    add("Distortion", &[], weights.take(1)?);
    for line in sections.take("distortion-file") {
        let [factors, kind, scores, path] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(format!(
                "[distortion-file]: expected `factors type scores path`, but found `{line}`"
            ));
        };
        let (input, output) = factors.split_once('-').unwrap_or((factors, "0"));
        let arguments =
            [("input-factor", input), ("output-factor", output), ("type", kind), ("path", path)];
        add("LexicalReordering", &arguments, weights.take(parse(scores, "[distortion-file]")?)?);
    }
    weights.finish()?;

    let mut weights = Weights::new(sections, "weight-l")?;
    for line in sections.take("lmodel-file") {
        let [toolkit, factor, order, path, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return Err(format!(
                "[lmodel-file]: expected `type factor order path`, but found `{line}`"
            ));
        };
        let kind = match toolkit {
            "0" => "SRILM",
            "1" => "IRSTLM",
            "8" | "9" => "KENLM",
            _ => &format!("LanguageModel of type {toolkit}"),
        };
        add(kind, &[("factor", factor), ("order", order), ("path", path)], weights.take(1)?);
    }
    weights.finish()?;

    for (section, kind) in [
        ("weight-w", "WordPenalty"),
        ("weight-p", "PhrasePenalty"),
        ("weight-u", "UnknownWordPenalty"),
    ] {
        let weights = sections.numbers(section)?;
        if !weights.is_empty() {
            add(kind, &[], weights);
        }
    }
    Ok(features)
}

/// The numbers of one section, which its features share out in order.
struct Weights {
    section: &'static str,
    left: Vec<f32>,
}

impl Weights {
    fn new(sections: &mut Sections, section: &'static str) -> Parsed<Weights> {
        Ok(Weights { section, left: sections.numbers(section)? })
    }

    fn take(&mut self, count: usize) -> Parsed<Vec<f32>> {
        if self.left.len() < count {
            return Err(format!(
                "[{}] has fewer weights than its tables have scores",
                self.section
            ));
        }
        Ok(self.left.drain(..count).collect())
    }

    fn finish(self) -> Parsed<()> {
        if self.left.is_empty() {
            Ok(())
        } else {
            Err(format!("[{}] has more weights than its tables have scores", self.section))
        }
    }
}
