//! What librdkafka can do and the `rdkafka` crate does not offer: errors and ends of partitions
//! with their coordinates, header names that are not UTF-8, topic ids, the members of any group,
//! and tokens for a client that is not polled.
//!
//! This is the project's only `unsafe` code. Each pointer that we own is held by an [`Owned`], and
//! whatever librdkafka lends is borrowed from that owner.

mod configs;
mod produce;

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::{CStr, CString, c_char, c_void};
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rdkafka::bindings::*;
use rdkafka::client::NativeClient;
use rdkafka::types::RDKafkaErrorCode;
use weirgate_engine::Header;

pub use configs::{Resource, describe_configs};
pub use produce::{News, Outgoing, Report, Reports, TopicHandle, flush};

/// jemalloc's settings, where it is the allocator. librdkafka's threads come and go with its clients.
/// With an arena for each, what one has freed is of no use to the next, and memory doubles.
// SAFETY: only jemalloc knows this name. It expects a pointer to a C string, and defines it weakly.
#[unsafe(export_name = "malloc_conf")]
static ALLOCATOR_SETTINGS: &[u8; 10] = b"narenas:1\0";

struct Owned<T>(NonNull<T>, unsafe extern "C" fn(*mut T));

impl<T> Owned<T> {
    /// # Safety
    /// `pointer` is null, or is ours to free with `destroy`.
    unsafe fn new(pointer: *mut T, destroy: unsafe extern "C" fn(*mut T)) -> Option<Self> {
        NonNull::new(pointer).map(|pointer| Self(pointer, destroy))
    }

    fn get(&self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: promised to `new`, and this runs once.
        unsafe { self.1(self.get()) }
    }
}

/// # Safety
/// `pointer` is null, or is a C string that lives for `'a`.
unsafe fn text<'a>(pointer: *const c_char) -> Cow<'a, str> {
    // SAFETY: the caller's promise.
    if pointer.is_null() { Cow::default() } else { unsafe { CStr::from_ptr(pointer) }.to_string_lossy() }
}

/// # Safety
/// `pointer` is null, or leads to `length` items that live for `'a`.
unsafe fn items<'a, T>(pointer: *const T, length: usize) -> Option<&'a [T]> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { std::slice::from_raw_parts(pointer, length) })
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub code: RDKafkaErrorCode,
    pub text: String,
}

impl From<RDKafkaErrorCode> for Fault {
    fn from(code: RDKafkaErrorCode) -> Self {
        Self { code, text: code.to_string() }
    }
}

/// The queue that a consumer's records arrive on.
pub struct Inbox<'client> {
    queue: Owned<rd_kafka_queue_t>,
    /// Out of the queue and not yet polled. Dropping the inbox loses them.
    taken: RefCell<VecDeque<Owned<rd_kafka_message_t>>>,
    _client: PhantomData<&'client NativeClient>,
}

pub enum Polled<'inbox> {
    Message(Message<'inbox>),
    /// With the topic, partition and offset that it is about, if any.
    Fault(Fault, Option<(String, i32, i64)>),
}

impl<'client> Inbox<'client> {
    const MOST_TAKEN: usize = 128;

    /// `None` unless the client is a consumer with a `group.id`.
    pub fn of(client: &'client NativeClient) -> Option<Self> {
        // SAFETY: this returns a new reference to the queue, which cannot outlive the client.
        let queue = unsafe { Owned::new(rd_kafka_queue_get_consumer(client.ptr()), rd_kafka_queue_destroy) }?;
        Some(Self { queue, taken: RefCell::default(), _client: PhantomData })
    }

