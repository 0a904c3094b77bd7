//! Finding the sources, and refusing those that are not the plan's.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use willjoin_records::Source;
use willjoin_terraform::{Document, Error, Sources, show_saved_plan};

use crate::support::{INCIDENT, case, constructs, copy_of, edit, get, plan_json, with_sources};

const ASSOCIATION: &str = r#"module.network["west"].azurerm_subnet_route_table_association.this["aks"]"#;
const SUBNET: &str = r#"<module.network["west"].azurerm_subnet.this["aks"].id>"#;

fn everything(document: &Document) -> Vec<String> {
    let attributes = document
        .resources()
        .flat_map(|resource| resource.changed().into_iter().map(move |name| (resource, name)));
    attributes.map(|(resource, name)| get(document, resource.address(), &name)).collect()
}

fn only_remark(document: &Document) -> String {
    let [remark] = document.remarks().try_into().unwrap();
    remark.message
}

#[test]
fn a_saved_plan_holds_its_own_sources() {
    let name = "azure-nested-modules-isolated-by-default";
    let bytes = fs::read(case(name).join("plan.tfplan")).unwrap();
    let sources = Sources::SavedPlan { bytes: &bytes, directory: Path::new("./infra") };
    let saved = Document::parse("plan.json", plan_json(name), sources).unwrap();
    assert_eq!(saved.remarks(), []);
    assert_eq!(everything(&saved), everything(&with_sources(case(name))));
    let network = saved.resource("module.retail.module.network.azurerm_virtual_network.this").unwrap();
    assert_eq!(&*network.origin().location.unwrap().file, "infra/modules/landing-zone/network/main.tf");

    let cut = Sources::SavedPlan { bytes: &bytes[..bytes.len() / 2], directory: Path::new("") };
    assert!(matches!(Document::parse("plan.json", plan_json(name), cut), Err(Error::Archive)));
}

#[test]
fn a_directory_must_exist_but_may_be_empty() {
    let empty = TempDir::new().unwrap();
    let parse =
        |directory: &Path| Document::parse("plan.json", plan_json(INCIDENT), Sources::Directory(directory));
    assert_eq!(parse(empty.path()).unwrap().remarks(), []);
    assert!(matches!(parse(&empty.path().join("absent")), Err(Error::SourceDirectory { .. })));
}

