//! A stand-in for Azure: Resource Manager, Resource Graph and Entra ID, over any array of objects.

mod arm;
mod entra;
mod graph;
mod https;
mod launch;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, RwLock, RwLockWriteGuard};
use std::time::{Duration, Instant};

use serde_json::Value;

pub(crate) use self::arm::{Arm, role_actions};
pub(crate) use self::entra::{CANARY, CLIENT, FEDERATED_TOKEN, FIRST_TOKEN, REQUEST_TOKEN, SECRET, TENANT};
use self::https::Listener;
pub(crate) use self::https::{Reply, Request};
use crate::support::{Run, Willjoin, willjoin};

/// Answers a request in the server's place, or leaves it alone.
type Fault = Box<dyn Fn(&Request) -> Option<Reply> + Send + Sync>;

pub(crate) struct Server {
    listener: Listener,
    state: Arc<State>,
    home: tempfile::TempDir,
}

#[derive(Default)]
struct State {
    arm: RwLock<Arm>,
    entra: entra::Entra,
    fault: RwLock<Option<Fault>>,
    delay: Mutex<Duration>,
    log: Mutex<Vec<(Instant, Request)>>,
    in_flight: AtomicUsize,
    most_in_flight: AtomicUsize,
}

impl State {
    fn answer(&self, request: &Request) -> Reply {
        self.log.lock().unwrap().push((Instant::now(), request.clone()));
        self.most_in_flight.fetch_max(self.in_flight.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        let delay = *self.delay.lock().unwrap();
        std::thread::sleep(delay);
        let fault = self.fault.read().unwrap().as_ref().and_then(|fault| fault(request));
        let reply = fault.or_else(|| self.entra.answer(request));
        let reply = reply.or_else(|| self.arm.read().unwrap().launch(request));
        let reply = reply.unwrap_or_else(|| self.arm.read().unwrap().answer(request));
        self.in_flight.fetch_sub(1, Ordering::SeqCst);
        reply
    }
}

impl Server {
    /// The identity holds the role in `examples/access` on every subscription that the objects are in.
    pub(crate) fn of(objects: Vec<Value>) -> Self {
        let state = Arc::new(State { arm: Arm::of(objects).into(), ..State::default() });
        let shared = state.clone();
        let listener = Listener::start(move |request| shared.answer(request));
        let server = Self { listener, state, home: tempfile::tempdir().unwrap() };
        server.write("trusted.pem", https::certificate());
        server
    }

    pub(crate) fn url(&self) -> String {
        self.listener.url()
    }

    pub(crate) fn arm(&self) -> RwLockWriteGuard<'_, Arm> {
        self.state.arm.write().unwrap()
    }

    pub(crate) fn inject(&self, fault: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) {
        *self.state.fault.write().unwrap() = Some(Box::new(fault));
    }

    /// Gives `reply` to the first `times` requests whose path ends so.
    pub(crate) fn spoil(
        &self,
        ending: &str,
        times: usize,
        reply: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) {
        let (ending, count) = (ending.to_lowercase(), AtomicUsize::new(0));
        self.inject(move |request| {
            let is_spoilt = request.path.ends_with(&ending) && count.fetch_add(1, Ordering::SeqCst) < times;
            is_spoilt.then(|| reply(request))
        });
    }

    pub(crate) fn delay(&self, delay: Duration) {
        *self.state.delay.lock().unwrap() = delay;
    }

    /// The requests so far whose path ends so, each with its time.
    pub(crate) fn requests(&self, ending: &str) -> Vec<(Instant, Request)> {
        let log = self.state.log.lock().unwrap();
        log.iter().filter(|(_, request)| request.path.ends_with(&ending.to_lowercase())).cloned().collect()
    }

    pub(crate) fn most_in_flight(&self) -> usize {
        self.state.most_in_flight.load(Ordering::SeqCst)
    }

    /// A path in the home folder of the commands below.
    pub(crate) fn file(&self, name: &str) -> String {
        self.home.path().join(name).display().to_string()
    }

    pub(crate) fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = PathBuf::from(self.file(name));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// A command that knows of this server, and of no credential, program or proxy of the machine's.
    pub(crate) fn anonymous(&self, directory: impl AsRef<Path>) -> Willjoin {
        let mut command = willjoin(directory);
        command
            .command
            .env_clear()
            .envs(std::env::var_os("LLVM_PROFILE_FILE").map(|file| ("LLVM_PROFILE_FILE", file)));
        command
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .env("HOME", self.home.path())
            .env("PATH", self.file("bin"))
            .env("SSL_CERT_FILE", self.file("trusted.pem"))
            .env("ARM_METADATA_HOSTNAME", self.url().trim_start_matches("https://"))
    }

    /// The same, with a client secret.
    pub(crate) fn willjoin(&self, directory: impl AsRef<Path>) -> Willjoin {
        let ids = self.anonymous(directory).env("ARM_TENANT_ID", TENANT).env("ARM_CLIENT_ID", CLIENT);
        ids.env("ARM_CLIENT_SECRET", SECRET)
    }

    /// Runs in the home folder.
    pub(crate) fn run(&self, arguments: &[&str]) -> Run {
        without_secrets(self.willjoin(&self.home).run(arguments))
    }

    pub(crate) fn check(&self, arguments: &[&str]) -> Run {
        without_secrets(self.willjoin(&self.home).check(arguments))
    }

    /// Checks every cluster.
    pub(crate) fn audit(&self) -> Run {
        self.check(&["--azure", "all"])
    }
}

#[track_caller]
pub(crate) fn without_secrets(run: Run) -> Run {
    assert!(!run.stdout.contains(CANARY) && !run.stderr.contains(CANARY), "{}{}", run.stdout, run.stderr);
    run
}
