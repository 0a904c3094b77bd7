//! The faults of inputs and of the configuration.

willjoin_model::rules! {
    pub(crate) const;

    INPUT_INCOMPLETE: "input-incomplete",
    "A plan is partial, or its sources are missing or have changed",
    "A plan's JSON does not say how new objects refer to each other, so willjoin reads that from \
    the .tf files. Sources that disagree with the plan, or were edited after it, are not used. Whatever \
    depends on them is reported as unknown.",
    "plan again, and give the saved plan or --source-dir";

    EXPIRED: "policy-entry-expired",
    "A waiver or an assumption is past its last day",
    "It no longer counts, so what it covered is reported again.",
    "mend what it covered and delete it, or review it and set a new date";

    UNUSED: "policy-entry-unused",
    "A waiver or an assumption played no part in this run",
    "What it was for has been mended or renamed, or its pattern is wrong. Left in place, it may hide a later \
    fault. Entries of a central file are not reported, since they serve other repositories too.",
    "delete it, or correct its pattern";

    FORBIDDEN: "policy-entry-forbidden",
    "A local file relaxes a policy that forbids that",
    "A central file sets forbid_local_waivers, so local waivers, assumptions and lowered severities are ignored.",
    "ask the owners of the central file to take the entry";
}
