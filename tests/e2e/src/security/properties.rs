//! `kafka.properties`: what is refused, and that the rest reaches the broker.

use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;

use super::servers::{Seen, read_frame, write_frame};
use super::*;

const FETCH: u8 = 1;
const JOIN_GROUP: u8 = 11;

/// Passes requests to the stack's broker and keeps them. It puts its own port in place of the
/// broker's in each response, so that clients keep coming through it.
fn tap(requests: Arc<Seen<Vec<u8>>>) -> SocketAddr {
    let broker: SocketAddr = stack_variable("KAFKA").parse().unwrap();
    let on_wire = |at: SocketAddr| [at.ip().to_string().as_bytes(), &u32::from(at.port()).to_be_bytes()].concat();
    listen(broker.ip(), move |mut client| {
        let mut server = TcpStream::connect(broker)?;
        let (theirs, ours) = (on_wire(broker), on_wire(client.local_addr()?));
        loop {
            let request = read_frame(&mut client)?;
            write_frame(&mut server, &request)?;
            requests.add(request);
            let mut response = read_frame(&mut server)?;
            while let Some(at) = find(&response, &theirs) {
                response[at..][..ours.len()].copy_from_slice(&ours);
            }
            write_frame(&mut client, &response)?;
        }
    })
}

fn find(bytes: &[u8], wanted: &[u8]) -> Option<usize> {
    bytes.windows(wanted.len()).position(|window| window == wanted)
}

/// Whether the request has these numbers as neighbouring fields.
fn holds(request: &[u8], numbers: &[u32]) -> bool {
    find(request, &numbers.iter().flat_map(|number| number.to_be_bytes()).collect::<Vec<_>>()).is_some()
}

#[test]
fn allowed_properties_reach_the_broker() {
    let (topic, requests) = (Topic::new(1), Seen::new());
    // Fetches grow to their limit only while there is a backlog of small batches.
    Producer::new(&topic, &[("batch.num.messages", "5")]).send(padded(0..20_000, 100));
    let properties = json!({
        "client.id": "team-search",
        "session.timeout.ms": 23_456,
        "max.poll.interval.ms": "123456",
        "fetch.wait.max.ms": 123,
        "fetch.min.bytes": 7,
        "fetch.max.bytes": 4321,
        "max.partition.fetch.bytes": 3210,
    });
    let kafka = json!({"bootstrapServers": tap(requests.clone()).to_string(), "properties": properties});
    assert_eq!(Connector::to_stdout(&topic).with(json!({"kafka": kafka})).catch_up().counts().written, 20_000);

    let requests = requests.all();
    let of_kind = |api| requests.iter().filter(move |request| request[1] == api);
    assert!(requests.iter().all(|request| request[10..].starts_with(b"team-search-")));
    assert!(of_kind(JOIN_GROUP).any(|request| holds(request, &[23_456, 123_456])));
    assert!(of_kind(FETCH).any(|request| holds(request, &[123, 7, 4321]) && holds(request, &[3210])));
}

#[test]
fn properties_that_could_undo_a_promise_or_run_code_are_refused() {
    let topic = Kafka::shared().topic(&unique("topic"));
    let forbidden = [
        "acks",
        "auto.offset.reset",
        "debug",
        "enable.auto.commit",
        "enable.auto.offset.store",
        "enable.ssl.certificate.verification",
        "group.id",
        "isolation.level",
        "plugin.library.paths",
        "sasl.kerberos.kinit.cmd",
        "security.protocol",
        "ssl.endpoint.identification.algorithm",
        "ssl.engine.location",
        "ssl.key.location",
        "topic.auto.offset.reset",
    ];
    for name in forbidden.into_iter().chain(["session.timeout.ms"]) {
        let connector = Connector::to_stdout(&topic).with(json!({"kafka": {"properties": {name: "false"}}}));
        let said = connector.start().wait().expect_code(2).stderr;
        assert_eq!(said.contains("may not be set"), forbidden.contains(&name), "{name}: {said}");
    }
}
