//! A user's HTTP service, as the `http` sink meets it.

use std::io::{self, BufReader, Write};
use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Head, Request, node_ip, sorted};

/// Serves each connection on a thread of its own, until the tests end.
pub fn listen(host: IpAddr, serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> SocketAddr {
    let (listener, serve) = (TcpListener::bind((host, 0)).unwrap(), Arc::new(serve));
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let serve = serve.clone();
            std::thread::spawn(move || socket.set_nodelay(true).and_then(|()| serve(socket)));
        }
    });
    address
}

/// Gives a request its status and any further header lines.
type Answer = Arc<dyn Fn(&Request) -> (u16, &'static str) + Send + Sync>;

pub struct Endpoint {
    pub url: String,
    state: Arc<Mutex<(Answer, Vec<Exchange>)>>,
}

#[derive(Clone)]
pub struct Exchange {
    pub head: Head,
    pub body: String,
    pub status: u16,
    pub answered_at: Instant,
}

impl Endpoint {
    /// It accepts everything until told otherwise.
    pub fn start() -> Self {
        let accept_all: Answer = Arc::new(|_| (204, ""));
        let state = Arc::new(Mutex::new((accept_all, Vec::new())));
        let shared = state.clone();
        let address = listen(node_ip(), move |socket| {
            let mut stream = BufReader::new(socket);
            while let Some(request) = Request::read(&mut stream)? {
                let answer = shared.lock().unwrap().0.clone();
                let (status, headers) = answer(&request);
                let (head, body) = (request.head, String::from_utf8(request.body).unwrap());
                shared.lock().unwrap().1.push(Exchange { head, body, status, answered_at: Instant::now() });
                let reply = format!("HTTP/1.1 {status} -\r\n{headers}content-length: 0\r\n\r\n");
                stream.get_mut().write_all(reply.as_bytes())?;
            }
            Ok(())
        });
        Self { url: format!("http://{address}"), state }
    }

    pub fn answer(&self, answer: impl Fn(&Request) -> (u16, &'static str) + Send + Sync + 'static) {
        self.state.lock().unwrap().0 = Arc::new(answer);
    }

    pub fn sink(&self, format: &str) -> Value {
        json!({"http": {"url": self.url, "format": format}})
    }

    /// The requests that had a body, in the order of their answers.
    pub fn writes(&self) -> Vec<Exchange> {
        self.state.lock().unwrap().1.iter().filter(|exchange| !exchange.body.is_empty()).cloned().collect()
    }

    /// The documents of the requests that it accepted, in order.
    pub fn accepted(&self) -> Vec<String> {
        self.writes().iter().filter(|exchange| exchange.status < 300).flat_map(Exchange::documents).collect()
    }

    pub fn bodies(&self) -> Vec<String> {
        sorted(self.accepted())
    }
}

impl Exchange {
    fn documents(&self) -> Vec<String> {
        match serde_json::from_str::<Vec<&RawValue>>(&self.body) {
            Ok(list) => list.iter().map(ToString::to_string).collect(),
            Err(_) => self.body.lines().map(str::to_owned).collect(),
        }
    }
}
