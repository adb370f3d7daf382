//! A folder with a corpus as plain files, and the means to time commands in it.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tolmach_pipeline::{Plan, References};

use super::Row;

pub struct Workshop {
    pub folder: PathBuf,
    /// The names of the test sets.
    pub tests: Vec<String>,
    languages: [String; 2],
    pub tolmach: PathBuf,
    pub runs: usize,
}

/// Builds the `tolmach` binary, which lands beside this one.
fn build_tolmach() -> Result<PathBuf> {
    let built = crate::cargo("build", "tolmach-cli").status()?;
    ensure!(built.success(), "tolmach does not build");
    Ok(env::current_exe()?.with_file_name(format!("tolmach{}", env::consts::EXE_SUFFIX)))
}

impl Workshop {
    /// Writes `train`, `dev` and each test set as `NAME.LANG`, and the tokenised training text as
    /// `tokens.LANG` and, for fast_align, `tokens.both`.
    pub fn new(plan: &Plan, folder: &Path, runs: usize) -> Result<Workshop> {
        fs::create_dir_all(folder)?;
        let training = &plan.systems[0].training;
        let workshop = Workshop {
            folder: folder.to_owned(),
            tests: plan.tests.iter().map(|(name, _)| name.clone()).collect(),
            languages: training.choose_languages(&|_| {}).map(|language| language.to_string()),
            tolmach: build_tolmach()?,
            runs,
        };
        let [from, to] = &workshop.languages;
        ensure!(
            from != to && !plan.tests.is_empty(),
            "a benchmark needs two different languages and a test set"
        );
        let mut train = References { source: Vec::new(), references: vec![Vec::new()] };
        for files in training.files() {
            let (lines, _) = tolmach_pipeline::read_pairs(
                files,
                &training.languages,
                None,
                (&Default::default(), &|_| {}),
            )?;
            let [source, target] = lines.sides().map(|side| side.into_iter().map(str::to_owned));
            train.source.extend(source);
            train.references[0].extend(target);
        }
        let dev = References::read(training.dev.as_ref().context("a benchmark needs a dev set")?)?;
        for (name, set) in [("train", &train), ("dev", &dev)]
            .into_iter()
            .chain(plan.tests.iter().map(|(name, set)| (name.as_str(), set)))
        {
            fs::write(folder.join(format!("{name}.{from}")), set.source.join("\n") + "\n")?;
            fs::write(folder.join(format!("{name}.{to}")), set.references[0].join("\n") + "\n")?;
        }
        workshop.run("tolmach tokenize --lowercase train.{from} > tokens.{from}; tolmach tokenize --lowercase train.{to} > tokens.{to}")?;
        let (source, target) = (workshop.read("tokens.{from}")?, workshop.read("tokens.{to}")?);
        fs::write(
            folder.join("tokens.both"),
            source
                .lines()
                .zip(target.lines())
                .map(|(source, target)| format!("{source} ||| {target}\n"))
                .collect::<String>(),
        )?;
        Ok(workshop)
    }

    /// The path that a program's name stands for.
    pub fn program<'a>(&'a self, name: &'a str) -> &'a Path {
        if name == "tolmach" { &self.tolmach } else { Path::new(name) }
    }

    /// Fills in the languages and the number of threads.
    pub fn expand(&self, text: &str) -> String {
        let [from, to] = &self.languages;
        text.replace("{from}", from)
            .replace("{to}", to)
            .replace("{threads}", &rayon::current_num_threads().to_string())
    }

    pub fn read(&self, name: &str) -> Result<String> {
        Ok(fs::read_to_string(self.folder.join(self.expand(name)))?)
    }

    /// Whether every program of a script is at hand.
    pub fn can_run(&self, script: &str) -> bool {
        let on_path = |program: &str| {
            env::var_os("PATH").is_some_and(|path| {
                env::split_paths(&path).any(|folder| folder.join(program).is_file())
            })
        };
        script
            .split(';')
            .filter_map(|command| command.split_whitespace().next())
            .all(|program| program == "tolmach" || on_path(program))
    }

    /// Runs commands between semicolons, with `<` and `>` as in a shell, and gives the seconds taken.
    pub fn run(&self, script: &str) -> Result<f64> {
        let (log, threads) = (self.folder.join("log.txt"), self.expand("{threads}"));
        let mut seconds = 0.0;
        for line in self.expand(script).split(';') {
            let mut words = line.split_whitespace();
            let program = words.next().context("an empty command")?;
            let mut command = Command::new(self.program(program));
            command
                .current_dir(&self.folder)
                .env("OMP_NUM_THREADS", &threads)
                .env("RAYON_NUM_THREADS", &threads);
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?);
            while let Some(word) = words.next() {
                let mut file = || {
                    words
                        .next()
                        .map(|name| self.folder.join(name))
                        .context("a redirection without a file")
                };
                match word {
                    "<" => command.stdin(File::open(file()?)?),
                    ">" => command.stdout(File::create(file()?)?),
                    _ => command.arg(word),
                };
            }
            // Only now, since emptying a file that was just written can wait for the disk.
            let start = Instant::now();
            ensure!(command.status()?.success(), "`{}` failed; see {}", line.trim(), log.display());
            seconds += start.elapsed().as_secs_f64();
        }
        Ok(seconds)
    }

    /// The median time of each program's script. They take turns, so that noise falls on all alike.
    pub fn race(&self, task: &'static str, scripts: &[(&'static str, &str)]) -> Result<Vec<Row>> {
        let mut times = vec![Vec::new(); scripts.len()];
        for _ in 0..self.runs {
            for ((_, script), times) in
                scripts.iter().zip(&mut times).filter(|((_, script), _)| self.can_run(script))
            {
                times.push(self.run(script)?);
            }
        }
        let row = |(&(program, _), times): (&(&'static str, &str), Vec<f64>)| Row {
            task,
            program,
            seconds: median(times),
            remark: String::new(),
        };
        Ok(scripts.iter().zip(times).map(row).collect())
    }

    /// The median of the seconds that `run` gives.
    pub fn repeat(&self, run: impl Fn() -> Result<f64>) -> Result<Option<f64>> {
        Ok(median((0..self.runs).map(|_| run()).collect::<Result<_>>()?))
    }
}

pub fn median(mut times: Vec<f64>) -> Option<f64> {
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied()
}
