//! The workbench's documents and translations, in SQLite. Each change is on the disk before it is answered.

use std::path::Path;

use rusqlite::{Connection, Result, params};
use serde::Serialize;

use crate::Refusal;

/// `TOLM`.
const APPLICATION: i64 = 0x544F_4C4D;
const VERSION: i64 = 1;
const SCHEMA: &str = "
    CREATE TABLE documents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        source_language TEXT NOT NULL,
        target_language TEXT NOT NULL,
        segments INTEGER NOT NULL,
        bytes BLOB NOT NULL
    );
    CREATE TABLE translations (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        position INTEGER NOT NULL,
        is_confirmed INTEGER NOT NULL,
        source TEXT NOT NULL,
        target TEXT NOT NULL,
        suggested TEXT,
        UNIQUE (document, position, is_confirmed)
    );";

#[derive(Clone, Serialize)]
pub struct Listed {
    pub id: i64,
    pub name: String,
    pub languages: [String; 2],
    /// Those that were unfinished when it was opened.
    pub segments: i64,
    pub confirmed: i64,
}

/// A segment has at most a confirmed translation and a later draft.
pub struct Saved {
    pub document: i64,
    pub position: i64,
    pub is_confirmed: bool,
    pub source: String,
    pub target: String,
    /// What the machine had offered.
    pub suggested: Option<String>,
}

pub struct Store(Connection);

impl Store {
    /// Makes the file if need be, for its owner's eyes alone.
    pub fn open(path: &Path) -> Result<Store, Refusal> {
        let mut file = std::fs::File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
        file.append(true)
            .create(true)
            .open(path)
            .map_err(|cause| Refusal::failed(format!("{}: {cause}", path.display())))?;
        let connection = Connection::open(path)?;
        connection.execute_batch(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON;",
        )?;
        let number = |query: &str| connection.query_row(query, [], |row| row.get::<_, i64>(0));
        match [number("PRAGMA application_id")?, number("PRAGMA user_version")?] {
            [APPLICATION, VERSION] => {}
            [APPLICATION, _] => {
                return Err(Refusal::failed("it was written by a later version of Tolmach"));
            }
            [0, 0] if number("SELECT count(*) FROM sqlite_schema")? == 0 => {
                connection.execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION}; COMMIT;"))?;
            }
            _ => {
                return Err(Refusal::failed(
                    "it is another program's database, so it is left alone",
                ));
            }
        }
        Ok(Store(connection))
    }

    /// The latest first.
    pub fn documents(&self) -> Result<Vec<Listed>> {
        let query = "SELECT id, name, source_language, target_language, segments,
            (SELECT count(*) FROM translations WHERE document = documents.id AND is_confirmed) FROM documents ORDER BY id DESC";
        let listed = |row: &rusqlite::Row| {
            Ok(Listed {
                id: row.get(0)?,
                name: row.get(1)?,
                languages: [row.get(2)?, row.get(3)?],
                segments: row.get(4)?,
                confirmed: row.get(5)?,
            })
        };
        self.0.prepare(query)?.query_map([], listed)?.collect()
    }

    pub fn add(
        &self,
        name: &str,
        [from, to]: &[String; 2],
        segments: usize,
        bytes: &[u8],
    ) -> Result<i64> {
        self.0.execute(
            "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?)",
            params![name, from, to, segments as i64, bytes],
        )?;
        Ok(self.0.last_insert_rowid())
    }

    pub fn bytes(&self, document: i64) -> Result<Vec<u8>> {
        self.0.query_row("SELECT bytes FROM documents WHERE id = ?", [document], |row| row.get(0))
    }

    pub fn remove(&self, document: i64) -> Result<()> {
        self.0.execute("DELETE FROM documents WHERE id = ?", [document]).map(drop)
    }

    /// Those of one document or of all, the latest last.
    pub fn translations(&self, document: Option<i64>) -> Result<Vec<Saved>> {
        let query = "SELECT document, position, is_confirmed, source, target, suggested FROM translations WHERE ?1 IS NULL OR document = ?1 ORDER BY id";
        let saved = |row: &rusqlite::Row| {
            Ok(Saved {
                document: row.get(0)?,
                position: row.get(1)?,
                is_confirmed: row.get(2)?,
                source: row.get(3)?,
                target: row.get(4)?,
                suggested: row.get(5)?,
            })
        };
        self.0.prepare(query)?.query_map([document], saved)?.collect()
    }

    /// A draft leaves the confirmed translation where it is.
    pub fn save(&mut self, own: &Saved) -> Result<()> {
        let change = self.0.transaction()?;
        change.execute(
            "DELETE FROM translations WHERE document = ? AND position = ? AND is_confirmed <= ?",
            params![own.document, own.position, own.is_confirmed],
        )?;
        let values = params![
            own.document,
            own.position,
            own.is_confirmed,
            own.source,
            own.target,
            own.suggested
        ];
        change.execute("INSERT INTO translations VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)?;
        change.commit()
    }
}
