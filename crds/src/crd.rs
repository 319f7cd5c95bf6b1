//! The CustomResourceDefinition, generated from the types.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;

use crate::KafkaConnector;

pub fn definition() -> CustomResourceDefinition {
    KafkaConnector::crd()
}
