use crate::simulation::Simulation;

#[test]
fn no_command_sees_an_expired_key_before_it_is_swept() {
    for (command, reply) in [
        ("EXISTS gone", ":0"),
        ("TYPE gone", "+none"),
        ("PTTL gone", ":-2"),
        ("ZCARD gone", ":0"),
        ("SADD gone a", ":1"),
        ("ZINCRBY gone 1 a", "\"1\""),
        ("ZUNION 1 gone", "[]"),
        ("KEYS *", "[]"),
        ("SCAN 0", "[\"0\" []]"),
        ("RANDOMKEY", "$-1"),
        ("DBSIZE", ":0"),
        ("DEL gone", ":0"),
        ("PERSIST gone", ":0"),
        ("COPY gone other", ":0"),
        ("MOVE gone 1", ":0"),
        ("RENAME gone other", "-ERR no such key"),
    ] {
        let mut server = Simulation::new();
        server.ask("ZADD gone 5 a");
        server.ask("PEXPIRE gone 100");
        server.skip(100);
        assert_eq!(server.ask("ZCARD gone"), ":1");
        server.skip(1);
        assert_eq!(server.ask(command), reply, "{command}");
    }
}

#[test]
fn keys_that_nobody_reads_are_freed_when_due() {
    let mut server = Simulation::new();
    server.ask("SELECT 3");
    for key in 0..30_000 {
        server.ask(&format!("ZADD k{key} 1 a"));
        server.ask(&format!("EXPIRE k{key} {}", 1 + key % 3));
    }
    server.ask("PERSIST k0");
    server.ask("EXPIRE k3 100");
    server.skip(1);
    for left in [20_002, 10_002, 2] {
        server.wait(1000);
        let info = server.ask("INFO keyspace");
        assert!(info.contains(&format!("db3:keys={left},expires={},", left - 1)), "{info}");
    }
}
