//! Templates, `.bicep` files and parameter files: which belong together, and which are only modules.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use willjoin_records::{Claim, Contents, Drafts, File, FileKind, Format};

use crate::deploy::{Deployment, Ledger};
use crate::estate::Loaded;
use crate::lines::{Written, modules_of};
use crate::source::Template;
use crate::term::Term;
use crate::{bicep, json};

/// How the schema of each kind of JSON ends, in lower case.
const TEMPLATE_SCHEMA: &str = "deploymenttemplate.json";
const PARAMETERS_SCHEMA: &str = "deploymentparameters.json";
/// What shows that a template, or a module that it calls, makes a cluster.
const CLUSTER_WORDS: [&str; 3] = ["managedclusters", "managed-cluster", "openshiftclusters"];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Template,
    Parameters,
    Bicep,
    BicepParameters,
}

struct Input {
    file: File,
    role: Role,
    text: String,
    /// Null for Bicep.
    parsed: Term,
}

pub struct TemplateFiles {
    flags: Deployment,
    configured: Vec<Deployment>,
    reads_clouds: bool,
    drafts: Drafts,
    inputs: Vec<Input>,
}

/// One deployment that is to be evaluated.
struct Job<'a> {
    template: &'a Input,
    parameters: Option<&'a Input>,
    settings: Deployment,
}

impl TemplateFiles {
    /// `flags` hold for every template, and `configured` for those that they name.
    pub fn new(flags: Deployment, configured: Vec<Deployment>, reads_clouds: bool, drafts: Drafts) -> Self {
        Self { flags, configured, reads_clouds, drafts, inputs: Vec::new() }
    }
}

impl Format for TemplateFiles {
    fn claim(&mut self, file: &File, text: &mut String) -> anyhow::Result<Option<Claim>> {
        let Some((role, parsed)) = recognise(file, text)? else { return Ok(None) };
        self.inputs.push(Input { file: file.clone(), role, text: std::mem::take(text), parsed });
        Ok(Some(Claim::Whole(FileKind::Template)))
    }

    fn finish(&mut self, contents: &mut Contents) -> anyhow::Result<()> {
        self.inputs.sort_by(|a, b| a.file.name.cmp(&b.file.name));
        let has_others = !contents.sources.is_empty() || !contents.scopes.is_empty();
        let is_wanted = |own: &Input| {
            let text = own.text.to_lowercase();
            own.file.is_named
                || CLUSTER_WORDS.iter().any(|word| text.contains(word))
                || self.configured.iter().any(|job| own.is_at(&job.template))
        };
        if has_others && !self.inputs.iter().any(is_wanted) {
            contents.unused.extend(self.inputs.drain(..).map(|own| own.file));
        }
        let fetched = self.configured_parameters()?;
        let jobs = self.jobs(&fetched)?;
        let mut loaded = Vec::new();
        for job in &jobs {
            let is_shared =
                jobs.iter().filter(|other| std::ptr::eq(other.template, job.template)).count() > 1;
            let detail = job
                .parameters
                .map(|own| own.file.file_name())
                .or(job.settings.resource_group.as_deref())
                .filter(|_| is_shared);
            let name =
                detail.iter().fold(job.template.file.name.clone(), |name, own| format!("{name} ({own})"));
            contents.origins.push((name.clone(), job.template.file.clone()));
            loaded.push(self.load(job, name).with_context(|| job.template.file.name.clone())?);
        }
        let ledgers = Loaded::run_all(&loaded);
        let is_any_region = !has_others && !self.reads_clouds && !ledgers.iter().any(Ledger::names_a_region);
        let templates = loaded
            .into_iter()
            .zip(ledgers)
            .map(|(own, ledger)| Template::new(own.name, ledger, &own.written, is_any_region));
        contents.sources.extend(templates.map(|own| Box::new(own) as _));
        contents.found.extend(fetched.into_iter().map(|own| (own.file, FileKind::Template)));
        Ok(())
    }
}