    /// Waits only if nothing was taken ahead.
    pub fn poll(&self, timeout: Duration) -> Option<Polled<'_>> {
        self.take(1, timeout);
        self.poll_taken()
    }

    /// Takes up to `count` that are waiting, unless some are left from before. librdkafka reads the
    /// clock twice and takes several locks for each visit to its queue.
    pub fn take_ahead(&self, count: usize) {
        self.take(count.min(Self::MOST_TAKEN), Duration::ZERO);
    }

    pub fn poll_taken(&self) -> Option<Polled<'_>> {
        let message = Message(self.taken.borrow_mut().pop_front()?, PhantomData);
        let fields = message.fields();
        if fields.err == rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR {
            return Some(Polled::Message(message));
        }
        // SAFETY: the message is alive, and the text is copied at once.
        let text = unsafe { text(rd_kafka_message_errstr(message.0.get())) }.into_owned();
        let has_place = !fields.rkt.is_null() && fields.partition >= 0;
        let place = has_place.then(|| (message.topic().into_owned(), fields.partition, fields.offset));
        Some(Polled::Fault(Fault { code: fields.err.into(), text }, place))
    }

    fn take(&self, count: usize, timeout: Duration) {
        let mut taken = self.taken.borrow_mut();
        if !taken.is_empty() {
            return;
        }
        let mut messages = [ptr::null_mut(); Self::MOST_TAKEN];
        let room = &mut messages[..count];
        // SAFETY: it writes no more pointers than there is room for, and each is ours to destroy.
        unsafe {
            let found =
                rd_kafka_consume_batch_queue(self.queue.get(), timeout.as_millis() as i32, room.as_mut_ptr(), count);
            let found = &room[..found.max(0) as usize];
            taken.extend(found.iter().filter_map(|message| Owned::new(*message, rd_kafka_message_destroy)));
        }
    }
}

/// What a consumer has to say of itself, which an [`Inbox`] would pass over.
pub enum Notice {
    Fault(Fault),
    Statistics(String),
}

/// The notices that are waiting. From the first call on, they no longer go to the [`Inbox`].
pub fn notices(client: &NativeClient) -> Vec<Notice> {
    let mut notices = Vec::new();
    // SAFETY: the reference to the queue and each polled event are ours to destroy. Each accessor is
    // called on the kind of event that it is for, and lent text is copied at once.
    unsafe {
        let Some(queue) = Owned::new(rd_kafka_queue_get_main(client.ptr()), rd_kafka_queue_destroy) else {
            return notices;
        };
        rd_kafka_queue_forward(queue.get(), ptr::null_mut());
        while let Some(event) = Owned::new(rd_kafka_queue_poll(queue.get(), 0), rd_kafka_event_destroy) {
            notices.extend(match rd_kafka_event_type(event.get()) {
                RD_KAFKA_EVENT_ERROR => Some(Notice::Fault(fault_of(&event))),
                RD_KAFKA_EVENT_STATS => Some(Notice::Statistics(text(rd_kafka_event_stats(event.get())).into_owned())),
                _ => None,
            });
        }
    }
    notices
}

fn fault_of(event: &Owned<rd_kafka_event_t>) -> Fault {
    // SAFETY: any event answers these two, and the text is copied while the event lives.
    unsafe {
        Fault {
            code: rd_kafka_event_error(event.get()).into(),
            text: text(rd_kafka_event_error_string(event.get())).into_owned(),
        }
    }
}

pub struct Message<'inbox>(Owned<rd_kafka_message_t>, PhantomData<&'inbox ()>);

