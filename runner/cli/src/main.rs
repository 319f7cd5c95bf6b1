use std::process::ExitCode;

/// Unprefixed, so that it serves librdkafka too, which allocates for every record.
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

fn main() -> ExitCode {
    weirgate::main()
}
