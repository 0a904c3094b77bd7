//! Starts Terraform, and passes signals on to it.
//!
//! Terraform stops gracefully at one interrupt and at once, perhaps losing state, at a second. So it
//! must get each signal exactly once, and willjoin must outlive it to remove the plan.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Context;
use clap::ValueEnum;
use signal_hook::consts::{SIGINT, SIGTERM};

const POLL: Duration = Duration::from_millis(20);
/// What a shell reports for an interrupted command.
const INTERRUPTED: u8 = 130;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum Tool {
    Terraform,
    Tofu,
}

pub(crate) struct Runner {
    program: &'static str,
    directory: Option<PathBuf>,
    /// The signal that has come and is not yet passed on, or 0.
    pending: Arc<AtomicUsize>,
    /// Whether any signal has come. No further step starts then.
    was_signalled: std::cell::Cell<bool>,
    /// A terminal sends its interrupt to Terraform too, which must stay in its group to ask questions.
    is_interactive: bool,
}

impl Runner {
    pub(crate) fn new(tool: Option<Tool>, directory: Option<PathBuf>) -> anyhow::Result<Self> {
        let program = match tool {
            Some(Tool::Tofu) => "tofu",
            None if !is_on_path("terraform") && is_on_path("tofu") => "tofu",
            Some(Tool::Terraform) | None => "terraform",
        };
        let pending = Arc::new(AtomicUsize::new(0));
        #[cfg(unix)]
        let signals = [SIGINT, SIGTERM, signal_hook::consts::SIGHUP, signal_hook::consts::SIGQUIT];
        #[cfg(not(unix))]
        let signals = [SIGINT, SIGTERM];
        for signal in signals {
            signal_hook::flag::register_usize(signal, pending.clone(), usize::try_from(signal)?)?;
        }
        Ok(Self {
            program,
            directory,
            pending,
            was_signalled: false.into(),
            is_interactive: std::io::stdin().is_terminal(),
        })
    }

    /// The directory that Terraform works in.
    pub(crate) fn directory(&self) -> &Path {
        self.directory.as_deref().unwrap_or(Path::new("."))
    }

    /// Runs a subcommand with the user's streams, and gives its exit code.
    pub(crate) fn run(&self, subcommand: &str, options: &[OsString], last: &Path) -> anyhow::Result<u8> {
        self.wait(self.command(subcommand).args(options).arg(last))
    }

    pub(crate) fn show_json(&self, plan: &Path, json: &Path) -> anyhow::Result<u8> {
        self.wait(self.command("show").arg("-json").arg(plan).stdout(std::fs::File::create(json)?))
    }

    /// A line of standard input, unless a signal comes first.
    pub(crate) fn read_answer(&self) -> Option<String> {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(std::io::stdin().lines().next().and_then(Result::ok)));
        while !self.is_stopping() {
            match receiver.recv_timeout(POLL) {
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                answer => return answer.ok().flatten(),
            }
        }
        None
    }

    fn is_stopping(&self) -> bool {
        self.was_signalled.get() || self.pending.load(Ordering::SeqCst) != 0
    }

    fn command(&self, subcommand: &str) -> Command {
        let mut command = Command::new(self.program);
        if let Some(directory) = &self.directory {
            let mut option = OsString::from("-chdir=");
            option.push(directory);
            command.arg(option);
        }
        #[cfg(unix)]
        if !self.is_interactive {
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
        }
        // Their words are among the arguments already.
        for variable in super::arguments::ENVIRONMENT {
            command.env_remove(variable);
        }
        // Otherwise a plan ends by advising to apply the temporary file.
        command.env("TF_IN_AUTOMATION", "1").arg(subcommand);
        command
    }

    fn wait(&self, command: &mut Command) -> anyhow::Result<u8> {
        if self.is_stopping() {
            return Ok(INTERRUPTED);
        }
        let mut child = command.spawn().with_context(|| format!("cannot run {}", self.program))?;
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(exit_code(status));
            }
            if let Ok(signal @ 1..) = i32::try_from(self.pending.swap(0, Ordering::SeqCst)) {
                self.was_signalled.set(true);
                if signal != SIGINT || !self.is_interactive {
                    forward(&child, signal);
                }
            }
            std::thread::sleep(POLL);
        }
    }
}

#[cfg(unix)]
fn forward(child: &Child, signal: i32) {
    use rustix::process::{Pid, Signal, kill_process};
    let signal = match signal {
        SIGINT => Signal::INT,
        signal_hook::consts::SIGQUIT => Signal::QUIT,
        // Terraform does not handle a hang-up, and would die without saving its state.
        _ => Signal::TERM,
    };
    // It fails only if the child has just ended, which the caller sees next.
    let _ = kill_process(Pid::from_child(child), signal);
}

/// On Windows the console tells every process attached to it.
#[cfg(not(unix))]
fn forward(_: &Child, _: i32) {}

fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    let code =
        status.code().or(std::os::unix::process::ExitStatusExt::signal(&status).map(|signal| 128 + signal));
    #[cfg(not(unix))]
    let code = status.code();
    code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1)
}

fn is_on_path(program: &str) -> bool {
    let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|directory| directory.join(&file).is_file())
}
