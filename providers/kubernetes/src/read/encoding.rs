//! The wrappers that carry no settings of their own: gzip, base64, data URLs and MIME.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use mailparse::{MailHeader, MailHeaderMap, ParsedMail};

use super::Reader;
use crate::error::{MAX_EXPANSION, MAX_WRAPPERS, Problem};
use crate::kubelet::Word;
use crate::place::{Place, UNKNOWN_TEXT, is_known};
use crate::setup::MimeDefect;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Decodes base64 that may be broken into lines.
pub(super) fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    BASE64.decode(text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>()).ok()
}

pub(super) fn with_unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The payload of `data:[type][;base64],payload`.
pub(super) fn from_data_url(url: &str) -> Option<Vec<u8>> {
    let (media_type, payload) = url.trim().strip_prefix("data:")?.split_once(',')?;
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(payload).collect();
    if media_type.ends_with(";base64") { from_base64(&bytes) } else { Some(bytes) }
}

/// The message with a closing boundary, without which the parser would drop the last part.
fn closed(message: &Word) -> Word {
    let opening =
        message.text.lines().map(str::trim_end).find(|line| line.starts_with("--") && *line != "---");
    let closing =
        opening.map(|opening| format!("{opening}--")).filter(|closing| !message.text.contains(closing));
    Word::new(format!("{}\n{}", message.text, closing.unwrap_or_default()), &message.place)
}

impl Reader {
    /// The text in bytes that may be gzipped, with Unix line endings, or `None` if they are not text.
    pub(super) fn decode(&mut self, bytes: &[u8]) -> Result<Option<String>, Problem> {
        let mut bytes = Cow::Borrowed(bytes);
        for _ in 0..MAX_WRAPPERS {
            if !willjoin_text::is_gzip(&bytes) {
                return Ok(willjoin_text::decode(&bytes).ok().map(|text| with_unix_lines(&text)));
            }
            bytes = willjoin_text::gunzip(&bytes, MAX_EXPANSION as u64)?.into();
            self.spend(bytes.len())?;
        }
        Err(Problem::Wrappers)
    }

    pub(super) fn base64(&mut self, text: &Word, path: &str) -> Result<bool, Problem> {
        from_base64(text.text.as_bytes()).map_or(Ok(false), |bytes| self.bytes(&bytes, &text.place, path))
    }

    pub(super) fn data_url(&mut self, text: &Word, path: &str) -> Result<bool, Problem> {
        self.bytes(&from_data_url(&text.text).ok_or(Problem::Encoding("data URL"))?, &text.place, path)
    }

    pub(super) fn mime(&mut self, text: &Word) -> Result<(), Problem> {
        // The parser recurses once for each boundary that is declared.
        if text.text.to_lowercase().matches("multipart/").count() > MAX_WRAPPERS {
            return Err(Problem::Wrappers);
        }
        let (given, text) = (text, &closed(text));
        // Go's reader also stops without an error at a last boundary that opens no part.
        let closing = text.text.lines().last().and_then(|line| line.strip_suffix("--"));
        let has_ended =
            text.text.trim_end() == given.text.trim_end() || closing == given.text.trim_end().lines().last();
        if !has_ended && !given.text.contains(UNKNOWN_TEXT) {
            let last = u32::try_from(given.text.lines().count()).unwrap_or(u32::MAX);
            self.mime_defect(
                "MIME",
                &given.place.line(last),
                "its MIME message has no closing boundary",
                false,
            );
        }
        let message = text.text.trim_start();
        let mail =
            mailparse::parse_mail(message.as_bytes()).map_err(|_| Problem::Encoding("MIME message"))?;
        if mail.ctype.mimetype.starts_with("multipart/") && mail.subparts.is_empty() {
            if !is_known(message.split("\n\n").next().unwrap_or_default()) {
                return Err(Problem::Encoding("MIME message, which has no part with its boundary,"));
            }
            self.setup.refuse(
                "the node",
                &Word::new("MIME", &text.place),
                "its MIME message has no part with the boundary that it declares",
            );
            return Ok(());
        }
        mail.parts().filter(|part| part.subparts.is_empty()).try_for_each(|part| self.mime_part(part, text))
    }

