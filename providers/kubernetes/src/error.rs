//! Why a node file cannot be read, and the limits on what is.

/// The largest file that is read, and the most that one file may unpack to in all.
pub(crate) const MAX_EXPANSION: usize = 64 << 20;
/// How many wrappers (base64, gzip, MIME, a file in a script) may lie around a setting.
pub(crate) const MAX_WRAPPERS: usize = 16;
/// How deeply YAML, JSON or TOML may nest.
pub(crate) const MAX_DOCUMENT_DEPTH: usize = 128;
/// How many variables, each of which may be long, the kubelet's command may name.
pub(crate) const MAX_VARIABLES: usize = 64;

/// Why a node file or user data cannot be read. The caller names the file.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(pub(crate) Problem);

impl Error {
    /// The limit that was passed, if that is the cause. It quotes nothing of the text.
    pub fn limit(&self) -> Option<String> {
        self.0.limit().map(ToString::to_string)
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("it is not valid {format}: {detail} on line {line}")]
    Syntax { format: &'static str, line: usize, detail: String },
    #[error("in {part}: {problem}")]
    Inside { part: String, problem: Box<Problem> },
    #[error("its {0} is damaged or cut short")]
    Encoding(&'static str),
    #[error("it is an install-config without a baseDomain, or for a platform other than aws and azure")]
    Platform,
    #[error(transparent)]
    Text(#[from] willjoin_text::Error),
    #[error("it holds or unpacks to more than the limit of {} MiB", MAX_EXPANSION >> 20)]
    Expansion,
    #[error("it has more than the limit of {MAX_WRAPPERS} wrappers inside one another")]
    Wrappers,
    #[error("it nests deeper than the limit of {MAX_DOCUMENT_DEPTH} levels")]
    DocumentDepth,
    #[error("the kubelet's command names more than the limit of {MAX_VARIABLES} variables")]
    Variables,
}

impl Problem {
    fn limit(&self) -> Option<&Self> {
        match self {
            Self::Inside { problem, .. } => problem.limit(),
            Self::Expansion | Self::Wrappers | Self::DocumentDepth | Self::Variables => Some(self),
            Self::Text(willjoin_text::Error::Expansion(_)) => Some(self),
            Self::Syntax { .. } | Self::Encoding(_) | Self::Platform | Self::Text(_) => None,
        }
    }

    /// This problem, found in a named part of the file.
    pub(crate) fn inside(self, part: &str) -> Self {
        match self {
            Self::Expansion | Self::Wrappers => self,
            _ => Self::Inside { part: part.to_owned(), problem: Box::new(self) },
        }
    }
}
