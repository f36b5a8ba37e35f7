//! The one table of settings, behind the file, the flags, CONFIG, `--help` and the docs.
//!
//! To add a setting, give `Config` a field and write its row. If Redis has it too, take it out of
//! `foreign.rs` or `ignored.txt`.

use super::cache::{EventClasses, POLICIES};
use super::kind::{
    Address, Choice, Databases, ExtraPort, FileName, Host, Integer, Kind, List, Mode, Optional,
    Path, Percentiles, Size, Text, Version, YesNo,
};
use super::records::{Definitions, HostAndPort, OutputClasses, Renames, SaveRules, StopModes};
use super::setting::{Effect, Field, Setting, Traits};
use super::tls::{CLIENT_CERTIFICATES, NAMES_IN_CERTIFICATE};
use super::users::Declarations;

/// A row is `"name|alias" [TRAITS] field: kind, "summary";`.
macro_rules! settings {
    ($($names:literal [$($trait:ident)*] $($field:ident).+: $kind:expr, $summary:literal;)+) => {
        pub const SETTINGS: &[Setting] = &[$(Setting {
            names: $names,
            traits: Traits::empty()$(.union(Traits::$trait))*,
            effect: Effect::Field(Field {
                summary: $summary,
                takes_several: takes_several(&$kind),
                describe: || $kind.describe(),
                get: |config| $kind.show(&config.$($field).+),
                set: |config, words| $kind.update(&mut config.$($field).+, words),
            }),
        },)+];
    };
}

const fn takes_several<K: Kind>(_: &K) -> bool {
    K::TAKES_SEVERAL
}

