//! Writes a home with made-up Claude Code and Codex stores, and `truth.json` with the right answers about them.
//!
//! A [`Profile`] becomes one [`Plan`] per file. [`script`] makes up each conversation, and [`claude`] or [`codex`]
//! records it. The same profile, directory and seed always give the same transcripts.

mod claude;
mod codex;
mod codex_index;
mod json;
mod plan;
mod rng;
mod script;
mod text;
mod transcript;
mod truth;

use std::{
    error::Error,
    fs, io,
    num::NonZero,
    panic,
    path::{Path, PathBuf},
    process::ExitCode,
    thread,
};

use clap::Parser;

use crate::{
    plan::{Agent, Plan, Profile},
    rng::Rng,
    text::Corpus,
    truth::{Truth, Written},
};

/// Claude Code cuts folder names at 200 characters, and a project's path adds up to 20 to the home's.
const LONGEST_HOME: usize = 180;

/// Write a home with made-up Claude Code and Codex stores
#[derive(Parser)]
struct Arguments {
    profile: Profile,
    /// The home to make; it must be new or empty
    dir: PathBuf,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> ExitCode {
    let Arguments { profile, dir, seed } = Arguments::parse();
    if let Err(error) = generate(profile, &dir, seed) {
        eprintln!("generate: {}: {error}", dir.display());
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn generate(profile: Profile, dir: &Path, seed: u64) -> Result<(), Box<dyn Error>> {
    let home = empty_home(dir)?;
    let mut rng = Rng::new(seed);
    let corpus = Corpus::new(&mut rng);
    let plans = profile.plans(&home, &mut rng);
    let files = write_all(&home, &plans, &corpus)?;
    codex_index::write(&home, &files)?;
    // This comes last, so a home that has it is complete.
    Ok(fs::write(home.join("truth.json"), serde_json::to_vec_pretty(&Truth::of(&home, &files))?)?)
}

/// Makes `dir` and returns its real path, which is what the agents record.
fn empty_home(dir: &Path) -> Result<PathBuf, Box<dyn Error>> {
    fs::create_dir_all(dir)?;
    let home = dir.canonicalize()?;
    if home.read_dir()?.next().is_some() {
        return Err("the directory is not empty".into());
    }
    if home.to_str().is_none_or(|text| text.len() > LONGEST_HOME) {
        return Err(format!("the path must be UTF-8 and at most {LONGEST_HOME} bytes long").into());
    }
    Ok(home)
}

/// Deals the plans out to one thread per core.
fn write_all<'a>(home: &Path, plans: &'a [Plan], corpus: &Corpus) -> io::Result<Vec<Written<'a>>> {
    let write = |plan: &'a Plan| {
        fs::create_dir_all(&plan.cwd)?;
        match plan.agent {
            Agent::Claude => claude::write(home, plan, corpus),
            Agent::Codex => codex::write(home, plan, corpus),
        }
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let write_share = |first| plans.iter().skip(first).step_by(cores).map(write).collect::<io::Result<Vec<_>>>();
    thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|first| scope.spawn(move || write_share(first))).collect();
        let mut files = Vec::new();
        for worker in workers {
            files.extend(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?);
        }
        files.sort_by_key(|file| (file.plan.start, &file.plan.id));
        Ok(files)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The smoke profile's `truth.json` and its largest transcript.
    fn smoke(home: &Path, seed: u64) -> (serde_json::Value, String) {
        generate(Profile::Smoke, home, seed).unwrap();
        let truth: serde_json::Value = serde_json::from_slice(&fs::read(home.join("truth.json")).unwrap()).unwrap();
        let transcript = fs::read_to_string(truth["samples"]["largest"]["path"].as_str().unwrap()).unwrap();
        fs::remove_dir_all(home).unwrap();
        (truth, transcript)
    }

    #[test]
    fn the_seed_decides_the_store() {
        let scratch = tempfile::tempdir().unwrap();
        let [first, again, other] = [1, 1, 2].map(|seed| smoke(&scratch.path().join("home"), seed));
        assert!(first == again);
        assert!(first != other);
    }

    #[test]
    fn the_truth_counts_what_was_written() {
        let scratch = tempfile::tempdir().unwrap();
        let (truth, transcript) = smoke(&scratch.path().join("home"), 1);
        let records: Vec<serde_json::Value> =
            transcript.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let count =
            |pointer, value| records.iter().filter(|it| it.pointer(pointer).is_some_and(|at| at == value)).count();
        let sample = &truth["samples"]["largest"];
        assert_eq!(sample["bytes"], transcript.len());
        assert_eq!(sample["turns"], count("/origin/kind", "human"));
        assert_eq!(sample["tool_calls"], count("/message/content/0/type", "tool_use"));
    }

    #[test]
    fn the_phrases_are_made_of_common_words() {
        let scratch = tempfile::tempdir().unwrap();
        let (_, transcript) = smoke(&scratch.path().join("home"), 1);
        assert!(!transcript.contains(truth::ABSENT_PHRASE));
        for word in [truth::COMMON_PHRASE, truth::ABSENT_PHRASE].iter().flat_map(|phrase| phrase.split(' ')) {
            assert!(transcript.matches(&format!(" {word} ")).count() > 50, "{word}");
        }
    }

    #[test]
    fn escapes_are_as_far_apart_as_in_real_transcripts() {
        let scratch = tempfile::tempdir().unwrap();
        let (_, transcript) = smoke(&scratch.path().join("home"), 1);
        let escapes = transcript.matches('\\').count() - transcript.matches("\\\\").count();
        assert!((25..70).contains(&(transcript.len() / escapes)));
    }

    #[test]
    fn a_directory_in_use_is_left_alone() {
        let home = tempfile::tempdir().unwrap();
        fs::write(home.path().join("notes.txt"), "mine").unwrap();
        assert!(generate(Profile::Smoke, home.path(), 1).is_err());
        assert_eq!(home.path().read_dir().unwrap().count(), 1);
    }
}
