//! Agreement with the sacrebleu package on generated text that is meant to be awkward.

use std::process::Command;

use fastrand::Rng;

use crate::Sandbox;

/// Options that both programs take, and what sacreBLEU 2.6.0 gives for 400 segments from seed 1.
const RECORDED: [(&str, f64); 20] = [
    ("-m bleu", 60.4365441657),
    ("-m bleu -lc -s floor", 61.8122193963),
    ("-m bleu -s add-k -sv 0.5", 60.4421372819),
    ("-m bleu -tok intl", 64.9257165606),
    ("-m bleu -tok intl -lc -s none", 66.6470068014),
    ("-m bleu -l en-zh", 65.1946698805),
    ("-m bleu -tok char", 72.6663612667),
    ("-m bleu -tok none -s add-k", 49.5682224924),
    ("-m chrf", 65.3579916847),
    ("-m chrf -cw 2", 65.1014026731),
    ("-m chrf --chrf-whitespace --chrf-lowercase --chrf-beta 3", 69.490471091),
    ("-m chrf --chrf-eps-smoothing -cc 3 -cw 1", 72.6749742068),
    ("-m chrf -cc 9", 59.3866790905),
    ("-m ter", 42.3692003949),
    ("-m ter --ter-case-sensitive", 43.7512339585),
    ("-m ter --ter-no-punct", 41.5086388538),
    ("-m ter --ter-normalized", 35.7365919891),
    ("-m ter --ter-normalized --ter-asian-support", 34.8526885982),
    ("-m ter --ter-no-punct --ter-asian-support --ter-case-sensitive", 42.9242119383),
    ("-m ter --ter-normalized --ter-no-punct --ter-asian-support", 35.7835882256),
];

const WORDS: &str = "the the a a of The THE cat sat John's 's it's well-known incomprehensibilities \
    0 1 42 3.5 1,000 5. .5 3-4 - -- . . , , ... ! ? \" ' ( ) [x] {y} $ % / \\ @ ^ _ ` | ~ : ; * + = \
    &amp; &lt; &gt; &quot; &QUOT; &amp;lt; &amp;amp; &apos; &#39; & < > <skipped> <b> \
    é e\u{301} Straße İstanbul ΟΔΟΣ Σ ǅ Привет мир नमस्ते ३ । ٣ ، ½ ² Ⅷ € © ± « » “ ” ’ — … ¿ \
    中 文 字 。 ， 、 （ ） ｡ ・ ひらがな カタカナ 한국어 ภาษา 𠀀 ㈠ ⺀ 😀 ☃ \u{200b} \u{200d} \u{ad} \u{feff} \u{1}";
const SPACES: [&str; 16] = [
    "  ", "\t", "\u{a0}", "\u{2003}", "\u{3000}", "\u{2028}", "\u{2029}", "\u{85}", "\u{1c}",
    "\u{1f}", "\u{b}", "\u{c}", "\r", "\u{202f}", "\u{1680}", "\u{2000}",
];

fn word(random: &mut Rng, words: &[&str]) -> String {
    let word = match random.u8(..30) {
        // These blocks have been the same in every recent version of Unicode.
        0 => random.char('!'..='\u{19A}').to_string(),
        1 => random.char('\u{2000}'..='\u{20BF}').to_string(),
        2 => random.char('\u{3000}'..='\u{303F}').to_string(),
        _ => words[random.usize(..words.len())].to_owned(),
    };
    word + match random.u8(..10) {
        0..3 => "",
        3 => SPACES[random.usize(..SPACES.len())],
        _ => " ",
    }
}

/// `sentence` with words moved, changed, added and dropped.
fn variation(random: &mut Rng, sentence: &[String], words: &[&str]) -> String {
    let mut sentence = sentence.to_vec();
    for _ in 0..random.usize(..2 + sentence.len() / 3) {
        let start = random.usize(..=sentence.len());
        let end = random.usize(start..=sentence.len().min(start + 12));
        match random.u8(..40) {
            0 => sentence.clear(),
            1 => sentence.truncate(random.usize(1..4)),
            2 => drop(sentence.drain(..start)),
            3..6 => sentence[start..end].iter_mut().for_each(|word| *word = word.to_uppercase()),
            6..16 => sentence[start..end].rotate_left(random.usize(..=end - start)),
            16..24 => drop(sentence.drain(start..end.min(start + 1))),
            24..32 => sentence.insert(start, word(random, words)),
            _ => drop(sentence.splice(start..end.min(start + 1), [word(random, words)])),
        }
    }
    sentence.concat() + "\n"
}

