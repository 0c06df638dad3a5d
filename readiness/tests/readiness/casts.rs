//! The recordings in `tests/casts`: real agents against a mock model. Their markers are model-labelled.

use std::{fs, path::Path};

use threadline_core::Agent;
use threadline_readiness::Readiness;

pub(crate) struct Cast {
    pub(crate) name: String,
    pub(crate) agent: Agent,
    pub(crate) text: String,
    pub(crate) events: Vec<(u64, Event)>,
    size: (u32, u32),
}

pub(crate) enum Event {
    Output(Vec<u8>),
    Marker(String),
}

impl Cast {
    pub(crate) fn all() -> Vec<Cast> {
        let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/casts")).unwrap();
        let mut casts: Vec<Cast> = folder.map(|entry| Cast::read(&entry.unwrap().path())).collect();
        casts.sort_by(|a, b| a.name.cmp(&b.name));
        assert!(!casts.is_empty());
        casts
    }

    pub(crate) fn terminal(&self) -> Readiness {
        Readiness::new(self.agent, self.size.0, self.size.1)
    }

    fn read(path: &Path) -> Cast {
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        let agent = Agent::ALL.into_iter().find(|agent| name.starts_with(agent.as_str())).unwrap();
        let text = fs::read_to_string(path).unwrap();
        let mut lines = text.lines();
        let header: serde_json::Value = serde_json::from_str(lines.next().unwrap()).unwrap();
        let dimension = |key: &str| header[key].as_u64().unwrap().try_into().unwrap();
        let events = lines.filter_map(|line| {
            let (seconds, kind, data): (f64, char, String) = serde_json::from_str(line).unwrap();
            let event = match kind {
                'o' => Event::Output(data.into_bytes()),
                'm' => Event::Marker(data),
                _ => return None,
            };
            Some(((seconds * 1000.0).round() as u64, event))
        });
        Cast { name, agent, events: events.collect(), size: (dimension("width"), dimension("height")), text }
    }
}
