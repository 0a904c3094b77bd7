//! The host names of AWS's services, and the endpoint services that stand in for them.

use willjoin_model::{Name, NamePattern};

/// The account that holds EKS's images, in every region that needs no opt-in.
const IMAGE_ACCOUNT: &str = "602401143452";
/// Stands in an ARN for the account of AWS's that holds the images in any other region.
pub(crate) const OTHER_IMAGE_ACCOUNT: &str = "other";
const IAM_HOST: &str = "iam.amazonaws.com";
const IMAGE_ACCOUNT_REGIONS: [&str; 17] = [
    "ap-northeast-1",
    "ap-northeast-2",
    "ap-northeast-3",
    "ap-south-1",
    "ap-southeast-1",
    "ap-southeast-2",
    "ca-central-1",
    "eu-central-1",
    "eu-north-1",
    "eu-west-1",
    "eu-west-2",
    "eu-west-3",
    "sa-east-1",
    "us-east-1",
    "us-east-2",
    "us-west-1",
    "us-west-2",
];

/// A service that nodes or Karpenter's controller call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Service {
    Ec2,
    EcrApi,
    EcrRegistry,
    Layers,
    Eks,
    Sts,
    PodIdentity,
    Ssm,
    Iam,
    Sqs,
    PublicEcr,
}

impl Service {
    pub(crate) const ALL: [Self; 11] = [
        Self::Ec2,
        Self::EcrApi,
        Self::EcrRegistry,
        Self::Layers,
        Self::Eks,
        Self::Sts,
        Self::PodIdentity,
        Self::Ssm,
        Self::Iam,
        Self::Sqs,
        Self::PublicEcr,
    ];

    pub(crate) fn host(self, region: &str) -> Name {
        let domain = domain(region);
        Name::parse(&match self {
            Self::Ec2 => format!("ec2.{domain}"),
            Self::EcrApi => format!("api.ecr.{domain}"),
            Self::EcrRegistry if IMAGE_ACCOUNT_REGIONS.contains(&region) => {
                format!("{IMAGE_ACCOUNT}.dkr.ecr.{domain}")
            }
            Self::EcrRegistry => format!("*.dkr.ecr.{domain}"),
            Self::Layers => format!("{}.s3.{domain}", layer_bucket(region)),
            Self::Eks => format!("eks.{domain}"),
            Self::Sts => format!("sts.{domain}"),
            Self::PodIdentity => format!("eks-auth.{}", dual_stack_domain(region)),
            Self::Ssm => format!("ssm.{domain}"),
            Self::Iam if is_china(region) => "iam.cn-north-1.amazonaws.com.cn".to_owned(),
            Self::Iam if region.starts_with("us-gov-") => "iam.us-gov.amazonaws.com".to_owned(),
            Self::Iam => IAM_HOST.to_owned(),
            Self::Sqs => format!("sqs.{domain}"),
            Self::PublicEcr => "public.ecr.aws".to_owned(),
        })
    }

    /// Completes "nodes cannot reach".
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Ec2 => "the EC2 API",
            Self::EcrApi | Self::EcrRegistry => "ECR",
            Self::Layers => "image layers in S3",
            Self::Eks => "the EKS API",
            Self::Sts => "STS",
            Self::PodIdentity => "the Pod Identity API",
            Self::Ssm => "the SSM API",
            Self::Iam => "the IAM API",
            Self::Sqs => "SQS",
            Self::PublicEcr => "ECR Public",
        }
    }

    /// The actions that nodes ask of it.
    pub(crate) fn actions(self) -> &'static [&'static str] {
        match self {
            Self::Ec2 => &["ec2:DescribeInstances"],
            Self::EcrApi => &["ecr:GetAuthorizationToken"],
            Self::EcrRegistry => &["ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"],
            Self::Layers => &["s3:GetObject"],
            Self::Eks => &["eks:DescribeCluster"],
            Self::Sts => &["sts:AssumeRoleWithWebIdentity"],
            Self::PodIdentity => &["eks-auth:AssumeRoleForPodIdentity"],
            Self::Ssm => &["ssm:GetParameter"],
            Self::Iam => &["iam:CreateInstanceProfile"],
            Self::Sqs => &["sqs:ReceiveMessage"],
            Self::PublicEcr => &[],
        }
    }

    /// An ARN like those of AWS's own that nodes ask for. `None` when they ask about the user's account.
    pub(crate) fn resource(self, region: &str) -> Option<String> {
        let partition = match region {
            _ if is_china(region) => "aws-cn",
            _ if region.starts_with("us-gov-") => "aws-us-gov",
            _ => "aws",
        };
        match self {
            Self::Layers => Some(format!("arn:{partition}:s3:::{}/layer", layer_bucket(region))),
            Self::EcrRegistry => {
                let account =
                    if IMAGE_ACCOUNT_REGIONS.contains(&region) { IMAGE_ACCOUNT } else { OTHER_IMAGE_ACCOUNT };
                Some(format!("arn:{partition}:ecr:{region}:{account}:repository/amazon-k8s-cni"))
            }
            _ => None,
        }
    }
}

fn layer_bucket(region: &str) -> String {
    format!("prod-{region}-starport-layer-bucket")
}

fn is_china(region: &str) -> bool {
    region.starts_with("cn-")
}

fn root(region: &str) -> &'static str {
    if is_china(region) { "amazonaws.com.cn" } else { "amazonaws.com" }
}

fn domain(region: &str) -> String {
    format!("{region}.{}", root(region))
}

