//! Remedies in route tables, NAT gateways and endpoints.

use willjoin_records::{Cloud, Code, Fault, Object, Operation, Record, Remedy, body, private_destinations};

use super::{EVERYWHERE, Proposals, command};
use crate::inventory::{EndpointKind, Holder, Inventory, NatPlace, RouteTarget, Subnet};

/// Where a new route leads: the argument that names it, and the object.
type Exit<'a> = (&'static str, Record<'a>);

fn users<'i>(
    inventory: &'i Inventory,
    table: &'i Object<Holder>,
) -> impl Iterator<Item = &'i Object<Subnet>> {
    inventory.subnets.iter().filter(|own| inventory.table_of(own).is_ok_and(|own| own.holder.id == table.id))
}

fn is_public(inventory: &Inventory, subnet: &Object<Subnet>) -> bool {
    matches!(inventory.public_route_of(subnet), Ok(Some(_)))
}

/// A class that lands in a subnet with no way out has more likely selected too much, such as a database's subnets.
fn is_chosen_by_class(fault: &Fault<'_>) -> bool {
    fault.needs.iter().all(|(pool, _)| {
        pool.origin.id.contains("NodeClass/")
            || fault.record_at(&pool.origin).is_some_and(|own| !own.kind().starts_with("aws_"))
    })
}

/// The NAT gateways of a subnet's VPC, those in its zone first.
fn nat_gateways<'a>(fault: &Fault<'a>, inventory: &Inventory, subnet: &Object<Subnet>) -> Vec<Exit<'a>> {
    let placed = inventory.nat_gateways.iter().filter_map(|own| match own.data.place.as_ref().ok()? {
        NatPlace::Subnet(id) => inventory
            .subnets
            .get(id)
            .filter(|home| home.data.vpc == subnet.data.vpc)
            .map(|home| (home.data.zone != subnet.data.zone, own)),
        NatPlace::Region { vpc, .. } => (subnet.data.vpc.as_ref() == Ok(vpc)).then_some((false, own)),
    });
    let mut all: Vec<_> = placed.collect();
    all.sort_by_key(|(is_elsewhere, _)| *is_elsewhere);
    all.into_iter().filter_map(|(_, own)| Some(("nat_gateway_id", fault.record_of(own)?))).collect()
}

/// The transit gateways and peerings of a subnet's VPC.
fn links<'a>(fault: &Fault<'a>, inventory: &Inventory, subnet: &Object<Subnet>) -> Vec<Exit<'a>> {
    let is_own = |vpc| subnet.data.vpc.as_ref() == Ok(vpc);
    let attached = inventory.vpc_attachments().filter(|(.., end)| is_own(&end.vpc));
    // By way of the attachment, the route also waits for it, as EC2 demands.
    let gateways = attached.filter_map(|(own, ..)| Some(("transit_gateway_id", fault.record_of(own)?)));
    let peerings = inventory.peerings.iter().filter(|own| own.data.ends.iter().flatten().any(is_own));
    gateways
        .chain(peerings.filter_map(|own| Some(("vpc_peering_connection_id", fault.record_of(own)?))))
        .collect()
}

