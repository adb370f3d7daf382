//! Building a phrase table, beside the programs of Moses.

use std::time::Instant;

use anyhow::Result;
use rayon::prelude::*;

use super::{Row, Workshop};

/// Moses extracts, sorts, scores, consolidates and binarises, from the same links. Commands that do not
/// wait for each other run at once, and no file is compressed. It runs once.
pub fn run(workshop: &Workshop) -> Result<Vec<Row>> {
    const SORT: &str = "env LC_ALL=C sort -S 2G -T .";
    // Moses reserves some characters.
    workshop.run(
        "tolmach tokenize --lowercase --escape train.{from} > escaped.{from}; \
         tolmach tokenize --lowercase --escape train.{to} > escaped.{to}; \
         tolmach align words escaped.{from} escaped.{to} --empty 0.06 --symmetrize grow-diag-final-and > escaped.links",
    )?;
    let ours = "tolmach phrases build escaped.{from} escaped.{to} escaped.links --out phrases.tol";
    let mut rows = workshop.race("phrases", &[("tolmach", ours)])?;
    let mut theirs =
        Row { task: "phrases", program: "Moses", seconds: None, remark: String::new() };
    let lexicon = std::env::var("MOSES_SCRIPTS")
        .map(|scripts| format!("{scripts}/training/get-lexical.perl"));
    if let (Ok(lexicon), true) =
        (lexicon, workshop.can_run("extract; score; consolidate; CreateProbingPT"))
    {
        let _ = std::fs::remove_dir_all(workshop.folder.join("probing"));
        // The lexicon is not timed.
        workshop.run(&format!("rm -f lex.f2e lex.e2f; perl {lexicon} escaped.{{from}} escaped.{{to}} escaped.links lex"))?;
        let parts = 0..rayon::current_num_threads();
        let all = |ending: &str| {
            parts.clone().map(|part| format!("pairs.{part:03}{ending} ")).collect::<String>()
        };
        let split =
            |name: &str| format!("split -d -a 3 -n r/{{threads}} escaped.{name} part.{name}.");
        let steps: [Vec<String>; 6] = [
            ["{from}", "{to}", "links"].map(split).into(),
            parts.clone().map(|part| {
                format!("extract part.{{to}}.{part:03} part.{{from}}.{part:03} part.links.{part:03} pairs.{part:03} 7 orientation --model wbe-msd")
            }).collect(),
            ["", ".inv", ".o"].map(|ending| format!("{SORT} {} > sorted{ending}", all(ending))).into(),
            vec![
                "score sorted lex.f2e direct --GoodTuring".to_owned(),
                format!("score sorted.inv lex.e2f unsorted --Inverse; {SORT} unsorted > inverse"),
            ],
            vec!["consolidate direct inverse phrase-table --GoodTuring direct.coc".to_owned()],
            vec!["CreateProbingPT --input-pt phrase-table --output-dir probing --num-scores 4 --log-prob".to_owned()],
        ];
        let start = Instant::now();
        steps.iter().try_for_each(|scripts| {
            scripts.par_iter().try_for_each(|script| workshop.run(script).map(drop))
        })?;
        theirs.seconds = Some(start.elapsed().as_secs_f64());
        theirs.remark = "without its lexicon and its reordering table".to_owned();
    }
    rows.push(theirs);
    Ok(rows)
}
