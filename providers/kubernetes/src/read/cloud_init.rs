//! cloud-init's `#cloud-config`, and the same files and commands as Cluster API spells them.

use super::Reader;
use super::encoding::from_base64;
use super::objects::parse_documents;
use crate::document::Node;
use crate::error::Problem;
use crate::kubelet::Word;
use crate::place::{Place, UNKNOWN_TEXT};

impl Reader {
    pub(super) fn cloud_config(&mut self, text: &Word) -> Result<(), Problem> {
        for root in parse_documents(&text.text)? {
            // A `#cloud-config-archive` is a list of parts.
            for part in root.items() {
                self.embedded(part.get("content").or(part), &text.place, "")?;
            }
            self.cloud_config_object(&root, &text.place)?;
        }
        Ok(())
    }

    pub(super) fn cloud_config_object(&mut self, root: &Node, document: &Place) -> Result<(), Problem> {
        self.commands(root, &["bootcmd"], document)?;
        self.write_files(root, "write_files", document)?;
        let store = &mut self.setup.host.image_store;
        if !root.get("fs_setup").is_null() {
            store.follow("mkfs", &[], false);
        }
        for target in root.get("mounts").items().iter().filter_map(|mount| mount.items().get(1)) {
            store.follow("mount", &[&Word::new(target.text(), &target.place(document))], false);
        }
        let swap = root.at("swap.size");
        if !matches!(swap.scalar().as_str(), "" | "0") {
            self.setup.swap = Some(Word::new("swap", &swap.place(document)));
        }
        self.commands(root, &["runcmd"], document)
    }

    pub(super) fn write_files(&mut self, owner: &Node, key: &str, document: &Place) -> Result<(), Problem> {
        for file in self.setup.items_of(owner, key, document) {
            let (path, content) = (file.get("path").text(), file.get("content"));
            let encoding = file.get("encoding").text();
            let mut text = Word::new(content.text(), &content.text_place(document));
            let is_elsewhere = !file.get("source").or(file.get("contentFrom")).is_null();
            if content.is_null() && is_elsewhere && path.contains("kubelet") {
                self.setup.unread(
                    &Word::new(path, &file.place(document)),
                    &format!("the content of {path} lies elsewhere"),
                );
            } else if ["b64", "base64", "gz"].iter().any(|word| encoding.contains(word))
                && !content.is_placeholder()
            {
                // Plain gzip comes as YAML's `!!binary`, which is base64 too.
                let bytes = from_base64(text.text.as_bytes())
                    .ok_or_else(|| Problem::Encoding("base64").inside(path))?;
                let decoded = self.decode(&bytes).map_err(|problem| problem.inside(path))?;
                text = Word::new(decoded.unwrap_or_default(), &text.place.packed());
            }
            self.write(path, text, file.get("append").boolean() == Some(true))?;
        }
        Ok(())
    }

    /// Runs lists of commands as one script. Each is a line of shell, or a list of arguments.
    pub(super) fn commands(&mut self, owner: &Node, keys: &[&str], document: &Place) -> Result<(), Problem> {
        let quoted = |word: &Node| format!("'{}'", word.scalar().replace('\'', r"'\''"));
        let commands: Vec<_> =
            keys.iter().flat_map(|key| self.setup.items_of(owner, key, document)).collect();
        // A colon and a space make a map of an unquoted command, and then none of the commands runs.
        for command in
            commands.iter().filter(|command| command.entries().iter().any(|(key, _)| key.contains(' ')))
        {
            self.setup.misshapen(command, "a command", "text", document);
        }
        let lines = commands.into_iter().map(|command| match command.items() {
            [] if command.entries().is_empty() => Word::new(command.scalar(), &command.text_place(document)),
            [] => Word::new(UNKNOWN_TEXT, document),
            words => {
                let line = words.iter().map(quoted).collect::<Vec<_>>().join(" ");
                Word::new(line, &command.place(document).packed())
            }
        });
        self.script_in_pieces(&lines.collect::<Vec<_>>())
    }
}
