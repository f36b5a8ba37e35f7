//! COMMAND: the command tables, as clients and redis-cli read them.

use super::{controls, help};
use crate::command::{self, Args, Flags, Keys};
use crate::engine::registry::{Entry, REGISTRY};
use crate::engine::syntax::{self, Argument, Kind};
use crate::engine::{Engine, Error, Result};
use crate::glob;
use crate::resp::Reply;

controls! {
    "server";
    "command" -1 [LOADING STALE] Keys::NONE => info, "", "Describes every command.";
    "command|count" 2 [LOADING STALE] Keys::NONE => count, "", "Counts the commands.";
    "command|info" -2 [LOADING STALE] Keys::NONE => info,
        "[name [name ...]]", "Gives commands' arity, flags and key positions.";
    "command|docs" -2 [LOADING STALE] Keys::NONE => docs,
        "[name [name ...]]", "Gives commands' summaries and arguments.";
    "command|getkeys" -3 [LOADING STALE] Keys::NONE => get_keys,
        "command [arg [arg ...]]", "Picks out the keys of a request.";
    "command|list" -2 [LOADING STALE] Keys::NONE => list,
        "[FILTERBY <MODULE name|ACLCAT category|PATTERN pattern>]", "Lists the commands' names.";
    "command|help" 2 [LOADING STALE] Keys::NONE => help, "", "Lists the subcommands.";
}

/// The commands named, or all of them.
fn chosen(args: Args) -> Vec<Option<&'static Entry>> {
    if args.is_empty() {
        return REGISTRY.top_level().map(Some).collect();
    }
    args.rest.iter().map(|name| REGISTRY.named(name)).collect()
}

fn count(engine: &mut Engine, _: Args) -> Result {
    engine.reply().count(REGISTRY.top_level().count());
    Ok(())
}

fn info(engine: &mut Engine, args: Args) -> Result {
    let (entries, reply) = (chosen(args), engine.reply());
    reply.array(entries.len());
    entries.into_iter().for_each(|entry| reply.optional(entry, write_info));
    Ok(())
}

fn get_keys(engine: &mut Engine, args: Args) -> Result {
    let entry = REGISTRY.look_up(args.rest).map_err(|_| Error::NoSuchCommand)?;
    if entry.spec.keys.range.0 == 0 && entry.spec.keys.counted_at.is_none() {
        return Err(Error::NoKeyArguments);
    }
    let call = REGISTRY.resolve(args.rest).map_err(|_| Error::WrongArgumentCount)?;
    let keys = call.keys().filter(|keys| !keys.is_empty() || entry.group == "scripting");
    let (keys, reply) = (keys.ok_or(Error::WrongArguments)?, engine.reply());
    reply.array(keys.len());
    keys.into_iter().for_each(|key| reply.bulk(key));
    Ok(())
}

fn list(engine: &mut Engine, mut args: Args) -> Result {
    let mut entries: Vec<&Entry> = REGISTRY.entries.iter().collect();
    if args.option("FILTERBY", 2) {
        let wanted = args.rest[1].to_ascii_lowercase();
        if args.keyword("PATTERN") {
            entries.retain(|entry| glob::matches(&wanted, entry.spec.name.as_bytes()));
        } else if args.keyword("ACLCAT") {
            entries.retain(|entry| categories(entry).iter().any(|it| it.as_bytes()[1..] == wanted));
        } else if args.keyword("MODULE") {
            entries.clear();
        } else {
            return Err(command::Error::Syntax.into());
        }
        args.required()?;
    }
    args.finish()?;
    engine.reply().array(entries.len());
    entries.into_iter().for_each(|entry| engine.reply().bulk(entry.spec.name));
    Ok(())
}

fn write_labels(reply: &mut Reply, labels: &[impl AsRef<str>]) {
    reply.set(labels.len());
    labels.iter().for_each(|label| reply.status(label.as_ref()));
}

fn write_info(reply: &mut Reply, entry: &Entry) {
    let spec = entry.spec;
    let mut flags: Vec<String> =
        (spec.flags - Flags::PRIVATE).iter_names().map(|(name, _)| name.to_lowercase()).collect();
    flags.extend(spec.keys.counted_at.map(|_| "movablekeys".to_owned()));
    let (first, last, step) = spec.keys.range;

    reply.array(10);
    reply.bulk(spec.name);
    reply.integer(spec.arity.into());
    write_labels(reply, &flags);
    [first, last, step].into_iter().for_each(|position| reply.integer(position.into()));
    write_labels(reply, &categories(entry));
    reply.set(0);
    write_key_specs(
        reply,
        spec.keys,
        if spec.flags.contains(Flags::READONLY) { ["RO", "access"] } else { ["RW", "update"] },
    );
    if entry.subcommands.is_empty() {
        reply.set(0)
    } else {
        reply.array(entry.subcommands.len())
    }
    REGISTRY.subcommands(entry).for_each(|entry| write_info(reply, entry));
}

