//! `record.json`: the one place where records meet their stored forms.

use serde::Deserialize;

use super::stored::Stored;
use super::{FORMAT_VERSION, Record, v1};

/// Reads a record of any version that this release knows.
pub fn from_json(bytes: &[u8]) -> Result<Record, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let unreadable =
        |error: serde_json::Error| format!("its record cannot be read (line {})", error.line());
    match serde_json::from_slice::<Versioned>(bytes)
        .map_err(unreadable)?
        .version
    {
        FORMAT_VERSION => Ok(serde_json::from_slice::<v1::Record>(bytes)
            .map_err(unreadable)?
            .load()),
        other => Err(format!(
            "it has format version {other}, which this release cannot read; upgrade countersign"
        )),
    }
}

/// A record as the log holds it.
pub fn to_json(record: &Record) -> String {
    let json = serde_json::to_string_pretty(&v1::Record::store(record));
    json.expect("our own types serialise") + "\n"
}
