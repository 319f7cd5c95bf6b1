//! Producing by topic handle, with header names of any bytes, and hearing of a whole batch at once.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;
use std::time::Duration;

use rdkafka::bindings::rd_kafka_vtype_t::*;
use rdkafka::bindings::*;
use rdkafka::client::NativeClient;
use rdkafka::types::RDKafkaErrorCode;
use weirgate_engine::Header;

use super::{Fault, Owned, c_string, check, fault_of};

pub struct Outgoing<'a, H> {
    /// `None` leaves it to the key.
    pub partition: Option<i32>,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    /// 0 or less for the present time.
    pub timestamp: i64,
    pub headers: H,
}

pub struct TopicHandle<'client>(Owned<rd_kafka_topic_t>, &'client NativeClient);

impl<'client> TopicHandle<'client> {
    pub fn of(client: &'client NativeClient, name: &str) -> Result<Self, Fault> {
        let name = c_string(name)?;
        // SAFETY: this copies the name and returns a new reference, which cannot outlive the client.
        let topic = unsafe {
            Owned::new(rd_kafka_topic_new(client.ptr(), name.as_ptr(), ptr::null_mut()), rd_kafka_topic_destroy)
        };
        Ok(Self(topic.ok_or(RDKafkaErrorCode::InvalidTopic)?, client))
    }

    /// Queues a copy of the record. Its report carries `ticket`.
    pub fn produce<'a>(
        &self,
        record: Outgoing<'_, impl Iterator<Item = Header<'a>>>,
        ticket: usize,
    ) -> Result<(), Fault> {
        let start =
            |bytes: Option<&[u8]>| bytes.map_or(ptr::null_mut(), |bytes| bytes.as_ptr().cast::<c_void>().cast_mut());
        let length = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
        let memory = |bytes| rd_kafka_vu_s__bindgen_ty_1 {
            mem: rd_kafka_vu_s__bindgen_ty_1__bindgen_ty_1 { ptr: start(bytes), size: length(bytes) },
        };
        let mut headers = None;
        for (name, value) in record.headers {
            // SAFETY: the list is ours, and copies the bytes, whose lengths are right.
            unsafe {
                if headers.is_none() {
                    headers = Owned::new(rd_kafka_headers_new(4), rd_kafka_headers_destroy);
                }
                let list = headers.as_ref().ok_or(RDKafkaErrorCode::Fail)?.get();
                rd_kafka_header_add(
                    list,
                    name.as_ptr().cast(),
                    name.len() as isize,
                    start(value),
                    length(value) as isize,
                );
            }
        }
        type Value = rd_kafka_vu_s__bindgen_ty_1;
        let fields = [
            (RD_KAFKA_VTYPE_RKT, Value { rkt: self.0.get() }),
            (RD_KAFKA_VTYPE_MSGFLAGS, Value { i: RD_KAFKA_MSG_F_COPY }),
            (RD_KAFKA_VTYPE_PARTITION, Value { i32_: record.partition.unwrap_or(-1) }),
            (RD_KAFKA_VTYPE_KEY, memory(record.key)),
            (RD_KAFKA_VTYPE_VALUE, memory(record.value)),
            (RD_KAFKA_VTYPE_TIMESTAMP, Value { i64_: record.timestamp.max(0) }),
            (RD_KAFKA_VTYPE_OPAQUE, Value { ptr: ptr::without_provenance_mut(ticket) }),
            (RD_KAFKA_VTYPE_HEADERS, Value { headers: headers.as_ref().map_or(ptr::null_mut(), Owned::get) }),
        ];
        let fields = fields.map(|(vtype, u)| rd_kafka_vu_t { vtype, u });
        // SAFETY: each value is the member that its type calls for. Key and value are copied, and the
        // ticket is never followed. The error is ours to free.
        unsafe {
            let error = rd_kafka_produceva(self.1.ptr(), fields.as_ptr(), fields.len());
            Owned::new(error, rd_kafka_error_destroy).map_or(Ok(()), |error| check(error.get()))?;
        }
        // The queued record owns them now.
        std::mem::forget(headers);
        Ok(())
    }
}

/// Sends without lingering, and says whether every record was reported in time. Unlike the
/// crate's own, it leaves the reports to [`Reports`].
pub fn flush(client: &NativeClient, timeout: Duration) -> bool {
    // SAFETY: any thread may call this.
    unsafe {
        rd_kafka_flush(client.ptr(), timeout.as_millis() as i32) == rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR
    }
}

/// The queue that a producer's news arrives on.
pub struct Reports<'client>(Owned<rd_kafka_queue_t>, PhantomData<&'client NativeClient>);

pub enum News {
    /// The reports of a batch were added to the list.
    Batch,
    Fault(Fault),
    Other,
}

pub struct Report {
    pub ticket: usize,
    /// Equal for two reports of one client only if they are of one partition.
    pub partition: (usize, i32),
    pub bytes: usize,
    pub code: RDKafkaErrorCode,
}

impl<'client> Reports<'client> {
    pub fn of(client: &'client NativeClient) -> Option<Self> {
        // SAFETY: this returns a new reference to the queue, which cannot outlive the client.
        unsafe { Owned::new(rd_kafka_queue_get_main(client.ptr()), rd_kafka_queue_destroy) }
            .map(|queue| Self(queue, PhantomData))
    }

    /// When this returns, the batch's records have left the client.
    pub fn poll(&self, timeout: Duration, batch: &mut Vec<Report>) -> Option<News> {
        // SAFETY: a polled event is ours to destroy, and lends its messages until then.
        unsafe {
            let event =
                Owned::new(rd_kafka_queue_poll(self.0.get(), timeout.as_millis() as i32), rd_kafka_event_destroy)?;
            Some(match rd_kafka_event_type(event.get()) {
                RD_KAFKA_EVENT_DR => {
                    while let Some(message) = rd_kafka_event_message_next(event.get()).as_ref() {
                        batch.push(Report {
                            ticket: message._private.addr(),
                            partition: (message.rkt.addr(), message.partition),
                            bytes: message.key_len + message.len,
                            code: message.err.into(),
                        });
                    }
                    News::Batch
                }
                RD_KAFKA_EVENT_ERROR => News::Fault(fault_of(&event)),
                _ => News::Other,
            })
        }
    }
}
