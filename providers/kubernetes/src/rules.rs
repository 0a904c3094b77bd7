//! The kinds of fault that this crate finds.

willjoin_model::rules! {
    pub const;

    KUBELET_FLAG_UNKNOWN: "kubelet-flag-unknown",
    "A flag that this kubelet does not have",
    "The kubelet exits on a flag that it does not know, whatever the value, and names only \
    the first. A flag is unknown when it has been removed, has not been added yet, is misspelt, or \
    belongs to the other operating system's build.",
    "remove the flag, or set the configuration field that replaced it";

    KUBELET_ARGUMENT_MALFORMED: "kubelet-argument-malformed",
    "A command line that the kubelet cannot parse",
    "The kubelet exits on a value of the wrong type, a bare word, an empty argument, a \
    switch whose value follows a space, and a long flag with one dash.",
    "write each flag as --name=value, with a value of the flag's type";

    KUBELET_CONFIG_MALFORMED: "kubelet-config-malformed",
    "A configuration file that the kubelet cannot load",
    "The kubelet exits when its file is empty, lacks the right kind or apiVersion, or gives \
    a field a value of the wrong type, such as a number in quotes.",
    "give the field a value of the type that the KubeletConfiguration reference names";

    KUBELET_FIELD_IGNORED: "kubelet-field-ignored",
    "A configuration field that has no effect",
    "The kubelet logs a line and starts without a field that is misspelt, too new or \
    repeated. OpenShift does not apply a KubeletConfig that sets a field which its operator owns. \
    Nodes join, so this is a warning.",
    "correct the field's name, or remove it";

    KUBELET_SETTING_INVALID: "kubelet-setting-invalid",
    "A value, or a pair of values, that the kubelet refuses",
    "The kubelet validates its file and flags together, with defaults filled in, so one \
    value can be refused because of another that nobody wrote: a high image threshold of 70 is below \
    the default low threshold of 80.",
    "change the value, or set the other setting to suit it";

    KUBELET_SETTING_EXPIRES: "kubelet-setting-expires",
    "A setting that works now and stops a later kubelet",
    "Flags and feature gates are removed some releases after they stop mattering, and the \
    upgraded kubelet then exits. This is a warning when the very next minor version refuses the \
    setting, and otherwise a note.",
    "remove or replace the setting before that upgrade";

    KUBELET_VERSION_UNKNOWN: "kubelet-version-unknown",
    "A setting whose fate depends on a version that is not known",
    "Either nothing says which Kubernetes version will run and only some versions accept \
    the setting, or the version lies outside willjoin's tables and may have names that they lack.",
    "pass --kubernetes-version";

    FEATURE_GATE_UNKNOWN: "feature-gate-unknown",
    "A feature gate that this kubelet does not have",
    "The kubelet exits on a gate that it does not know, whether it is set to true or false. \
    Names are case-sensitive, and a gate is removed some releases after it graduates. OpenShift's \
    Linux kubelet only logs such a gate.",
    "remove the gate";

    FEATURE_GATE_LOCKED: "feature-gate-locked",
    "A feature gate set against its lock",
    "Once a feature is generally available or withdrawn, its gate is usually locked, and \
    the kubelet exits if it is given the other value.",
    "remove the gate";

    FEATURE_GATE_REQUIRED: "feature-gate-required",
    "A setting whose feature gate is off",
    "The kubelet exits when a flag or field is used while its gate is off. A gate's default \
    can change in an upgrade, as DynamicKubeletConfig's did in 1.22. From 1.35 it also exits when a \
    gate is on and one that it depends on is off.",
    "remove the setting, or turn its gate on";

    NODE_LABEL_REFUSED: "node-label-refused",
    "A label that a node may not give itself",
    "The kubelet exits on a label under kubernetes.io or k8s.io, such as \
    node-role.kubernetes.io/worker, unless it is one of the few that describe the machine. A \
    malformed label stops the kubelet from 1.25, and before that stops its registration.",
    "use a prefix of your own or node.kubernetes.io/, or label the node after it joins";

    NODE_TAINT_INVALID: "node-taint-invalid",
    "A taint that the kubelet cannot register",
    "A taint needs a valid key and value and one of the three effects, spelt exactly. \
    Otherwise the kubelet exits, or the API server refuses its node.",
    "write it as key=value:NoSchedule, with that effect, PreferNoSchedule or NoExecute";

    LINUX_SETTING_ON_WINDOWS: "linux-setting-on-windows",
    "A Linux-only setting on a Windows node",
    "Up to 1.30 a Windows kubelet exits if cgroupsPerQOS is true or enforceNodeAllocatable \
    is not empty. Later ones ignore both, which is a warning.",
    "set cgroupsPerQOS to false and enforceNodeAllocatable to []";

    CGROUP_V1_REFUSED: "cgroup-v1-refused",
    "A kubelet that refuses its host's cgroup v1",
    "With failCgroupV1, which is the default from 1.35, the kubelet exits on a host that \
    uses cgroup v1. It is reported only when the input shows such a host.",
    "move the host to cgroup v2, or set failCgroupV1 to false";

    SWAP_REFUSED: "swap-refused",
    "Swap on a host whose kubelet may refuse it",
    "The kubelet exits on a host with swap unless failSwapOn is false. This is a warning, \
    since a file on the node's image may set that.",
    "leave swap off, or set failSwapOn to false";

    IN_TREE_CLOUD_PROVIDER: "in-tree-cloud-provider",
    "A cloud provider that is no longer built into the kubelet",
    "OpenStack's was removed in 1.26 and AWS's in 1.27. The others were turned off in 1.29 \
    and removed in 1.31. The kubelet exits when told to use one.",
    "set --cloud-provider=external and run the cloud's controller manager";

    NODE_SETTINGS_UNREAD: "node-settings-unread",
    "Node settings that cannot be read",
    "The input takes the kubelet's settings from an address or an object that willjoin was \
    not given, or holds them in a shape that the node may not take either.",
    "pass the file or object that holds the settings, or correct their shape";

    USER_DATA_REFUSED: "user-data-refused",
        "User data that the node's own parser refuses",
        "nodeadm and Karpenter read MIME strictly: each part needs a blank line after its headers, and a boundary \
         after its content. A NodeConfig must be YAML, and Bottlerocket's settings TOML, with every value of the right \
         type. One fault loses all of the user data. A setting that willjoin does not know is a warning.",
        "correct the line that the finding names";
    USER_DATA_UNFIT: "eks-user-data-unfit",
    "User data is not in the form that the image or the node group takes",
    "Amazon Linux 2023 takes a NodeConfig and has no working bootstrap.sh, Amazon Linux 2 the reverse, and \
    Bottlerocket takes TOML. Where EKS adds its own user data to Amazon Linux, yours must be MIME multipart.",
    "write the user data for the image's family";

    BOOTSTRAP_INCOMPLETE: "eks-bootstrap-incomplete",
    "User data does not join the node to this cluster",
    "EKS adds no user data to self-managed nodes, nor to a managed group whose template names an image. A \
    NodeConfig then needs the cluster's name, endpoint, certificate authority and service range, and Bottlerocket \
    the first three.",
    "pass the cluster's details by reference; in terraform-aws-modules/eks, set enable_bootstrap_user_data = true";

    BOOTSTRAP_REPEATED: "eks-bootstrap-repeated",
    "User data bootstraps a node that EKS bootstraps too",
    "Unless the template names an image, EKS adds its own bootstrap. The second run overwrites the settings of the \
    first, and can disturb the network interfaces of a node that has already joined.",
    "remove the call, or name an image in the launch template";
    PAUSE_IMAGE_HIDDEN: "pause-image-hidden",
        "User data hides the pause image that is cached in containerd's store",
        "On Amazon Linux 2023 the pause image is localhost/kubernetes/pause, which no registry has. Once /var/lib/containerd \
         is deleted or has a new disk mounted over it, no pod starts. It is a warning when the disk may hold images already.",
        "copy the store to the new disk first, or run: ctr --namespace k8s.io image import /etc/eks/pause.tar";
    KERNEL_PARAMETER_REFUSED: "kernel-parameter-refused",
        "A kernel parameter that a kubelet with protectKernelDefaults refuses",
        "EKS's images turn protectKernelDefaults on. The kubelet then exits unless vm.overcommit_memory, vm.panic_on_oom, \
         kernel.panic, kernel.panic_on_oops and the two kernel.keys limits have its own values. A value that takes effect \
         only at the next boot, after the join or in a branch is a warning.",
        "leave the parameter as the image sets it, or set protectKernelDefaults to false";
    HOST_ROUTE_MISSING: "host-route-missing",
    "A host with no working route to something it needs",
    "The host's own route table has no route for the address, or its best route discards \
    the packet or names a gateway outside the host's subnets. Windows on AWS reaches instance \
    metadata only by a route of its own, and not by the default route.",
    "add a route for the address through the gateway of the node's subnet";

    BRIDGE_RANGE_CAPTURES_TRAFFIC: "bridge-range-captures-traffic",
    "A local bridge whose range holds an address that the node needs",
    "The range of Docker's bridge, or of a CNI bridge, becomes a route on the host. Packets \
    for any address in it go to the bridge and never leave, unless a more specific route covers the \
    address.",
    "give the bridge a range that the network does not use";

    HOST_FIREWALL_DROPS: "host-firewall-drops",
    "An iptables rule that drops the node's own traffic",
    "The host's own requests pass the OUTPUT chain, in order. A DROP or REJECT there, with \
    no earlier ACCEPT and no exception for root, cuts the node off. The same rule on FORWARD affects \
    only pods.",
    "move the rule to FORWARD, or spare root with: -m owner ! --uid-owner 0";

    PROXY_HIDES_METADATA: "proxy-hides-metadata",
    "Requests for instance metadata sent to a proxy",
    "The EKS bootstrap script reads instance metadata with curl, which sends it to \
    http_proxy unless no_proxy names the address. A proxy cannot answer for this instance. It is a \
    warning where only some versions of the client are affected.",
    "add 169.254.169.254 to no_proxy and NO_PROXY";

    PRIVATE_API_SERVER_PROXIED: "private-api-server-proxied",
    "Requests for a private API server sent to a proxy",
    "The kubelet and kubeadm send their requests to HTTPS_PROXY unless NO_PROXY covers the \
    server; a range there never matches a name. Some proxies can reach private addresses, so this is \
    a warning.",
    "add the API server's name or address to NO_PROXY";

    VERSION_SKEW: "version-skew",
    "A kubelet too old or too new for its control plane",
    "A kubelet may be three minor versions older than the API server, or two if it is below \
    1.25, and never newer. Kubernetes does not enforce this, so it is a warning unless the cloud \
    refuses it.",
    "upgrade the control plane first, and the nodes before they fall too far behind";

    MINOR_VERSION_SKIPPED: "minor-version-skipped",
    "A control plane upgrade that skips a minor version",
    "A control plane moves up one minor version at a time, and never down.",
    "upgrade one minor version at a time";

    KNOWN_UPGRADE_DEFECT: "known-upgrade-defect",
    "An upgrade that a vendor is known to have got wrong",
    "The setting at fault exists only on the node, where no plan shows it, and the vendor \
    may have mended its images since. So this is a warning, from a dated table.",
    "try the upgrade on one small pool first";

    METADATA_ROUTE_LOST_AT_REBOOT: "metadata-route-lost-at-reboot",
    "Windows nodes on AWS that lose instance metadata at a reboot",
    "EC2Launch v2 deletes and adds the route to 169.254.169.254 at each boot. Once \
    OpenShift's overlay has moved the address to a Hyper-V adapter, the route does not come back, \
    and the node's daemon never starts the kubelet. A route listed as persistent does not prevent \
    this. It is an error with Windows Machine Config Operator 7 to 10.16 on an image with that \
    agent, and a warning where the evidence is weaker.",
    "upgrade the operator to 10.19 or later; until then, after each reboot run: route add \
    169.254.169.254 mask 255.255.255.255 GATEWAY";

    METADATA_TOKEN_REQUIRED: "metadata-token-required",
    "Windows nodes that cannot use the metadata service they are given",
    "The Windows Machine Config Operator reads the node's name from instance metadata \
    without a session token, so it fails where only IMDSv2 is allowed.",
    "set metadataServiceOptions.authentication to Optional";

    REBUILD_LOOP: "rebuild-loop",
    "A health check that may rebuild nodes over and over",
    "A security agent can stall the kubelet for minutes. A machine health check that waits \
    five minutes or less for a silent node then destroys it, with its logs, and the replacement runs \
    the same agent. The agents are a common cause and not a certain one, so this is a warning.",
    "raise the Ready=Unknown timeout, limit how many machines may be rebuilt at once, and ship node \
    logs elsewhere; pause the check while you investigate";

    HEALTH_CHECK_INVALID: "health-check-invalid",
    "A machine health check that its API refuses",
    "A condition's status must be text, so False needs quotes, and a start-up timeout must \
    be 0 or at least 30 seconds. Nodes join without the check, so this is a warning.",
    "quote the status, and give the timeout 30s or more";

    INSTALLATION_REFUSED: "openshift-network-refused",
    "An OpenShift installer refuses the cluster's ranges or subnets",
    "The machine, pod, service and join ranges must be disjoint, and the subnets must lie in the \
    machine range. On AWS the VPC needs both DNS settings, and each zone one private subnet and, for a \
    public cluster, one public. ARO needs two subnets of /27 or larger, with security groups only if \
    they are declared preconfigured.",
    "change the range or the subnet that the finding names";

    INSTALLATION_SUBNET_UNREAD: "cluster-subnet-not-read",
    "A cluster names a subnet that the inputs do not hold",
    "An install-config, a Cluster API cluster, or a ROSA or ARO resource is checked in the subnets \
    that it names. Without them its network cannot be simulated.",
    "add the plan or state that manages the subnet to the inputs";

    INSTALLATION_ZONE_UNSEEN: "cluster-zone-not-resolved",
    "The nodes' DNS servers do not see the private zone that the installer makes",
    "OpenShift nodes find their API server and Ignition configuration by a name in a private \
    zone, which is attached to the nodes' network only. A DNS server in another network does not see it.",
    "forward the cluster's domain to the resolver of the nodes' network, or use that resolver";

    PROXY_NOT_READ: "cluster-proxy-not-read",
    "A cluster's traffic goes through a proxy whose rules cannot be read",
    "The way to the proxy is simulated, and so is the way to each host that noProxy sends around \
    it. What the proxy itself lets through is in no input.",
    "check that the proxy allows the hosts that the installer documents";

    NOT_MODELLED: "cluster-kind-not-modelled",
    "A plan makes or changes a cluster or nodes of a kind that willjoin does not model",
    "willjoin checks AKS, EKS, ROSA and ARO as their own Terraform resources describe them. It does not check other \
    vendors' clusters, those inside a CloudFormation or ARM template, or nodes that Cluster API or `kubeadm join` adds. A \
    template that the plan does not show may hold a cluster too.",
    "check these nodes by other means; for an AWS or Azure subnet, --platform tries a cluster in it";

    VERSION_OUT_OF_SUPPORT: "version-out-of-support",
    "A cluster is to be made at, or moved to, a version that its service has retired",
    "Past the last month of extended or long-term support this is an error, and past standard support a warning. \
    A version that is newer than willjoin's calendar gives a note. Where Azure was asked which versions the region \
    offers, its answer counts instead. A version that the plan leaves unchanged is no fault.",
    "choose a version that is in standard support";
}