/// Writes `hyp`, `other`, `ref1` and `ref2`.
fn generate(segments: usize, seed: u64) -> Sandbox {
    let (mut random, all) = (Rng::with_seed(seed), WORDS.split(' ').collect::<Vec<_>>());
    // A byte order mark is dropped at the start of a file, which sacreBLEU does not do.
    let mut files = [" "; 4].map(str::to_owned);
    for _ in 0..segments {
        // Few words make for repeats, which try clipping and the ties between shifts.
        let few: Vec<&str> =
            (0..random.usize(2..9)).map(|_| all[random.usize(..all.len())]).collect();
        let words = if random.u8(..4) == 0 { &few } else { &all };
        let longest = if random.u8(..100) == 0 { 130 } else { 22 };
        let sentence: Vec<String> =
            (0..random.usize(..longest)).map(|_| word(&mut random, words)).collect();
        files.iter_mut().for_each(|file| *file += &variation(&mut random, &sentence, words));
    }
    let sandbox = Sandbox::new();
    ["hyp", "other", "ref1", "ref2"]
        .iter()
        .zip(files)
        .for_each(|(name, text)| sandbox.write(name, text));
    sandbox
}

#[test]
fn generated_segments_get_the_recorded_scores() {
    let sandbox = generate(400, 1);
    for (options, expected) in RECORDED {
        let found = sandbox.stdout(&format!("score ref1 ref2 -i hyp -b -w 10 {options}"));
        assert!(
            (found.trim().parse::<f64>().unwrap() - expected).abs() < 1e-9,
            "{options}: {found}"
        );
    }
}

fn sacrebleu(sandbox: &Sandbox, arguments: &str) -> String {
    let mut command = Command::new("sacrebleu");
    let output = command.args(arguments.split(' ')).current_dir(sandbox.path("")).output();
    let output = output.expect("sacrebleu is not on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The score, the signature without its version, and BLEU's lengths and brevity penalty.
fn parts(line: &str) -> (f64, &str, &str) {
    let (before, after) = line.split_once("|version:").unwrap();
    let mut numbers =
        before.split(' ').chain(after.split(' ')).filter_map(|word| word.parse().ok());
    let details = after.find("(BP").map_or("", |start| &after[start..]);
    (numbers.next().unwrap(), &before[before.find("nrefs").unwrap()..], details)
}

/// `TOLMACH_SEGMENTS` sets their number.
#[test]
#[ignore = "needs sacrebleu"]
fn every_generated_segment_gets_the_score_of_sacrebleu() {
    let segments = std::env::var("TOLMACH_SEGMENTS").map_or(500, |count| count.parse().unwrap());
    let sandbox = generate(segments, 2);
    for (options, _) in RECORDED {
        let arguments = format!("ref1 ref2 -i hyp -sl -w 10 {options}");
        let (ours, theirs) =
            (sandbox.stdout(&format!("score {arguments}")), sacrebleu(&sandbox, &arguments));
        assert_eq!([ours.lines().count(), theirs.lines().count()], [segments; 2]);
        for (index, (ours, theirs)) in
            ours.lines().map(parts).zip(theirs.lines().map(parts)).enumerate()
        {
            let agree =
                (ours.0 - theirs.0).abs() < 1e-9 && (ours.1, ours.2) == (theirs.1, theirs.2);
            assert!(agree, "{options}, line {}: {ours:?} and {theirs:?}", index + 1);
        }
    }
    println!("{segments} segments agree with sacreBLEU under {} sets of options", RECORDED.len());
}

#[test]
#[ignore = "needs sacrebleu"]
fn the_recorded_scores_are_those_of_sacrebleu() {
    let sandbox = generate(400, 1);
    let score = |(options, _)| {
        let printed = sacrebleu(&sandbox, &format!("ref1 ref2 -i hyp -b -w 10 {options}"));
        (options, printed.trim().parse().unwrap())
    };
    assert_eq!(RECORDED.map(score), RECORDED);
}

#[test]
#[ignore = "needs sacrebleu"]
fn intervals_and_p_values_are_those_of_sacrebleu() {
    let sandbox = generate(400, 3);
    // Each number after the header, from a table of LaTeX.
    let numbers = |table: &str| -> Vec<f64> {
        let body = &table[table.find("\\midrule").unwrap()..table.find("\\bottomrule").unwrap()];
        body.split([' ', '(', ')', '{']).filter_map(|word| word.parse().ok()).collect()
    };
    for (test, count) in [("-pbs", 14), ("-par", 6)] {
        let arguments = format!("ref1 ref2 -i hyp other -m bleu chrf {test} -w 4 -f latex");
        let ours = numbers(&sandbox.stdout(&format!("score {arguments}")));
        let theirs = numbers(&sacrebleu(&sandbox, &format!("{arguments} --no-color")));
        // It resamples in single precision.
        let agree = ours.iter().zip(&theirs).all(|(ours, theirs)| (ours - theirs).abs() < 1.5e-4);
        assert!(agree && [ours.len(), theirs.len()] == [count; 2], "{ours:?} and {theirs:?}");
    }
}