#[test]
fn files_as_people_save_them_read_alike() {
    let expected = everything(&with_sources(constructs()));
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| {
            format!("\u{feff}{text}")
                .replace('\n', "\r\n")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    for encode in encodings {
        let copy = copy_of(&constructs());
        for file in
            ["main.tf", "generated.tf.json", "modules/network/main.tf"].map(|file| copy.path().join(file))
        {
            fs::write(&file, encode(&fs::read_to_string(&file).unwrap())).unwrap();
        }
        assert_eq!(everything(&with_sources(&copy)), expected);
    }
}

#[test]
fn sources_that_have_changed_are_not_used() {
    for (file, old, new, subject) in [
        ("main.tf", r#""lost-list""#, r#""renamed""#, "azurerm_virtual_network.lost_list"),
        ("main.tf", "this[1].ip_address]", "this[0].ip_address]", "azurerm_virtual_network.lost_list"),
        ("main.tf", r#""terraform_data" "secret""#, r#""terraform_data" "other""#, "terraform_data.other"),
        ("main.tf", "${local.addresses[0]}/32", "${local.addresses[1]}/32", "azurerm_route_table.reordered"),
        ("main.tf", "theirs = module.left.own", "theirs = 1", "module.right"),
        ("main.tf", "./modules/network", "./modules/other", "module.network"),
        (
            "modules/network/main.tf",
            "  resource_group_name  = \"rg\"\n",
            "",
            "module.network.azurerm_subnet.this",
        ),
        ("modules/pair/main.tf", "terraform_data.this.id", "var.theirs", "module.left.output.own"),
    ] {
        let copy = copy_of(&constructs());
        edit(&copy, file, old, new);
        let document = with_sources(&copy);
        assert!(
            only_remark(&document).starts_with(&format!("the sources differ from plan.json at {subject},")),
            "{new}"
        );
        assert_eq!(get(&document, ASSOCIATION, "subnet_id"), "?");
    }
}

#[test]
fn comments_layout_and_spelling_are_no_change() {
    let copy = copy_of(&constructs());
    edit(&copy, "main.tf", "resource \"", "# A note.\n\nresource   \"");
    edit(&copy, "main.tf", "azurerm_public_ip.this[1]", "resource.azurerm_public_ip.this.1");
    assert_eq!(everything(&with_sources(&copy)), everything(&with_sources(constructs())));
}

#[test]
fn an_expression_that_does_not_parse_costs_only_itself() {
    let copy = copy_of(&constructs());
    let draft = "locals {\n  password = = \"canary\"\n}\n";
    fs::write(copy.path().join("modules/network/draft.tf"), draft).unwrap();
    let document = with_sources(&copy);
    assert!(only_remark(&document).contains("draft.tf") && !only_remark(&document).contains("canary"));
    assert_eq!(document.remarks()[0].location.as_ref().unwrap().line, 2);
    assert_eq!(get(&document, ASSOCIATION, "subnet_id"), SUBNET);
}

#[test]
fn a_file_whose_blocks_do_not_parse_costs_only_its_module() {
    let copy = copy_of(&constructs());
    fs::write(copy.path().join("modules/network/draft.tf"), "\n} \"canary\"\n").unwrap();
    let document = with_sources(&copy);
    assert!(
        only_remark(&document).contains("draft.tf does not parse")
            && !only_remark(&document).contains("canary")
    );
    assert_eq!(get(&document, ASSOCIATION, "subnet_id"), "?");
    assert!(get(&document, "azurerm_virtual_network.lost_list", "dns_servers").starts_with("[10.0.0.4, <"));
}

#[test]
fn a_downloaded_module_is_found_through_the_manifest() {
    let copy = copy_of(&constructs());
    edit(&copy, "main.tf", "./modules/network", "acme/network/azurerm");
    edit(&copy, "plan.json", "./modules/network", "acme/network/azurerm");
    assert!(only_remark(&with_sources(&copy)).starts_with("the sources of module.network are missing"));

    let installed = copy.path().join(".terraform/modules");
    fs::create_dir_all(&installed).unwrap();
    fs::rename(copy.path().join("modules/network"), installed.join("network")).unwrap();
    let manifest =
        r#"{"Modules": [{"Key": "", "Dir": "."}, {"Key": "network", "Dir": ".terraform/modules/network"}]}"#;
    fs::write(installed.join("modules.json"), manifest).unwrap();

    let document = with_sources(&copy);
    assert_eq!(get(&document, ASSOCIATION, "subnet_id"), SUBNET);
    let origin = document.resource(ASSOCIATION).unwrap().origin();
    assert!(origin.location.unwrap().file.ends_with("/.terraform/modules/network/main.tf"));
    assert_eq!(origin.module_call.unwrap().excerpt.as_deref(), Some(r#"module "network" {"#));
}

#[test]
fn a_tofu_file_replaces_its_namesake_for_opentofu_only() {
    let copy = copy_of(&constructs());
    let module = copy.path().join("modules/network");
    let text = fs::read_to_string(module.join("main.tf")).unwrap();
    fs::write(
        module.join("main.tofu"),
        text.replace("[each.key].id", "[replace(each.key, \"aks\", \"data\")].id"),
    )
    .unwrap();
    assert_eq!(get(&with_sources(&copy), ASSOCIATION, "subnet_id"), SUBNET);

    edit(&copy, "plan.json", "registry.terraform.io", "registry.opentofu.org");
    assert_eq!(get(&with_sources(&copy), ASSOCIATION, "subnet_id"), SUBNET.replace("aks", "data"));
}

/// With or without Terraform on the PATH, there is no plan at this path for it to show.
#[test]
fn a_saved_plan_that_cannot_be_shown_says_what_to_run() {
    let bytes = fs::read(case(INCIDENT).join("plan.tfplan")).unwrap();
    let error = show_saved_plan(&TempDir::new().unwrap().path().join("plan.tfplan"), &bytes).unwrap_err();
    assert!(error.to_string().contains("`terraform show -json`"), "{error}");
}

#[test]
fn opentofus_ephemeral_resources_are_passed_over() {
    let copy = copy_of(&constructs());
    fs::write(copy.path().join("key.tf"), "ephemeral \"x_y\" \"z\" {}\n").unwrap();
    let listed = r#"{"address":"ephemeral.x_y.z","mode":"ephemeral","type":"x_y","name":"z""#;
    let changes = r#""resource_changes":["#;
    edit(&copy, "plan.json", changes, &format!(r#"{changes}{listed},"change":{{"actions":["open"]}}}},"#));
    let first = r#"{"address":"azurerm_lb.dynamic_from_json","mode":"managed","type":"azurerm_lb","name":"dynamic_from_json","provider_config_key""#;
    edit(&copy, "plan.json", first, &format!("{listed}}},{first}"));

    let document = with_sources(&copy);
    assert_eq!(document.remarks(), []);
    assert!(document.resource("ephemeral.x_y.z").is_none());
}