settings! {
    "port" [] port: Integer(0, u16::MAX),
        "The TCP port. 0 takes a free one, or means no plain TCP if unixsocket or a numbered tls-port is set";
    "bind" [] bind: List(Address, 0, 16),
        "The addresses to listen on. One with a - before it may be missing from the machine";
    "unixsocket" [] unixsocket: Optional(Path), "A Unix socket to listen on";
    "unixsocketperm" [] unixsocketperm: Mode, "The socket's mode. 0 leaves it to the umask";
    "requirepass" [LIVE SECRET] requirepass: Text, "The password of the user default, unless its rules give one";
    "user" [UNLISTED COMMANDED SECRET LINES] users: Declarations, "A user, with the rules of ACL SETUSER";
    "aclfile" [] aclfile: Optional(Path), "A file of user lines, for ACL LOAD and ACL SAVE";
    "acl-pubsub-default" [LIVE] grants_channels: NEW_CHANNELS, "The channels that a new user has";
    "acllog-max-len" [LIVE] acllog_max_len: Integer(0, isize::MAX as usize), "The entries that ACL LOG keeps";
    "rename-command" [UNLISTED REPEATS SECRET] renames: Renames,
        "Gives a command another name for clients and scripts, or with \"\" disables it";
    "protected-mode" [LIVE] protected_mode: YesNo,
        "Whether to refuse clients beyond loopback while there is no password";
    "maxclients" [LIVE] maxclients: Integer(1, u32::MAX as usize),
        "The most clients that may be connected at once";
    "timeout" [LIVE] timeout: SECONDS, "Seconds until an idle client is dropped. 0 is never";
    "tcp-keepalive" [LIVE] tcp_keepalive: SECONDS,
        "Seconds of silence before TCP probes a client. 0 is never";

    "tls-port" [CONFIRMED] tls.port: ExtraPort, "The port for TLS. 0 is none, and auto takes a free one";
    "tls-cert-file" [LIVE] tls.certificate: Optional(Path), "The server's certificate, then any intermediate ones, in PEM";
    "tls-key-file" [LIVE] tls.key: Optional(Path), "Its private key, in PEM and not encrypted";
    "tls-client-cert-file" [LIVE] tls.client_certificate: Optional(Path), "Another certificate to show to a primary";
    "tls-client-key-file" [LIVE] tls.client_key: Optional(Path), "That certificate's key";
    "tls-ca-cert-file" [LIVE] tls.authorities: Optional(Path), "The authorities that vouch for clients and for a primary";
    "tls-ca-cert-dir" [LIVE] tls.authorities_folder: Optional(Path), "A folder with more of them";
    "tls-auth-clients" [LIVE] tls.client_certificates: CLIENT_CERTIFICATES, "Whether clients must show a certificate";
    "tls-auth-clients-user" [LIVE] tls.user_name: NAMES_IN_CERTIFICATE, "The name in a client's certificate that logs it in as that user";
    "tls-replication" [LIVE] tls.replication: YesNo, "Whether a replica reaches its primary over TLS";
    "tls-protocols" [LIVE] tls.protocols: Text, "TLSv1.2, TLSv1.3, or by default both";
    "tls-prefer-server-ciphers" [LIVE] tls.prefers_own_ciphers: YesNo, "Whether the server's order of ciphers decides";

    "http-port" [] http_port: ExtraPort, "The port for the page, metrics and probes. 0 is none, and auto takes a free one";
    "http-tls" [] http_tls: YesNo, "Whether that port speaks TLS, with the settings of tls-port";
    "http-hosts" [LIVE] http_hosts: List(Host, 0, 64), "Domain names by which that port may be reached without a password";

    "dir" [PROTECTED] dir: Optional(Path), "The data folder, which must exist. Relative paths start here";
    "appendonly" [LIVE] appendonly: YesNo, "Whether every write is logged before it is answered";
    "appendfsync" [LIVE] appendfsync: FSYNC_MODES, "When the log is forced to the disk";
    "auto-aof-rewrite-percentage" [LIVE] compaction_growth_percent: Integer(0, u32::MAX),
        "How much the log grows before it is compacted. 0 is never";
    "auto-aof-rewrite-min-size" [LIVE] compaction_min_size: Size::ANY,
        "The size below which the log is not compacted";
    "save" [LIVE REPEATS] save: SaveRules,
        "When to write a dump. With appendonly no, the default is 3600 1 300 100 60 10000";
    "stop-writes-on-bgsave-error" [LIVE] stop_writes_on_bgsave_error: YesNo,
        "Whether a failed dump stops writes, while dumps are all that keeps the data";
    "dbfilename" [PROTECTED] dbfilename: FileName, "The dump's name. An empty one has no effect";
    "appenddirname" [] appenddirname: FileName, "The folder of Redis's append-only files, to import";
    "appendfilename" [] appendfilename: FileName, "The name of Redis's append-only files, to import";
    "aof-load-truncated" [LIVE] aof_load_truncated: YesNo,
        "Whether to import a log of Redis that ends in half a command, without that half";
    "shutdown-on-sigterm" [LIVE] on_terminate: StopModes, "How SIGTERM stops the server, as for SHUTDOWN";
    "shutdown-on-sigint" [LIVE] on_interrupt: StopModes, "Likewise SIGINT";
    "skip-unsupported" [LIVE] skip_unsupported: YesNo,
        "Whether to leave out the keys from Redis that zsetd can't hold, rather than stop";
    "databases" [] databases: Databases, "The number of databases. There are never fewer than 16";
    "zboard" [REPEATS FLAGS_REPLACE COMMANDED] boards: Definitions, "Boards to define at every start, as ZBOARD DEFINE does";

    "replicaof|slaveof" [COMMANDED] replicaof: HostAndPort, "The primary to follow. REPLICAOF changes it";
    "masterauth|primaryauth" [LIVE SECRET] masterauth: Text, "The primary's password";
    "masteruser|primaryuser" [LIVE] masteruser: Text, "The user to log in as at the primary";
    "repl-backlog-size" [LIVE] repl_backlog_size: Size::at_least(1),
        "How much of the latest writes is kept for replicas to resume from";
    "repl-diskless-sync-delay" [LIVE] repl_sync_delay: SECONDS, "Seconds before a full sync starts";
    "repl-timeout" [LIVE] repl_timeout: SOME_SECONDS, "Seconds of silence that end a link";
    "repl-ping-replica-period|repl-ping-slave-period" [LIVE] repl_ping_period: SOME_SECONDS,
        "Seconds between a primary's signs of life";
    "min-replicas-to-write|min-slaves-to-write" [LIVE] min_replicas_to_write: Integer(0, i32::MAX as usize),
        "The good replicas without which writes are refused";
    "min-replicas-max-lag|min-slaves-max-lag" [LIVE] min_replicas_max_lag: SECONDS,
        "Seconds of silence after which a replica is not good. 0 turns the rule off";
    "replica-serve-stale-data|slave-serve-stale-data" [LIVE] replica_serve_stale_data: YesNo,
        "Whether a replica answers reads while its link is down";
    "replica-priority|slave-priority" [LIVE] replica_priority: Integer(0, i32::MAX as u32),
        "Sentinel promotes the lowest first, and 0 never";
    "replica-announced" [LIVE] replica_announced: YesNo, "Whether Sentinel lists this replica to clients";
    "replica-announce-ip|slave-announce-ip" [LIVE] replica_announce_ip: Text,
        "The address that the primary reports for this replica, if not the one it sees";
    "replica-announce-port|slave-announce-port" [LIVE] replica_announce_port: Integer(0, u16::MAX),
        "Likewise the port";

    "maxmemory" [LIVE] maxmemory: Size::ANY,
        "The memory from which keys are evicted, or writes that would grow are refused. 0 is no limit";
    "maxmemory-policy" [LIVE] maxmemory_policy: POLICIES, "Which keys are evicted";
    "maxmemory-samples" [LIVE] maxmemory_samples: Integer(1, 64), "The keys that are looked at for each that is evicted";
    "lfu-log-factor" [LIVE] lfu_log_factor: Integer(0, i32::MAX as u32), "How slowly a key's frequency grows";
    "lfu-decay-time" [LIVE] lfu_decay_minutes: Integer(0, i32::MAX as u32),
        "Minutes in which a key's frequency drops by one. 0 is never";
    "tracking-table-max-keys" [LIVE] tracking_max_keys: Integer(0, isize::MAX as usize),
        "The keys that are tracked for clients' caches, beyond which some are invalidated. 0 is no limit";
    "proto-max-bulk-len" [LIVE] proto_max_bulk_len: Size(1 << 20, 2 << 30), "The longest argument";
    "client-query-buffer-limit" [LIVE] client_query_buffer_limit: Size::at_least(1 << 20),
        "The most input, queued commands included, that a client may have pending";
    "client-output-buffer-limit" [LIVE] output_limits: OutputClasses,
        "The unsent output at which a class of client is dropped: at once, or after the seconds. 0 is never";

    "notify-keyspace-events" [LIVE] notified_events: EventClasses, "The keyspace notifications to send";
    "redis-version" [LIVE] redis_version: Version,
        "The version for INFO and HELLO to report in place of 7.2.4. HELLO then calls the server redis";
    "cluster-enabled" [] cluster_enabled: YesNo, "Whether to be a cluster of one node";
    "cluster-announce-ip" [LIVE] cluster_ip: Host, "The address that CLUSTER reports, if not the one that the client reached";
    "cluster-announce-port" [LIVE] cluster_port: Integer(0, u16::MAX), "Likewise the port";
    "cluster-announce-tls-port" [LIVE] cluster_tls_port: Integer(0, u16::MAX), "Likewise for clients on TLS";
    "cluster-announce-hostname" [LIVE] cluster_hostname: Host, "The name that CLUSTER reports";
    "cluster-preferred-endpoint-type" [LIVE] cluster_endpoint: ENDPOINTS,
        "Whether clients should use the name. Anything else means the address";

    "busy-reply-threshold|lua-time-limit" [LIVE] busy_reply_threshold: Integer(0, i64::MAX as u64),
        "Milliseconds that a script runs before other clients get BUSY. 0 is never";
    "script-memory-limit" [LIVE] script_memory_limit: Size::at_least(1 << 20),
        "The memory that scripts may use";

    "slowlog-log-slower-than|commandlog-execution-slower-than" [LIVE]
        slowlog_log_slower_than: Integer(-1, i64::MAX),
        "Microseconds from which a command enters the slow log. -1 is never";
    "slowlog-max-len|commandlog-slow-execution-max-len" [LIVE]
        slowlog_max_len: Integer(0, isize::MAX as usize), "The entries that the slow log keeps";
    "latency-tracking" [LIVE] latency_tracking: YesNo, "Whether to record how long each call takes";
    "latency-tracking-info-percentiles" [LIVE] latency_percentiles: Percentiles,
        "The percentiles of that which INFO shows";
    "loglevel" [LIVE] loglevel: LOG_LEVELS, "How much is logged";
    "logfile" [] logfile: Optional(Path), "The file to log to, in place of standard output";

    "disable-thp" [LIVE] disable_thp: YesNo,
        "Whether to do without Linux's transparent huge pages, which are quicker and take more memory";
    "daemonize" [] daemonize: YesNo, "Whether to go into the background once listening";
    "pidfile" [] pidfile: Optional(Path), "A file that holds the process id while it runs";
    "supervised" [] supervised: SUPERVISORS, "The init system to tell when the server is ready";
}

