//! Encodings and digests.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use md5::Md5;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use willjoin_records::{Encoding, Value};
use willjoin_text::json;

use crate::limits::{Limit, VALUE_ELEMENTS, YAML_DEPTH, YAML_NODES, with_parser_stack};
use crate::term::{Outcome, SequenceKind, Stop, Term, Text};

/// What a query string escapes. A space is dealt with apart, and becomes `+`.
const QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');

pub(super) fn call(name: &str, arguments: &[Term]) -> Outcome<Option<Term>> {
    let [value] = arguments else { return Ok(None) };
    Ok(Some(match (name, value) {
        ("jsonencode", _) => encode(Encoding::Json, value)?,
        ("yamlencode", _) => encode(Encoding::Yaml, value)?,
        ("base64encode", _) if value.is_settled() => STANDARD.encode(&*value.string()?).into(),
        ("base64encode", _) => deferred(Encoding::Base64, value),
        // Go's compressor gives other bytes than ours would, so even known text stays as it is.
        ("base64gzip", _) if value.is_settled() => deferred(Encoding::Base64Gzip, &value.string()?.into()),
        ("base64gzip", _) => deferred(Encoding::Base64Gzip, value),

        ("base64decode", Term::Encoded(Encoding::Base64, inner)) => Term::clone(inner),
        ("jsondecode" | "yamldecode", Term::Encoded(Encoding::Json, inner))
        | ("yamldecode", Term::Encoded(Encoding::Yaml, inner)) => as_decoded(inner),
        ("base64decode", _) => {
            let bytes = STANDARD.decode(value.string()?.replace(['\r', '\n'], "")).ok();
            bytes
                .and_then(|bytes| String::from_utf8(bytes).ok())
                .ok_or(Stop::Error("it is not base64 of text"))?
                .into()
        }
        ("jsondecode", _) => json(&value.string()?)?,
        ("yamldecode", _) => yaml(&value.string()?)?,
        ("csvdecode", _) => csv(&value.string()?)?,
        ("urlencode", _) => utf8_percent_encode(&value.string()?, QUERY).to_string().replace(' ', "+").into(),
        _ => match digest(name) {
            Some(digest) => digest(value.string()?.as_bytes()).into(),
            None => return Ok(None),
        },
    }))
}

/// The functions of bytes that also come as `file` functions: `sha256` and `filesha256`.
pub(crate) fn digest(name: &str) -> Option<fn(&[u8]) -> String> {
    fn hex<D: Digest>(bytes: &[u8]) -> String {
        D::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
    }
    Some(match name {
        "md5" => hex::<Md5>,
        "sha1" => hex::<Sha1>,
        "sha256" => hex::<Sha256>,
        "sha512" => hex::<Sha512>,
        "base64" => |bytes| STANDARD.encode(bytes),
        "base64sha256" => |bytes| STANDARD.encode(Sha256::digest(bytes)),
        "base64sha512" => |bytes| STANDARD.encode(Sha512::digest(bytes)),
        _ => return None,
    })
}

fn encode(encoding: Encoding, value: &Term) -> Outcome {
    let mut text = Text::default();
    match value.known().and_then(|value| text.push_encoded(encoding, value)) {
        Ok(()) => Ok(text.finish()),
        Err(Stop::Unknown(_)) => Ok(deferred(encoding, value)),
        Err(error) => Err(error),
    }
}

fn deferred(encoding: Encoding, value: &Term) -> Term {
    match value {
        Term::Unknown(_) | Term::Derived(_) => value.obstacle().into(),
        _ => Term::Encoded(encoding, Arc::new(value.clone())),
    }
}

/// A round trip turns every collection into a tuple or an object.
fn as_decoded(value: &Term) -> Term {
    match value {
        Term::Sequence(list) => {
            Term::sequence_of(SequenceKind::Tuple, list.order, list.items().iter().map(as_decoded).collect())
        }
        Term::Mapping(map) => {
            Term::object(map.entries().iter().map(|(key, value)| (key.clone(), as_decoded(value))))
        }
        _ => value.clone(),
    }
}

fn json(text: &str) -> Outcome {
    match serde_json::from_str::<Value>(text) {
        Ok(value) => Ok(Term::from_json(&value)),
        Err(error) if json::Error::of(&error, "") == json::Error::TooDeep => {
            Err(Stop::Over(Limit::JsonDepth))
        }
        // Valid JSON that we cannot hold, such as a huge number, is no error to Terraform.
        Err(_) if serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok() => {
            Err(Stop::unknown("willjoin cannot read its JSON"))
        }
        Err(_) => Err(Stop::Error("it is not JSON")),
    }
}

/// Parsers differ in what they refuse, so a failure here says nothing of Terraform's.
fn yaml(text: &str) -> Outcome {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: YAML_DEPTH,
            max_nodes: YAML_NODES,
            max_aliases: YAML_NODES,
            max_anchors: YAML_NODES,
            max_merge_keys: YAML_NODES,
            // One anchor that hundreds of entries share is no attack.
            enforce_alias_anchor_ratio: false,
        },
    };
    with_parser_stack(|| match serde_saphyr::from_str_with_options::<Value>(text, options) {
        Ok(value) => Ok(Term::from_json(&value)),
        Err(error) if is_over_budget(&error) => Err(Stop::Over(Limit::Yaml)),
        Err(_) => Err(Stop::unknown("willjoin cannot read its YAML")),
    })
}

fn is_over_budget(error: &serde_saphyr::Error) -> bool {
    use serde_saphyr::Error::{AliasError, AliasReplayLimitExceeded, AliasReplayStackDepthExceeded, Budget};
    match error.without_snippet() {
        AliasError { error, .. } => is_over_budget(error),
        error => {
            matches!(
                error,
                Budget { .. } | AliasReplayLimitExceeded { .. } | AliasReplayStackDepthExceeded { .. }
            )
        }
    }
}

fn csv(text: &str) -> Outcome {
    const INVALID: Stop = Stop::Error("it is not CSV with a header");
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header: Vec<Arc<str>> = reader.headers().map_err(|_| INVALID)?.iter().map(Into::into).collect();
    if header.is_empty() {
        return Err(INVALID);
    }
    let rows = reader.records().take(VALUE_ELEMENTS / header.len() + 1).map(|record| {
        Ok(Term::object(header.iter().cloned().zip(record.map_err(|_| INVALID)?.iter().map(Term::from))))
    });
    Ok(Term::list(rows.collect::<Outcome<Vec<_>>>()?))
}