pub(super) fn add_route<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let table = fault.causes_in(&inventory.route_tables).find(|own| !own.data.is_implicit)?;
    let (record, subnet) = (fault.record_of(table)?, users(inventory, table).next()?);
    let has_default =
        inventory.routes.below(&table.id).any(|own| own.data.as_ref().is_ok_and(|own| own.is_ipv4_default()));
    let is_public = fault.needs.iter().any(|(_, need)| matches!(&need.to, willjoin_model::Target::Name { public: willjoin_model::PublicAnswer::Addresses(all), .. } if all.iter().all(|own| own.home.is_none())));
    let (prefixes, exits) = match fault.needs.first()? {
        _ if fault.drops_reply => (fault.sources()?, links(fault, inventory, subnet)),
        _ if is_public && !has_default && !is_chosen_by_class(fault) => (
            vec![EVERYWHERE.to_owned()],
            [nat_gateways(fault, inventory, subnet), links(fault, inventory, subnet)].concat(),
        ),
        (_, need) => (private_destinations(need)?, links(fault, inventory, subnet)),
    };
    let id_of = |argument: &'static str| if argument == "transit_gateway_id" { argument } else { "id" };
    if record.reading.is_some() {
        let ((argument, exit), prefix) = (exits.first()?, prefixes.first()?);
        let flags = [
            ("route-table-id", &*table.id),
            ("destination-cidr-block", prefix),
            (&argument.replace('_', "-"), exit.after(id_of(argument)).as_str()?),
        ];
        return command(record, "aws ec2 create-route", &flags);
    }
    let destination = |prefix: &String| {
        let is_it = |own: &&Object<Subnet>| {
            fault.is_from(own)
                && own
                    .data
                    .ipv4
                    .as_ref()
                    .and_then(|own| own.literal())
                    .is_some_and(|own| own.to_string() == *prefix)
        };
        inventory
            .subnets
            .iter()
            .find(is_it)
            .and_then(|own| fault.record_of(own))
            .map_or(Code::from(&**prefix), |own| own.reference("cidr_block"))
    };
    let remedy = |(argument, exit): Exit<'a>| {
        let edit = |(prefix, number): (&String, u32)| match record.writes("route") {
            true => record.append(
                "route",
                Code::Block(
                    body!["cidr_block" => destination(prefix), argument => exit.reference(id_of(argument))],
                ),
            ),
            _ => {
                let purpose =
                    if prefix == EVERYWHERE { "default".to_owned() } else { format!("nodes-{number}") };
                let route = body!["route_table_id" => record.reference("id"), "destination_cidr_block" => destination(prefix), argument => exit.reference(id_of(argument))];
                record.add("aws_route", purpose, route)
            }
        };
        let others = users(inventory, table).filter(|own| !fault.is_from(own)).map(|own| &*own.name);
        Remedy::edit(
            format!("route {} to {}", prefixes.join(" and "), exit.address()),
            prefixes.iter().zip(1..).map(edit),
        )
        .also_routing(others)
    };
    Some(exits.into_iter().map(remedy).collect())
}

/// Moves a subnet from its VPC's main table to one that leads to a NAT gateway.
pub(super) fn associate_table<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let subnet = fault
        .causes_in(&inventory.subnets)
        .find(|own| inventory.table_of(own).is_ok_and(|own| own.link.is_none()))?;
    let record = fault.record_of(subnet).filter(|_| !is_chosen_by_class(fault))?;
    let gateways = nat_gateways(fault, inventory, subnet).into_iter().flat_map(|(_, gateway)| {
        inventory.nat_gateways.iter().filter(move |own| own.origin.id == gateway.origin().id)
    });
    let tables = gateways.flat_map(|gateway| {
        let leads_there = move |route: &crate::inventory::Route| {
            route.is_ipv4_default() && route.target == Ok(RouteTarget::Object(gateway.id.clone()))
        };
        inventory
            .route_tables
            .iter()
            .filter(move |own| inventory.routes.below(&own.id).flat_map(|own| &own.data).any(leads_there))
    });
    if record.reading.is_some() {
        return command(
            record,
            "aws ec2 associate-route-table",
            &[("subnet-id", &subnet.id), ("route-table-id", &{ tables }.next()?.id)],
        );
    }
    let remedy = |table: &Object<Holder>| {
        let ends = body!["subnet_id" => record.reference("id"), "route_table_id" => fault.record_of(table)?.reference("id")];
        Some(Remedy::edit(
            format!("give {} the table {}", subnet.name, table.name),
            [record.add("aws_route_table_association", "routes", ends)],
        ))
    };
    Some(tables.filter_map(remedy).collect())
}

/// A module or eksctl makes the NAT gateway and its route, if it is told to.
pub(super) fn switch_on<'a>(fault: &Fault<'a>, _: &Inventory) -> Proposals<'a> {
    let (table, title) = (
        fault.cause_of_kind("aws_route_table").filter(|_| !is_chosen_by_class(fault))?,
        "switch on the way out of the nodes' subnets",
    );
    let of_eksctl = (r#"(gateway["']?:\s*["']?)Disable"#.to_owned(), "${1}Single".to_owned());
    Some(vec![
        Remedy::edit(title, [table.edit(Operation::Enable(crate::Aws.parts_of(table.kind())))]),
        Remedy::substitute(title, fault.cause()?, [of_eksctl]),
    ])
}

