//! The files that an answer is read from, in an order that puts originals before their copies.

use std::{cmp::Reverse, path::Path, sync::Arc};

use foldhash::{HashMap, HashSet};
use threadline_core::{Agent, Places, parallel};
use threadline_history::{Outline, TranscriptFile};

use crate::{Audit, Home, coverage::Tally};

/// How many levels of subagents are followed up to their conversation. This also ends a cycle.
const MAX_NESTING: usize = 64;

/// A transcript, and the home that it is in.
pub(crate) type Found<'a> = (&'a Home, TranscriptFile);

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
    Transcript(Box<Transcript>),
    /// An agent's log of typed prompts, with the directory of each conversation that still has a transcript.
    PromptLog(Arc<HashMap<String, Arc<str>>>),
}

#[derive(Debug)]
pub(crate) struct Transcript {
    pub(crate) file: TranscriptFile,
    pub(crate) outline: Outline,
    /// The person's conversation that it is part of.
    pub(crate) conversation: Arc<str>,
    pub(crate) cwd: Option<Arc<str>>,
    /// Whether the filter admits it. If not, it is read only to recognise its copies.
    pub(crate) is_selected: bool,
    /// Whether another file says that it starts with copies from this one.
    pub(crate) is_copied: bool,
}

impl Source {
    pub(crate) fn transcript(&self) -> Option<&Transcript> {
        if let SourceKind::Transcript(transcript) = &self.kind { Some(transcript) } else { None }
    }
}

impl Audit {
    fn agents(&self) -> impl Iterator<Item = (&Home, Agent)> {
        let agents = || Agent::ALL.into_iter().filter(|agent| self.agent.is_none_or(|only| only == *agent));
        self.homes.iter().flat_map(move |home| agents().map(move |agent| (home, agent)))
    }

    /// Every transcript of every home.
    pub(crate) fn find(&self, tally: &mut Tally) -> Vec<Found<'_>> {
        let mut findings = Vec::new();
        let files = self.agents().flat_map(|(home, agent)| {
            home.history.files(agent, &mut findings).into_iter().map(move |file| (home, file))
        });
        let files = files.collect();
        tally.extend(findings);
        files
    }

    /// The sources for every transcript.
    pub(crate) fn transcripts(&self, tally: &mut Tally) -> Vec<Source> {
        let files = self.find(tally);
        self.sources(files, Vec::new(), tally)
    }

    /// The sources for `files`. Of `others`, only their relatives are looked at.
    pub(crate) fn sources<'a>(
        &self,
        mut files: Vec<Found<'a>>,
        mut others: Vec<Found<'a>>,
        tally: &mut Tally,
    ) -> Vec<Source> {
        let (mut outlined, mut asked_for) = (Vec::new(), true);
        while !files.is_empty() {
            let outlines = parallel::map(&files, |(home, file)| home.history.outline(file));
            let mut relatives = HashSet::default();
            for ((home, file), outline) in files.into_iter().zip(outlines) {
                match outline {
                    Ok(outline) => {
                        relatives.extend(outline.spawned_by.iter().chain(&outline.copied_from).cloned());
                        outlined.push((home, file, outline, asked_for));
                    }
                    Err(error) => tally.note(error.warning()),
                }
            }
            (files, asked_for) = (others.extract_if(.., |(_, file)| relatives.contains(&file.id)).collect(), false);
        }
        // Of two copies of one file, the longer was taken later and holds all that the other does. Of two
        // conversations that start alike, the longer is taken for the fork, as people go on in that one.
        let mut longest = HashMap::<String, u64>::default();
        for (_, file, outline, _) in &outlined {
            let len = longest.entry(file.id.clone()).or_default();
            *len = outline.len.max(*len);
        }
        outlined.sort_by_cached_key(|(_, file, outline, _)| {
            let by_length = (longest[&file.id], Reverse(outline.len));
            (outline.starts_with_copy, outline.created_at, outline.copied_from.is_some(), by_length)
        });

        let by_id: HashMap<&str, &Outline> =
            outlined.iter().map(|(_, file, outline, _)| (file.id.as_str(), outline)).collect();
        let places = Places::default();
        let mut copied = HashSet::default();
        let mut placed = Vec::new();
        for (_, file, outline, asked_for) in &outlined {
            let parent = |id: &&str| by_id.get(id)?.spawned_by.as_deref();
            let ancestors = std::iter::successors(outline.spawned_by.as_deref(), parent).take(MAX_NESTING);
            let conversation = ancestors.last();
            let cwd = conversation.and_then(|id| by_id.get(id)?.cwd.as_deref()).or(outline.cwd.as_deref());
            let is_selected = *asked_for && self.covers_directory(cwd, &places);
            let mut original = outline.copied_from.as_deref().filter(|_| is_selected);
            while let Some(id) = original.filter(|id| copied.insert((*id).to_owned())) {
                original = by_id.get(id).and_then(|outline| outline.copied_from.as_deref());
            }
            placed.push((Arc::from(conversation.unwrap_or(&file.id)), cwd.map(Arc::from), is_selected));
        }

        let sources = outlined.into_iter().zip(placed);
        sources
            .filter_map(|((home, file, outline, asked_for), (conversation, cwd, is_selected))| {
                let (agent, path, is_copied) = (file.agent, text(&file.path), copied.contains(&file.id));
                let transcript = Transcript { file, outline, conversation, cwd, is_selected, is_copied };
                let kind = SourceKind::Transcript(Box::new(transcript));
                (is_selected || (is_copied && asked_for)).then(|| Source { home: home.clone(), agent, path, kind })
            })
            .collect()
    }

    /// Adds the prompt logs, which come last so that transcripts are preferred.
    pub(crate) fn with_prompt_logs(&self, mut sources: Vec<Source>) -> Vec<Source> {
        let transcripts = sources.iter().filter_map(Source::transcript);
        let directories = transcripts.filter_map(|known| Some((known.file.id.clone(), known.cwd.clone()?)));
        let directories = Arc::new(directories.collect::<HashMap<_, _>>());
        sources.extend(self.agents().map(|(home, agent)| Source {
            home: home.clone(),
            agent,
            path: text(&home.history.prompt_log(agent)),
            kind: SourceKind::PromptLog(directories.clone()),
        }));
        sources
    }
}

pub(crate) fn text(path: &Path) -> Arc<str> {
    path.to_string_lossy().into()
}
