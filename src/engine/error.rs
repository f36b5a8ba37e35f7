//! The errors that come from admission and the control commands, in Redis's words.

use super::parts::users::Reason;
use crate::admission::Refusal;
use crate::command;
use crate::config::Cause;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Command(#[from] command::Error),

    // Connections.
    #[error("NOAUTH Authentication required.")]
    NoAuth,
    #[error(
        "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO \
         <proto> AUTH <user> <pass> option can be used to authenticate the client and select the \
         RESP protocol version at the same time"
    )]
    HelloNoAuth,
    #[error("WRONGPASS invalid username-password pair or user is disabled.")]
    WrongPassword(Box<str>),
    #[error(
        "ERR AUTH <password> called without any password configured for the default user. Are you \
         sure your configuration is correct?"
    )]
    NoPasswordSet,
    #[error("NOPROTO unsupported protocol version")]
    UnsupportedProtocol,
    #[error("ERR Protocol version is not an integer or out of range")]
    InvalidProtocol,
    #[error("ERR Syntax error in HELLO option '{0}'")]
    HelloOption(Box<str>),
    #[error("ERR {0} cannot contain spaces, newlines or special characters.")]
    UnprintableLabel(Box<str>),
    #[error("ERR Unrecognized option '{0}'")]
    UnrecognizedOption(Box<str>),

    // Users.
    #[error("NOPERM {0}")]
    Denied(Box<str>),
    #[error("ERR ACL failure in script: {0}")]
    DeniedInScript(Box<str>),
    #[error(
        "NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC \
         call. This command is no longer allowed for the following reason: no permission to {0}"
    )]
    RulesChanged(&'static str),
    #[error("ERR Invalid command passed to redis.acl_check_cmd()")]
    UnknownInCheck,
    #[error("ERR Wrong number of args for redis.acl_check_cmd()")]
    ArityInCheck,

    // Clients.
    #[error("ERR max number of clients reached")]
    TooManyClients,
    #[error(
        "DENIED zsetd is in protected mode: it has no password, so it serves only clients on its \
         own machine. Start it with --requirepass, or with --protected-mode no if only trusted \
         clients can reach it."
    )]
    ProtectedMode,
    #[error("ERR Protocol error: over {0} bytes of pending input; see client-query-buffer-limit")]
    TooMuchInput(usize),
    #[error("ERR No such client")]
    NoSuchClient,
    #[error("ERR No such user '{0}'")]
    NoSuchUser(Box<str>),
    #[error("ERR Unknown client type '{0}'")]
    UnknownClientType(Box<str>),
    #[error("ERR Unknown category '{0}'")]
    UnknownCategory(Box<str>),
    #[error("ERR No samples available for event '{0}'")]
    NoSamples(Box<str>),
    #[error("ERR Invalid client ID")]
    InvalidClientId,
    #[error("ERR client-id should be greater than 0")]
    ClientIdNotPositive,
    #[error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")]
    UnblockReason,
    #[error(
        "ERR Can't execute '{0}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET \
         are allowed in this context"
    )]
    Subscribed(&'static str),
    #[error("ERR Replica can't interact with the keyspace")]
    NoKeyspaceAccess,

    // Memory and the disk.
    #[error("OOM command not allowed when used memory > 'maxmemory'.")]
    OutOfMemory,
    #[error("LOADING Redis is loading the dataset in memory")]
    Loading,
    #[error("MISCONF Errors writing to the AOF file: {0}")]
    LogFailure(Box<str>),
    #[error(
        "MISCONF The dump can't be written, so writes are refused until it can. The server's log \
         has the cause; stop-writes-on-bgsave-error no lets them through."
    )]
    SaveFailure,
    #[error("ERR Background save already in progress")]
    AlreadySaving,
    #[error("ERR Background append only file rewriting already in progress")]
    AlreadyCompacting,
    #[error("ERR there is no log to compact: appendonly is no")]
    NoLog,
    #[error("ERR this server was started without a data folder")]
    NoFolder,
    #[error("ERR the log could not be switched on: {0}")]
    LogNotStarted(Box<str>),
    #[error("ERR Errors trying to SHUTDOWN. Check logs.")]
    ShutdownFailed,

    // Replication.
    #[error("READONLY You can't write against a read only replica.")]
    ReadOnly,
    #[error("NOREPLICAS Not enough good replicas to write.")]
    NoReplicas,
    #[error("MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.")]
    PrimaryDown,
    #[error("ERR Can not execute the command on a stale replica")]
    StaleInScript,
    #[error("ERR value is out of range, value must between 0 and 1")]
    NotZeroOrOne,
    #[error("NOMASTERLINK Can't SYNC while not connected with my master")]
    NoPrimaryLink,
    #[error("ERR Unrecognized REPLCONF option: {0}")]
    ReplconfOption(Box<str>),
    #[error("ERR PSYNC FAILOVER can't be sent to a master.")]
    FailoverToPrimary,
    #[error("ERR PSYNC FAILOVER replid must match my replid.")]
    FailoverFromStranger,
    #[error(
        "ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if \
         a replica is configured to be writable (which is not the default) writes to replicas are \
         just local and are not propagated."
    )]
    WaitOnReplica,
    #[error(
        "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)"
    )]
    Demoted,

    // A cluster of one.
    #[error("ERR This instance has cluster support disabled")]
    NoCluster,
    #[error("ERR REPLICAOF not allowed in cluster mode.")]
    ReplicaInCluster,
    #[error("CROSSSLOT Keys in request don't hash to the same slot")]
    CrossSlot,
    #[error("ERR Script attempted to access keys that do not hash to the same slot")]
    CrossSlotInScript,
    #[error("ERR Can not run script on cluster, 'no-cluster' flag is set.")]
    ScriptNotInCluster,
    #[error("ERR Unknown node {0}")]
    UnknownNode(Box<str>),
    #[error("ERR Invalid slot{0}")]
    InvalidSlot(&'static str),

    // Blocking.
    #[error("ERR CLIENT PAUSE mode must be WRITE or ALL")]
    PauseMode,
    #[error("ERR timeout is not an integer or out of range")]
    InvalidMillis,
    #[error("UNBLOCKED client unblocked via CLIENT UNBLOCK")]
    Unblocked,

    // Transactions.
    #[error("ERR MULTI calls can not be nested")]
    NestedMulti,
    #[error("ERR {0} without MULTI")]
    WithoutMulti(&'static str),
    #[error("ERR WATCH inside MULTI is not allowed")]
    WatchInMulti,
    #[error("ERR Command not allowed inside a transaction")]
    NotInTransaction,
    #[error("EXECABORT Transaction discarded because of previous errors.")]
    SpoiledTransaction,
    #[error("EXECABORT Transaction discarded because of: {}", .0.to_string().trim_start_matches("ERR "))]
    RefusedTransaction(Box<Error>),

    // Scripts.
    #[error("{0}")]
    Script(Box<str>),
    #[error("NOSCRIPT No matching script. Please use EVAL.")]
    NoScript,
    #[error("ERR Number of keys can't be negative")]
    NegativeKeyCount,
    #[error("ERR Unknown Redis command called from script")]
    UnknownInScript,
    #[error("ERR Wrong number of args calling Redis command from script")]
    ArityInScript,
    #[error("ERR This Redis command is not allowed from script")]
    NotInScript,
    #[error("ERR Write commands are not allowed from read-only scripts.")]
    WriteInReadOnlyScript,
    #[error("ERR Can not execute a script with write flag using *_ro command.")]
    WritingScriptAsReadOnly,
    #[error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")]
    FlushMode,
    #[error(
        "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE."
    )]
    Busy,
    #[error("NOTBUSY No scripts in execution right now.")]
    NotBusy,
    #[error(
        "UNKILLABLE Sorry the script already executed write commands against the dataset. You can \
         either wait the script termination or kill the server in a hard way using the SHUTDOWN \
         NOSAVE command."
    )]
    Unkillable,

    // The server.
    #[error("ERR {0}")]
    Failed(Box<str>),
    #[error("ERR Unknown option or number of arguments for CONFIG SET - '{0}'")]
    UnknownSetting(Box<str>),
    #[error("ERR CONFIG SET failed (possibly related to argument '{}') - {}", .0.0, .0.1)]
    Setting(Box<(String, Cause)>),
    #[error("ERR Invalid command specified")]
    NoSuchCommand,
    #[error("ERR Invalid number of arguments specified for command")]
    WrongArgumentCount,
    #[error("ERR Invalid arguments specified for command")]
    WrongArguments,
    #[error("ERR The command has no key arguments")]
    NoKeyArguments,
    #[error("ERR count should be greater than or equal to -1")]
    SlowLogCount,
    #[error("ERR No shutdown in progress.")]
    NoShutdown,
}

