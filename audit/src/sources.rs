//! The files that an answer is read from, and the conversation that each belongs to.

use std::{iter, path::Path, sync::Arc};

use foldhash::{HashMap, HashSet};
use threadline_core::{Agent, Places, Time, parallel};
use threadline_history::plumbing::{Outline, TranscriptFile};

use crate::{Audit, Home, coverage::Tally, order};

/// How many levels of subagents are followed up to their conversation. This also ends a cycle.
const MAX_NESTING: usize = 64;

/// How long before the time range a transcript may end and still be read. Records are not written in strict order.
const TIME_MARGIN_MS: i64 = 10 * 60 * 1000;

/// A transcript, and the home that it is in.
pub(crate) type HomeFile<'a> = (&'a Home, TranscriptFile);

/// One file to read.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) home: Home,
    pub(crate) agent: Agent,
    pub(crate) path: Arc<str>,
    pub(crate) kind: SourceKind,
}

#[derive(Debug)]
pub(crate) enum SourceKind {
    Transcript(Box<TranscriptWithLineage>),
    /// An agent's log of typed prompts, with the directory of each conversation that still has a transcript.
    PromptLog(Arc<HashMap<String, Arc<str>>>),
}

/// A transcript, with its place among the others.
#[derive(Debug)]
pub(crate) struct TranscriptWithLineage {
    pub(crate) file: TranscriptFile,
    pub(crate) outline: Outline,
    /// The person's conversation that it is part of.
    pub(crate) conversation: Arc<str>,
    pub(crate) cwd: Option<Arc<str>>,
    /// Whether the filter admits it. If not, it is read only to recognise its copies.
    pub(crate) is_selected: bool,
    /// Whether another file says that it starts with copies from this one.
    pub(crate) is_copied: bool,
    /// Whether it starts with copies from a file that is gone.
    pub(crate) has_lost_parent: bool,
}

/// A transcript whose outline has been read.
struct Outlined<'a> {
    home: &'a Home,
    file: TranscriptFile,
    outline: Outline,
    need: Need,
}

/// What is needed from a transcript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    Rows,
    /// It has no rows in the time range. It is read only if a wanted transcript starts with copies from it.
    CopiesOnly,
    /// It has no rows, and neither do its copies. It only tells what conversation its relatives belong to.
    OutlineOnly,
}

impl Source {
    pub(crate) fn transcript(&self) -> Option<&TranscriptWithLineage> {
        if let SourceKind::Transcript(transcript) = &self.kind { Some(transcript) } else { None }
    }

    /// The person's conversation that it is part of; `None` for a prompt log.
    pub(crate) fn conversation(&self) -> Option<&Arc<str>> {
        self.transcript().map(|transcript| &transcript.conversation)
    }
}

impl Audit {
    fn agents(&self) -> impl Iterator<Item = (&Home, Agent)> {
        let agents = || Agent::ALL.into_iter().filter(|agent| self.agent.is_none_or(|only| only == *agent));
        self.homes.iter().flat_map(move |home| agents().map(move |agent| (home, agent)))
    }

