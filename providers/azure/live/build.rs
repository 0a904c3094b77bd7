//! Empty: it exists so that the build dependency in `Cargo.toml` takes effect.

fn main() {}
