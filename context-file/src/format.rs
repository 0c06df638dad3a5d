//! What `harness-context.json` holds, read and written as Studio's JavaScript does.

use std::collections::HashSet;

use feruca::{Collator, Locale, Tailoring};
use serde::{Deserialize, Serialize, Serializer, ser::Error as _};
use serde_json::value::RawValue;
use threadline_core::{Agent, Code, Error, Places, Result, Time, jsonl::Json, text};

const KEYS: [&str; 4] = ["boundAgent", "agents", "session", "updatedAt"];
const LEGACY_KEYS: [&str; 4] = ["boundWorkflow", "workflows", "session", "updatedAt"];

/// What the context file should say. Other keys are ignored, so a host can pass its own rows.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ContextSpec {
    /// The terminal session that is being launched.
    pub session: ContextSession,
    /// The project bound to it.
    pub bound_agent: Option<ContextProject>,
    /// Every project that the host knows, in any order.
    #[serde(default)]
    pub agents: Vec<ContextProject>,
}

/// A host's terminal session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ContextSession {
    /// The host's id for it.
    pub id: String,
    /// Its directory.
    pub cwd: String,
    /// The coding agent that runs in it.
    pub harness: Agent,
}

/// A project that Studio builds, which it calls an agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ContextProject {
    /// Its name.
    pub name: String,
    /// Its directory.
    pub path: String,
    /// The id of its deployed definition.
    pub definition_id: Option<f64>,
}

impl ContextSession {
    /// Whether the two are one session, however its directory is spelled.
    pub(crate) fn is(&self, other: &ContextSession) -> bool {
        self.id == other.id && self.harness == other.harness && Places::default().same(&self.cwd, &other.cwd)
    }
}

impl ContextSpec {
    /// Whether the two have the same binding, and the same projects in any order.
    pub(crate) fn has_projects_of(&self, other: &ContextSpec) -> bool {
        let [own, others] = [self, other].map(|spec| {
            let mut agents: Vec<_> = spec.agents.iter().collect();
            agents.sort_by_key(|project| &project.path);
            agents
        });
        self.bound_agent == other.bound_agent && own == others
    }

    /// The text of a new file.
    pub(crate) fn render(&self) -> Result<String> {
        // Studio sorts with `localeCompare`. That is the root locale in en-US, and it does not ignore punctuation.
        let mut collator = Collator::new(Tailoring::Cldr(Locale::Root), false, false);
        let mut agents: Vec<_> = self.agents.iter().collect();
        agents.sort_by(|one, other| collator.collate(&one.path, &other.path));
        let values = serde_json::to_string(&(&self.bound_agent, agents, &self.session, Time::now()));
        render(Json::of(&values.map_err(internal)?).items())
    }
}

/// A file that is valid with the current keys or with the legacy ones.
pub(crate) struct ValidFile {
    pub(crate) spec: ContextSpec,
    /// The file's content in the current format, if the file has legacy keys or a byte-order mark.
    pub(crate) migrated: Option<String>,
}

/// `None` unless every object has exactly its keys and every value its type.
pub(crate) fn parse(bytes: &[u8]) -> Option<ValidFile> {
    let content = text::of_file(bytes);
    let file = Json::of(&content);
    let current = exactly(file, KEYS);
    let values @ [bound, agents, owner, updated_at] = current.or_else(|| exactly(file, LEGACY_KEYS))?;
    if updated_at.text().is_none() || !agents.raw().starts_with('[') {
        return None;
    }
    let spec = ContextSpec {
        session: session(owner)?,
        bound_agent: nullable(bound, project)?,
        agents: agents.items().map(project).collect::<Option<_>>()?,
    };
    let is_current = current.is_some() && !bytes.starts_with("\u{feff}".as_bytes());
    Some(ValidFile { spec, migrated: if is_current { None } else { Some(render(values).ok()?) } })
}

fn session(value: Json<'_>) -> Option<ContextSession> {
    let [id, cwd, harness] = exactly(value, ["id", "cwd", "harness"])?;
    Some(ContextSession { id: id.text()?.into(), cwd: cwd.text()?.into(), harness: harness.text()?.parse().ok()? })
}

fn project(value: Json<'_>) -> Option<ContextProject> {
    let [name, path, id] = exactly(value, ["name", "path", "definitionId"])?;
    let definition_id = nullable(id, |id| id.raw().parse().ok())?;
    Some(ContextProject { name: name.text()?.into(), path: path.text()?.into(), definition_id })
}

fn nullable<T>(value: Json<'_>, read: impl FnOnce(Json<'_>) -> Option<T>) -> Option<Option<T>> {
    if value.is_present() { read(value).map(Some) } else { Some(None) }
}

/// The values of `keys`, if the object has those and no others.
fn exactly<'a, const N: usize>(object: Json<'a>, keys: [&str; N]) -> Option<[Json<'a>; N]> {
    let mut values = [None; N];
    for (name, value) in object.entries() {
        values[keys.iter().position(|key| *key == name)?] = Some(value);
    }
    values.iter().all(Option::is_some).then(|| values.map(Option::unwrap_or_default))
}

/// A file with these values for [`KEYS`].
fn render<'a>(values: impl IntoIterator<Item = Json<'a>>) -> Result<String> {
    let mut bytes = Vec::new();
    let fields = KEYS.into_iter().zip(values.into_iter().map(Restated));
    serde_json::Serializer::pretty(&mut bytes).collect_map(fields).map_err(internal)?;
    Ok(text::lossy(&bytes).into_owned() + "\n")
}

/// A valid value, as it comes out of `JSON.parse` and `JSON.stringify`.
struct Restated<'a>(Json<'a>);

impl Serialize for Restated<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Restated(value) = *self;
        match (value.raw().chars().next(), value.raw().parse::<f64>()) {
            (None, _) => serializer.serialize_none(),
            (Some('['), _) => serializer.collect_seq(value.items().map(Restated)),
            (Some('{'), _) => {
                // A repeated key keeps its first place and its last value.
                let mut seen = HashSet::new();
                let keys = value.entries().map(|(key, _)| key).filter(|key| seen.insert(key.clone()));
                let fields: Vec<_> = keys.map(|key| (key.clone(), Restated(value.get(&key)))).collect();
                serializer.collect_map(fields)
            }
            (_, Ok(number)) if number.fract() == 0.0 && number.abs() < 1e21 => {
                serializer.serialize_i128(number as i128)
            }
            (_, Ok(number)) => serializer.serialize_f64(number),
            // A string goes as it is spelled, because no `String` can hold a lone surrogate.
            _ => serde_json::from_str::<&RawValue>(value.raw()).map_err(S::Error::custom)?.serialize(serializer),
        }
    }
}

fn internal(error: impl ToString) -> Error {
    Error::new(Code::Internal, error.to_string())
}
