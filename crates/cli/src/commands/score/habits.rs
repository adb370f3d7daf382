//! The spellings of sacreBLEU's arguments that clap has no way to declare.

use std::ffi::OsString;

use clap::ValueEnum;
use tolmach_eval::MetricName;

const ALIASES: [(&str, &str); 13] = [
    ("-tok", "--tokenize"),
    ("-lc", "--lowercase"),
    ("-sl", "--sentence-level"),
    ("-sv", "--smooth-value"),
    ("-cc", "--chrf-char-order"),
    ("-cw", "--chrf-word-order"),
    ("-nr", "--num-refs"),
    ("-ci", "--confidence"),
    ("-cin", "--confidence-n"),
    ("-pbs", "--paired-bs"),
    ("-pbsn", "--paired-bs-n"),
    ("-par", "--paired-ar"),
    ("-parn", "--paired-ar-n"),
];

/// Respells a command line of `tolmach score`: `-lc` as `--lowercase`, and `-m bleu ter` as
/// `-m bleu -m ter`, so that a file's name may still follow. Any other command is left alone.
pub fn respell(arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = arguments.into_iter().peekable();
    let mut spelt: Vec<OsString> = arguments.next().into_iter().collect();
    // Only `--threads` and its number can come before the command.
    let is_early = |text: &str| text.starts_with('-') || text.parse::<u16>().is_ok();
    spelt.extend(std::iter::from_fn(|| {
        arguments.next_if(|next| next.to_str().is_some_and(is_early))
    }));
    let is_score = arguments.peek().is_some_and(|command| command == "score");
    while let Some(argument) = arguments.next_if(|next| is_score && next != "--") {
        let text = argument.to_str().unwrap_or_default();
        let (name, value) = text.split_at(text.find('=').unwrap_or(text.len()));
        let long = ALIASES.iter().find(|(alias, _)| *alias == name);
        spelt.push(long.map_or(argument.clone(), |(_, long)| format!("{long}{value}").into()));
        if matches!(text, "-m" | "--metric" | "--metrics") {
            spelt.extend(arguments.next());
            let is_metric = |text: &str| MetricName::from_str(text, true).is_ok();
            while let Some(more) = arguments.next_if(|next| next.to_str().is_some_and(is_metric)) {
                spelt.extend(["-m".into(), more]);
            }
        }
    }
    spelt.into_iter().chain(arguments).collect()
}
