//! What is asked of each service. Lists of the whole region come first, and then what their items name.

mod compute;
mod dns;
mod eks;
mod firewall;
mod iam;
mod keys;
mod launch;
mod network;
mod transit;

use aws_sdk_ec2::types::Filter;
use futures_util::future::{FutureExt, join_all, join3};
use willjoin_aws::observed::{Fields, Wanted, calls};

pub(crate) use self::dns::read_records;
use crate::reader::Reader;

/// EC2 takes no more values in one filter.
const MOST_VALUES: usize = 200;

/// Reads a region's networks and, if asked, its clusters.
pub(crate) async fn read(reader: &Reader<'_>, wanted: &Wanted, with_clusters: bool) {
    let mut lists = vec![
        network::read(reader).boxed_local(),
        transit::read(reader).boxed_local(),
        firewall::read(reader, wanted).boxed_local(),
        dns::read(reader, wanted).boxed_local(),
    ];
    lists.extend(with_clusters.then(|| eks::read(reader).boxed_local()));
    join_all(lists).await;

    let nodes = async {
        compute::read(reader, wanted).await;
        let roles = iam::read(reader, wanted).await;
        join3(
            eks::read_access_entries(reader, &roles),
            launch::read(reader, wanted),
            keys::read(reader, wanted),
        )
        .await;
    };
    let mut named =
        vec![network::read_named(reader, wanted).boxed_local(), dns::read_zones(reader).boxed_local()];
    named.extend(with_clusters.then(|| nodes.boxed_local()));
    join_all(named).await;
}

/// The accounts and regions that a region's networks are joined to.
pub(crate) fn neighbours(reader: &Reader<'_>) -> Vec<(String, String)> {
    let peerings = [
        (calls::PEERINGS, "Status.Code", ["RequesterVpcInfo", "AccepterVpcInfo"]),
        (calls::PEERING_ATTACHMENTS, "State", ["RequesterTgwInfo", "AccepterTgwInfo"]),
    ];
    let mut found = Vec::new();
    for (call, state, ends) in peerings {
        for peering in reader
            .items(call)
            .iter()
            .filter(|peering| peering.is(state, &["active", "available", "modifying"]))
        {
            let ends = ends.iter().map(|end| peering.one(end));
            found.extend(
                ends.filter_map(|end| {
                    Some((end.text("OwnerId")?.to_owned(), end.text("Region")?.to_owned()))
                }),
            );
        }
    }
    let owners = [
        (calls::VPCS, "OwnerId"),
        (calls::TRANSIT_GATEWAYS, "OwnerId"),
        (calls::ATTACHMENTS, "ResourceOwnerId"),
    ];
    found.extend(reader.texts(&owners).into_iter().map(|account| (account, reader.region.clone())));
    found
}

fn filter<'v>(name: &str, values: impl IntoIterator<Item = &'v str>) -> Filter {
    values.into_iter().fold(Filter::builder().name(name), |filter, value| filter.values(value)).build()
}

/// The name at the end of an ARN, or a bare name.
fn name_in(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap_or(arn)
}
