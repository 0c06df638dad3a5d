//! The profiles, and the list of files that each one stands for.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use crate::rng::{Rng, size_at};

const KB: usize = 1000;
pub(crate) const MB: usize = 1000 * KB;

/// Conversations start in the 90 days from 2026-10-01.
const FIRST_START: Timestamp = Timestamp::constant(1_790_812_800, 0);
const START_SPAN_SECONDS: usize = 90 * 24 * 3600;

/// Sizes follow public bug reports about real stores.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Profile {
    /// 16 files, 3 MB: for testing the benchmarks themselves
    Smoke,
    /// 47 conversations, 114 MB
    Typical,
    /// 7,146 files, 3.3 GB
    Heavy,
    /// 49,133 Codex threads, 3.2 GB
    Wide,
    /// One 568 MB transcript per agent, each with a 79 MB line
    Huge,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Agent {
    Claude,
    Codex,
}

/// Something out of the ordinary, halfway through a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Plant {
    LiteralInPrompt,
    LiteralInOutput,
    Credential,
    Damage,
    LongLine(usize),
}

/// One file to write.
pub(crate) struct Plan {
    pub(crate) agent: Agent,
    pub(crate) id: String,
    /// For a subagent, the id of the conversation that started it.
    pub(crate) parent: Option<String>,
    pub(crate) cwd: PathBuf,
    pub(crate) start: Timestamp,
    /// The file ends with the first reply after it has reached this size.
    pub(crate) bytes: usize,
    pub(crate) plant: Option<Plant>,
    pub(crate) seed: u64,
}

/// How many files have a size in one range.
struct Band {
    bytes: (usize, usize),
    /// Claude and Codex conversations in the busiest directory.
    busiest: [usize; 2],
    /// The same in all other directories together.
    elsewhere: [usize; 2],
    /// Claude's subagents.
    subagents: usize,
}

impl Band {
    /// Sizes at even ranks, so that a store's total does not depend on the seed.
    fn sizes(&self, count: usize) -> impl Iterator<Item = usize> {
        (0..count).map(move |index| size_at((index as f64 + 0.5) / count as f64, self.bytes.0, self.bytes.1))
    }
}

const fn band(bytes: (usize, usize), busiest: [usize; 2], elsewhere: [usize; 2], subagents: usize) -> Band {
    Band { bytes, busiest, elsewhere, subagents }
}

const ONE_MB_SAMPLE: Band = band((MB, MB), [1, 0], [0, 0], 0);
const THIRTY_MB_SAMPLE: Band = band((30 * MB, 30 * MB), [1, 0], [0, 0], 0);
const HUGE_FILE: usize = 568 * MB;
const HUGE_LINE: usize = 79 * MB;

const SMOKE: &[Band] = &[ONE_MB_SAMPLE, band((60 * KB, 400 * KB), [3, 4], [3, 3], 2)];
const TYPICAL: &[Band] = &[
    ONE_MB_SAMPLE,
    THIRTY_MB_SAMPLE,
    band((10 * KB, 100 * KB), [1, 1], [1, 0], 6),
    band((100 * KB, MB), [3, 2], [4, 3], 4),
    band((1070 * KB, 10 * MB), [8, 5], [10, 7], 0),
];
const HEAVY: &[Band] = &[
    ONE_MB_SAMPLE,
    THIRTY_MB_SAMPLE,
    band((KB, 6 * KB), [10, 0], [136, 0], 700),
    band((10 * KB, 100 * KB), [30, 90], [334, 500], 500),
    band((100 * KB, MB), [127, 245], [1596, 1500], 600),
    band((1010 * KB, 10 * MB), [64, 33], [363, 300], 0),
    band((10 * MB, 70 * MB), [0, 1], [7, 6], 0),
];
const WIDE: &[Band] = &[ONE_MB_SAMPLE, band((34 * KB, 150 * KB), [0, 1000], [0, 48_133], 0)];
const HUGE: &[Band] =
    &[ONE_MB_SAMPLE, band((HUGE_FILE, HUGE_FILE), [1, 1], [0, 0], 0), band((60 * KB, 400 * KB), [3, 3], [2, 2], 0)];

pub(crate) fn busiest_directory(home: &Path) -> PathBuf {
    home.join("work").join("shop")
}

impl Profile {
    /// Its sizes, and the number of directories besides the busiest.
    fn shape(self) -> (&'static [Band], usize) {
        match self {
            Profile::Smoke => (SMOKE, 2),
            Profile::Typical => (TYPICAL, 5),
            Profile::Heavy => (HEAVY, 60),
            Profile::Wide => (WIDE, 400),
            Profile::Huge => (HUGE, 2),
        }
    }

    /// Its files, the largest first.
    pub(crate) fn plans(self, home: &Path, rng: &mut Rng) -> Vec<Plan> {
        let (bands, directories) = self.shape();
        let mut plans = Vec::new();
        for band in bands {
            for (column, agent) in [Agent::Claude, Agent::Codex].into_iter().enumerate() {
                for bytes in band.sizes(band.busiest[column]) {
                    plans.push(Plan::new(agent, busiest_directory(home), bytes, rng));
                }
                for bytes in band.sizes(band.elsewhere[column]) {
                    let cwd = home.join("work").join(format!("project-{}", rng.below(directories)));
                    plans.push(Plan::new(agent, cwd, bytes, rng));
                }
            }
        }
        plant(&mut plans, rng);

        let parents: Vec<_> = plans.iter().filter(|plan| plan.agent == Agent::Claude).collect();
        let mut subagents = Vec::new();
        for band in bands {
            subagents.extend(band.sizes(band.subagents).map(|bytes| rng.pick(&parents).subagent(bytes, rng)));
        }
        plans.extend(subagents);
        plans.sort_by_key(|plan| std::cmp::Reverse(plan.bytes));
        plans
    }
}

impl Plan {
    fn new(agent: Agent, cwd: PathBuf, bytes: usize, rng: &mut Rng) -> Plan {
        let start = FIRST_START + SignedDuration::from_secs(rng.below(START_SPAN_SECONDS) as i64);
        let id = match agent {
            Agent::Claude => rng.uuid(),
            Agent::Codex => rng.uuid_at(start),
        };
        let plant = (bytes == HUGE_FILE).then_some(Plant::LongLine(HUGE_LINE));
        Plan { agent, id, parent: None, cwd, start, bytes, plant, seed: rng.next() }
    }

    fn subagent(&self, bytes: usize, rng: &mut Rng) -> Plan {
        let plan = Plan::new(self.agent, self.cwd.clone(), bytes, rng);
        Plan { id: format!("a{}", rng.hex(16)), parent: Some(self.id.clone()), start: self.start, ..plan }
    }
}

/// Gives each kind of plant to about one file in 500, and to at least two. The samples of a fixed size stay plain.
fn plant(plans: &mut [Plan], rng: &mut Rng) {
    let each = (plans.len() / 500).max(2);
    let is_sample = |plan: &Plan| [ONE_MB_SAMPLE, THIRTY_MB_SAMPLE].iter().any(|band| band.bytes.0 == plan.bytes);
    let mut free: Vec<_> = plans.iter_mut().filter(|plan| plan.plant.is_none() && !is_sample(plan)).collect();
    for plant in [Plant::LiteralInPrompt, Plant::LiteralInOutput, Plant::Credential, Plant::Damage] {
        for _ in 0..each {
            free.swap_remove(rng.below(free.len())).plant = Some(plant);
        }
    }
}
