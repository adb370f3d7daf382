//! The workbench: its documents, and what has been learnt from them.

mod routes;
mod store;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tolmach_documents::{Document, Segment, Status, Target};
use tolmach_translator::{Learnt, Suggestion, Translator};

use crate::{Refusal, lock};
pub use routes::routes;
use store::{Listed, Saved, Store};

/// A document that has been read, and the index of its translator.
struct Opened {
    listed: Listed,
    document: Document,
    translator: usize,
}

impl Opened {
    fn segment(&self, position: usize) -> Result<&Segment, Refusal> {
        self.document.segments().get(position).ok_or_else(Refusal::not_found)
    }
}

/// A document, and the index of one of its segments.
type Place = (i64, usize);

pub struct Workbench {
    path: PathBuf,
    /// None until the file is there.
    store: Mutex<Option<Store>>,
    /// For each translator.
    learnt: Vec<Mutex<Learnt>>,
    /// The document and the suggestion that were used last, since every key that is pressed needs them.
    opened: Mutex<Option<Arc<Opened>>>,
    suggestion: Mutex<Option<(Place, Arc<Suggestion>)>>,
}

fn pair(translator: &Translator) -> [String; 2] {
    translator.languages().each_ref().map(ToString::to_string)
}

impl Workbench {
    pub fn open(path: &Path, translators: &[Translator]) -> Result<Workbench, Refusal> {
        let (store, learnt) = (
            path.exists().then(|| Store::open(path)).transpose()?,
            translators.iter().map(|own| Learnt::new(own).into()),
        );
        let workbench = Workbench {
            path: path.to_owned(),
            store: store.into(),
            learnt: learnt.collect(),
            opened: None.into(),
            suggestion: None.into(),
        };
        translators.iter().filter_map(Translator::memory).for_each(|memory| memory.prepare());
        workbench.learn_all(translators).map(|()| workbench)
    }

    fn stored<T: Default>(
        &self,
        work: impl FnOnce(&mut Store) -> rusqlite::Result<T>,
    ) -> Result<T, Refusal> {
        Ok(lock(&self.store).as_mut().map(work).transpose()?.unwrap_or_default())
    }

    fn learn_all(&self, translators: &[Translator]) -> Result<(), Refusal> {
        for (translator, learnt) in translators.iter().zip(&self.learnt) {
            let mut learnt = lock(learnt);
            let (documents, saved) =
                self.stored(|store| Ok((store.documents()?, store.translations(None)?)))?;
            let ids = Vec::from_iter(
                documents.iter().filter(|own| own.languages == pair(translator)).map(|own| own.id),
            );
            *learnt = Learnt::new(translator);
            for own in saved.iter().filter(|own| own.is_confirmed && ids.contains(&own.document)) {
                translator.learn(&mut learnt, &own.source, &own.target, own.suggested.as_deref());
            }
        }
        *lock(&self.suggestion) = None;
        Ok(())
    }

    fn add(&self, translator: &Translator, name: &str, bytes: &[u8]) -> Result<i64, Refusal> {
        let document = crate::api::read(name, bytes.to_vec(), translator.languages())?;
        translator.check_languages(name, &document).map_err(Refusal::bad)?;
        if document.segments().is_empty() {
            return Err(Refusal::bad(format!("{name} has no text to translate")));
        }
        let unfinished = document
            .segments()
            .iter()
            .filter(|own| matches!(own.status, Status::Open | Status::Draft))
            .count();
        let mut store = lock(&self.store);
        let own = store.take().map_or_else(|| Store::open(&self.path), Ok)?;
        Ok(store.insert(own).add(name, &pair(translator), unfinished, bytes)?)
    }

    fn remove(&self, translators: &[Translator], id: i64) -> Result<(), Refusal> {
        self.stored(|store| store.remove(id))?;
        *lock(&self.opened) = None;
        self.learn_all(translators)
    }

    fn opened(&self, translators: &[Translator], id: i64) -> Result<Arc<Opened>, Refusal> {
        let mut last = lock(&self.opened);
        if let Some(own) = last.as_ref().filter(|own| own.listed.id == id) {
            return Ok(own.clone());
        }
        let listed = self
            .stored(|store| store.documents())?
            .into_iter()
            .find(|own| own.id == id)
            .ok_or_else(Refusal::not_found)?;
        let lacks = || {
            Refusal::bad(format!("no model from {} is being served", listed.languages.join(" to ")))
        };
        let translator =
            translators.iter().position(|own| pair(own) == listed.languages).ok_or_else(lacks)?;
        let document = crate::api::read(
            &listed.name,
            self.stored(|store| store.bytes(id))?,
            translators[translator].languages(),
        )?;
        Ok(last.insert(Opened { listed, document, translator }.into()).clone())
    }

    fn suggestion(
        &self,
        translator: &Translator,
        opened: &Opened,
        position: usize,
    ) -> Result<Arc<Suggestion>, Refusal> {
        let (learnt, key) = (lock(&self.learnt[opened.translator]), (opened.listed.id, position));
        let mut last = lock(&self.suggestion);
        let known = last.take().filter(|own| own.0 == key).map(|own| own.1);
        let own = known.map_or_else(
            || opened.segment(position).map(|own| translator.suggest(&learnt, &own.source).into()),
            Ok,
        )?;
        Ok(last.insert((key, own)).1.clone())
    }

    fn save(&self, translator: &Translator, opened: &Opened, saved: &Saved) -> Result<(), Refusal> {
        let mut learnt = lock(&self.learnt[opened.translator]);
        self.stored(|store| store.save(saved))?;
        if saved.is_confirmed {
            translator.learn(&mut learnt, &saved.source, &saved.target, saved.suggested.as_deref());
            *lock(&self.suggestion) = None;
        }
        Ok(())
    }

    /// What has been typed for each segment. A draft that changes nothing of the confirmed text is none.
    fn targets(&self, opened: &Opened) -> Result<Vec<Option<Target>>, Refusal> {
        let (segments, mut targets) =
            (opened.document.segments(), vec![None::<Target>; opened.document.segments().len()]);
        for Saved { position, source, target, is_confirmed, .. } in
            self.stored(|store| store.translations(Some(opened.listed.id)))?
        {
            // Another version of the program may cut the document differently.
            let fits = |at: &usize| segments.get(*at).is_some_and(|own| own.source == source);
            let at = Some(position as usize).filter(fits).or_else(|| {
                (0..segments.len()).filter(fits).min_by_key(|at| at.abs_diff(position as usize))
            });
            if let Some(own) = at.map(|at| &mut targets[at]).filter(|own| {
                own.as_ref().is_none_or(|own| own.text != target) && !target.trim().is_empty()
            }) {
                *own = Some(Target { text: target, is_reviewed: is_confirmed });
            }
        }
        Ok(targets)
    }
}