fn dual_stack_domain(region: &str) -> String {
    format!("{region}.api.{}", if is_china(region) { "amazonwebservices.com.cn" } else { "aws" })
}

/// The domain in which a new cluster's API server gets its name.
pub(crate) fn cluster_domain(region: &str, is_ipv6: bool) -> String {
    if is_ipv6 { dual_stack_domain(region) } else { format!("{region}.eks.{}", root(region)) }
}

/// An endpoint service of AWS's own, such as `com.amazonaws.eu-west-1.ecr.api`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct EndpointService {
    /// `None` for IAM, which has one for all.
    pub(crate) region: Option<String>,
    name: String,
}

impl EndpointService {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let rest = text.trim_start_matches("cn.").strip_prefix("com.amazonaws.")?;
        match rest.split_once('.') {
            Some((region, name)) => {
                is_region(region).then(|| Self { region: Some(region.to_owned()), name: name.to_owned() })
            }
            None => (rest == "iam").then(|| Self { region: None, name: rest.to_owned() }),
        }
    }

    /// The one that serves a regional host.
    pub(crate) fn of_host(host: &Name) -> Option<Self> {
        let host = host.to_string();
        if host == IAM_HOST {
            return Self::parse("com.amazonaws.iam");
        }
        let labels: Vec<_> = host.split('.').collect();
        let (before, after) = labels.split_at(labels.iter().rposition(|label| is_region(label))?);
        let name = match (before, after) {
            (_, [_, "amazonaws", "com", ..] | [_, "api", "aws" | "amazonwebservices", ..]) => match before {
                [.., "api", "ecr"] => "ecr.api",
                [.., "dkr", "ecr"] => "ecr.dkr",
                [.., "s3", "dualstack"] => "s3",
                [] | [.., "*"] => return None,
                [.., name] => name,
            },
            _ => return None,
        };
        Some(Self { region: Some((*after.first()?).to_owned()), name: name.to_owned() })
    }

    /// The address group of its public hosts.
    pub(crate) fn group(&self) -> String {
        let region = self.region.iter().map(String::as_str);
        ["com.amazonaws"].into_iter().chain(region).chain([&*self.name]).collect::<Vec<_>>().join(".")
    }

    /// The region to ask [`Service`] about.
    pub(crate) fn home(&self) -> &str {
        self.region.as_deref().unwrap_or("us-east-1")
    }

    /// The services among its hosts that nodes call.
    pub(crate) fn services(&self) -> impl Iterator<Item = Service> {
        Service::ALL
            .into_iter()
            .filter(|service| Self::of_host(&service.host(self.home())).as_ref() == Some(self))
    }

    /// The names that private DNS takes over.
    pub(crate) fn private_names(&self) -> Vec<NamePattern> {
        let (domain, name) = (domain(self.home()), &self.name);
        match &**name {
            "iam" => vec![NamePattern::glob(IAM_HOST)],
            "ecr.api" => vec![NamePattern::glob(&format!("api.ecr.{domain}"))],
            "ecr.dkr" => vec![NamePattern::domain(&format!("dkr.ecr.{domain}"))],
            "s3" => vec![NamePattern::domain(&format!("s3.{domain}"))],
            _ => [domain, dual_stack_domain(self.home())]
                .map(|end| NamePattern::glob(&format!("{name}.{end}")))
                .into(),
        }
    }
}

fn is_region(label: &str) -> bool {
    let words: Vec<_> = label.split('-').collect();
    matches!(words.as_slice(), [area, _, .., number] if area.len() <= 4 && number.parse::<u8>().is_ok())
}

#[cfg(test)]
mod tests {
    use willjoin_model::Holds;

    use super::*;

    #[test]
    fn each_service_is_served_by_the_endpoint_of_its_host() {
        for region in ["eu-west-1", "il-central-1", "us-gov-west-1", "cn-north-1"] {
            // These two have one host for all regions, and an endpoint in few.
            for service in
                Service::ALL.into_iter().filter(|own| !matches!(own, Service::Iam | Service::PublicEcr))
            {
                let host = service.host(region);
                let endpoint = EndpointService::of_host(&host).unwrap();
                assert_eq!(endpoint.services().collect::<Vec<_>>(), [service], "{host}");
                assert!(
                    endpoint.private_names().iter().any(|name| name.holds(&host) == Holds::Yes),
                    "{host}"
                );
                assert_eq!(EndpointService::parse(&endpoint.group()), Some(endpoint));
            }
        }
    }

    #[test]
    fn the_eks_endpoint_does_not_serve_a_cluster() {
        let eks = EndpointService::parse("com.amazonaws.eu-west-1.eks").unwrap();
        for is_ipv6 in [false, true] {
            let cluster = Name::new_under(&cluster_domain("eu-west-1", is_ipv6), "cluster");
            assert!(eks.private_names().iter().all(|name| name.holds(&cluster) == Holds::No));
            assert_eq!(EndpointService::of_host(&cluster), None);
        }
    }

    #[test]
    fn other_hosts_and_services_are_not_aws_s_own() {
        assert_eq!(EndpointService::of_host(&Name::parse("s3.eu-west-1.example.com")), None);
        assert_eq!(EndpointService::parse("com.amazonaws.vpce.eu-west-1.vpce-svc-0123"), None);
    }

    #[test]
    fn the_image_account_is_a_wildcard_in_opt_in_regions() {
        assert!(matches!(Service::EcrRegistry.host("eu-west-1"), Name::Known(_)));
        assert!(matches!(Service::EcrRegistry.host("af-south-1"), Name::Under { .. }));
    }
}