/// A NAT gateway that routes to itself belongs in a public subnet. Moving one replaces it, and keeps its address.
pub(super) fn move_gateway<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let gateway = fault.causes_in(&inventory.nat_gateways).next()?;
    let (record, Ok(NatPlace::Subnet(home))) = (fault.record_of(gateway)?, &gateway.data.place) else {
        return None;
    };
    let home = inventory.subnets.get(home)?;
    let mut public: Vec<_> = inventory
        .subnets
        .iter()
        .filter(|own| own.data.vpc == home.data.vpc && is_public(inventory, own))
        .collect();
    public.sort_by_key(|own| own.data.zone != home.data.zone);
    let remedy = |subnet: &Object<Subnet>| {
        let mut remedy = Remedy::edit(
            format!("put the NAT gateway in {}", subnet.name),
            [record.set("subnet_id", fault.record_of(subnet)?.reference("id"))],
        );
        remedy.effects.extend((!record.is_surely_new()).then(|| "replaces the NAT gateway".to_owned()));
        Some(remedy)
    };
    Some(public.into_iter().filter_map(remedy).collect())
}

/// Ties a gateway endpoint to the nodes' table, or turns an interface endpoint's private DNS on.
pub(super) fn mend_endpoint<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let endpoint = inventory
        .endpoints
        .iter()
        .find(|own| fault.cause().is_some_and(|cause| cause.id == own.origin.id))?;
    let record = fault.record_of(endpoint)?;
    if endpoint.data.kind == Ok(EndpointKind::Interface) {
        let live = command(
            record,
            "aws ec2 modify-vpc-endpoint --private-dns-enabled",
            &[("vpc-endpoint-id", &endpoint.id)],
        );
        return live.or(Some(vec![Remedy::edit(
            "turn the endpoint's private DNS on",
            [record.set("private_dns_enabled", true)],
        )]));
    }
    let table = fault.causes_in(&inventory.route_tables).next()?;
    let live = command(
        record,
        "aws ec2 modify-vpc-endpoint",
        &[("vpc-endpoint-id", &endpoint.id), ("add-route-table-ids", &table.id)],
    );
    let table_id = fault.record_of(table)?.reference("id");
    let edit = match record.writes("route_table_ids") {
        true => record.append("route_table_ids", table_id),
        _ => record.add(
            "aws_vpc_endpoint_route_table_association",
            "nodes",
            body!["vpc_endpoint_id" => record.reference("id"), "route_table_id" => table_id],
        ),
    };
    let others = users(inventory, table).filter(|own| !fault.is_from(own)).map(|own| &*own.name);
    live.or(Some(vec![
        Remedy::edit(format!("tie the endpoint to {}", table.name), [edit]).also_routing(others),
    ]))
}

/// One more turn of the block that makes the other endpoints, or else a block like it.
pub(super) fn add_endpoint<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let service = &**fault.cause().map(|own| &own.id).filter(|own| own.contains("com.amazonaws."))?;
    let (sibling, title) =
        (fault.cause_of_kind("aws_vpc_endpoint")?, format!("add an endpoint for {service}"));
    let place = body!["vpc_id" => sibling.reference("vpc_id"), "service_name" => service];
    let short = service.split_once("amazonaws.")?.1;
    let short =
        short.split_once('.').filter(|(region, _)| region.contains('-')).map_or(short, |(_, own)| own);
    if short == "s3" {
        let table = fault.record_of(fault.causes_in(&inventory.route_tables).next()?)?;
        let gateway =
            body!["vpc_endpoint_type" => "Gateway", "route_table_ids" => vec![table.reference("id")]];
        return Some(vec![Remedy::edit(
            title,
            [sibling.add("aws_vpc_endpoint", short, [place, gateway].concat())],
        )]);
    }
    let mut interface = body![
        "vpc_endpoint_type" => "Interface", "subnet_ids" => sibling.reference("subnet_ids"),
        "security_group_ids" => sibling.reference("security_group_ids"), "private_dns_enabled" => true,
    ];
    // A global service is served from one region, to all the others.
    let is_global = service == "com.amazonaws.iam";
    interface.extend(is_global.then(|| ("service_region", "us-east-1".into())));
    Some(vec![
        Remedy::edit(
            &title,
            (sibling.address().ends_with("\"]") && !is_global).then(|| sibling.append("for_each", short)),
        ),
        Remedy::edit(title, [sibling.add("aws_vpc_endpoint", short, [place, interface].concat())]),
    ])
}
