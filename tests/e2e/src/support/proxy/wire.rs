//! As much of HTTP/1.1 as the proxy needs.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::json;

#[derive(Clone, Debug)]
pub struct Head {
    pub method: String,
    /// A path, or a whole URL when the client takes the server for a forward proxy.
    pub target: String,
    /// By names in lower case.
    pub headers: BTreeMap<String, String>,
}

impl Head {
    pub fn path_and_query(&self) -> &str {
        let after_scheme = self.target.strip_prefix("http://").unwrap_or(&self.target);
        &after_scheme[after_scheme.find('/').unwrap_or(0)..]
    }

    pub fn path(&self) -> &str {
        self.path_and_query().split('?').next().unwrap()
    }
}

pub struct Request {
    pub head: Head,
    /// Decompressed.
    pub body: Vec<u8>,
    /// The body as it came, if that was compressed.
    pub compressed: Option<Vec<u8>>,
}

impl Request {
    /// `None` once the client has closed the connection.
    pub fn read(reader: &mut impl BufRead) -> io::Result<Option<Self>> {
        let mut text = Vec::new();
        while !text.ends_with(b"\r\n\r\n") {
            if reader.read_until(b'\n', &mut text)? == 0 {
                return Ok(None);
            }
        }
        let mut slots = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut slots);
        parsed.parse(&text).map_err(io::Error::other)?;
        let pair =
            |header: &httparse::Header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into());
        let headers: BTreeMap<_, String> = parsed.headers.iter().map(pair).collect();
        assert!(!headers.contains_key("transfer-encoding"), "the proxy reads only bodies of a stated length");

        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body)?;
        let is_gzip = headers.get("content-encoding").is_some_and(|encoding| encoding == "gzip");
        let compressed = is_gzip.then(|| std::mem::take(&mut body));
        if let Some(compressed) = &compressed {
            flate2::read::GzDecoder::new(&**compressed).read_to_end(&mut body)?;
        }
        let head = Head { method: parsed.method.unwrap().into(), target: parsed.path.unwrap().into(), headers };
        Ok(Some(Self { head, body, compressed }))
    }
}

pub struct Reply {
    pub status: u16,
    content_type: &'static str,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn json(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, content_type: "application/json", body: body.into() }
    }

    pub fn error(status: u16) -> Self {
        let error = json!({"status": status, "error": {"type": "injected_exception", "reason": "injected"}});
        Self::json(status, error.to_string())
    }

    pub fn html() -> Self {
        Self { status: 200, content_type: "text/html", body: b"<html><body>Please sign in</body></html>".into() }
    }

    pub fn write(&self, socket: &TcpStream) -> io::Result<()> {
        self.write_first(self.body.len(), socket)
    }

    pub fn write_half(&self, socket: &TcpStream) -> io::Result<()> {
        self.write_first(self.body.len() / 2, socket)
    }

    fn write_first(&self, bytes: usize, mut socket: &TcpStream) -> io::Result<()> {
        let Self { status, content_type, body } = self;
        let head =
            format!("HTTP/1.1 {status} -\r\ncontent-type: {content_type}\r\ncontent-length: {}\r\n\r\n", body.len());
        socket.write_all(&[head.as_bytes(), &body[..bytes]].concat())
    }
}

/// Makes the closing of `socket` a TCP reset.
pub fn reset(socket: &TcpStream) -> io::Result<()> {
    Ok(rustix::net::sockopt::set_socket_linger(socket, Some(Duration::ZERO))?)
}
