//! The `willjoin` command.

fn main() {}