impl Message<'_> {
    fn fields(&self) -> &rd_kafka_message_t {
        // SAFETY: the message is alive for as long as `self`.
        unsafe { self.0.0.as_ref() }
    }

    /// Equal for two messages of one inbox only if they are of one partition. Cheaper than names.
    pub fn partition_handle(&self) -> (usize, i32) {
        (self.fields().rkt.addr(), self.fields().partition)
    }

    pub fn topic(&self) -> Cow<'_, str> {
        // SAFETY: a fetched message holds a reference to its topic.
        unsafe { text(rd_kafka_topic_name(self.fields().rkt)) }
    }

    pub fn partition(&self) -> i32 {
        self.fields().partition
    }

    pub fn offset(&self) -> i64 {
        self.fields().offset
    }

    /// The bytes of its key and value.
    pub fn size(&self) -> usize {
        self.fields().key_len + self.fields().len
    }

    /// -1 when there is none.
    pub fn timestamp(&self) -> i64 {
        // SAFETY: the message is alive, and the second argument may be null.
        unsafe { rd_kafka_message_timestamp(self.0.get(), ptr::null_mut()) }
    }

    pub fn key(&self) -> Option<&[u8]> {
        // SAFETY: the message owns these bytes.
        unsafe { items(self.fields().key.cast(), self.fields().key_len) }
    }

    pub fn value(&self) -> Option<&[u8]> {
        // SAFETY: the message owns these bytes.
        unsafe { items(self.fields().payload.cast(), self.fields().len) }
    }

    pub fn headers(&self) -> impl Iterator<Item = Header<'_>> {
        let mut list = ptr::null_mut();
        // SAFETY: the message is alive. The list, if it has one, stays its own.
        unsafe { rd_kafka_message_headers(self.0.get(), &mut list) };
        (0..).take_while(move |_| !list.is_null()).map_while(move |index| {
            let (mut name, mut value, mut length) = (ptr::null(), ptr::null::<c_void>(), 0);
            // SAFETY: the list is not null, and on success the pointers lead into it.
            unsafe {
                let found = rd_kafka_header_get_all(list, index, &mut name, &mut value, &mut length);
                (found == rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR)
                    .then(|| (CStr::from_ptr(name).to_bytes(), items(value.cast(), length)))
            }
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TopicFacts {
    /// Changes when the topic is deleted and made again. The same for all topics before Kafka 2.8.
    pub id: String,
    pub partitions: i32,
    pub may_read: bool,
    pub may_write: bool,
}

/// Each topic's name, with its facts or what is wrong with it.
pub type Described = Vec<(String, Result<TopicFacts, Fault>)>;

pub fn describe_topics(client: &NativeClient, names: &[&str], timeout: Duration) -> Result<Described, Fault> {
    let names = names.iter().map(|name| c_string(name)).collect::<Result<Vec<_>, _>>()?;
    let mut pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
    // SAFETY: the collection copies the names, and the request copies the collection. All that the
    // result lends is copied while `result` lives.
    unsafe {
        let topics = rd_kafka_TopicCollection_of_topic_names(pointers.as_mut_ptr(), pointers.len());
        let topics = Owned::new(topics, rd_kafka_TopicCollection_destroy).ok_or(RDKafkaErrorCode::InvalidArgument)?;
        let result = ask(client, timeout, timeout + Duration::from_secs(1), |options, queue| {
            drop(Owned::new(
                rd_kafka_AdminOptions_set_include_authorized_operations(options, 1),
                rd_kafka_error_destroy,
            ));
            rd_kafka_DescribeTopics(client.ptr(), topics.get(), options, queue);
        })?;
        let mut count = 0;
        let found = rd_kafka_DescribeTopics_result_topics(result.get(), &mut count);
        let describe = |&topic: &*const rd_kafka_TopicDescription_t| {
            let facts = check(rd_kafka_TopicDescription_error(topic)).map(|()| {
                let (mut partitions, mut count) = (0, 0);
                rd_kafka_TopicDescription_partitions(topic, &mut partitions);
                let allowed = rd_kafka_TopicDescription_authorized_operations(topic, &mut count);
                let may =
                    |operation| items(allowed, count).is_none_or(|all| all.is_empty() || all.contains(&operation));
                TopicFacts {
                    id: text(rd_kafka_Uuid_base64str(rd_kafka_TopicDescription_topic_id(topic))).into_owned(),
                    partitions: partitions as i32,
                    may_read: may(rd_kafka_AclOperation_t::RD_KAFKA_ACL_OPERATION_READ),
                    may_write: may(rd_kafka_AclOperation_t::RD_KAFKA_ACL_OPERATION_WRITE),
                }
            });
            (text(rd_kafka_TopicDescription_name(topic)).into_owned(), facts)
        };
        Ok(items(found, count).unwrap_or_default().iter().map(describe).collect())
    }
}

/// The `client.id` of each member, under either group protocol. `None` if there is no such group.
/// After a timeout the request lives on, so the client must be closed.
pub fn group_members(client: &NativeClient, group: &str, timeout: Duration) -> Result<Option<Vec<String>>, Fault> {
    // librdkafka 2.16 frees a request that times out before its coordinator is up, and then uses it
    // again once it is. So it is given the longest timeout that it takes, and we stop waiting sooner.
    const NEVER: Duration = Duration::from_secs(3600);
    let group = c_string(group)?;
    let mut members = Vec::new();
    // SAFETY: the request copies the name. All that the result lends is copied while `result` lives.
    unsafe {
        let result = ask(client, NEVER, timeout, |options, queue| {
            rd_kafka_DescribeConsumerGroups(client.ptr(), &mut group.as_ptr(), 1, options, queue);
        })?;
        let mut count = 0;
        let groups = rd_kafka_DescribeConsumerGroups_result_groups(result.get(), &mut count);
        for &group in items(groups, count).unwrap_or_default() {
            check(rd_kafka_ConsumerGroupDescription_error(group))?;
            if rd_kafka_ConsumerGroupDescription_state(group)
                == rd_kafka_consumer_group_state_t::RD_KAFKA_CONSUMER_GROUP_STATE_DEAD
            {
                return Ok(None);
            }
            for index in 0..rd_kafka_ConsumerGroupDescription_member_count(group) {
                let member = rd_kafka_ConsumerGroupDescription_member(group, index);
                members.push(text(rd_kafka_MemberDescription_client_id(member)).into_owned());
            }
        }
    }
    Ok(Some(members))
}

/// Gives a client the OAUTHBEARER token for its connections and re-authentications from now on.
pub fn set_token(client: &NativeClient, token: &str, expiry: SystemTime) -> Result<(), Fault> {
    let (token, mut unread) = (c_string(token)?, [0; 128]);
    let expiry = expiry.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64;
    // SAFETY: any thread may call this. It copies both strings, there are no extensions, and the
    // error buffer's length is right.
    let code = unsafe {
        let (user, error, length) = (c"weirgate".as_ptr(), unread.as_mut_ptr(), unread.len());
        rd_kafka_oauthbearer_set_token(client.ptr(), token.as_ptr(), expiry, user, ptr::null_mut(), 0, error, length)
    };
    match code.into() {
        RDKafkaErrorCode::NoError => Ok(()),
        code => Err(code.into()),
    }
}

/// Sends an admin request and waits for its result.
fn ask(
    client: &NativeClient,
    expire_after: Duration,
    wait: Duration,
    send: impl FnOnce(*mut rd_kafka_AdminOptions_t, *mut rd_kafka_queue_t),
) -> Result<Owned<rd_kafka_event_t>, Fault> {
    let milliseconds = expire_after.as_millis() as i32;
    // SAFETY: the queue, the options and the event are new and ours. The error buffer's length is right.
    let result = unsafe {
        let queue = Owned::new(rd_kafka_queue_new(client.ptr()), rd_kafka_queue_destroy);
        let options = rd_kafka_AdminOptions_new(client.ptr(), rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_ANY);
        let (queue, options) =
            queue.zip(Owned::new(options, rd_kafka_AdminOptions_destroy)).ok_or(RDKafkaErrorCode::Fail)?;
        let mut unread = [0; 128];
        rd_kafka_AdminOptions_set_request_timeout(options.get(), milliseconds, unread.as_mut_ptr(), unread.len());
        send(options.get(), queue.get());
        Owned::new(rd_kafka_queue_poll(queue.get(), wait.as_millis() as i32), rd_kafka_event_destroy)
    };
    let result = result.ok_or(RDKafkaErrorCode::OperationTimedOut)?;
    let fault = fault_of(&result);
    if fault.code == RDKafkaErrorCode::NoError { Ok(result) } else { Err(fault) }
}

/// # Safety
/// `error` is null or alive.
unsafe fn check(error: *const rd_kafka_error_t) -> Result<(), Fault> {
    // SAFETY: both functions take null, and the text is copied at once.
    unsafe {
        match rd_kafka_error_code(error).into() {
            RDKafkaErrorCode::NoError => Ok(()),
            code => match text(rd_kafka_error_string(error)) {
                text if text.ends_with(": ") => Err(code.into()),
                text => Err(Fault { code, text: text.into_owned() }),
            },
        }
    }
}

fn c_string(text: &str) -> Result<CString, Fault> {
    CString::new(text).map_err(|_| RDKafkaErrorCode::InvalidArgument.into())
}
