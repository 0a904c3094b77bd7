//! The kernel parameters that a kubelet with `protectKernelDefaults` insists on.

use std::collections::BTreeMap;

use crate::kubelet::Word;
use crate::place::Place;

/// From `setupKernelTunables` in the kubelet.
const DEMANDED: [(&str, i64); 6] = [
    ("kernel.keys.root_maxbytes", 25_000_000),
    ("kernel.keys.root_maxkeys", 1_000_000),
    ("kernel.panic", 10),
    ("kernel.panic_on_oops", 1),
    ("vm.overcommit_memory", 1),
    ("vm.panic_on_oom", 0),
];
/// The file in which EKS's images set them. It overrides those that sort before it.
const IMAGE_FILE: &str = "99-amazon.conf";
const MAIN_FILE: &str = "/etc/sysctl.conf";

/// The parameters that are set to something else.
#[derive(Clone, Debug, Default)]
pub(crate) struct Kernel(pub(crate) BTreeMap<&'static str, Deviation>);

#[derive(Clone, Debug)]
pub(crate) struct Deviation {
    pub(crate) demanded: i64,
    pub(crate) place: Place,
    /// Whether it is sure to be in force when the kubelet first starts.
    pub(crate) is_certain: bool,
}

impl Kernel {
    pub(crate) fn set(&mut self, name: &str, value: &Word, is_certain: bool) {
        let name = name.trim().trim_start_matches('-').replace('/', ".");
        let Some((name, demanded)) = DEMANDED.into_iter().find(|(own, _)| *own == name) else { return };
        match value.text.trim().parse::<i64>() {
            Ok(own) if own != demanded => {
                let is_certain = is_certain || self.0.get(name).is_some_and(|earlier| earlier.is_certain);
                self.0.insert(name, Deviation { demanded, place: value.place.clone(), is_certain });
            }
            _ if is_certain => drop(self.0.remove(name)),
            _ => {}
        }
    }

    /// Applies lines of `name = value`.
    pub(crate) fn load(&mut self, file: &Word, is_certain: bool) {
        for (number, line) in (1..).zip(file.text.lines()) {
            if let Some((name, value)) = line.split_once('=') {
                self.set(name, &Word::new(value, &file.place.line(number)), is_certain);
            }
        }
    }

    /// Applies the files on the disk as `sysctl --system` does, and as the next boot will.
    pub(crate) fn load_all(&mut self, disk: &BTreeMap<String, Word>, is_certain: bool) {
        let overrides_image = |path: &str| {
            path.split_once("/sysctl.d/")
                .is_some_and(|(_, name)| name.ends_with(".conf") && name >= IMAGE_FILE)
        };
        let files = disk.iter().filter(|(path, _)| overrides_image(path)).map(|(_, file)| file);
        let mut loaded = Self::default();
        files.chain(disk.get(MAIN_FILE)).for_each(|file| loaded.load(file, true));
        if is_certain {
            *self = loaded;
            return;
        }
        for (name, deviation) in loaded.0 {
            self.0.entry(name).or_insert(Deviation { is_certain: false, ..deviation });
        }
    }

    /// Follows `sysctl`.
    pub(crate) fn run(&mut self, arguments: &[Word], disk: &BTreeMap<String, Word>, is_certain: bool) {
        let has = |options: &[&str]| {
            arguments.iter().any(|word| options.iter().any(|own| word.text.starts_with(own)))
        };
        if has(&["--system"]) {
            self.load_all(disk, is_certain);
        } else if has(&["-p", "--load", "-f"]) {
            let paths = arguments.iter().filter_map(|word| word.text.get(word.text.find('/')?..));
            let paths: Vec<_> = paths.collect();
            let paths = if paths.is_empty() { vec![MAIN_FILE] } else { paths };
            paths.into_iter().filter_map(|path| disk.get(path)).for_each(|file| self.load(file, is_certain));
        } else {
            arguments.iter().for_each(|word| self.load(word, is_certain));
        }
    }
}
