//! Rules about the kubelet's settings.

use willjoin_model::Rule;

pub(crate) const KUBELET_FLAG_UNKNOWN: Rule = Rule {
    id: "kubelet-flag-unknown",
    summary: "A flag that this kubelet does not have",
    explanation: "The kubelet exits on a flag that it does not know, whatever the value, and names only \
        the first. A flag is unknown when it has been removed, has not been added yet, is misspelt, or \
        belongs to the other operating system's build.",
    fix: "remove the flag, or set the configuration field that replaced it",
};

pub(crate) const KUBELET_ARGUMENT_MALFORMED: Rule = Rule {
    id: "kubelet-argument-malformed",
    summary: "A command line that the kubelet cannot parse",
    explanation: "The kubelet exits on a value of the wrong type, a bare word, an empty argument, a \
        switch whose value follows a space, and a long flag with one dash.",
    fix: "write each flag as --name=value, with a value of the flag's type",
};

pub(crate) const KUBELET_CONFIG_MALFORMED: Rule = Rule {
    id: "kubelet-config-malformed",
    summary: "A configuration file that the kubelet cannot load",
    explanation: "The kubelet exits when its file is empty, lacks the right kind or apiVersion, or gives \
        a field a value of the wrong type, such as a number in quotes.",
    fix: "give the field a value of the type that the KubeletConfiguration reference names",
};

pub(crate) const KUBELET_FIELD_IGNORED: Rule = Rule {
    id: "kubelet-field-ignored",
    summary: "A configuration field that has no effect",
    explanation: "The kubelet logs a line and starts without a field that is misspelt, too new or \
        repeated. OpenShift does not apply a KubeletConfig that sets a field which its operator owns. \
        Nodes join, so this is a warning.",
    fix: "correct the field's name, or remove it",
};

pub(crate) const KUBELET_SETTING_INVALID: Rule = Rule {
    id: "kubelet-setting-invalid",
    summary: "A value, or a pair of values, that the kubelet refuses",
    explanation: "The kubelet validates its file and flags together, with defaults filled in, so one \
        value can be refused because of another that nobody wrote: a high image threshold of 70 is below \
        the default low threshold of 80.",
    fix: "change the value, or set the other setting to suit it",
};

pub(crate) const KUBELET_SETTING_EXPIRES: Rule = Rule {
    id: "kubelet-setting-expires",
    summary: "A setting that works now and stops a later kubelet",
    explanation: "Flags and feature gates are removed some releases after they stop mattering, and the \
        upgraded kubelet then exits. This is a warning when the very next minor version refuses the \
        setting, and otherwise a note.",
    fix: "remove or replace the setting before that upgrade",
};

pub(crate) const KUBELET_VERSION_UNKNOWN: Rule = Rule {
    id: "kubelet-version-unknown",
    summary: "A setting whose fate depends on a version that is not known",
    explanation: "Either nothing says which Kubernetes version will run and only some versions accept \
        the setting, or the version lies outside willjoin's tables and may have names that they lack.",
    fix: "pass --kubernetes-version",
};

pub(crate) const FEATURE_GATE_UNKNOWN: Rule = Rule {
    id: "feature-gate-unknown",
    summary: "A feature gate that this kubelet does not have",
    explanation: "The kubelet exits on a gate that it does not know, whether it is set to true or false. \
        Names are case-sensitive, and a gate is removed some releases after it graduates. OpenShift's \
        Linux kubelet only logs such a gate.",
    fix: "remove the gate",
};

pub(crate) const FEATURE_GATE_LOCKED: Rule = Rule {
    id: "feature-gate-locked",
    summary: "A feature gate set against its lock",
    explanation: "Once a feature is generally available or withdrawn, its gate is usually locked, and \
        the kubelet exits if it is given the other value.",
    fix: "remove the gate",
};

pub(crate) const FEATURE_GATE_REQUIRED: Rule = Rule {
    id: "feature-gate-required",
    summary: "A setting whose feature gate is off",
    explanation: "The kubelet exits when a flag or field is used while its gate is off. A gate's default \
        can change in an upgrade, as DynamicKubeletConfig's did in 1.22. From 1.35 it also exits when a \
        gate is on and one that it depends on is off.",
    fix: "remove the setting, or turn its gate on",
};

pub(crate) const NODE_LABEL_REFUSED: Rule = Rule {
    id: "node-label-refused",
    summary: "A label that a node may not give itself",
    explanation: "The kubelet exits on a label under kubernetes.io or k8s.io, such as \
        node-role.kubernetes.io/worker, unless it is one of the few that describe the machine. A \
        malformed label stops the kubelet from 1.25, and before that stops its registration.",
    fix: "use a prefix of your own or node.kubernetes.io/, or label the node after it joins",
};

pub(crate) const NODE_TAINT_INVALID: Rule = Rule {
    id: "node-taint-invalid",
    summary: "A taint that the kubelet cannot register",
    explanation: "A taint needs a valid key and value and one of the three effects, spelt exactly. \
        Otherwise the kubelet exits, or the API server refuses its node.",
    fix: "write it as key=value:NoSchedule, with that effect, PreferNoSchedule or NoExecute",
};

pub(crate) const LINUX_SETTING_ON_WINDOWS: Rule = Rule {
    id: "linux-setting-on-windows",
    summary: "A Linux-only setting on a Windows node",
    explanation: "Up to 1.30 a Windows kubelet exits if cgroupsPerQOS is true or enforceNodeAllocatable \
        is not empty. Later ones ignore both, which is a warning.",
    fix: "set cgroupsPerQOS to false and enforceNodeAllocatable to []",
};

pub(crate) const CGROUP_V1_REFUSED: Rule = Rule {
    id: "cgroup-v1-refused",
    summary: "A kubelet that refuses its host's cgroup v1",
    explanation: "With failCgroupV1, which is the default from 1.35, the kubelet exits on a host that \
        uses cgroup v1. It is reported only when the input shows such a host.",
    fix: "move the host to cgroup v2, or set failCgroupV1 to false",
};

pub(crate) const SWAP_REFUSED: Rule = Rule {
    id: "swap-refused",
    summary: "Swap on a host whose kubelet may refuse it",
    explanation: "The kubelet exits on a host with swap unless failSwapOn is false. This is a warning, \
        since a file on the node's image may set that.",
    fix: "leave swap off, or set failSwapOn to false",
};

pub(crate) const IN_TREE_CLOUD_PROVIDER: Rule = Rule {
    id: "in-tree-cloud-provider",
    summary: "A cloud provider that is no longer built into the kubelet",
    explanation: "OpenStack's was removed in 1.26 and AWS's in 1.27. The others were turned off in 1.29 \
        and removed in 1.31. The kubelet exits when told to use one.",
    fix: "set --cloud-provider=external and run the cloud's controller manager",
};

pub(crate) const NODE_SETTINGS_UNREAD: Rule = Rule {
    id: "node-settings-unread",
    summary: "Node settings that cannot be read",
    explanation: "The input takes the kubelet's settings from an address or an object that willjoin was \
        not given, or holds them in a shape that the node may not take either.",
    fix: "pass the file or object that holds the settings, or correct their shape",
};