/// The ACL categories, in Redis's order.
fn categories(entry: &Entry) -> Vec<&'static str> {
    let has = |flag| entry.spec.flags.contains(flag);
    let all = [
        ("@keyspace", entry.group == "generic"),
        ("@read", has(Flags::READONLY)),
        ("@write", has(Flags::WRITE)),
        ("@set", entry.group == "set"),
        ("@sortedset", entry.group == "sorted-set"),
        ("@hash", entry.group == "hash"),
        ("@string", entry.group == "string"),
        ("@geo", entry.group == "geo"),
        ("@pubsub", has(Flags::PUBSUB)),
        ("@admin", has(Flags::ADMIN)),
        ("@fast", has(Flags::FAST)),
        ("@slow", !has(Flags::FAST)),
        ("@blocking", has(Flags::BLOCKING)),
        ("@dangerous", has(Flags::ADMIN)),
        ("@connection", entry.group == "connection"),
        ("@transaction", entry.group == "transactions"),
        ("@scripting", entry.group == "scripting"),
    ];
    all.into_iter().filter_map(|(name, applies)| applies.then_some(name)).collect()
}

fn write_key_specs(reply: &mut Reply, keys: Keys, access: [&str; 2]) {
    let (first, last, step) = (keys.range.0.into(), keys.range.1.into(), keys.range.2.into());
    let last: i64 = if last < 0 { last } else { last - first };
    let fixed = (first > 0).then_some((
        first,
        "range",
        [("lastkey", last), ("keystep", step), ("limit", 0)],
    ));
    let counted = keys
        .counted_at
        .map(|at| (at as i64, "keynum", [("keynumidx", 0), ("firstkey", 1), ("keystep", 1)]));
    let write_search = |reply: &mut Reply, kind: &str, fields: &[(&str, i64)]| {
        reply.map(2);
        reply.field("type").bulk(kind);
        reply.field("spec").map(fields.len());
        fields.iter().for_each(|&(name, value)| reply.field(name).integer(value));
    };

    reply.set(fixed.iter().chain(&counted).count());
    for (index, kind, fields) in fixed.into_iter().chain(counted) {
        reply.map(3);
        write_labels(reply.field("flags"), &access);
        write_search(reply.field("begin_search"), "index", &[("index", index)]);
        write_search(reply.field("find_keys"), kind, &fields);
    }
}

fn docs(engine: &mut Engine, args: Args) -> Result {
    write_docs(engine.reply(), chosen(args).into_iter().flatten().collect());
    Ok(())
}

fn write_docs(reply: &mut Reply, entries: Vec<&Entry>) {
    reply.map(entries.len());
    for entry in entries {
        let arguments = syntax::parse(entry.spec.syntax);
        let (has_arguments, has_subcommands) =
            (!arguments.is_empty(), !entry.subcommands.is_empty());
        reply
            .field(entry.spec.name)
            .map(2 + usize::from(has_arguments) + usize::from(has_subcommands));
        reply.field("summary").bulk(entry.spec.summary);
        reply.field("group").bulk(entry.group);
        if has_arguments {
            write_arguments(reply.field("arguments"), &arguments);
        }
        if has_subcommands {
            write_docs(reply.field("subcommands"), REGISTRY.subcommands(entry).collect());
        }
    }
}

fn write_arguments(reply: &mut Reply, arguments: &[Argument]) {
    reply.array(arguments.len());
    for argument in arguments {
        let flags = [("optional", argument.optional), ("multiple", argument.repeats)];
        let flags: Vec<&str> =
            flags.into_iter().filter_map(|(name, set)| set.then_some(name)).collect();
        reply.map(4);
        reply.field("name").bulk(argument.name.to_lowercase());
        write_labels(reply.field("flags"), &flags);
        reply.field("type").bulk(match argument.kind {
            Kind::Keyword => "pure-token",
            Kind::Value if argument.name == "key" => "key",
            Kind::Value => "string",
            Kind::Sequence(_) => "block",
            Kind::Choice(_) => "oneof",
        });
        match &argument.kind {
            Kind::Keyword => reply.field("token").bulk(argument.name),
            Kind::Value => reply.field("display_text").bulk(argument.name),
            Kind::Sequence(parts) | Kind::Choice(parts) => {
                write_arguments(reply.field("arguments"), parts)
            }
        }
    }
}
