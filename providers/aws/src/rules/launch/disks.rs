//! Whether a root disk holds its image.

use willjoin_kubernetes::ImageFamily;

use crate::eks::{Eks, Pool};
use crate::inventory::Disk;
use crate::registry::LAUNCH_REFUSED;
use crate::rules::{Findings, error};

/// The root device of EKS's image, and the size of its snapshot in GiB.
fn root_of(family: ImageFamily) -> (&'static str, u32) {
    match family {
        ImageFamily::AmazonLinux2 | ImageFamily::AmazonLinux2023 => ("/dev/xvda", 20),
        ImageFamily::Bottlerocket => ("/dev/xvda", 2),
        ImageFamily::Windows => ("/dev/sda1", 50),
    }
}

/// A template that is not known is reported by other rules.
pub(super) fn of<'i>(pool: &Pool<'i>) -> Vec<&'i Disk> {
    match &pool.template {
        Ok(Some(template)) => template.data.disks.iter().collect(),
        Ok(None) => pool.group().map(|group| &group.disk).into_iter().collect(),
        Err(_) => Vec::new(),
    }
}

pub(in crate::rules) fn root_size<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    let family = pool.family().ok().flatten().filter(|_| {
        pool.is_ec2()
            && !(pool.has_unnamed_image() && pool.has_own_image() == Ok(true) && pool.class().is_none())
    });
    let Some((device, least)) = family.map(root_of) else { return Ok(Vec::new()) };
    // A group that exists shows the size that it was launched with.
    let roots = of(pool)
        .into_iter()
        .filter(|disk| disk.device.as_deref().is_none_or(|own| own == device) && eks.makes_nodes(pool));
    let too_small = |disk: &Disk| {
        let size = disk.gibibytes.filter(|size| *size < least)?;
        let message = format!(
            "EC2 will not launch the nodes of {}, as their root disk is smaller than the image",
            pool.name
        );
        let finding = error(&LAUNCH_REFUSED, &disk.size_at, message)
            .label(format!("is {size} GiB, and the image needs {least}"));
        Some(
            finding
                .cause(pool.origin)
                .symptom("InvalidBlockDeviceMapping")
                .fix(format!("give the root disk at least {least} GiB"))
                .wants("size", least),
        )
    };
    Ok(roots.filter_map(too_small).collect())
}
