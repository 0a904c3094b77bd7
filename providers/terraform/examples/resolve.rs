//! Prints what is worked out for each attribute that a plan does not know.
//!
//! `cargo run -p willjoin-terraform --example resolve -- PLAN.json [SOURCE_DIRECTORY]`

use std::error::Error;
use std::io::{BufWriter, Write, stdout};
use std::{env, fs};

use willjoin_records::{Source, Value};
use willjoin_terraform::{Document, Sources};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let plan = arguments.next().ok_or("usage: resolve PLAN.json [SOURCE_DIRECTORY]")?;
    let directory = arguments.next();
    let sources =
        directory.as_ref().map_or(Sources::None, |directory| Sources::Directory(directory.as_ref()));
    let document = Document::parse(&plan, fs::read_to_string(&plan)?, sources)?;

    let mut out = BufWriter::new(stdout().lock());
    for remark in document.remarks() {
        writeln!(out, "note: {}", remark.message)?;
    }
    let secrets = document.secrets();
    for resource in document.resources() {
        for attribute in resource.changed() {
            let value = resource.get(&attribute);
            if !value.is_known() && value != Value::Unset {
                let line = format!("{}.{attribute} = {value:?}", resource.address());
                // Compared as `Debug` spells them, since that is how they would be printed.
                let is_secret =
                    secrets.iter().any(|secret| line.contains(&secret.escape_debug().to_string()));
                writeln!(out, "{}", if is_secret { "(an attribute that holds a secret)" } else { &line })?;
            }
        }
    }
    Ok(out.flush()?)
}
