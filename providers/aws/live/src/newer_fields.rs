//! The SDK silently drops the fields that are newer than it. An answer with one that can stop traffic is refused.

use aws_sdk_ec2::config::interceptors::AfterDeserializationInterceptorContextRef;
use aws_sdk_ec2::config::{ConfigBag, Intercept, RuntimeComponents};
use aws_sdk_ec2::error::BoxError;

#[derive(Debug, thiserror::Error)]
#[error("a route has an IgwFirewall, which is not read")]
pub(crate) struct NewerField;

#[derive(Debug)]
pub(crate) struct RefuseNewerFields;

impl Intercept for RefuseNewerFields {
    fn name(&self) -> &'static str {
        "RefuseNewerFields"
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let body = String::from_utf8_lossy(context.response().body().bytes().unwrap_or_default());
        if body.contains("<igwFirewall>") { Err(NewerField.into()) } else { Ok(()) }
    }
}
