locals {
  system     = var.with.pools["system"]
  subnet_ids = { for key, subnet in azurerm_subnet.this : key => subnet.id if !var.with.own_vnet }
  scopes = merge(
    { group = azurerm_resource_group.this.id, spoke = azurerm_virtual_network.this["spoke"].id },
    { for key, subnet in azurerm_subnet.this : key => subnet.id },
    { for key, zone in azurerm_private_dns_zone.this : "zone" => zone.id if key == "aks" },
  )
  public_ranges = merge(
    { for key, ip in azurerm_public_ip.this : key => format("%s/32", ip.ip_address) },
    { for prefix in azurerm_public_ip_prefix.this : "prefix" => prefix.ip_prefix },
  )
}

resource "azurerm_user_assigned_identity" "this" {
  name                = "id-aks"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_role_assignment" "this" {
  for_each             = toset(var.with.roles)
  scope                = local.scopes[each.key]
  role_definition_name = lookup({ group = "Contributor", zone = "Private DNS Zone Contributor" }, each.key, "Network Contributor")
  principal_id         = azurerm_user_assigned_identity.this.principal_id
}

resource "azurerm_container_registry" "this" {
  count               = var.with.registry == null ? 0 : 1
  name                = "acr${substr(md5(var.name), 0, 8)}"
  location            = local.location
  resource_group_name = local.group
  sku                 = var.with.registry.sku
}

resource "azurerm_container_registry_cache_rule" "this" {
  count                 = try(var.with.registry.cache_rule, false) ? 1 : 0
  name                  = "aks-managed-mcr"
  container_registry_id = azurerm_container_registry.this[0].id
  source_repo           = "mcr.microsoft.com/*"
  target_repo           = "aks-managed-repository/*"
}

resource "azurerm_private_endpoint" "registry" {
  count               = try(var.with.registry.endpoint, false) ? 1 : 0
  name                = "pe-registry"
  location            = local.location
  resource_group_name = local.group
  subnet_id           = azurerm_subnet.this["links"].id

  private_service_connection {
    name                           = "registry"
    is_manual_connection           = false
    private_connection_resource_id = azurerm_container_registry.this[0].id
    subresource_names              = ["registry"]
  }

  dynamic "private_dns_zone_group" {
    for_each = [for key, zone in azurerm_private_dns_zone.this : zone.id if key == "registry"]
    content {
      name                 = "default"
      private_dns_zone_ids = [private_dns_zone_group.value]
    }
  }
}

resource "azurerm_kubernetes_cluster" "this" {
  count                   = var.with.cluster ? (var.with.twin ? 2 : 1) : 0
  name                    = "${var.name}${count.index == 0 ? "" : "-twin"}"
  location                = local.location
  resource_group_name     = local.group
  dns_prefix              = "aks"
  kubernetes_version      = var.with.version
  azure_policy_enabled    = var.with.policy_add_on
  node_os_upgrade_channel = var.with.os_channel

  private_cluster_enabled             = var.with.private
  private_cluster_public_fqdn_enabled = var.with.public_fqdn
  private_dns_zone_id                 = contains(keys(var.with.zones), "aks") ? azurerm_private_dns_zone.this["aks"].id : var.with.zone

  default_node_pool {
    name                     = "system"
    vm_size                  = local.system.size
    node_count               = local.system.count
    auto_scaling_enabled     = local.system.max_count != null
    min_count                = local.system.max_count == null ? null : local.system.count
    max_count                = local.system.max_count
    max_pods                 = local.system.max_pods
    orchestrator_version     = local.system.version
    vnet_subnet_id           = lookup(local.subnet_ids, local.system.subnet, null)
    pod_subnet_id            = local.system.pod_subnet == null ? null : local.subnet_ids[local.system.pod_subnet]
    node_public_ip_enabled   = local.system.public_ips
    node_public_ip_prefix_id = local.system.public_ips ? azurerm_public_ip_prefix.this[0].id : null

    dynamic "upgrade_settings" {
      for_each = local.system.surge[*]
      content {
        max_surge = upgrade_settings.value
      }
    }

    dynamic "node_network_profile" {
      for_each = local.system.in_asg ? [1] : []
      content {
        application_security_group_ids = azurerm_application_security_group.this[*].id
      }
    }
  }

  identity {
    type         = var.with.system_identity ? "SystemAssigned" : "UserAssigned"
    identity_ids = var.with.system_identity ? null : [azurerm_user_assigned_identity.this.id]
  }

  network_profile {
    network_plugin      = var.with.plugin == "overlay" ? "azure" : var.with.plugin
    network_plugin_mode = var.with.plugin == "overlay" ? "overlay" : null
    outbound_type       = var.with.outbound
    service_cidr        = var.with.service_cidr == "" ? null : var.with.service_cidr
    dns_service_ip      = var.with.service_cidr == "" ? null : coalesce(var.with.dns_ip, cidrhost(var.with.service_cidr, 10))
    pod_cidr            = var.with.pod_cidr
  }

  dynamic "api_server_access_profile" {
    for_each = var.with.integrated || var.with.authorized != null ? [1] : []
    content {
      authorized_ip_ranges                = var.with.authorized == null ? null : [for range in var.with.authorized : lookup(local.public_ranges, range, range)]
      virtual_network_integration_enabled = var.with.integrated
      subnet_id                           = var.with.integrated ? azurerm_subnet.this["api"].id : null
    }
  }

  dynamic "bootstrap_profile" {
    for_each = var.with.cache ? [1] : []
    content {
      artifact_source       = "Cache"
      container_registry_id = one(azurerm_container_registry.this[*].id)
    }
  }

  dynamic "http_proxy_config" {
    for_each = var.with.proxy[*]
    iterator = proxy
    content {
      http_proxy = "${proxy.value.scheme}${lookup(local.servers, proxy.value.host, proxy.value.host)}:3128/"
      no_proxy   = proxy.value.no_proxy
    }
  }
}

resource "azurerm_kubernetes_cluster_node_pool" "this" {
  for_each              = { for name, pool in var.with.pools : name => pool if name != "system" }
  name                  = each.key
  kubernetes_cluster_id = azurerm_kubernetes_cluster.this[0].id
  vm_size               = each.value.size
  os_type               = each.value.os
  node_count            = each.value.count
  max_pods              = each.value.max_pods
  orchestrator_version  = each.value.version
  vnet_subnet_id        = lookup(local.subnet_ids, each.value.subnet, null)
  node_labels           = each.value.labels
  node_taints           = each.value.taints

  dynamic "kubelet_config" {
    for_each = each.value.image_gc == null ? [] : [each.value.image_gc]
    content {
      image_gc_low_threshold  = kubelet_config.value[0]
      image_gc_high_threshold = kubelet_config.value[1]
    }
  }
}
