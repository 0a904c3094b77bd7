//! Finds the line that a resource is written on: in its `.bicep` file if that is at hand, or else in the JSON.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use willjoin_model::Location;
use willjoin_records::Drafts;

use crate::term::Term;

/// A line is not shown if it holds one of these.
const SECRET_WORDS: [&str; 7] = ["password", "secret", "token", "credential", "key", "certificate", "proxy"];
const LONGEST_EXCERPT: usize = 200;

pub(crate) struct TextFile {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    lines: Vec<String>,
    /// Those of a `.bicep` file, in the order of a compiled template without symbols.
    declarations: Vec<Declaration>,
}

struct Declaration {
    symbol: String,
    /// A resource's type, or a module's path.
    subject: String,
    is_module: bool,
    is_existing: bool,
    lines: (u32, u32),
}

/// Where the resources of one template are written.
#[derive(Clone, Default)]
pub(crate) struct Written {
    json: Option<Rc<TextFile>>,
    bicep: Option<Rc<TextFile>>,
    parameters: Option<Rc<TextFile>>,
    drafts: Drafts,
    /// The user's own call, for a module whose source is elsewhere.
    call: Option<Place>,
    /// The `.bicep` files that have been read.
    opened: Rc<RefCell<BTreeMap<PathBuf, Option<Rc<TextFile>>>>>,
}

#[derive(Clone, Default)]
pub(crate) struct Place {
    pub(crate) file: Option<Rc<TextFile>>,
    pub(crate) lines: (u32, u32),
    /// For a module, its path.
    module: Option<String>,
}

impl TextFile {
    fn new(path: &Path, text: &str) -> Rc<Self> {
        let lines: Vec<_> = text.lines().map(str::to_owned).collect();
        let declarations = if path.extension().is_some_and(|own| own == "bicep") {
            declarations(&lines)
        } else {
            Vec::new()
        };
        Rc::new(Self { path: path.to_owned(), text: text.to_owned(), lines, declarations })
    }
}

/// A declaration ends where the next line with its own indentation starts with a closing bracket.
fn declarations(lines: &[String]) -> Vec<Declaration> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut found, mut is_comment) = (Vec::new(), false);
    for (line, number) in lines.iter().zip(1_u32..) {
        is_comment = (is_comment || line.trim_start().starts_with("/*")) && !line.contains("*/");
        let mut words = line.split_whitespace();
        let (Some(keyword @ ("resource" | "module")), Some(symbol), Some(subject), false) =
            (words.next(), words.next(), line.split('\'').nth(1), is_comment)
        else {
            continue;
        };
        let closes = |(own, _): &(&String, u32)| {
            indent(own) <= indent(line) && own.trim_start().starts_with(['}', ']'])
        };
        let is_open = line.matches(['{', '[', '(']).count() > line.matches(['}', ']', ')']).count()
            || line.trim_end().ends_with('=');
        let last = lines
            .iter()
            .zip(1..)
            .skip(number as usize)
            .find(closes)
            .filter(|_| is_open)
            .map_or(number, |(_, own)| own);
        let is_existing = line.split('\'').nth(2).is_some_and(|own| own.trim_start().starts_with("existing"));
        let own = Declaration {
            symbol: symbol.to_owned(),
            subject: subject.to_owned(),
            is_module: keyword == "module",
            is_existing,
            lines: (number, last),
        };
        found.push((indent(line) == 0, own));
    }
    // The compiler writes nested resources first, children before parents, then the others, and then modules.
    found.sort_by_key(|(is_top, own)| (own.is_module, *is_top, own.lines.1));
    found.into_iter().map(|(_, own)| own).collect()
}

/// The files that a `.bicep` file uses as modules or imports.
pub(crate) fn modules_of(path: &Path, text: &str) -> Vec<PathBuf> {
    let uses = |line: &&str| {
        ["module ", "import ", "using "].iter().any(|word| line.trim_start().starts_with(word))
            || line.contains(" from '")
    };
    text.lines().filter(uses).filter_map(|line| Some(path.with_file_name(line.split('\'').nth(1)?))).collect()
}

impl Written {
    /// `json` is the file that the template was read from, and `bicep` the one that it was compiled from.
    pub(crate) fn new(
        json: Option<(&Path, &str)>,
        bicep: Option<&Path>,
        parameters: Option<(&Path, &str)>,
        drafts: &Drafts,
    ) -> Self {
        let [json, parameters] =
            [json, parameters].map(|own| own.map(|(path, text)| TextFile::new(path, text)));
        let own = Self { json, parameters, drafts: drafts.clone(), ..Self::default() };
        Self { bicep: bicep.and_then(|path| own.open(path)), ..own }
    }

    fn open(&self, path: &Path) -> Option<Rc<TextFile>> {
        let path = cleaned(path);
        let read = || {
            self.drafts.read(path.is_file().then_some(&path)?).ok().map(|text| TextFile::new(&path, &text))
        };
        self.opened.borrow_mut().entry(path.clone()).or_insert_with(read).clone()
    }

    /// Where a parameter's value may be written, in order of precedence.
    pub(crate) fn parameter_files(&self) -> Vec<Rc<TextFile>> {
        self.parameters.iter().chain(&self.bicep).cloned().collect()
    }

    pub(crate) fn files(&self) -> Vec<String> {
        self.opened.borrow().values().flatten().map(|file| file.path.display().to_string()).collect()
    }

