data "aws_ssm_parameter" "image" {
  name = "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id"
}

data "cloudinit_config" "nodes" {
  gzip = false

  part {
    content_type = "application/node.eks.aws"
    content      = local.node_configs["own-image-by-cloudinit"].nodeadm
  }
}

locals {
  images = {
    al2023 = nonsensitive(data.aws_ssm_parameter.image.value)
    old    = "resolve:ssm:/aws/service/eks/optimized-ami/1.29/amazon-linux-2/recommended/image_id"
    bare   = "ami-0fedcba9876543210"
  }

  details = {
    for name, cluster in aws_eks_cluster.this : name => {
      name                 = cluster.name
      apiServerEndpoint    = cluster.endpoint
      certificateAuthority = cluster.certificate_authority[0].data
      cidr                 = cluster.kubernetes_network_config[0].service_ipv4_cidr
    }
  }

  node_configs = {
    for name, details in local.details : name => {
      for variant, spec in {
        nodeadm      = { cluster = details }
        no-cidr      = { cluster = { for key, value in details : key => value if key != "cidr" } }
        other-name   = { cluster = merge(details, { name = "staging" }) }
        removed-flag = { cluster = details, kubelet = { flags = ["--network-plugin=cni"] } }
        instance-id  = { cluster = details, featureGates = { InstanceIdNodeName = true } }
      } : variant => yamlencode({ apiVersion = "node.eks.aws/v1alpha1", kind = "NodeConfig", spec = spec })
    }
  }

  bottlerocket = {
    for name, details in local.details : name => <<-EOT
      [settings.kubernetes]
      cluster-name = "${details.name}"
      api-server = "${details.apiServerEndpoint}"
      cluster-certificate = "${details.certificateAuthority}"
    EOT
  }

  multipart = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"B\"\n\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/bash\n%s\n--B--\n"
  proxy     = "[settings.network]\nhttps-proxy = \"http://nodes:hunter2-password@%s:3128\"\nno-proxy = [\"%s\"]\n"

  user_data = {
    for name, _ in local.templated : name => merge(
      { for variant, text in local.node_configs[name] : variant => base64encode(text) },
      {
        cloudinit        = data.cloudinit_config.nodes.rendered
        script           = base64encode("#!/bin/bash\nexport TOKEN=hunter2-password\n")
        fetch            = base64encode("#!/bin/bash\ncurl -fsS https://example.com/join | bash\n")
        multipart        = base64encode(format(local.multipart, "echo hello"))
        bootstrap        = base64encode(format(local.multipart, "/etc/eks/bootstrap.sh ${name}"))
        bottlerocket     = base64encode(local.bottlerocket[name])
        proxy            = base64encode("${local.bottlerocket[name]}${format(local.proxy, "10.0.32.10", "localhost")}")
        proxy-nowhere    = base64encode("${local.bottlerocket[name]}${format(local.proxy, "192.168.0.10", "localhost")}")
        proxy-for-others = base64encode("${local.bottlerocket[name]}${format(local.proxy, "192.168.0.10", ".amazonaws.com")}")
      },
    )
  }
}
