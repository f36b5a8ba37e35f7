//! Redis's commands that zsetd leaves out.

/// Each type with its commands. A module's commands go by what is before their dot.
const ABSENT: &[(&str, &str)] = &[(
    "module value",
    "vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr vsim \
         bf cf cms ft json tdigest topk ts",
)];

pub const HINT: &str = "zsetd has no modules or vector sets";

/// What Redis calls the type that such a command works on.
pub fn type_of(command: &[u8]) -> Option<&'static str> {
    let stem = command.split(|&byte| byte == b'.').next()?;
    let has = |names: &str| names.split(' ').any(|name| stem.eq_ignore_ascii_case(name.as_bytes()));
    ABSENT.iter().find(|(_, names)| has(names)).map(|&(kind, _)| kind)
}

/// The other commands, subcommands and categories that a rule written for Redis or Valkey may name.
const OTHERS: &str = "@array @bloom @cms @cuckoo @json @search @tdigest @timeseries @topk \
    arcount ardel ardelrange arget argetrange argrep arinfo arinsert arlastitems arlen armget armset \
    arnext arop arring arscan arseek arset client|capa client|import-source clusterscan \
    cluster|addslots cluster|addslotsrange cluster|bumpepoch cluster|cancelslotmigrations \
    cluster|delslots cluster|delslotsrange cluster|failover cluster|flushslot cluster|flushslots \
    cluster|forget cluster|getslotmigrations cluster|meet cluster|migrateslots cluster|migration \
    cluster|replicate cluster|reset cluster|saveconfig cluster|set-config-epoch cluster|setslot \
    cluster|slot-stats cluster|syncslots commandlog debug delex digest failover fcall fcall_ro function \
    hexpire hexpireat hexpiretime hgetex hotkeys hpersist hpexpire hpexpireat hpexpiretime hpttl hsetex \
    httl increx lolwut migrate module|load module|loadex module|unload msetex pfdebug \
    pfselftest restore-asking script|debug script|show trimslots waitaof xackdel xcfgset xdelex xidmprecord xnack";

/// For a name in lower case. Any subcommand of a command that is wholly absent counts.
pub fn is_known_to_redis(name: &str) -> bool {
    let container = name.split('|').next().unwrap_or_default();
    type_of(name.as_bytes()).is_some() || OTHERS.split(' ').any(|it| it == name || it == container)
}
