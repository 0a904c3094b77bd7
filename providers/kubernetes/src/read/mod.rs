//! Recognises node files by their content, and takes off their wrappers.

mod aks_windows;
mod bottlerocket;
mod bottlerocket_types;
mod cloud_init;
mod encoding;
mod firewalls;
mod format;
mod ignition;
mod installers;
mod iptables;
mod kubeadm;
mod kubelet_config;
mod network;
mod objects;
mod powershell;
mod routes;
mod shell;
mod systemd;

use std::collections::BTreeMap;

use self::format::Format;
pub(crate) use self::objects::{Object, objects, parse_documents};
use crate::document::Node;
use crate::error::{MAX_EXPANSION, MAX_VARIABLES, MAX_WRAPPERS, Problem};
use crate::kubelet::Word;
use crate::place::Place;
use crate::setup::Setup;
use crate::signs::Signs;

/// What one file holds.
#[derive(Debug, Default)]
pub(crate) struct Contents {
    pub(crate) pieces: Vec<Piece>,
    /// The manifests that say how nodes are run, rather than how one starts.
    pub(crate) objects: Vec<Object>,
}

/// A setup, and how it combines with those of other files.
#[derive(Debug)]
pub(crate) struct Piece {
    pub(crate) role: Role,
    /// `Kind/name`, or the file's name.
    pub(crate) name: Word,
    pub(crate) namespace: String,
    pub(crate) setup: Setup,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// It describes a pool, as user data does.
    Whole,
    /// It is one file of a node. Two with the same name here belong to different nodes.
    Part(String),
}

/// Reads into one setup, within the limits on depth and size.
#[derive(Default)]
struct Reader {
    setup: Setup,
    /// The files that user data writes, by path, until they are run or read.
    disk: BTreeMap<String, Word>,
    depth: usize,
    spent: usize,
}

/// Reads a file, or gives `None` if it is in no format of ours.
pub(crate) fn file(name: &str, text: &str) -> Result<Option<Contents>, Problem> {
    let mut reader = Reader::default();
    let text = normalised(text);
    let Some(format) = Format::of(&text) else { return Ok(None) };
    if text.len() > MAX_EXPANSION {
        return if objects::has_mark(&text) { Err(Problem::Expansion) } else { Ok(None) };
    }
    let place = Place::start_of(name, &text);
    let text = Word { text, place };
    let mut contents = Contents::default();
    let name = Word::new(name, &text.place);
    if format == Format::Documents {
        return Ok(reader.loose_documents(&text, &name, &mut contents)?.then_some(contents));
    }
    let role = format.role(&name.text, &text.text);
    if !reader.text(&text, &name.text)? {
        // Another service's unit is often given beside the kubelet's.
        return Ok((format == Format::Unit).then_some(contents));
    }
    contents.pieces.push(Piece { role, name, namespace: String::new(), setup: reader.finish()? });
    Ok(Some(contents))
}

/// The text with Unix line endings, and without the Markdown fence of a file that was copied from a page or a chat.
pub(crate) fn normalised(text: &str) -> String {
    let text = encoding::with_unix_lines(text);
    let inside =
        text.strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.trim_end().strip_suffix("```"));
    inside.map(|inside| format!("\n{inside}")).unwrap_or(text)
}

/// Reads user data that lies inside another object. The node does nothing with text in none of the formats, unless
/// a launcher `wraps` that as a script.
pub(crate) fn user_data(text: &Word, wraps: bool) -> Result<Setup, Problem> {
    let mut reader = Reader::default();
    let text = &Word::new(encoding::with_unix_lines(&text.text), &text.place);
    if wraps {
        reader.wrapped(text)?;
    } else {
        reader.text(text, "")?;
    }
    let setup = reader.finish()?;
    Ok(Setup { signs: setup.signs.or_else(|| Some(Signs::of(&text.text))), ..setup })
}

