//! One finding, with its packet's path drawn hop by hop.

use willjoin_analyzer::checks::{Flow, Issue};
use willjoin_analyzer::sim::{Mark, Step};

use super::escape;
use crate::report::{suggestion, words};

pub(super) fn article(number: usize, issue: &Issue) -> String {
    let finding = &issue.finding;
    let severity = words::severity(finding.severity);
    let aside = words::standing(&issue.standing).map(|aside| format!(" · <b>{}</b>", escape(&aside)));
    let causes = finding.causes.iter().map(words::origin).collect::<Vec<_>>().join(" ");
    let search = escape(&format!("{} {} {causes}", finding.rule.id, finding.message));
    let mut html = format!(
        "<article id=\"finding-{number}\" class=\"has-{severity}\" data-search=\"{search}\" tabindex=\"-1\">\n\
         <h3><span class=\"badge {severity}\">{severity}</span> {}</h3>\n<p class=\"rule\">#{} · {}{}</p>\n",
        escape(&finding.message),
        number + 1,
        finding.rule.id,
        aside.unwrap_or_default(),
    );
    if let Some(cause) = finding.causes.first() {
        let why = finding.label.as_deref().map(|label| format!(": {}", escape(label))).unwrap_or_default();
        html += &format!("<p><code>{}</code>{why}</p>\n", escape(&words::origin(cause)));
    }
    if let Some(flow) = issue.flows.first() {
        html += &path(flow, &issue.path);
    }
    let only =
        issue.flows.first().and_then(|flow| flow.part.as_ref()).map(|part| ("only for", part.to_string()));
    let details = only.into_iter().chain(words::details(issue));
    let details: String =
        details.map(|(heading, text)| format!("<dt>{heading}</dt><dd>{}</dd>", escape(&text))).collect();
    html += &format!("<dl>{details}</dl>\n");
    if let Some(lines) = suggestion::lines_to_paste(issue) {
        let lines: Vec<_> = lines.lines().map(escape).collect();
        html += &format!(
            "<p>If you know this to hold, add it to willjoin.toml with your reason:</p><pre>{}</pre>\n",
            lines.join("\n")
        );
    }
    html + "</article>\n"
}

/// From the pool to the destination, and then the way back.
fn path(flow: &Flow, steps: &[Step]) -> String {
    let end = |kind: &str, text: &str| format!("<li class=\"end\"><b>{kind}</b>{}</li>", escape(text));
    // The answer to a look-up comes before the destination is reached.
    let replies = steps.iter().rev().take_while(|step| step.is_reply && !flow.in_lookup).count();
    let mut hops: Vec<_> = steps.iter().map(step).collect();
    hops.insert(steps.len() - replies, end("to", &words::destination(flow)));
    let pool = end("pool", &format!("{} ({})", flow.pool, flow.from));
    format!("<ol class=\"path\" aria-label=\"The packet's path\">{pool}{}</ol>\n", hops.concat())
}

fn step(step: &Step) -> String {
    let (class, flag) = match step.mark {
        Mark::Ok => ("ok", ""),
        Mark::Risk => ("warning", " · at risk"),
        Mark::Unknown => ("unknown", " · not known"),
        Mark::Drop => ("error", " · dropped here"),
    };
    let rivals: String =
        step.rivals.iter().map(|rival| format!("<small>instead of {}</small>", escape(rival))).collect();
    format!("<li class=\"{class}\"><b>{}{flag}</b>{}{rivals}</li>", words::stage(step), escape(&step.text))
}
