//! The settings of topics and brokers, through a client of any kind.

use std::collections::HashMap;
use std::time::Duration;

use rdkafka::bindings::*;
use rdkafka::client::NativeClient;
use rdkafka::types::RDKafkaErrorCode;

use super::{Fault, Owned, ask, c_string, items, text};

#[derive(Clone, Copy)]
pub enum Resource {
    Topic,
    /// Named by its id.
    Broker,
}

/// Each resource's settings, by its name. One that the broker will not tell of has none.
pub type Configs = HashMap<String, HashMap<String, String>>;

pub fn describe_configs(
    client: &NativeClient,
    kind: Resource,
    names: &[&str],
    timeout: Duration,
) -> Result<Configs, Fault> {
    let kind = match kind {
        Resource::Topic => rd_kafka_ResourceType_t::RD_KAFKA_RESOURCE_TOPIC,
        Resource::Broker => rd_kafka_ResourceType_t::RD_KAFKA_RESOURCE_BROKER,
    };
    let resource = |name: &&str| -> Result<_, Fault> {
        let name = c_string(name)?;
        // SAFETY: this copies the name, and the result is ours to free.
        let resource =
            unsafe { Owned::new(rd_kafka_ConfigResource_new(kind, name.as_ptr()), rd_kafka_ConfigResource_destroy) };
        Ok(resource.ok_or(RDKafkaErrorCode::InvalidArgument)?)
    };
    let resources = names.iter().map(resource).collect::<Result<Vec<_>, _>>()?;
    let mut pointers: Vec<_> = resources.iter().map(Owned::get).collect();
    // SAFETY: the request copies the resources. All that the result lends is copied while `result` lives.
    unsafe {
        let result = ask(client, timeout, timeout + Duration::from_secs(1), |options, queue| {
            rd_kafka_DescribeConfigs(client.ptr(), pointers.as_mut_ptr(), pointers.len(), options, queue);
        })?;
        let mut count = 0;
        let found = rd_kafka_DescribeConfigs_result_resources(result.get(), &mut count);
        let setting = |&entry: &*const rd_kafka_ConfigEntry_t| {
            (text(rd_kafka_ConfigEntry_name(entry)).into_owned(), text(rd_kafka_ConfigEntry_value(entry)).into_owned())
        };
        let settings = |&resource: &*const rd_kafka_ConfigResource_t| {
            let mut count = 0;
            let entries = rd_kafka_ConfigResource_configs(resource, &mut count);
            let settings = items(entries, count).unwrap_or_default().iter().map(setting).collect();
            (text(rd_kafka_ConfigResource_name(resource)).into_owned(), settings)
        };
        Ok(items(found, count).unwrap_or_default().iter().map(settings).collect())
    }
}
