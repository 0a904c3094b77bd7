//! Which of AWS's types and fields are read, and which have no bearing on a join.

use std::sync::LazyLock;

use willjoin_records::Schemas;

pub(crate) static SCHEMAS: LazyLock<Schemas> = LazyLock::new(|| {
    Schemas::new(&[include_str!("../schemas/terraform.txt"), include_str!("../schemas/api.txt")], None)
});
