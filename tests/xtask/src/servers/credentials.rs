//! The users and certificates of the secured servers. They protect nothing but test data.

use std::fs::{self, Permissions};
use std::net::IpAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;

use crate::folders;
use crate::process::{Run, words};

pub struct User {
    pub name: &'static str,
    pub password: &'static str,
}

/// May do everything.
pub const APP: User = User { name: "app", password: "app-secret" };
/// Can log in to Kafka, and may do nothing there.
pub const NOBODY: User = User { name: "nobody", password: "nobody-secret" };

/// Fills `folder` with `NAME.crt` and `NAME.key` for two unrelated authorities, a client of each,
/// and a server that is known only as `host`.
pub fn make_certificates(folder: &Path, host: IpAddr) -> Result<()> {
    const AUTHORITY: &str = "-addext basicConstraints=critical,CA:true -addext keyUsage=keyCertSign";
    const CLIENT: &str = "-addext extendedKeyUsage=clientAuth";
    let server = format!("-addext extendedKeyUsage=serverAuth -addext subjectAltName=IP:{host}");
    let signed_by = |ca: &str, extensions: &str| format!("-CA {ca}.crt -CAkey {ca}.key {extensions}");

    folders::recreate(folder)?;
    for (name, subject, options) in [
        ("ca", "ca", AUTHORITY.to_owned()),
        ("other-ca", "other-ca", AUTHORITY.to_owned()),
        ("server", "server", signed_by("ca", &server)),
        ("client", APP.name, signed_by("ca", CLIENT)),
        ("other-client", APP.name, signed_by("other-ca", CLIENT)),
    ] {
        // The system's OpenSSL settings would make every certificate an authority.
        words(&format!(
            "openssl req -config /dev/null -x509 -days 365 -subj /CN={subject} {options}
             -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout {name}.key -out {name}.crt"
        ))
        .current_dir(folder)
        .read()?;
        fs::set_permissions(folder.join(format!("{name}.key")), Permissions::from_mode(0o644))?;
    }
    // Kafka wants the key and the certificate in one file.
    let both = folders::read(&folder.join("server.key"))? + &folders::read(&folder.join("server.crt"))?;
    folders::write(&folder.join("server.pem"), both)
}
