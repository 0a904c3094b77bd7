//! The snapshot file. Every later release must open what an earlier one wrote.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Scope;

const VERSION: u64 = 1;
const VERSION_KEY: &str = "willjoin_snapshot";

/// Why a snapshot cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A later release wrote it.
    #[error("it is a snapshot of format {0}, and this willjoin reads up to {VERSION}: upgrade willjoin")]
    TooNew(u64),
    /// It has been edited or damaged. Serde's own message is left out, as it may quote a value.
    #[error("it is not a whole snapshot: take a new one with `willjoin snapshot`")]
    Malformed,
}

#[derive(Serialize, Deserialize)]
struct File<S> {
    willjoin_snapshot: u64,
    scopes: S,
}

/// Whether the JSON claims to be a snapshot.
pub fn is_snapshot(json: &Value) -> bool {
    json.get(VERSION_KEY).is_some()
}

/// The scopes of a snapshot file.
pub fn parse(json: Value) -> Result<Vec<Scope>, Error> {
    match json.get(VERSION_KEY).and_then(Value::as_u64) {
        Some(VERSION) => serde_json::from_value::<File<Vec<Scope>>>(json)
            .ok()
            .map(|file| file.scopes)
            .filter(|scopes| scopes.iter().all(|scope| scope.taken_at.is_some()))
            .ok_or(Error::Malformed),
        Some(version) if version > VERSION => Err(Error::TooNew(version)),
        _ => Err(Error::Malformed),
    }
}

/// The text of a snapshot file.
pub fn print(scopes: &[Scope]) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(&File { willjoin_snapshot: VERSION, scopes })? + "\n")
}
