//! Rules about a cluster's nodes over time: upgrades, reboots and rebuilds.

use willjoin_model::Rule;

pub(crate) const VERSION_SKEW: Rule = Rule {
    id: "version-skew",
    summary: "A kubelet too old or too new for its control plane",
    explanation: "A kubelet may be three minor versions older than the API server, or two if it is below \
        1.25, and never newer. Kubernetes does not enforce this, so it is a warning unless the cloud \
        refuses it.",
    fix: "upgrade the control plane first, and the nodes before they fall too far behind",
};

pub(crate) const MINOR_VERSION_SKIPPED: Rule = Rule {
    id: "minor-version-skipped",
    summary: "A control plane upgrade that skips a minor version",
    explanation: "A control plane moves up one minor version at a time, and never down.",
    fix: "upgrade one minor version at a time",
};

pub(crate) const KNOWN_UPGRADE_DEFECT: Rule = Rule {
    id: "known-upgrade-defect",
    summary: "An upgrade that a vendor is known to have got wrong",
    explanation: "The setting at fault exists only on the node, where no plan shows it, and the vendor \
        may have mended its images since. So this is a warning, from a dated table.",
    fix: "try the upgrade on one small pool first",
};

pub(crate) const METADATA_ROUTE_LOST_AT_REBOOT: Rule = Rule {
    id: "metadata-route-lost-at-reboot",
    summary: "Windows nodes on AWS that lose instance metadata at a reboot",
    explanation: "EC2Launch v2 deletes and adds the route to 169.254.169.254 at each boot. Once \
        OpenShift's overlay has moved the address to a Hyper-V adapter, the route does not come back, \
        and the node's daemon never starts the kubelet. A route listed as persistent does not prevent \
        this. It is an error with Windows Machine Config Operator 7 to 10.16 on an image with that \
        agent, and a warning where the evidence is weaker.",
    fix: "upgrade the operator to 10.19 or later; until then, after each reboot run: route add \
        169.254.169.254 mask 255.255.255.255 GATEWAY",
};

pub(crate) const METADATA_TOKEN_REQUIRED: Rule = Rule {
    id: "metadata-token-required",
    summary: "Windows nodes that cannot use the metadata service they are given",
    explanation: "The Windows Machine Config Operator reads the node's name from instance metadata \
        without a session token, so it fails where only IMDSv2 is allowed.",
    fix: "set metadataServiceOptions.authentication to Optional",
};

pub(crate) const REBUILD_LOOP: Rule = Rule {
    id: "rebuild-loop",
    summary: "A health check that may rebuild nodes over and over",
    explanation: "A security agent can stall the kubelet for minutes. A machine health check that waits \
        five minutes or less for a silent node then destroys it, with its logs, and the replacement runs \
        the same agent. The agents are a common cause and not a certain one, so this is a warning.",
    fix: "raise the Ready=Unknown timeout, limit how many machines may be rebuilt at once, and ship node \
        logs elsewhere; pause the check while you investigate",
};

pub(crate) const HEALTH_CHECK_INVALID: Rule = Rule {
    id: "health-check-invalid",
    summary: "A machine health check that its API refuses",
    explanation: "A condition's status must be text, so False needs quotes, and a start-up timeout must \
        be 0 or at least 30 seconds. Nodes join without the check, so this is a warning.",
    fix: "quote the status, and give the timeout 30s or more",
};
