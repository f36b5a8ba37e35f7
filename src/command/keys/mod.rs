//! The commands on keys of any type, and on whole databases.

mod browse;
mod inspect;
mod remove;
mod serialize;
mod transfer;

use browse::{Exists, List, Random, Scan, Size, Type};
use inspect::{Fact, Inspect};
use remove::{Delete, Flush};
use serialize::{Dump, Restore};
use transfer::{Copy, Move, Rename, Swap};

use super::{Group, Keys, Use, container, family};

pub const GROUP: Group = Group::new("generic", "Keys").category("@keyspace");

const OBJECT: Keys = Keys::range(2, 2, 1).each(Use::Measures);

family! {
    Keys GROUP;
    Delete(Delete<'a>) {
        "del" -2 [WRITE] Keys::ALL.each(Unlinks) => Delete::parse, "key [key ...]", "Deletes keys.";
        "unlink" -2 [WRITE FAST] Keys::ALL.each(Unlinks) => Delete::parse,
            "key [key ...]", "The same as DEL, which also frees large keys in the background.";
    }
    Exists(Exists<'a>) {
        "exists" -2 [READONLY FAST SPARES_KEYS] Keys::ALL.each(Measures) => Exists::parse,
            "key [key ...]", "Counts the keys that exist.";
        "touch" -2 [READONLY FAST TOUCHES] Keys::ALL.each(Measures) => Exists::parse, "key [key ...]", "Counts the keys that exist, and marks them as used.";
    }
    Type(Type<'a>) {
        "type" 2 [READONLY FAST SPARES_KEYS] Keys::ONE.each(Measures) => Type::parse, "key", "Names the type of a key.";
    }
    List(List<'a>) {
        "keys" 2 [READONLY DANGEROUS ROAMS] Keys::NONE => List::parse, "pattern", "Lists the keys that match a glob.";
    }
    Scan(Scan<'a>) {
        "scan" -2 [READONLY ROAMS] Keys::NONE => Scan::parse,
            "cursor [MATCH pattern] [COUNT count] [TYPE type]", "Walks the keys a few at a time.";
    }
    Random(Random) {
        "randomkey" 1 [READONLY ROAMS] Keys::NONE => |_| Ok(Random), "", "Draws a key at random.";
    }
    Size(Size) {
        "dbsize" 1 [READONLY FAST] Keys::NONE => |_| Ok(Size), "", "Counts the keys in the database.";
    }
    Rename(Rename<'a>) {
        "rename" 3 [WRITE] Keys::TWO.split(Takes, Overwrites).tells("rename_to") => |args| Rename::parse(args, true),
            "key newkey", "Renames a key, over whatever has the new name.";
        "renamenx" 3 [WRITE FAST] Keys::TWO.split(Takes, Creates).tells("rename_to") => |args| Rename::parse(args, false),
            "key newkey", "Renames a key if the new name is free.";
    }
    Copy(Copy<'a>) {
        "copy" -3 [WRITE DENYOOM] Keys::TWO.split(Reads, Overwrites).tells("copy_to") => Copy::parse,
            "source destination [DB db] [REPLACE]", "Copies a key, with its deadline.";
    }
    Move(Move<'a>) {
        "move" 3 [WRITE FAST] Keys::ONE.each(Exchanges).tells("move_to") => Move::parse, "key db", "Moves a key to another database.";
    }
    Dump(Dump<'a>) {
        "dump" 2 [READONLY] Keys::ONE => Dump::parse, "key", "Serializes a value in Redis's format.";
    }
    Restore(Restore<'a>) {
        "restore" -4 [WRITE DENYOOM RESTATES_VALUE DANGEROUS] Keys::ONE.each(Overwrites) => Restore::parse,
            "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
            "Creates a key from what DUMP gave, here or in Redis or Valkey.";
    }
    Inspect(Inspect<'a>) {
        "object" -2 [] Keys::NONE => container, "", "Describes how a key is held.";
        "object|encoding" 3 [READONLY SPARES_KEYS] OBJECT => |args| Fact::Encoding.of(args),
            "key", "Names the nearest of Redis's encodings.";
        "object|refcount" 3 [READONLY SPARES_KEYS] OBJECT => |args| Fact::References.of(args),
            "key", "Gives 1, since keys share no values.";
        "object|idletime" 3 [READONLY SPARES_KEYS] OBJECT => |args| Fact::IdleTime.of(args),
            "key", "Gives the seconds since a key was last read or written.";
        "object|freq" 3 [READONLY SPARES_KEYS] OBJECT => |args| Fact::Frequency.of(args),
            "key", "Gives the logarithmic count of uses that an LFU policy keeps.";
    }
    Swap(Swap) {
        "swapdb" 3 [WRITE FAST DANGEROUS] Keys::NONE => Swap::parse, "index1 index2", "Exchanges two databases.";
    }
    Flush(Flush) {
        "flushdb" -1 [WRITE DANGEROUS] Keys::NONE => |args| Flush::Selected.parse(args),
            "[ASYNC|SYNC]", "Deletes every key of the database.";
        "flushall" -1 [WRITE DANGEROUS] Keys::NONE => |args| Flush::All.parse(args),
            "[ASYNC|SYNC]", "Deletes every key of every database.";
    }
}
