//! A stand-in for AWS on loopback, which replays what moto said of the estate and lets a test tamper with it.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, LazyLock, Mutex};

use serde_json::Value;

use crate::support::{Run, Willjoin, root, willjoin};
use crate::{ACCOUNT, REGION, hub_plan, unpacked};

pub(crate) const SECRET_KEY: &str = "CANARY-secret-key";
const SESSION_TOKEN: &str = "CANARY-session-token";

/// The operations of the REST services, by the last word in their path and whether a name follows it.
const PATHS: [(&str, &str, &str); 11] = [
    ("insights", "ListInsights", ""),
    ("access-policies", "ListAssociatedAccessPolicies", ""),
    ("clusters", "ListClusters", "DescribeCluster"),
    ("node-groups", "ListNodegroups", "DescribeNodegroup"),
    ("fargate-profiles", "ListFargateProfiles", "DescribeFargateProfile"),
    ("addons", "ListAddons", "DescribeAddon"),
    ("access-entries", "ListAccessEntries", "DescribeAccessEntry"),
    ("pod-identity-associations", "ListPodIdentityAssociations", "DescribePodIdentityAssociation"),
    ("hostedzonesbyvpc", "ListHostedZonesByVPC", ""),
    ("rrset", "ListResourceRecordSets", ""),
    ("profileassociations", "ListProfileAssociations", ""),
];

static TRAFFIC: LazyLock<HashMap<String, (u16, String)>> = LazyLock::new(|| {
    let exchange = |line: &str| {
        let json: Value = serde_json::from_str(line).unwrap();
        let text = |key: &str| json[key].as_str().unwrap().to_owned();
        (text("request"), (json["status"].as_u64().unwrap().try_into().unwrap(), text("body")))
    };
    unpacked("estate-traffic.jsonl.gz").lines().map(exchange).collect()
});

#[derive(Clone)]
pub(crate) struct Asked {
    /// The IAM action, as the request itself shows it.
    pub(crate) action: String,
    pub(crate) key: String,
    pub(crate) region: String,
    /// Its path, target and body.
    pub(crate) text: String,
    /// How often the same was asked before.
    pub(crate) repeats: usize,
}

pub(crate) enum Reply {
    Http { status: u16, headers: String, body: String },
    Hangup,
}

impl Reply {
    pub(crate) fn ok(body: impl Into<String>) -> Self {
        Self::Http { status: 200, headers: String::new(), body: body.into() }
    }

    /// The same reply with an edited body.
    pub(crate) fn edited(self, edit: impl FnOnce(&str) -> String) -> Self {
        match self {
            Self::Http { status, headers, body } => Self::Http { status, headers, body: edit(&body) },
            Self::Hangup => self,
        }
    }

    pub(crate) fn with_header(mut self, header: &str) -> Self {
        if let Self::Http { headers, .. } = &mut self {
            *headers += &format!("{header}\r\n");
        }
        self
    }
}

impl Asked {
    pub(crate) fn replay(&self) -> Reply {
        self.replay_as(&self.text)
    }

    /// What moto answered to another request.
    pub(crate) fn replay_as(&self, text: &str) -> Reply {
        match TRAFFIC.get(text) {
            Some((status, body)) => {
                Reply::Http { status: *status, headers: String::new(), body: body.clone() }
            }
            None => self.error(400, "NotRecorded"),
        }
    }

