use bytes::BytesMut;
use redis_protocol::resp2::encode::extend_encode;
use redis_protocol::resp2::types::BytesFrame;

use super::*;

/// Feeds `input` in pieces of the sizes that `piece` gives, and returns the requests found.
fn requests(
    input: &[u8],
    limits: Limits,
    mut piece: impl FnMut() -> usize,
) -> Result<Vec<Vec<Vec<u8>>>, ProtocolError> {
    let (mut scanner, mut found) = (Scanner::default(), Vec::new());
    let (mut start, mut end) = (0, 0);
    loop {
        let mut arguments = Vec::new();
        match scanner.scan(&input[start..end], &limits, &mut arguments)? {
            Scanned::Frame { len } => {
                found.push(arguments.iter().map(|argument| argument.to_vec()).collect());
                start += len;
            }
            Scanned::Inline { len, words } => {
                found.push(words);
                start += len;
            }
            Scanned::Incomplete if end == input.len() => return Ok(found),
            Scanned::Incomplete => end = input.len().min(end + piece()),
        }
    }
}

#[test]
fn reads_what_another_encoder_wrote_however_it_is_split() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let mut argument =
            || (0..rng.usize(..130)).map(|_| b"\r\n$*1a\xff"[rng.usize(..7)]).collect();
        let sent: Vec<Vec<Vec<u8>>> =
            [1, 12, 3].map(|count| (0..count).map(|_| argument()).collect()).into();
        let mut input = BytesMut::new();
        for request in &sent {
            let bulks = request.iter().map(|bytes| BytesFrame::BulkString(bytes.clone().into()));
            extend_encode(&mut input, &BytesFrame::Array(bulks.collect()), false).unwrap();
        }
        assert_eq!(requests(&input, Limits::DEFAULT, || 1).unwrap(), sent);
        assert_eq!(requests(&input, Limits::DEFAULT, || rng.usize(1..300)).unwrap(), sent);
    }
}

#[test]
fn empty_requests_have_no_arguments() {
    let found = requests(b"\r\n\n*0\r\n*-1\r\nPING 'a b'\n", Limits::DEFAULT, || 1).unwrap();
    assert_eq!(found, [vec![], vec![], vec![], vec![], vec![b"PING".to_vec(), b"a b".to_vec()]]);
}

#[test]
fn malformed_requests_name_their_fault() {
    let long = "1".repeat(MAX_LINE + 1);
    for (input, error) in [
        ("*x\r\n", ProtocolError::ArgumentCount),
        ("*2147483648\r\n", ProtocolError::ArgumentCount),
        ("*1\r\n$-1\r\n", ProtocolError::BulkLength),
        ("*1\r\n$536870913\r\n", ProtocolError::BulkLength),
        ("*1\r\n:1\r\n", ProtocolError::ExpectedBulk(':')),
        ("*1\r\n$1\r\nabc", ProtocolError::ExpectedCrlf),
        ("a \"b\n", ProtocolError::UnbalancedQuotes),
        (&long, ProtocolError::InlineTooLong),
        (&format!("*{long}"), ProtocolError::ArgumentCountTooLong),
        (&format!("*1\r\n${long}"), ProtocolError::BulkLengthTooLong),
    ] {
        assert_eq!(requests(input.as_bytes(), Limits::DEFAULT, || 999), Err(error));
    }
}

#[test]
fn requests_are_small_before_auth() {
    let scan = |input: &[u8]| requests(input, Limits::BEFORE_AUTH, || 99);
    assert_eq!(scan(b"*11\r\n"), Err(ProtocolError::ArgumentCountBeforeAuth));
    assert_eq!(scan(b"*1\r\n$16385\r\n"), Err(ProtocolError::BulkLengthBeforeAuth));
}
