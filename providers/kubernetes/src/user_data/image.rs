//! What the type or the name of a machine image tells.

use willjoin_model::Version;

const LAST_MINOR_WITH_AL2: u16 = 32;

/// Images that are bootstrapped alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFamily {
    AmazonLinux2,
    AmazonLinux2023,
    Bottlerocket,
    Windows,
}

impl ImageFamily {
    /// Reads a node group's `ami_type`, the name of one of EKS's images, or that of its SSM parameter.
    pub fn of(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let has = |word| name.contains(word);
        let is_for_eks = has("eks");
        if has("bottlerocket") {
            Some(Self::Bottlerocket)
        } else if name.starts_with("windows_") && (is_for_eks || name.ends_with("_x86_64"))
            || has("windows") && is_for_eks
        {
            Some(Self::Windows)
        } else if name.starts_with("al2023_") || is_for_eks && (has("al2023") || has("amazon-linux-2023")) {
            Some(Self::AmazonLinux2023)
        } else {
            let is_named =
                name.starts_with("amazon-eks-") || has("/eks/optimized-ami/") && has("/amazon-linux-2");
            (name.starts_with("al2_") || is_named).then_some(Self::AmazonLinux2)
        }
    }

    /// The kubelet's version, which comes first among the versions in the name of one of EKS's images.
    pub fn version_in(name: &str) -> Option<Version> {
        Self::of(name)?;
        name.split(['/', '-', '_']).filter(|word| word.starts_with("1.")).find_map(Version::parse)
    }

    /// Whether EKS has images of this family for the version. A cluster that names none gets a current one.
    pub fn serves(self, version: Option<Version>) -> bool {
        self != Self::AmazonLinux2 || version.is_some_and(|version| version.minor() <= LAST_MINOR_WITH_AL2)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::AmazonLinux2 => "Amazon Linux 2",
            Self::AmazonLinux2023 => "Amazon Linux 2023",
            Self::Bottlerocket => "Bottlerocket",
            Self::Windows => "Windows",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_names_and_parameters_give_family_and_version() {
        use ImageFamily::*;
        let samples = [
            ("AL2_x86_64_GPU", AmazonLinux2, None),
            ("AL2023_ARM_64_STANDARD", AmazonLinux2023, None),
            ("WINDOWS_CORE_2022_x86_64", Windows, None),
            ("amazon-eks-node-1.29-v20240202", AmazonLinux2, Some("1.29")),
            ("amazon-eks-node-al2023-x86_64-standard-1.33-v*", AmazonLinux2023, Some("1.33")),
            (
                "/aws/service/eks/optimized-ami/1.32/amazon-linux-2/recommended/image_id",
                AmazonLinux2,
                Some("1.32"),
            ),
            ("/aws/service/bottlerocket/aws-k8s-1.31/arm64/1.26.1/image_id", Bottlerocket, Some("1.31")),
            ("Windows_Server-2022-English-Core-EKS_Optimized-1.30-2025.01.15", Windows, Some("1.30")),
        ];
        for (name, family, kubelet) in samples {
            assert_eq!(
                (ImageFamily::of(name), ImageFamily::version_in(name)),
                (Some(family), kubelet.and_then(Version::parse)),
                "{name}"
            );
        }
    }

    #[test]
    fn other_images_tell_nothing() {
        for name in
            ["CUSTOM", "al2023-ami-2023.6-kernel-6.1-x86_64", "golden-1.2", "ubuntu-eks/k8s_1.31/images"]
        {
            assert_eq!((ImageFamily::of(name), ImageFamily::version_in(name)), (None, None), "{name}");
        }
    }
}