impl Error {
    pub fn rules_changed(reason: Reason) -> Self {
        Self::RulesChanged(match reason {
            Reason::Key => "touch the specified keys",
            Reason::Channel => "access one of the channels used as arguments",
            _ => "execute the command or subcommand",
        })
    }

    /// The reply to a refused command, unless it is only to wait.
    #[cold]
    pub fn refused(
        refusal: Refusal,
        command: &'static str,
        log_failure: Option<&str>,
    ) -> Option<Self> {
        Some(match refusal {
            Refusal::NotYet => return None,
            Refusal::NoAuth => Self::NoAuth,
            Refusal::NotInTransaction => Self::NotInTransaction,
            Refusal::Subscribed => Self::Subscribed(command),
            Refusal::NoKeyspaceAccess => Self::NoKeyspaceAccess,
            Refusal::NotInScript | Refusal::ScriptInReplay => Self::NotInScript,
            Refusal::WriteInReadOnlyScript => Self::WriteInReadOnlyScript,
            Refusal::StaleInScript => Self::StaleInScript,
            Refusal::ReadOnly => Self::ReadOnly,
            Refusal::PrimaryDown => Self::PrimaryDown,
            Refusal::NoReplicas => Self::NoReplicas,
            Refusal::Loading => Self::Loading,
            Refusal::OutOfMemory => Self::OutOfMemory,
            Refusal::LogFails => Self::LogFailure(log_failure.unwrap_or_default().into()),
            Refusal::DumpFails => Self::SaveFailure,
            Refusal::Busy => Self::Busy,
        })
    }
}
