//! Scripts that run too long.

use zsetd::internal::Next;

use crate::simulation::Simulation;

const BUSY: &str =
    "-BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.";

/// Every reading of the stopwatch is a second later.
fn slow_server() -> Simulation {
    let server = Simulation::new();
    server.world.pace.set(1_000_000_000);
    server
}

fn finish(server: &mut Simulation) -> String {
    let mut output = String::new();
    while server.client(1).next == Next::Busy {
        output += &server.receive(1);
    }
    output
}

#[test]
fn others_get_busy_until_the_script_is_killed() {
    let mut server = slow_server();
    assert_eq!(server.ask("EVAL 'while true do pcall(redis.call, \"PING\") end' 0"), "");
    assert_eq!(server.ask_as(2, "ZCARD k"), BUSY);
    assert_eq!(server.ask_as(2, "SHUTDOWN"), BUSY);
    assert_eq!(server.ask_as(2, "SCRIPT KILL"), "+OK");
    assert!(finish(&mut server).starts_with("-ERR Script killed by user with SCRIPT KILL"));
    assert_eq!(server.ask_as(2, "ZCARD k"), ":0");
}

#[test]
fn a_script_that_has_written_runs_to_its_end_and_so_does_its_transaction() {
    let mut server = slow_server();
    server.ask_as(3, "BZPOPMAX k 0");
    server.ask("SET lease held PX 10");
    server.ask("MULTI");
    server.ask("EVAL 'for i = 1, 20 do redis.call(\"ZADD\", \"k\", i, i) end' 0");
    server.ask("ZADD k 99 last");
    server.ask("GET lease");
    let mut output = server.send(1, b"EXEC\r\n");
    server.wait(1000);
    assert!(server.ask_as(2, "SCRIPT KILL").starts_with("-UNKILLABLE"));
    assert_eq!(server.receive(3), "");
    while server.client(1).next == Next::Busy {
        output.extend(server.send(1, b""));
    }
    assert_eq!(output, b"*3\r\n$-1\r\n:1\r\n$4\r\nheld\r\n");
    assert_eq!(server.receive(3), r#"["k" "last" "99"]"#);
}