    fn mime_defect(&mut self, name: &str, place: &Place, reason: &'static str, hides_part: bool) {
        self.setup.mime_defects.push(MimeDefect { at: Word::new(name, place), reason, hides_part });
    }

    fn mime_part(&mut self, part: &ParsedMail<'_>, message: &Word) -> Result<(), Problem> {
        let bytes = part.get_body_raw().map_err(|_| Problem::Encoding("MIME part"))?;
        let Some(body) = self.decode(&bytes)? else { return Ok(()) };
        let start = part.raw_bytes.as_ptr().addr().saturating_sub(message.text.as_ptr().addr());
        let before = message.text.as_bytes().iter().take(start).filter(|byte| **byte == b'\n').count();
        let headers = part.raw_bytes.split(|byte| *byte == b'\n').take_while(|line| !line.is_empty()).count();
        let place = message.place.line(u32::try_from(before + headers + 2).unwrap_or(u32::MAX));
        let encoding = part.headers.get_first_value("Content-Transfer-Encoding").unwrap_or_default();
        let body =
            Word::new(body, &if encoding.eq_ignore_ascii_case("base64") { place.packed() } else { place });

        let media_type = part.ctype.mimetype.as_str();
        let name = Word::new(media_type, &body.place);
        let is_header =
            |header: &MailHeader<'_>| header.get_key().chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let first_line = message.place.line(u32::try_from(before + 1).unwrap_or(u32::MAX));
        let parameters = part.headers.get_first_value("Content-Type").unwrap_or_default();
        let mut parameters = parameters.trim_end_matches([';', ' ']).split(';').skip(1);
        if !part.headers.iter().all(is_header) || part.headers.get_first_header("apiVersion").is_some() {
            self.mime_defect(
                "Content-Type",
                &first_line,
                "a part of the user data has no blank line after its headers",
                true,
            );
        } else if parameters.any(|parameter| !parameter.contains('=') && is_known(parameter)) {
            self.mime_defect(
                "Content-Type",
                &first_line,
                "a parameter of a part's Content-Type has no value",
                false,
            );
        }
        let read = match media_type {
            "application/node.eks.aws" => self.node_config_part(&name, &body),
            "text/cloud-config" => self.cloud_config(&body),
            "text/x-shellscript" | "text/cloud-boothook" if !body.text.starts_with("#!") => {
                self.script(&body)
            }
            "text/x-include-url" | "text/x-include-once-url" => {
                self.setup.unread(&name, "part of the user data is fetched at boot");
                Ok(())
            }
            _ => self.text(&body, "").map(|is_read| {
                if !is_read && body.text.starts_with("#!") {
                    self.setup.not_checked.push("a part of the user data that is no shell script".to_owned());
                }
            }),
        };
        read.map_err(|problem| problem.inside(&format!("the {media_type} part")))
    }

    /// nodeadm decodes such a part as a NodeConfig, whatever it holds.
    fn node_config_part(&mut self, name: &Word, body: &Word) -> Result<(), Problem> {
        let is_read = match self.text(body, "") {
            Ok(is_read) => is_read && body.text.contains("NodeConfig"),
            Err(problem) => return self.setup.refuse_syntax("nodeadm", "NodeConfig", body, problem),
        };
        let is_blank = body.text.lines().all(|line| line.trim().is_empty() || !is_known(line));
        match is_read || is_blank || self.setup.mime_defects.iter().any(|defect| defect.hides_part) {
            true => {}
            false if is_known(&body.text) => {
                self.setup.refuse("nodeadm", name, "a part for it holds no NodeConfig")
            }
            false => self.setup.unread(name, "a part for nodeadm holds no NodeConfig"),
        }
        Ok(())
    }
}
