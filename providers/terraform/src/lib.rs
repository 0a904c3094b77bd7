//! Terraform plans, states and sources as resources with resolved values. It knows no cloud.
