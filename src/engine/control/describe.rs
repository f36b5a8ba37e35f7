//! COMMAND: the command tables, as clients and redis-cli read them.

use super::{Caller, controls, help};
use crate::command::{self, Arg, Args, Flags, Keys, SERVER, Use};
use crate::engine::parts::names::Names;
use crate::engine::registry::{Entry, REGISTRY};
use crate::engine::syntax::{self, Argument, Kind};
use crate::engine::{Error, Result};
use crate::glob;
use crate::resp::Reply;

controls! {
    FAMILY = SERVER.category("@connection");
    "command" -1 [LOADING STALE] Keys::NONE => info[names], "", "Describes every command.";
    "command|count" 2 [LOADING STALE] Keys::NONE => count[names], "", "Counts the commands.";
    "command|info" -2 [LOADING STALE] Keys::NONE => info[names],
        "[name [name ...]]", "Gives commands' arity, flags and key positions.";
    "command|docs" -2 [LOADING STALE] Keys::NONE => docs[names],
        "[name [name ...]]", "Gives commands' summaries and arguments.";
    "command|getkeys" -3 [LOADING STALE SECRETS] Keys::NONE => get_keys[],
        "command [arg [arg ...]]", "Picks out the keys of a request.";
    "command|getkeysandflags" -3 [LOADING STALE SECRETS] Keys::NONE => get_keys_and_flags[],
        "command [arg [arg ...]]", "Picks out the keys of a request, and what it does with each.";
    "command|list" -2 [LOADING STALE] Keys::NONE => list[names],
        "[FILTERBY <MODULE name|ACLCAT category|PATTERN pattern>]", "Lists the commands' names.";
    "command|help" 2 [LOADING STALE] Keys::NONE => help[], "", "Lists the subcommands.";
}

/// A command that was renamed is not listed, so that its new name can be a secret.
fn is_listed(entry: &Entry, names: &Names) -> bool {
    let container = entry.spec.name.split('|').next().unwrap_or_default();
    REGISTRY.find(container.as_bytes()).is_some_and(|it| !names.is_moved(it.index))
}

/// The commands named, or all of them.
fn chosen(args: Args, names: &Names) -> Vec<Option<&'static Entry>> {
    if args.is_empty() {
        return REGISTRY.top_level().filter(|it| is_listed(it, names)).map(Some).collect();
    }
    args.rest.iter().map(|name| REGISTRY.named(name).filter(|it| is_listed(it, names))).collect()
}

fn count(mut client: Caller, args: Args, names: &Names) -> Result {
    client.reply.count(chosen(args, names).len());
    Ok(())
}

fn info(mut client: Caller, args: Args, names: &Names) -> Result {
    let (entries, reply) = (chosen(args, names), &mut client.reply);
    reply.array(entries.len());
    entries.into_iter().for_each(|entry| reply.optional(entry, write_info));
    Ok(())
}

fn keys_of<'a>(words: &'a [Arg<'a>]) -> Result<Vec<(Arg<'a>, Use)>> {
    let entry = REGISTRY.look_up(words).map_err(|_| Error::NoSuchCommand)?;
    let spec = entry.spec.keys;
    if (spec.range.0 == 0 && spec.counted_at.is_none() && spec.optional.is_none())
        || spec.uses(false).0 == Use::Routes
    {
        return Err(Error::NoKeyArguments);
    }
    let call = entry.call(words).map_err(|_| Error::WrongArgumentCount)?;
    let keys = call.keys().filter(|keys| !keys.is_empty() || call.has(Flags::NO_MANDATORY_KEYS));
    keys.ok_or(Error::WrongArguments)
}

fn get_keys(mut client: Caller, args: Args) -> Result {
    let keys = keys_of(args.rest)?;
    client.reply.array(keys.len());
    keys.into_iter().for_each(|(key, _)| client.reply.bulk(key));
    Ok(())
}

fn get_keys_and_flags(mut client: Caller, args: Args) -> Result {
    let keys = keys_of(args.rest)?;
    client.reply.array(keys.len());
    for (key, usage) in keys {
        client.reply.array(2);
        client.reply.bulk(key);
        write_labels(&mut client.reply, usage.in_request(args.rest).labels());
    }
    Ok(())
}