    /// The place of the resource at `position` in the template, which has a `symbol` in language version 2.
    pub(crate) fn place_of(&self, resource: &Term, symbol: Option<&str>, position: usize) -> Place {
        let kind = resource.at("type").text().unwrap_or_default().to_lowercase();
        let fits = |own: &&Declaration| match own.is_module {
            true => kind == "microsoft.resources/deployments",
            false => kind.ends_with(&own.subject.split('@').next().unwrap_or_default().to_lowercase()),
        };
        let declared = self.bicep.as_ref().and_then(|file| {
            let mut all = file.declarations.iter();
            match symbol.and_then(|own| own.rsplit("::").next()) {
                Some(symbol) => all.filter(fits).find(|own| own.symbol == symbol),
                None => all.by_ref().filter(|own| !own.is_existing).nth(position).filter(fits),
            }
        });
        match (declared, &self.call) {
            (Some(own), _) => Place {
                file: self.bicep.clone(),
                lines: own.lines,
                module: own.is_module.then(|| own.subject.clone()),
            },
            (None, Some(call)) => Place { module: None, ..call.clone() },
            (None, None) => Place { file: self.json.clone(), ..Place::default() }.narrowed(resource),
        }
    }

    /// Where the resources of the module at `call` are written.
    pub(crate) fn module_at(&self, call: &Place) -> Self {
        let path =
            call.module.as_ref().zip(call.file.as_ref()).map(|(own, file)| file.path.with_file_name(own));
        let bicep = path
            .filter(|own| own.extension().is_some_and(|own| own == "bicep"))
            .and_then(|own| self.open(&own));
        Self { bicep, call: call.is_bicep().then(|| call.clone()), ..self.clone() }
    }
}

impl Place {
    pub(crate) fn is_bicep(&self) -> bool {
        self.file.as_ref().is_some_and(|file| !file.declarations.is_empty())
    }

    /// The name of the Bicep resource that it is, unless that is a loop or is nested.
    pub(crate) fn symbol(&self) -> Option<&str> {
        let file = self.file.as_ref()?;
        let header = file
            .lines
            .get((self.lines.0 as usize).checked_sub(1)?)
            .filter(|own| own.starts_with("resource ") && own.trim_end().ends_with("= {"))?;
        header.split(' ').nth(1)
    }

    /// In JSON, an object knows its own lines.
    pub(crate) fn narrowed(&self, written: &Term) -> Self {
        let lines = written.fields().ok().and_then(|own| own.lines).filter(|_| !self.is_bicep());
        Self { lines: lines.unwrap_or(self.lines), ..self.clone() }
    }

    fn find(&self, from: u32, is_it: impl Fn(&str) -> bool) -> Option<u32> {
        let lines = &self.file.as_ref()?.lines;
        (from..=self.lines.1).find(|own| {
            lines.get((*own as usize).wrapping_sub(1)).is_some_and(|line| is_it(line.trim_start()))
        })
    }

    fn key(&self, from: u32, key: &str) -> Option<u32> {
        let key = key.replace('_', "");
        self.find(from, |line| {
            line.split_once(':')
                .is_some_and(|(own, _)| own.trim_matches(['"', '\'', ' ']).eq_ignore_ascii_case(&key))
        })
    }

    fn name(&self, from: u32, name: &str) -> Option<u32> {
        self.find(from, |line| line.contains("name") && line.split(['"', '\'']).any(|own| own == name))
    }

    /// An element of an inline list is found by its name, and a computed one is at the list.
    pub(crate) fn of_child(&self, list: &str, name: &str) -> Self {
        let start = self.key(self.lines.0, list).unwrap_or(self.lines.0);
        let Some(own) = self.name(start, name) else { return Self { lines: (start, start), ..self.clone() } };
        let depth = |number: u32| {
            self.file
                .as_ref()
                .and_then(|file| file.lines.get((number as usize).wrapping_sub(1)))
                .map(|line| line.len() - line.trim_start().len())
        };
        let last = (own..=self.lines.1)
            .find(|number| depth(*number) < depth(own) && depth(*number) != Some(0))
            .unwrap_or(own);
        Self { lines: (own, last), ..self.clone() }
    }

    /// The line of the deepest of `steps` that is found. Each is a key, or with `true` an element's name.
    pub(crate) fn location(&self, steps: &[(&str, bool)]) -> Option<Location> {
        let (file, mut line) = (self.file.as_ref()?, self.lines.0);
        for (step, is_name) in steps {
            let Some(found) = (if *is_name { self.name(line, step) } else { self.key(line, step) }) else {
                break;
            };
            line = found;
        }
        let is_plain = |own: &&String| {
            own.len() <= LONGEST_EXCERPT && !SECRET_WORDS.iter().any(|word| own.to_lowercase().contains(word))
        };
        let excerpt =
            file.lines.get((line as usize).checked_sub(1)?).filter(is_plain).map(|own| Arc::from(&**own));
        Some(Location { file: file.path.display().to_string().into(), line, excerpt })
    }
}

/// Folds `..`, so that one file has one name.
pub(crate) fn cleaned(path: &Path) -> PathBuf {
    use std::path::Component;
    path.components().fold(PathBuf::new(), |mut kept, part| {
        match (part, kept.components().next_back()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(kept.pop()),
            _ => kept.push(part),
        }
        kept
    })
}
