//! The hash commands.

mod browse;
mod read;
mod write;

use browse::{List, Parts, RandomField, Scan};
use read::{Get, Length};
use write::{Increment, IncrementFloat, Remove, Set, SetIfNew, Take};

pub use read::value as write_fields;

use super::{Group, Keys, family};
use crate::resp::Reply;

family! {
    Hash Group::new("hash", "Hashes").category("@hash").on("hash");
    Set(Set<'a>) {
        "hset" -4 [WRITE DENYOOM FAST] Keys::ONE => |args| Set::parse(args, Reply::count),
            "key field value [field value ...]", "Sets fields.";
        "hmset" -4 [WRITE DENYOOM FAST] Keys::ONE.tells("hset") => |args| Set::parse(args, |reply, _| reply.ok()),
            "key field value [field value ...]", "Sets fields, and answers OK.";
    }
    SetIfNew(SetIfNew<'a>) {
        "hsetnx" 4 [WRITE DENYOOM FAST] Keys::ONE.each(Inserts).tells("hset") => SetIfNew::parse,
            "key field value", "Sets a field if it is missing.";
    }
    Increment(Increment<'a>) {
        "hincrby" 4 [WRITE DENYOOM FAST] Keys::ONE.each(Exchanges) => Increment::parse,
            "key field increment", "Adds to the integer in a field.";
    }
    IncrementFloat(IncrementFloat<'a>) {
        "hincrbyfloat" 4 [WRITE DENYOOM FAST] Keys::ONE.each(Exchanges) => IncrementFloat::parse,
            "key field increment", "Adds to the decimal number in a field.";
    }
    Remove(Remove<'a>) {
        "hdel" -3 [WRITE FAST] Keys::ONE.each(Deletes) => Remove::parse, "key field [field ...]", "Removes fields.";
    }
    Take(Take<'a>) {
        "hgetdel" -5 [WRITE FAST] Keys::ONE.each(Takes).tells("hdel") => Take::parse,
            "key FIELDS numfields field [field ...]", "Gives the values of fields and removes them.";
    }
    Get(Get<'a>) {
        "hget" 3 [READONLY FAST] Keys::ONE => |args| Get::parse(args, read::value),
            "key field", "Gives a field's value.";
        "hmget" -3 [READONLY FAST] Keys::ONE => Get::parse_list,
            "key field [field ...]", "Gives the values of several fields.";
        "hexists" 3 [READONLY FAST] Keys::ONE.each(Measures) => |args| Get::parse(args, read::presence),
            "key field", "Tells whether a field is there.";
        "hstrlen" 3 [READONLY FAST] Keys::ONE.each(Measures) => |args| Get::parse(args, read::size),
            "key field", "Counts the bytes of a field's value.";
    }
    Length(Length<'a>) {
        "hlen" 2 [READONLY FAST] Keys::ONE.each(Measures) => Length::parse, "key", "Counts the fields.";
    }
    List(List<'a>) {
        "hgetall" 2 [READONLY] Keys::ONE => |args| List::parse(args, Parts::Both),
            "key", "Lists the fields with their values.";
        "hkeys" 2 [READONLY] Keys::ONE => |args| List::parse(args, Parts::Fields),
            "key", "Lists the fields.";
        "hvals" 2 [READONLY] Keys::ONE => |args| List::parse(args, Parts::Values),
            "key", "Lists the values.";
    }
    RandomField(RandomField<'a>) {
        "hrandfield" -2 [READONLY] Keys::ONE => RandomField::parse,
            "key [count [WITHVALUES]]", "Draws fields at random.";
    }
    Scan(Scan<'a>) {
        "hscan" -3 [READONLY] Keys::ONE => Scan::parse,
            "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", "Walks the fields a few at a time.";
    }
}