    /// An error in the service's own format. Like some of AWS's, its message quotes the credentials.
    pub(crate) fn error(&self, status: u16, code: &str) -> Reply {
        let error = format!("<Error><Code>{code}</Code><Message>{SESSION_TOKEN}</Message></Error>");
        let body = match self.action.split(':').next().unwrap() {
            "ec2" => format!("<Response><Errors>{error}</Errors></Response>"),
            "autoscaling" | "iam" | "route53" | "sts" => format!("<ErrorResponse>{error}</ErrorResponse>"),
            _ => format!(r#"{{"__type": "{code}", "message": "{SESSION_TOKEN}"}}"#),
        };
        Reply::Http { status, headers: String::new(), body }
    }
}

pub(crate) struct Server {
    url: String,
    log: Arc<Mutex<Vec<Asked>>>,
}

impl Server {
    pub(crate) fn start(script: impl Fn(&Asked) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), log: Arc::default() };
        let shared = Arc::new((script, server.log.clone()));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || serve(&stream, &shared.0, &shared.1));
            }
        });
        server
    }

    /// One that answers every call of an action in its own way.
    pub(crate) fn with_fault(action: &str, fault: impl Fn(&Asked) -> Reply + Send + Sync + 'static) -> Self {
        let action = action.to_owned();
        Self::start(move |asked| if asked.action == action { fault(asked) } else { asked.replay() })
    }

    pub(crate) fn asked(&self) -> Vec<Asked> {
        self.log.lock().unwrap().clone()
    }

    /// willjoin with no setting of the user's and no credentials, which can reach only this server.
    pub(crate) fn anonymous(&self) -> Willjoin {
        let mut willjoin = willjoin(root());
        willjoin.command.env_clear();
        willjoin
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .env("AWS_ENDPOINT_URL", &self.url)
            .env("AWS_CONFIG_FILE", "/dev/null")
            .env("AWS_SHARED_CREDENTIALS_FILE", "/dev/null")
    }

    pub(crate) fn willjoin(&self) -> Willjoin {
        self.anonymous()
            .env("AWS_ACCESS_KEY_ID", ACCOUNT)
            .env("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
            .env("AWS_SESSION_TOKEN", SESSION_TOKEN)
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn audit(&self) -> Run {
        self.willjoin().check(&["--aws", REGION])
    }

    pub(crate) fn check_hub_plan(&self) -> Run {
        let [plan, flag, sources] = hub_plan();
        self.willjoin().check(&[&plan, &flag, &sources, "--live"])
    }

    pub(crate) fn snapshot(&self) -> Value {
        self.willjoin().run(&["snapshot", "--aws", REGION]).json()
    }
}

fn serve(mut stream: &TcpStream, script: &impl Fn(&Asked) -> Reply, log: &Mutex<Vec<Asked>>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let mut asked = read_request(&mut reader)?;
        {
            let mut log = log.lock().unwrap();
            asked.repeats = log.iter().filter(|earlier| earlier.text == asked.text).count();
            log.push(asked.clone());
        }
        let Reply::Http { status, headers, body } = script(&asked) else { return None };
        let reply = format!("HTTP/1.1 {status} -\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(reply.as_bytes()).ok()?;
    }
}

fn read_request(reader: &mut impl BufRead) -> Option<Asked> {
    let lines: Vec<_> = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let uri = lines.first()?.split(' ').nth(1)?;
    let header = |name: &str| {
        let mut headers = lines.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(own, _)| own.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    };
    let mut body = String::new();
    reader.take(header("content-length").parse().unwrap_or(0)).read_to_string(&mut body).ok()?;
    let scope: Vec<_> = header("authorization").split_once("Credential=")?.1.split('/').collect();

    let of_query = body.strip_prefix("Action=").and_then(|rest| rest.split('&').next());
    let of_target = header("x-amz-target").split('.').nth(1);
    let of_path = || {
        let mut words = uri.split('?').next()?.trim_end_matches('/').rsplit('/');
        let (last, before) = (words.next()?, words.next());
        let listed = PATHS.iter().find(|(word, ..)| *word == last).map(|(_, list, _)| *list);
        listed
            .or_else(|| PATHS.iter().find(|(word, ..)| Some(*word) == before).map(|(.., describe)| *describe))
    };
    Some(Asked {
        action: format!("{}:{}", scope[3], of_query.or(of_target).or_else(of_path).unwrap_or(uri)),
        key: scope[0].to_owned(),
        region: scope[2].to_owned(),
        text: format!("{uri} {} {body}", header("x-amz-target")),
        repeats: 0,
    })
}
