//! Reading requests and writing replies, beside the `redis-protocol` crate.

use std::hint::black_box;

use divan::Bencher;
use redis_protocol::resp2::decode::decode_range;
use zsetd::internal::{Limits, Reply, Scanned, Scanner};

const ZINCRBY: &[u8] =
    b"*4\r\n$7\r\nZINCRBY\r\n$5\r\nboard\r\n$3\r\n250\r\n$16\r\nplayer:000012345\r\n";

fn main() {
    divan::main();
}

#[divan::bench]
fn scan_a_request(bencher: Bencher) {
    let (mut scanner, mut words) = (Scanner::default(), Vec::new());
    bencher.bench_local(|| {
        words.clear();
        scanner.scan(black_box(ZINCRBY), &Limits::DEFAULT, &mut words)
    });
}

#[divan::bench]
fn decode_a_request_with_the_crate() {
    black_box(decode_range(black_box(ZINCRBY)).unwrap());
}

/// The time should grow in step with the arguments.
#[divan::bench(args = [100_000, 1_000_000], sample_count = 10)]
fn scan_a_huge_request_as_it_arrives(bencher: Bencher, arguments: usize) {
    let request = format!("*{arguments}\r\n{}", "$6\r\nmember\r\n".repeat(arguments)).into_bytes();
    bencher.bench_local(|| {
        let (mut scanner, mut words, mut arrived) = (Scanner::default(), Vec::new(), 1);
        while scanner.scan(&request[..arrived], &Limits::DEFAULT, &mut words)
            == Ok(Scanned::Incomplete)
        {
            arrived = request.len().min(arrived + 64 * 1024);
        }
        words.len()
    });
}

#[divan::bench(args = [1.0, 0.37])]
fn write_a_page_of_100(step: f64) -> Vec<u8> {
    let mut reply = Reply::default();
    reply.reserve(8192);
    reply.pairs(100);
    for row in 0..100 {
        reply.pair();
        reply.bulk(black_box("player:000012345"));
        reply.double(f64::from(5_000_000 + row) * step);
    }
    reply.take()
}