const NEW_CHANNELS: Choice<bool> = Choice(&[("allchannels", true), ("resetchannels", false)]);
const ENDPOINTS: Choice<&str> =
    Choice(&[("ip", "ip"), ("hostname", "hostname"), ("unknown-endpoint", "unknown-endpoint")]);
const SECONDS: Integer<u32> = Integer(0, i32::MAX as u32);
const SOME_SECONDS: Integer<u32> = Integer(1, i32::MAX as u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogLevel {
    Debug,
    Verbose,
    Notice,
    Warning,
    Nothing,
}

const LOG_LEVELS: Choice<LogLevel> = Choice(&[
    ("debug", LogLevel::Debug),
    ("verbose", LogLevel::Verbose),
    ("notice", LogLevel::Notice),
    ("warning", LogLevel::Warning),
    ("nothing", LogLevel::Nothing),
]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supervised {
    No,
    Upstart,
    Systemd,
    Auto,
}

impl Supervised {
    /// The init system that is asked for and that has left its mark in the environment, or `No`.
    pub fn resolved(self) -> Self {
        let marks = [(Self::Upstart, "UPSTART_JOB"), (Self::Systemd, "NOTIFY_SOCKET")];
        let is_it = |&(system, mark): &(Self, &str)| {
            [system, Self::Auto].contains(&self) && std::env::var_os(mark).is_some()
        };
        marks.into_iter().find(is_it).map_or(Self::No, |(system, _)| system)
    }
}

const SUPERVISORS: Choice<Supervised> = Choice(&[
    ("no", Supervised::No),
    ("upstart", Supervised::Upstart),
    ("systemd", Supervised::Systemd),
    ("auto", Supervised::Auto),
]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fsync {
    Always,
    EverySecond,
    Never,
}

const FSYNC_MODES: Choice<Fsync> =
    Choice(&[("always", Fsync::Always), ("everysec", Fsync::EverySecond), ("no", Fsync::Never)]);
