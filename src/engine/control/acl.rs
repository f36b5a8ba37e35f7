//! ACL: the users, and what they were denied.

use tracing::warn;

use super::{Caller, container, controls, help};
use crate::acl::{DEFAULT_USER, Selector, user_name};
use crate::command::{self, Args, CATEGORIES, Keys, SERVER, quoted};
use crate::config::Config;
use crate::engine::parts::Clock;
use crate::engine::parts::channels::{Channels, KINDS, PATTERN};
use crate::engine::parts::users::{AccessLog, Place, Reason, UserId, Users};
use crate::engine::registry::REGISTRY;
use crate::engine::{Error, Result};
use crate::resp::Reply;

controls! {
    FAMILY = SERVER;
    "acl" -2 [] Keys::NONE => container[], "", "Manages users.";
    "acl|whoami" 2 [NOSCRIPT LOADING STALE] Keys::NONE => who_am_i[users], "", "Names this connection's user.";
    "acl|users" 2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => names[users], "", "Names the users.";
    "acl|list" 2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => list[users], "", "Gives the users' rules.";
    "acl|getuser" 3 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => get_user[users], "username", "Describes a user.";
    "acl|setuser" -3 [ADMIN NOSCRIPT LOADING STALE SECRETS] Keys::NONE => set_user[users channels config],
        "username [rule [rule ...]]", "Creates or changes a user: by all the rules, or by none.";
    "acl|deluser" -3 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => delete_users[users channels],
        "username [username ...]", "Deletes users, and closes their connections.";
    "acl|dryrun" -4 [ADMIN NOSCRIPT LOADING STALE SECRETS] Keys::NONE => dry_run[users],
        "username command [arg [arg ...]]", "Tells whether a user's rules permit a request as it is spelt.";
    "acl|load" 2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => load[users channels config],
        "", "Replaces the users with those in the aclfile.";
    "acl|save" 2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => save[users config], "", "Writes the users to the aclfile.";
    "acl|log" -2 [ADMIN NOSCRIPT LOADING STALE] Keys::NONE => log[access_log clock],
        "[count|RESET]", "Lists the latest denials, or forgets them.";
    "acl|genpass" -2 [NOSCRIPT LOADING STALE] Keys::NONE => make_password[], "[bits]", "Makes a random password.";
    "acl|cat" -2 [NOSCRIPT LOADING STALE] Keys::NONE => categories[],
        "[category]", "Lists the categories, or the commands in one.";
    "acl|help" 2 [LOADING STALE] Keys::NONE => help[], "", "Lists the subcommands.";
}

#[derive(Debug, thiserror::Error)]
enum AclError {
    #[error("Usernames can't contain spaces or null characters")]
    SpacedName,
    #[error("A user's name must be UTF-8 text, and not empty")]
    UnfitName,
    #[error("The 'default' user cannot be removed")]
    RemovingDefault,
    #[error("User '{0}' not found")]
    NoUser(Box<str>),
    #[error("Command '{0}' not found")]
    NoCommand(Box<str>),
    #[error("this server has no aclfile. CONFIG REWRITE keeps its users in the config file.")]
    NoFile,
    #[error("{0}. The users are as they were.")]
    Unreadable(crate::ConfigError),
    #[error("can't write the aclfile: {0}")]
    Unwritable(std::io::Error),
    #[error(
        "ACL GENPASS argument must be the number of bits for the output password, a positive number \
         up to 4096"
    )]
    Bits,
    #[error("the system gives no random bytes: {0}")]
    NoRandom(getrandom::Error),
    #[error("unknown subcommand or wrong number of arguments for '{0}'. Try ACL HELP.")]
    Arguments(&'static str),
}

impl From<AclError> for Error {
    fn from(error: AclError) -> Self {
        Self::Failed(error.to_string().into())
    }
}

fn write_all(reply: &mut Reply, items: &[impl AsRef<[u8]>]) {
    reply.array(items.len());
    items.iter().for_each(|item| reply.bulk(item));
}

fn who_am_i(mut client: Caller, _: Args, users: &Users) -> Result {
    let name = users.name_of(client.login);
    client.reply.bulk(name);
    Ok(())
}

fn names(mut client: Caller, _: Args, users: &Users) -> Result {
    write_all(&mut client.reply, &Vec::from_iter(users.iter().map(|account| &*account.name)));
    Ok(())
}

fn list(mut client: Caller, _: Args, users: &Users) -> Result {
    write_all(&mut client.reply, &users.lines());
    Ok(())
}

fn get_user(mut client: Caller, args: Args, users: &Users) -> Result {
    let write_selector = |reply: &mut Reply, selector: &Selector| {
        reply.field("commands").bulk(selector.command_rules());
        reply.field("keys").bulk(selector.key_rules());
        reply.field("channels").bulk(selector.channel_rules());
    };
    client.reply.optional(users.named(args.rest[0]), |reply, account| {
        let (flags, selectors) = (account.user.flags(), account.user.selectors());
        reply.map(6);
        reply.field("flags").set(flags.len());
        flags.iter().for_each(|flag| reply.bulk(flag));
        write_all(reply.field("passwords"), &account.user.digests());
        write_selector(reply, &selectors[0]);
        reply.field("selectors").array(selectors.len() - 1);
        for selector in &selectors[1..] {
            reply.map(3);
            write_selector(reply, selector);
        }
    });
    Ok(())
}