/// Reads what eksctl is to put into the user data of one node group.
pub(crate) fn eksctl_group(group: &Node, document: &Place) -> Result<Setup, Problem> {
    let mut reader = Reader::default();
    reader.eksctl_group(group, document)?;
    reader.finish()
}

impl Reader {
    /// Counts bytes that were unpacked or expanded.
    fn spend(&mut self, bytes: usize) -> Result<(), Problem> {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent > MAX_EXPANSION { Err(Problem::Expansion) } else { Ok(()) }
    }

    /// Runs `read` inside one more wrapper.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Problem>) -> Result<T, Problem> {
        if self.depth >= MAX_WRAPPERS {
            return Err(Problem::Wrappers);
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads bytes whose lines are not the file's, and says whether they were in a format of ours.
    fn bytes(&mut self, bytes: &[u8], place: &Place, path: &str) -> Result<bool, Problem> {
        match self.decode(bytes)? {
            Some(text) => self.text(&Word::new(text, &place.clone().packed()), path),
            None => Ok(false),
        }
    }

    /// Reads text, and says whether it was in a format of ours. `path` may be empty.
    fn text(&mut self, text: &Word, path: &str) -> Result<bool, Problem> {
        let Some(format) = Format::of(&text.text) else { return Ok(false) };
        self.spend(text.text.len())?;
        if !matches!(format, Format::Base64 | Format::DataUrl) {
            self.setup.signs.get_or_insert_with(|| Signs::of(&text.text));
        }
        self.nested(|reader| {
            match format {
                Format::Base64 => return reader.base64(text, path),
                Format::DataUrl => return reader.data_url(text, path),
                Format::Documents => return reader.documents(text, path),
                Format::Mime => reader.mime(text)?,
                Format::CloudConfig => reader.cloud_config(text)?,
                Format::Include => {
                    reader
                        .setup
                        .unread(&Word::new("#include", &text.place), "the user data is fetched at boot");
                }
                Format::Shell => reader.script(text)?,
                Format::PowerShell => powershell::read(text, &mut reader.setup),
                Format::Bottlerocket => bottlerocket::read(text, &mut reader.setup)?,
                Format::Unit => return Ok(systemd::read_unit(text, path, &mut reader.setup)),
                Format::Environment => systemd::read_environment(text, &mut reader.setup),
                Format::Arguments => systemd::read_arguments(text, &mut reader.setup),
                Format::Routes => routes::read_table(text, &mut reader.setup),
                Format::Iptables => iptables::read_saved(text, &mut reader.setup.host),
            }
            Ok(true)
        })
    }

    /// Reads text that is run as a script unless it is in another format.
    fn wrapped(&mut self, text: &Word) -> Result<(), Problem> {
        if self.text(text, "")? || text.text.starts_with("#!") { Ok(()) } else { self.script(text) }
    }

    /// Reads the text of a YAML or JSON value as a file of its own.
    fn embedded(&mut self, node: &Node, document: &Place, path: &str) -> Result<bool, Problem> {
        self.text(&Word::new(node.text(), &node.text_place(document)), path)
    }

    /// Reads the files that are still on the disk, and hands the setup over.
    fn finish(&mut self) -> Result<Setup, Problem> {
        self.setup.host.kernel.load_all(&self.disk, false);
        self.disk.iter().for_each(|(path, file)| self.setup.host.proxy.read_file(path, &file.text));
        // A script that nothing was seen to run is most likely run by a unit, so it is read too.
        let mut empty = Vec::new();
        while let Some((path, file)) = self.disk.pop_first() {
            empty.extend(file.text.trim().is_empty().then(|| Word::new(&path, &file.place)));
            self.text(&file, &path).map_err(|problem| problem.inside(&path))?;
        }
        let commands = &self.setup.service.commands;
        if commands.iter().any(|(_, command)| command.text.matches('$').count() > MAX_VARIABLES) {
            return Err(Problem::Variables);
        }
        kubelet_config::read_empty(&empty, &mut self.setup);
        kubelet_config::settle_drop_ins(&mut self.setup);
        Ok(std::mem::take(&mut self.setup))
    }
}
