//! The one path from a request to its command.

use super::Engine;
use super::registry::{Call, Handler};
use crate::command::{Context, Error, Flags, Result};

impl Engine {
    /// Runs a request of the current client, and writes exactly one reply.
    #[inline]
    pub(super) fn dispatch(&mut self, call: Result<Call>) {
        if let Err(error) =
            call.and_then(|call| self.admit(call)).and_then(|call| self.execute(call))
        {
            self.reply().error(&error);
        }
    }

    #[inline]
    fn admit<'a>(&mut self, call: Call<'a>) -> Result<Call<'a>> {
        if !self.client().authenticated && !call.entry.spec.flags.contains(Flags::NO_AUTH) {
            return Err(Error::NoAuth);
        }
        Ok(call)
    }

    #[inline]
    fn execute(&mut self, call: Call) -> Result {
        match call.entry.handler {
            Handler::Data(parse) => {
                let client = &mut self.clients[self.current];
                self.keyspace.selected = client.database;
                parse(call.args)?.execute(&mut Context {
                    keyspace: &mut self.keyspace,
                    reply: &mut client.reply,
                })
            }
            Handler::Control(run) => run(self, call.args),
        }
    }
}