fn set_user(
    mut client: Caller,
    mut args: Args,
    users: &mut Users,
    channels: &Channels,
    config: &mut Config,
) -> Result {
    let name = args.required()?;
    let is_text = !name.is_empty() && str::from_utf8(name).is_ok();
    let name =
        user_name(name).ok_or(if is_text { AclError::SpacedName } else { AclError::UnfitName })?;
    users
        .change(name, args.rest, config, &REGISTRY)
        .map_err(|bad| Error::Failed(bad.reply().into()))?;
    // It would come back with the next ACL LOAD or start.
    let default = users.default_user();
    if !default.needs_password() || !default.knows(config.requirepass.as_bytes()) {
        config.requirepass.clear();
    }
    client.reply.ok();
    enforce(client, users, channels);
    Ok(())
}

fn delete_users(mut client: Caller, args: Args, users: &mut Users, channels: &Channels) -> Result {
    if args.rest.contains(&DEFAULT_USER.as_bytes()) {
        return Err(AclError::RemovingDefault.into());
    }
    client.reply.count(args.rest.iter().filter(|name| users.remove(name)).count());
    enforce(client, users, channels);
    Ok(())
}

/// Ends the clients whose user has gone, and those that listen to what they no longer may.
fn enforce(mut client: Caller, users: &Users, channels: &Channels) {
    let doomed = client.all.ids(|id, other| match users.account_of(other.login) {
        Some(account) if channels.has_subscriber(id) => KINDS.into_iter().any(|kind| {
            channels
                .names_of(id, kind)
                .iter()
                .any(|name| !account.may_listen(name, kind == PATTERN))
        }),
        Some(_) => false,
        None => other.login.is_some(),
    });
    for id in doomed {
        client.all[id].login = Some(UserId::GONE);
        client.end(id);
    }
}

fn dry_run(mut client: Caller, mut args: Args, users: &Users) -> Result {
    let name = args.required()?;
    let account = users.named(name).ok_or_else(|| AclError::NoUser(quoted(name)))?;
    let entry =
        REGISTRY.look_up(args.rest).map_err(|_| AclError::NoCommand(quoted(args.rest[0])))?;
    match account.judge(entry.call(args.rest)?) {
        Ok(()) => client.reply.ok(),
        Err(denial) => client.reply.bulk(denial.explain(&account.name, true)),
    }
    Ok(())
}

fn load(
    mut client: Caller,
    _: Args,
    users: &mut Users,
    channels: &Channels,
    config: &Config,
) -> Result {
    config.aclfile.as_ref().ok_or(AclError::NoFile)?;
    users.replace_with(Users::from_settings(config, &REGISTRY).map_err(AclError::Unreadable)?);
    client.reply.ok();
    enforce(client, users, channels);
    Ok(())
}

fn save(mut client: Caller, _: Args, users: &Users, config: &Config) -> Result {
    config.aclfile.as_ref().ok_or(AclError::NoFile)?;
    let written = config.write_aclfile(&users.lines()).map_err(AclError::Unwritable);
    written.inspect_err(|error| warn!("{error}"))?;
    client.reply.ok();
    Ok(())
}

fn log(mut client: Caller, mut args: Args, log: &mut AccessLog, clock: &Clock) -> Result {
    let (reply, now) = (&mut client.reply, clock.now());
    let count = match args.rest.len() {
        0 => 10,
        1 if args.keyword("RESET") => {
            log.truncate(0);
            reply.ok();
            return Ok(());
        }
        1 => args.integer()?.max(0) as usize,
        _ => return Err(AclError::Arguments("LOG").into()),
    };
    reply.array(log.entries().len().min(count));
    for entry in log.entries().take(count) {
        reply.map(10);
        reply.field("count").count(entry.count);
        reply.field("reason").bulk(match entry.attempt.denial.reason {
            Reason::Command => "command",
            Reason::Key => "key",
            Reason::Channel => "channel",
            Reason::Password => "auth",
            Reason::Certificate => "tls-cert",
        });
        reply.field("context").bulk(match entry.attempt.place {
            Place::TopLevel => "toplevel",
            Place::Transaction => "multi",
            Place::Script => "lua",
        });
        reply.field("object").bulk(&*entry.attempt.denial.object);
        reply.field("username").bulk(&*entry.attempt.user);
        reply.field("age-seconds").double((now - entry.updated_at) as f64 / 1000.0);
        reply.field("client-info").bulk(entry.client.trim_end());
        reply.field("entry-id").count(entry.id);
        reply.field("timestamp-created").integer(entry.created_at);
        reply.field("timestamp-last-updated").integer(entry.updated_at);
    }
    Ok(())
}

fn make_password(mut client: Caller, args: Args) -> Result {
    let bits = match args.rest {
        [] => 256,
        [bits] => command::args::integer(bits)?,
        _ => return Err(AclError::Arguments("GENPASS").into()),
    };
    let bits = usize::try_from(bits)
        .ok()
        .filter(|bits| (1..=4096).contains(bits))
        .ok_or(AclError::Bits)?;
    let mut bytes = vec![0; bits.div_ceil(8)];
    getrandom::fill(&mut bytes).map_err(AclError::NoRandom)?;
    client.reply.bulk(&const_hex::encode(bytes)[..bits.div_ceil(4)]);
    Ok(())
}

fn categories(mut client: Caller, args: Args) -> Result {
    let mut all = CATEGORIES.split(' ');
    let names: Vec<_> = match args.rest {
        [] => all.map(|category| &category[1..]).collect(),
        [name] => {
            let category =
                all.find(|category| name.eq_ignore_ascii_case(&category.as_bytes()[1..]));
            let category = category.ok_or_else(|| Error::UnknownCategory(quoted(name)))?;
            let entries = REGISTRY.entries.iter().filter(|it| it.categories().contains(&category));
            entries.map(|entry| entry.spec.name).collect()
        }
        _ => return Err(AclError::Arguments("CAT").into()),
    };
    write_all(&mut client.reply, &names);
    Ok(())
}