fn recognise(file: &File, text: &str) -> anyhow::Result<Option<(Role, Term)>> {
    let name = file.name.trim_end_matches(".gz");
    if let Some((_, role)) = [(".bicep", Role::Bicep), (".bicepparam", Role::BicepParameters)]
        .iter()
        .find(|(end, _)| name.ends_with(end))
    {
        return Ok(Some((*role, Term::Null)));
    }
    let role_in = |schema: &str| {
        let schema = schema.to_lowercase();
        [(TEMPLATE_SCHEMA, Role::Template), (PARAMETERS_SCHEMA, Role::Parameters)]
            .into_iter()
            .find(|(end, _)| schema.contains(end))
            .map(|(_, role)| role)
    };
    let is_json = text.trim_start().starts_with(['{', '/']) && !file.only_quotes();
    let schema =
        text.split_once("\"$schema\"").filter(|_| is_json).and_then(|(_, rest)| rest.split('"').nth(1));
    if schema.and_then(role_in).is_none() {
        return Ok(None);
    }
    // A document that only holds a template, as a policy does, has its schema further down.
    let parsed = json::parse(text).map_err(|reason| anyhow!("{reason}"))?;
    Ok(role_in(parsed.at("$schema").text().unwrap_or_default()).map(|role| (role, parsed)))
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Input {
    fn path(&self) -> &Path {
        Path::new(&self.file.name)
    }

    fn is_at(&self, path: &Path) -> bool {
        real(self.path()) == real(path)
    }

    /// The `.bicep` file beside a template that the compiler wrote.
    fn compiled_from(&self) -> Option<PathBuf> {
        let is_compiled = self.parsed.at("metadata").at("_generator").at("name").text() == Ok("bicep");
        Some(self.path().with_extension("bicep")).filter(|own| is_compiled && own.is_file())
    }

    /// Whether it is named as `main.parameters.json` and `main.prod.parameters.json` are for `main.json`.
    fn is_for(&self, template: &Self) -> bool {
        let stem = |own: &Self| own.file.file_name().split('.').next().unwrap_or_default().to_owned();
        self.file.directory() == template.file.directory()
            && (stem(self) == stem(template) || stem(self).starts_with("parameters"))
    }
}

impl TemplateFiles {
    fn with_role(&self, role: Role) -> impl Iterator<Item = &Input> {
        self.inputs.iter().filter(move |own| own.role == role)
    }

    /// The parameter files that `willjoin.toml` names and the inputs lack.
    fn configured_parameters(&self) -> anyhow::Result<Vec<Input>> {
        let used =
            self.configured.iter().filter(|job| self.inputs.iter().any(|own| own.is_at(&job.template)));
        let read = |path: &PathBuf| {
            let file = File::at(&crate::lines::cleaned(path), true);
            let text = self.drafts.read(path)?;
            let (role, parsed) = recognise(&file, &text)?.context("it is no file of parameters")?;
            anyhow::Ok(Input { file, role, text, parsed })
        };
        let missing = used
            .flat_map(|job| &job.parameters)
            .filter(|path| !self.inputs.iter().any(|own| own.is_at(path)));
        missing.map(|path| read(path).with_context(|| path.display().to_string())).collect()
    }

    fn jobs<'a>(&'a self, fetched: &'a [Input]) -> anyhow::Result<Vec<Job<'a>>> {
        let at = |path: &Path| self.inputs.iter().chain(fetched).find(|own| own.is_at(path));
        let mut jobs = Vec::new();
        for own in &self.configured {
            let Some(template) = self.inputs.iter().find(|input| input.is_at(&own.template)) else {
                continue;
            };
            let flags = self.flags.clone();
            let settings = Deployment {
                subscription: flags.subscription.or(own.subscription.clone()),
                resource_group: flags.resource_group.or(own.resource_group.clone()),
                location: flags.location.or(own.location.clone()),
                values: [own.values.clone(), flags.values].concat(),
                ..own.clone()
            };
            jobs.push(Job { template, parameters: own.parameters.as_deref().and_then(at), settings });
        }
        // Once deployments are listed, a directory's other templates are not deployed.
        let has_list = !jobs.is_empty();
        let used: HashSet<_> = self
            .inputs
            .iter()
            .filter(|own| own.parsed == Term::Null)
            .flat_map(|own| modules_of(own.path(), &own.text))
            .map(|own| real(&own))
            .collect();
        let is_root = |own: &&Input| {
            let is_listed = self.configured.iter().any(|job| {
                own.is_at(&job.template) || job.parameters.as_ref().is_some_and(|path| own.is_at(path))
            });
            let is_module = used.contains(&real(own.path()))
                && (!own.file.is_named
                    || self.with_role(Role::BicepParameters).any(|user| user.file.is_named));
            let is_output =
                !own.file.is_named && own.compiled_from().is_some_and(|source| at(&source).is_some());
            own.role != Role::Parameters
                && !is_listed
                && !is_module
                && !is_output
                && (own.file.is_named || !has_list)
        };
        let roots: Vec<_> = self.inputs.iter().filter(is_root).collect();
        for &template in &roots {
            let is_its = |own: &&Input| {
                if own.file.is_named {
                    roots.len() == 1 || own.is_for(template)
                } else {
                    own.is_for(template)
                }
            };
            let files: Vec<_> = self
                .with_role(Role::Parameters)
                .filter(is_its)
                .filter(|_| template.role != Role::BicepParameters)
                .map(Some)
                .collect();
            let files = if files.is_empty() { vec![None] } else { files };
            jobs.extend(files.into_iter().map(|parameters| Job {
                template,
                parameters,
                settings: self.flags.clone(),
            }));
        }
        let is_used =
            |own: &Input| jobs.iter().any(|job| job.parameters.is_some_and(|used| std::ptr::eq(used, own)));
        if let Some(stray) = self
            .with_role(Role::Parameters)
            .find(|own| (own.file.is_named || jobs.is_empty()) && !is_used(own))
        {
            bail!(
                "{}: it holds parameters, and no input is known to be their template; give the two alone",
                stray.file.name
            );
        }
        Ok(jobs)
    }

    fn load(&self, job: &Job<'_>, name: String) -> anyhow::Result<Loaded> {
        let entry = job.parameters.filter(|own| own.role == Role::BicepParameters).unwrap_or(job.template);
        let source = match entry.role {
            Role::BicepParameters => modules_of(entry.path(), &entry.text).into_iter().next(),
            Role::Bicep => Some(entry.path().to_owned()),
            _ => entry.compiled_from(),
        };
        let compiled = match (entry.role, &source) {
            // What the compiler wrote earlier cannot show a draft.
            (Role::Template, Some(source)) if bicep::is_drafted(source, &self.drafts) => {
                Some(bicep::compile(source, &self.drafts)?.ok_or_else(bicep::no_compiler)?)
            }
            (Role::Template, _) => None,
            _ => bicep::compile(entry.path(), &self.drafts)?,
        };
        // Without a compiler, what it wrote earlier will do, if that is among the inputs.
        let is_output = |own: &&Input| {
            own.compiled_from()
                .is_some_and(|own| source.as_ref().is_some_and(|source| real(source) == real(&own)))
        };
        let json = Some(entry)
            .filter(|own| own.role == Role::Template)
            .or_else(|| self.with_role(Role::Template).find(is_output).filter(|_| compiled.is_none()));
        let (template, parameters) = match (compiled, json) {
            (Some(both), _) => both,
            (None, Some(json)) if entry.role == Role::BicepParameters => {
                let file = self
                    .with_role(Role::Parameters)
                    .find(|own| own.is_for(entry))
                    .ok_or_else(bicep::no_compiler)?;
                (json.parsed.clone(), file.parsed.clone())
            }
            (None, Some(json)) => (json.parsed.clone(), Term::Null),
            (None, None) => return Err(bicep::no_compiler()),
        };
        let parameters =
            job.parameters.filter(|own| own.role == Role::Parameters).map_or(&parameters, |own| &own.parsed);
        let given = job.parameters.or(Some(entry).filter(|own| own.role == Role::BicepParameters));
        let [json, given] = [json, given].map(|own| own.map(|own| (own.path(), &*own.text)));
        let written = Written::new(json, source.as_deref(), given, &self.drafts);
        Ok(Loaded {
            name,
            template,
            parameters: parameters.at("parameters").clone(),
            settings: job.settings.clone(),
            written,
        })
    }
}