fn list(mut client: Caller, mut args: Args, names: &Names) -> Result {
    let mut entries: Vec<_> = REGISTRY.entries.iter().filter(|it| is_listed(it, names)).collect();
    if args.option("FILTERBY", 2) {
        let wanted = args.rest[1].to_ascii_lowercase();
        if args.keyword("PATTERN") {
            entries.retain(|entry| glob::matches(&wanted, entry.spec.name.as_bytes()));
        } else if args.keyword("ACLCAT") {
            entries
                .retain(|entry| entry.categories().iter().any(|it| it.as_bytes()[1..] == wanted));
        } else if args.keyword("MODULE") {
            entries.clear();
        } else {
            return Err(command::Error::Syntax.into());
        }
        args.required()?;
    }
    args.finish()?;
    client.reply.array(entries.len());
    entries.into_iter().for_each(|entry| client.reply.bulk(entry.spec.name));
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
    flags.extend(spec.keys.are_movable().then(|| "movablekeys".to_owned()));
    let (first, last, step) = spec.keys.range;

    reply.array(10);
    reply.bulk(spec.name);
    reply.integer(spec.arity.into());
    write_labels(reply, &flags);
    [first, last, step].into_iter().for_each(|position| reply.integer(position.into()));
    write_labels(reply, &entry.categories());
    reply.set(0);
    write_key_specs(reply, spec.keys, spec.flags.contains(Flags::WRITE));
    if entry.subcommands.is_empty() {
        reply.set(0)
    } else {
        reply.array(entry.subcommands.len())
    }
    REGISTRY.subcommands(entry).for_each(|entry| write_info(reply, entry));
}

fn write_key_specs(reply: &mut Reply, keys: Keys, is_write: bool) {
    let share = |last: i64, step: i8, limit| {
        ("range", vec![("lastkey", last), ("keystep", step.into()), ("limit", limit)])
    };
    let range = |last, step| share(last, step, 0);
    let index = |at: i64| ("index", vec![("index", at)]);
    let ((first, last, step), (first_use, other_use)) = (keys.range, keys.uses(is_write));
    let mut specs = Vec::new();
    let (mut from, last) = (i64::from(first), i64::from(last));
    if from > 0 && first_use != other_use {
        specs.push((first_use.labels(), None, index(from), range(0, 1)));
        from += 1;
    }
    if from > 0 && (last < 0 || from <= last) {
        specs.push((
            other_use.labels(),
            None,
            index(from),
            range(if last < 0 { last } else { last - from }, step),
        ));
    }
    if let Some(at) = keys.counted_at {
        let counted = ("keynum", vec![("keynumidx", 0), ("firstkey", 1), ("keystep", 1)]);
        specs.push((other_use.labels(), None, index(at as i64), counted));
    }
    for (optional, keyword) in
        keys.optional.iter().flat_map(|it| it.keywords.iter().map(move |word| (it, word)))
    {
        let search = ("keyword", vec![("startfrom", optional.from as i64)]);
        specs.push((
            optional.usage.labels(),
            Some(*keyword),
            search,
            if optional.takes_half { share(-1, 1, 2) } else { range(0, 1) },
        ));
    }
    let unknown = |labels| (labels, None, ("unknown", vec![]), ("unknown", vec![]));
    if keys.has_unnamed {
        specs.push(unknown(if first == 0 {
            &["RO", "access", "incomplete"]
        } else {
            Use::Reads.labels()
        }));
    }
    specs.extend(
        keys.optional.filter(|it| it.keywords.is_empty()).map(|it| unknown(it.usage.labels())),
    );

    let write_search =
        |reply: &mut Reply, keyword: Option<&str>, (kind, fields): (&str, Vec<(&str, i64)>)| {
            reply.map(2);
            reply.field("type").bulk(kind);
            reply.field("spec").map(fields.len() + keyword.iter().len());
            keyword.into_iter().for_each(|keyword| reply.field("keyword").bulk(keyword));
            fields.iter().for_each(|&(name, value)| reply.field(name).integer(value));
        };
    reply.set(specs.len());
    for (labels, keyword, begin, find) in specs {
        reply.map(3);
        write_labels(reply.field("flags"), labels);
        write_search(reply.field("begin_search"), keyword, begin);
        write_search(reply.field("find_keys"), None, find);
    }
}

fn docs(mut client: Caller, args: Args, names: &Names) -> Result {
    write_docs(&mut client.reply, chosen(args, names).into_iter().flatten().collect());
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
        reply.field("group").bulk(entry.group.name);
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
