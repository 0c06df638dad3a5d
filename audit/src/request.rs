//! A request for an audit, with its homes named by path.

use std::{fmt, path::PathBuf};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use threadline_core::{Progress, Result, StoreOptions, Stores};

use crate::{Audit, AuditOptions, Home};

/// The homes to read, and the filters.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct AuditRequest {
    /// One home's stores. With `homes`, they are read only if one of their paths is named.
    #[serde(flatten)]
    pub stores: StoreOptions,
    /// Several homes, as paths or by label. What is repeated among them counts once.
    #[cfg_attr(feature = "schema", schemars(with = "Option<HomePathsSchema>"))]
    pub homes: Option<HomePaths>,
    /// The filters.
    #[serde(flatten)]
    pub options: AuditOptions,
}

impl AuditRequest {
    /// The audit, reporting to `progress` and stopping when that is cancelled. It fails as [`Audit::new`] does.
    pub fn open(&self, progress: &Progress) -> Result<Audit> {
        let StoreOptions { home, claude_dir, codex_dir, state_root, own_dir } = &self.stores;
        let names_a_store = [home, claude_dir, codex_dir, state_root, own_dir].iter().any(|path| path.is_some());
        let mut homes = Vec::new();
        if names_a_store || self.homes.is_none() {
            homes.push(Home::open(None, &self.stores)?);
        }
        for (label, path) in self.homes.iter().flat_map(|homes| &homes.0) {
            let stores = StoreOptions { home: Some(path.clone()), ..StoreOptions::default() };
            homes.push(Home::open(label.as_deref(), &stores)?);
        }
        let homes = homes.iter().map(|home| home.with_progress(progress.clone()));
        Ok(Audit::new(homes, &self.options)?.with_progress(progress.clone()))
    }
}

impl Home {
    /// The home that `stores` names. Its label is `label`, else its path as given, else [`Home::LOCAL`].
    pub fn open(label: Option<&str>, stores: &StoreOptions) -> Result<Home> {
        let path = stores.home.as_ref().map(|path| path.to_string_lossy());
        let label = label.or(path.as_deref()).unwrap_or(Home::LOCAL);
        Ok(Home::new(label, Stores::new(stores)?))
    }
}

/// Home directories in order, each with an optional label. In JSON it is a list of paths, or a map from label to path.
#[derive(Clone, Debug, Default)]
pub struct HomePaths(pub Vec<(Option<String>, PathBuf)>);

#[cfg(feature = "schema")]
#[derive(schemars::JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes the JSON of `HomePaths`")]
enum HomePathsSchema {
    Paths(Vec<PathBuf>),
    Labelled(std::collections::BTreeMap<String, PathBuf>),
}

// A derived map would sort the labels, and lose the caller's order.
impl<'de> Deserialize<'de> for HomePaths {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<HomePaths, D::Error> {
        deserializer.deserialize_any(HomePathsVisitor)
    }
}

struct HomePathsVisitor;

impl<'de> Visitor<'de> for HomePathsVisitor {
    type Value = HomePaths;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of homes, or a map from label to home")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut paths: A) -> Result<HomePaths, A::Error> {
        let mut homes = Vec::new();
        while let Some(path) = paths.next_element()? {
            homes.push((None, path));
        }
        Ok(HomePaths(homes))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<HomePaths, A::Error> {
        let mut homes = Vec::new();
        while let Some((label, path)) = entries.next_entry()? {
            homes.push((Some(label), path));
        }
        Ok(HomePaths(homes))
    }
}
