use crate::spec::{Aws, Tls};

pub(super) const PAIRED_CERTIFICATE: &str = "set both certificate and key, or neither";
pub(super) const PAIRED_KEY: &str = "set both accessKeyId and secretAccessKey, or neither and no sessionToken";

pub(super) fn has_whole_identity(tls: &Tls) -> bool {
    tls.certificate.is_some() == tls.key.is_some()
}

pub(super) fn has_whole_key(aws: &Aws) -> bool {
    aws.access_key_id.is_some() == aws.secret_access_key.is_some()
        && (aws.session_token.is_none() || aws.access_key_id.is_some())
}
