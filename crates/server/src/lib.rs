//! The LibreTranslate API and a translator's workbench, over HTTP.
//!
//! ```no_run
//! use tolmach_server::{Server, Settings};
//! use tolmach_translator::Translator;
//!
//! let server = Server::bind(Translator::open_each("en-tr")?, Settings::default())?;
//! println!("http://{}", server.address());
//! server.run()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod api;
mod downloads;
mod guard;
mod languages;
mod parameters;
mod refusal;
mod workbench;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use tokio::sync::Semaphore;
use tolmach_translator::Translator;

use refusal::Refusal;

/// The most bytes of a request, and so of a file.
const LARGEST_REQUEST: usize = 20 << 20;
/// The most characters of text in one.
const LONGEST_TEXT: usize = 200_000;
/// The most requests that are being read, waiting or being answered.
const MOST_REQUESTS: usize = 256;

/// Why a server cannot start.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("{0} can be reached from other computers, so it needs a key of at least 16 characters")]
    NeedsKey(SocketAddr),
    #[error("two models translate {0}; leave one out")]
    SamePair(String),
    #[error("{0}: {1}")]
    Listen(SocketAddr, std::io::Error),
    #[error("{}: {}", .0.display(), .1)]
    Database(PathBuf, String),
}

/// Where a server listens, and what it keeps.
#[derive(Clone)]
pub struct Settings {
    /// Port 0 is any that is free.
    pub address: SocketAddr,
    /// What each request must have, if anything.
    pub key: Option<String>,
    /// The workbench's SQLite file, which is made when the first document is opened.
    pub database: PathBuf,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            address: (Ipv4Addr::LOCALHOST, 5000).into(),
            key: None,
            database: "tolmach-workbench.db".into(),
        }
    }
}

struct App {
    translators: Vec<Translator>,
    key: Option<String>,
    room: Arc<Semaphore>,
    downloads: downloads::Downloads,
    workbench: workbench::Workbench,
}

type State = axum::extract::State<Arc<App>>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl App {
    /// Does some work away from the thread that serves the connections. It counts against the limit of
    /// requests until it ends, even if its client has gone.
    async fn work<T: Send + 'static>(
        self: Arc<App>,
        work: impl FnOnce(&App) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let place = self.room.clone().try_acquire_owned().map_err(|_| Refusal::busy())?;
        let work = tokio::task::spawn_blocking(move || (work(&self), place).0);
        work.await.unwrap_or_else(|_| {
            Err(Refusal(StatusCode::INTERNAL_SERVER_ERROR, "the request failed".to_owned()))
        })
    }
}

/// A server that has its port.
pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
    address: SocketAddr,
}

impl Server {
    /// Each translator serves its pair of languages.
    pub fn bind(
        translators: Vec<Translator>,
        Settings { address, key, database }: Settings,
    ) -> Result<Server, Error> {
        if !address.ip().is_loopback() && key.as_ref().is_none_or(|key| key.len() < 16) {
            return Err(Error::NeedsKey(address));
        }
        let pairs = Vec::from_iter(translators.iter().map(Translator::languages));
        if let Some((_, [from, to])) =
            pairs.iter().enumerate().find(|(at, own)| pairs[..*at].contains(own))
        {
            return Err(Error::SamePair(format!("{from} to {to}")));
        }
        let listen = || {
            let listener = TcpListener::bind(address)?;
            listener.set_nonblocking(true)?;
            Ok((listener.local_addr()?, listener))
        };
        let (address, listener) = listen().map_err(|cause| Error::Listen(address, cause))?;
        let workbench = workbench::Workbench::open(&database, &translators)
            .map_err(|own| Error::Database(database, own.1))?;
        let app = App {
            translators,
            key,
            room: Semaphore::new(MOST_REQUESTS).into(),
            downloads: Default::default(),
            workbench,
        };
        Ok(Server { app: app.into(), listener, address })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until the process ends. It translates on rayon's threads, of which this must not be one.
    pub fn run(self) -> Result<(), Error> {
        let Server { app, listener, address } = self;
        let guard = axum::middleware::from_fn_with_state(
            (app.clone(), Arc::new(Semaphore::new(MOST_REQUESTS))),
            guard::guard,
        );
        let routes =
            api::routes().merge(workbench::routes()).fallback(async || Refusal::not_found());
        let routes =
            routes.layer(DefaultBodyLimit::max(LARGEST_REQUEST)).layer(guard).with_state(app);
        let serve =
            async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime
            .and_then(|runtime| runtime.block_on(serve))
            .map_err(|cause| Error::Listen(address, cause))
    }
}
