//! What ties a client's replies to the log. They leave once it has every write that they may have
//! seen, and are taken back if those writes are undone.

use std::ops::Range;

use super::users::UserId;
use crate::command::Arg;
use crate::resp::{Protocol, Reply, encode_request};
use crate::storage::Mark;

/// The mark of a claim whose unit has not ended.
const OPEN: Mark = Mark::MAX;

/// What of a client's state decides the reply to a read.
#[derive(Clone, Copy)]
pub struct Reader {
    pub database: usize,
    pub protocol: Protocol,
    pub login: Option<UserId>,
}

/// A command that can be run again.
pub struct Read {
    pub reader: Reader,
    pub request: Vec<u8>,
}

struct Claim {
    /// Where the command's reply is.
    reply: Range<usize>,
    mark: Mark,
    /// Of a read: who sent it, and where its request starts.
    read: Option<(Reader, usize)>,
}

/// A reply that was taken back.
pub struct Retracted {
    /// Otherwise it was a write.
    pub read: Option<Read>,
    /// The replies that stood between it and the next one, and that still hold.
    pub after: Vec<u8>,
}

#[derive(Default)]
pub struct Claims {
    list: Vec<Claim>,
    requests: Vec<u8>,
}

impl Claims {
    #[inline]
    pub fn add_write(&mut self, reply: Range<usize>) {
        self.list.push(Claim { reply, mark: OPEN, read: None });
    }

    pub fn add_read(&mut self, reply: Range<usize>, reader: Reader, words: &[Arg]) {
        let read = Some((reader, self.requests.len()));
        encode_request(words, &mut self.requests);
        self.list.push(Claim { reply, mark: OPEN, read });
    }

    /// Ends the unit. Its replies depend on all writes up to `mark`.
    #[inline]
    pub fn seal(&mut self, mark: Mark) {
        self.list.iter_mut().rev().take_while(|it| it.mark == OPEN).for_each(|it| it.mark = mark);
    }

    #[inline]
    pub fn reach_beyond(&self, mark: Mark) -> bool {
        self.list.last().is_some_and(|last| last.mark > mark)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    #[inline]
    pub fn clear(&mut self) {
        if !self.is_empty() {
            *self = Self::default();
        }
    }

    /// For the replies from `start` on, which are never sent.
    pub fn forget_from(&mut self, start: usize) {
        while let Some(claim) = self.list.pop_if(|last| last.reply.start >= start) {
            claim.read.inspect(|&(.., at)| self.requests.truncate(at));
        }
    }

    /// Cuts `reply` back to the first that depends on a write after `mark`. Returns what is to be
    /// written again, in order.
    pub fn retract(&mut self, mark: Mark, reply: &mut Reply) -> Vec<Retracted> {
        let mut retracted = Vec::new();
        while let Some(claim) = self.list.pop_if(|last| last.mark > mark) {
            let after = reply.split_off(claim.reply.end);
            reply.truncate(claim.reply.start);
            let read = claim
                .read
                .map(|(reader, at)| Read { reader, request: self.requests.split_off(at) });
            retracted.push(Retracted { read, after });
        }
        retracted.reverse();
        retracted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_replies_after_the_mark_are_taken_back() {
        let (mut claims, mut reply) = (Claims::default(), Reply::default());
        reply.raw(b"kept, written, selected, read, pinged");
        claims.add_write(0..4);
        claims.seal(1);
        claims.add_write(6..13);
        let reader = Reader { database: 3, protocol: Protocol::Resp3, login: None };
        claims.add_read(25..29, reader, &[b"GET", b"a"]);
        claims.seal(2);
        assert!(claims.reach_beyond(1) && !claims.reach_beyond(2));

        let [write, read] = &claims.retract(1, &mut reply)[..] else { panic!("not two") };
        assert_eq!(reply.take(), b"kept, ");
        assert_eq!((write.read.is_none(), &write.after[..]), (true, &b", selected, "[..]));
        assert_eq!(
            read.read.as_ref().map(|it| (it.reader.database, it.request.len())),
            Some((3, 20))
        );
        assert_eq!(read.after, b", pinged");
        assert!(!claims.reach_beyond(1));
    }
}
