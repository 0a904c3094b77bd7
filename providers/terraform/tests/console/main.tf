# What the expressions in expressions.txt can refer to: variables, and whatever takes more than one line.

variable "names" {
  type    = list(string)
  default = ["b", 1, true]
}

variable "none" {
  type    = list(string)
  default = []
}

variable "ports" {
  type    = set(number)
  default = ["443", 80, 443]
}

variable "labels" {
  type    = map(string)
  default = { team = "net", cost = 7 }
}

variable "untyped" {
  default = { list = [1, "a"] }
}

variable "pair" {
  type    = tuple([string, number])
  default = [1, "2"]
}

variable "loose" {
  type    = map(any)
  default = { a = [1], b = ["x", "y"] }
}

variable "subnets" {
  type = map(object({
    prefix  = string
    size    = optional(number, 24)
    group   = optional(string)
    options = optional(object({ private = optional(bool, true), zones = optional(set(string), ["2", "1"]) }), {})
    routes  = optional(list(object({ name = string, hop = optional(string, "None") })), [])
  }))
  default = {
    aks  = { prefix = "10.0.0.0/22", size = "22", routes = [{ name = "a" }, { name = "b", hop = null }] }
    data = { prefix = "10.0.4.0/24", group = "closed", options = { private = "false" }, ignored = true }
  }
}

locals {
  greeting = "hello $${name}"

  plain = <<EOT
  one
    two "quoted" \n $${x} %%{y}
EOT

  indented = <<-EOT
    one

      two ${var.labels.team}
    ${var.labels.cost} three
  EOT

  starts_with_interpolation = <<-EOT
    one
${var.labels.team}
  EOT

  only_interpolation = <<-EOT
    ${var.labels.cost}
  EOT

  stripped_loop = <<-EOT
    servers:
    %{for name in var.names~}
      - ${name}
    %{endfor~}
    done
  EOT

  stripped_both_sides = <<-EOT
    start
    %{~if length(var.names) > 0~}
    yes
    %{~else~}
    no
    %{~endif~}
    end
  EOT

  empty = <<-EOT
  EOT

  nested = <<-OUTER
    a
    ${indent(2, <<-INNER
      b
      c
    INNER
)}
  OUTER

  yaml = <<-EOT
    base: &base
      port: 443
      hosts: [a, "b"]
    copy: *base
    text: |
      two
      lines
    nothing: ~
    quoted: "true"
    float: 1.5
    cidr: 10.0.0.0/8
  EOT
}