    /// Every transcript of every home.
    pub(crate) fn find(&self, tally: &mut Tally) -> Vec<HomeFile<'_>> {
        let mut findings = Vec::new();
        let files = self.agents().flat_map(|(home, agent)| {
            home.files().transcripts(agent, &mut findings).into_iter().map(move |file| (home, file))
        });
        let files = files.collect();
        tally.extend(findings);
        files
    }

    /// The sources for every transcript.
    pub(crate) fn transcripts(&self, tally: &mut Tally) -> Vec<Source> {
        let (files, earlier) = self.split_by_time(self.find(tally));
        self.sources(files, earlier, tally)
    }

    /// The transcripts that may reach into the time range, and those whose last records are well before it.
    pub(crate) fn split_by_time<'a>(&self, files: Vec<HomeFile<'a>>) -> (Vec<HomeFile<'a>>, Vec<(HomeFile<'a>, Need)>) {
        let Some(since) = self.since else { return (files, Vec::new()) };
        let cutoff = Time::from_millis(since.as_millis() - TIME_MARGIN_MS);
        let ends = parallel::map(&files, |(home, file)| home.files().last_record_time(file));
        let mut current = Vec::new();
        let mut earlier = Vec::new();
        for (file, end) in files.into_iter().zip(ends) {
            match end {
                Some(end) if end < cutoff => earlier.push((file, Need::CopiesOnly)),
                _ => current.push(file),
            }
        }
        (current, earlier)
    }

    /// The sources for `files`. Of `others`, only their relatives are looked at.
    pub(crate) fn sources<'a>(
        &self,
        files: Vec<HomeFile<'a>>,
        others: Vec<(HomeFile<'a>, Need)>,
        tally: &mut Tally,
    ) -> Vec<Source> {
        let outlined = outline_with_relatives(files, others, tally);
        let by_id: HashMap<&str, &Outline> = outlined.iter().map(|it| (it.file.id.as_str(), &it.outline)).collect();
        let places = Places::default();
        let mut transcripts: Vec<TranscriptWithLineage> =
            outlined.iter().map(|it| self.place(it, &by_id, &places)).collect();
        let copied = copied_by_selected(&transcripts, &by_id);
        for transcript in &mut transcripts {
            transcript.is_copied = copied.contains(transcript.file.id.as_str());
        }

        let mut sources = Vec::new();
        for (outlined, transcript) in outlined.iter().zip(transcripts) {
            if transcript.is_selected || (transcript.is_copied && outlined.need != Need::OutlineOnly) {
                let (agent, path) = (transcript.file.agent, text(&transcript.file.path));
                let kind = SourceKind::Transcript(Box::new(transcript));
                sources.push(Source { home: outlined.home.clone(), agent, path, kind });
            }
        }
        order::sort(&mut sources);
        sources
    }

    /// Finds the conversation and the directory that a file belongs to.
    fn place(
        &self,
        outlined: &Outlined<'_>,
        by_id: &HashMap<&str, &Outline>,
        places: &Places,
    ) -> TranscriptWithLineage {
        let Outlined { file, outline, .. } = outlined;
        let parent = |id: &&str| by_id.get(id)?.spawned_by.as_deref();
        let root = iter::successors(outline.spawned_by.as_deref(), parent).take(MAX_NESTING).last();
        let cwd = root.and_then(|id| by_id.get(id)?.cwd.as_deref()).or(outline.cwd.as_deref());
        TranscriptWithLineage {
            file: file.clone(),
            outline: outline.clone(),
            conversation: root.unwrap_or(&file.id).into(),
            cwd: cwd.map(Arc::from),
            is_selected: outlined.need == Need::Rows && self.covers_directory(cwd, places),
            is_copied: false,
            has_lost_parent: !outline.has_base
                && outline.copied_from.as_deref().is_some_and(|id| !by_id.contains_key(id)),
        }
    }

    /// Adds the prompt logs, which come last so that transcripts are preferred.
    pub(crate) fn with_prompt_logs(&self, mut sources: Vec<Source>) -> Vec<Source> {
        let transcripts = sources.iter().filter_map(Source::transcript);
        let directories = transcripts.filter_map(|known| Some((known.file.id.clone(), known.cwd.clone()?)));
        let directories = Arc::new(directories.collect::<HashMap<_, _>>());
        for (home, agent) in self.agents() {
            if let Some(path) = home.files().prompt_log(agent) {
                let kind = SourceKind::PromptLog(directories.clone());
                sources.push(Source { home: home.clone(), agent, path: text(&path), kind });
            }
        }
        sources
    }
}

/// Outlines `files`, and then those of `others` that they were spawned by or copied from, and so on.
fn outline_with_relatives<'a>(
    files: Vec<HomeFile<'a>>,
    mut others: Vec<(HomeFile<'a>, Need)>,
    tally: &mut Tally,
) -> Vec<Outlined<'a>> {
    let mut outlined = Vec::new();
    let mut files: Vec<_> = files.into_iter().map(|file| (file, Need::Rows)).collect();
    while !files.is_empty() {
        let outlines = parallel::map(&files, |((home, file), _)| home.files().outline(file));
        let mut relatives = HashSet::default();
        for (((home, file), need), outline) in files.into_iter().zip(outlines) {
            match outline {
                Ok(outline) => {
                    relatives.extend(outline.spawned_by.iter().chain(&outline.copied_from).cloned());
                    outlined.push(Outlined { home, file, outline, need });
                }
                Err(error) => tally.note(error.warning()),
            }
        }
        files = others.extract_if(.., |((_, file), _)| relatives.contains(&file.id)).collect();
    }
    outlined
}

/// The ids of the conversations that a selected transcript starts with copies from, directly or through other forks.
fn copied_by_selected<'a>(
    transcripts: &[TranscriptWithLineage],
    by_id: &HashMap<&'a str, &'a Outline>,
) -> HashSet<&'a str> {
    let mut copied = HashSet::default();
    for transcript in transcripts.iter().filter(|transcript| transcript.is_selected) {
        let mut parent = transcript.outline.copied_from.as_deref();
        while let Some((id, outline)) = parent.and_then(|id| by_id.get_key_value(id))
            && copied.insert(*id)
        {
            parent = outline.copied_from.as_deref();
        }
    }
    copied
}

pub(crate) fn text(path: &Path) -> Arc<str> {
    path.to_string_lossy().into()
}
