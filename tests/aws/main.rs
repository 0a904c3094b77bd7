//! AWS and EKS, through the real binary.

#![cfg(test)]

mod network;
mod nodes;
mod scenarios;
mod state;
#[path = "../support/mod.rs"]
mod support;
