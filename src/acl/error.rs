//! Why a rule is refused, in Redis's words.

use crate::glob;
use crate::quote::quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("Syntax error")]
    Syntax,
    #[error("Unknown command or category name in ACL")]
    UnknownCommand,
    #[error("Allowing first-arg of a subcommand is not supported")]
    ArgumentOfSubcommand,
    #[error(
        "Adding a pattern after the * pattern (or the 'all{0}' flag) is not valid and does not have \
         any effect. Try 'reset{0}' to start with an empty list of {1}"
    )]
    AfterAll(&'static str, &'static str),
    #[error("The password you are trying to remove from the user does not exist")]
    NoSuchPassword,
    #[error(
        "The password hash must be exactly 64 characters and contain only lowercase hexadecimal \
         characters"
    )]
    Digest,
    #[error("Unmatched parenthesis in acl selector")]
    Unclosed,
    #[error(transparent)]
    Pattern(#[from] glob::TooLong),
}

/// Its text is for a log, so it quotes no rule that could be a password.
#[derive(Debug, thiserror::Error)]
#[error("{}: {flaw}", self.public_name())]
pub struct BadRule {
    /// From 1.
    number: usize,
    rule: Box<str>,
    flaw: Flaw,
}

impl BadRule {
    pub(super) fn new(number: usize, rule: &[u8], flaw: Flaw) -> Self {
        Self { number, rule: quoted(rule), flaw }
    }

    fn public_name(&self) -> String {
        match self.flaw == Flaw::UnknownCommand && !self.rule.starts_with('(') {
            true => format!("the rule '{}'", self.rule.escape_debug()),
            false => format!("rule {}", self.number),
        }
    }

    /// For the client that sent it.
    pub fn reply(&self) -> String {
        match self.flaw {
            Flaw::Unclosed => format!("{} starting at '{}'.", self.flaw, self.rule),
            flaw => format!("Error in ACL SETUSER modifier '{}': {flaw}", self.rule),
        }
    }
}
