//! The one path from a request to its command.

use std::mem;

use super::registry::{Call, Entry, Handler, REGISTRY};
use super::{Engine, Error, Result};
use crate::command::{self, Context, Flags};

/// Who sent a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Client,
    Transaction,
    Script,
}

impl Engine {
    /// Handles a request of the current client. It writes one reply, unless the client is left
    /// waiting or is a replica.
    #[inline(always)]
    pub(super) fn dispatch(&mut self, call: Call) {
        self.client().last_command = Some(call.entry.spec.name);
        if let Err(error) = self.admit(call) {
            return self.reject(Some(call.entry), error);
        }
        if self.client().transaction.is_some() && !call.has(Flags::UNQUEUED) {
            return self.queue(call);
        }
        self.perform(call, Origin::Client);
        self.settle();
    }

    #[inline(always)]
    fn admit(&self, call: Call) -> Result {
        let client = &self.clients[self.current];
        if !client.authenticated && !call.has(Flags::NO_AUTH) && !self.config.requirepass.is_empty()
        {
            return Err(Error::NoAuth);
        }
        if client.transaction.is_some() && call.has(Flags::NO_MULTI) {
            return Err(Error::NotInTransaction);
        }
        let mut flags = call.entry.spec.flags;
        if let Some(transaction) = &client.transaction
            && call.entry.spec.name == "exec"
        {
            flags |= transaction.flags;
        }
        self.admit_write(flags)?;
        if self.refuses_stale_reads() && !call.has(Flags::STALE) {
            return Err(Error::PrimaryDown);
        }
        if self.persistence.loading.is_some() && !call.has(Flags::LOADING) {
            return Err(Error::Loading);
        }
        if client.only_listens() && !call.has(Flags::SUBSCRIBED) {
            return Err(Error::Subscribed(call.entry.spec.name));
        }
        if self.busy.is_some() && !call.has(Flags::ALLOW_BUSY) {
            return Err(Error::Busy);
        }
        if (client.is_monitor || client.is_replica()) && call.has(Flags::WRITE | Flags::READONLY) {
            return Err(Error::NoKeyspaceAccess);
        }
        Ok(())
    }

    /// Whether commands with these flags may run here, and can have the memory and the disk.
    #[inline(always)]
    pub(super) fn admit_write(&self, flags: Flags) -> Result {
        if !flags.contains(Flags::WRITE) {
            return Ok(());
        }
        self.check_role()?;
        let limit = self.config.maxmemory;
        if limit > 0 && flags.contains(Flags::DENYOOM) && self.used_memory() > limit {
            return Err(Error::OutOfMemory);
        }
        self.check_disk()
    }

    pub(super) fn reject_unresolved(&mut self, error: Error) {
        let entry = match error {
            Error::Command(command::Error::Arity(name)) => REGISTRY.named(name.as_bytes()),
            _ => None,
        };
        self.reject(entry, error);
    }

    /// Refuses a request without running it, which dooms the transaction that it was meant for.
    #[cold]
    fn reject(&mut self, entry: Option<&Entry>, mut error: Error) {
        if let Some(entry) = entry {
            self.stats.commands.0[entry.index].rejected += 1;
        }
        if entry.is_some_and(|entry| entry.spec.name == "exec") {
            self.end_transaction();
            error = Error::RefusedTransaction(Box::new(error));
        } else if let Some(transaction) = &mut self.client().transaction {
            transaction.spoiled = true;
        }
        self.answer_error(&error);
    }

    #[cold]
    pub(super) fn answer_error(&mut self, error: &Error) {
        let text = error.to_string();
        self.stats.count_error(&text);
        self.reply().error(&text);
    }

    /// Runs an admitted command, and keeps the books on it.
    #[inline(always)]
    pub(super) fn perform(&mut self, call: Call, origin: Origin) {
        let is_monitored = !self.monitors.is_empty() && !call.has(Flags::ADMIN);
        if is_monitored && call.has(Flags::SKIP_MONITOR) {
            self.show_monitors(call, origin);
        }
        let start = self.lap;
        let result = if call.has(Flags::BLOCKING) {
            self.execute_or_wait(call, origin)
        } else {
            self.execute(call)
        };
        self.lap = self.host.stopwatch();
        let nanos = self.lap.saturating_sub(start);
        let stats = &mut self.stats.commands.0[call.entry.index];
        stats.calls += 1;
        stats.nanos += nanos;
        if let Err(error) = result {
            stats.failed += 1;
            self.answer_error(&error);
        }
        if nanos / 1000 >= self.config.slowlog_log_slower_than as u64 {
            self.log_slow(call, nanos);
        }
        if is_monitored && !call.has(Flags::SKIP_MONITOR) {
            self.show_monitors(call, origin);
        }
    }

    #[inline(always)]
    pub(super) fn execute(&mut self, call: Call) -> Result {
        let client = &mut self.clients[self.current];
        self.keyspace.selected = client.database;
        match call.entry.handler {
            Handler::Data(parse) => {
                let changes = self.keyspace.changes();
                let mut context = Context::new(&mut self.keyspace, &mut client.reply);
                parse(call.args())?.execute(&mut context)?;
                let effect = context.effect;
                if self.is_journaling() && self.keyspace.changes() != changes {
                    self.record(call, effect);
                } else if self.is_journaling() && call.has(Flags::WRITE) {
                    self.record_no_change();
                }
                Ok(())
            }
            Handler::Control(run) => run(self, call.args()),
        }
    }

    /// What follows a whole command, transaction or script.
    #[inline(always)]
    pub(super) fn settle(&mut self) {
        if self.busy.is_some() {
            return;
        }
        self.seal();
        while let Some(key) = self.keyspace.observers.next_changed() {
            self.serve_waiters(&key);
        }
        let client = self.client();
        if !client.postponed.is_empty() {
            client.reply.raw(&mem::take(&mut client.postponed));
        }
    }
}
