//! Client-side caching.

use crate::simulation::Simulation;

/// Client 2 speaks RESP3 and tracks with these options.
fn tracking(options: &str) -> Simulation {
    let mut server = Simulation::new();
    server.ask("MSET a 1 b 1");
    server.ask_as(2, "HELLO 3");
    assert_eq!(server.ask_as(2, &format!("CLIENT TRACKING ON {options}")), "+OK");
    server
}

fn invalidation(keys: &str) -> String {
    format!(r#">["invalidate" {keys}]"#)
}

#[test]
fn a_key_that_was_read_is_invalidated_once_however_it_changes() {
    let [only_a, all] = [r#"["a"]"#, "_"].map(invalidation);
    for (change, told) in [
        ("INCR a", &only_a),
        ("RENAME a c", &only_a),
        ("PEXPIRE a 1", &only_a),
        ("FLUSHALL", &all),
        ("SWAPDB 0 1", &all),
    ] {
        let mut server = tracking("");
        server.ask_as(2, "EVAL \"return redis.call('get', 'a')\" 1 b");
        for command in ["INCR b", change, "SET a 5"] {
            server.ask(command);
        }
        assert_eq!(&server.receive(2), told, "{change}");
    }
}

#[test]
fn expiry_invalidates_even_under_noloop() {
    let mut server = tracking("NOLOOP");
    for command in ["GET a", "PEXPIRE a 10", "GET a"] {
        assert!(!server.ask_as(2, command).contains("invalidate"));
    }
    server.wait(20);
    server.engine.maintain();
    assert_eq!(server.receive(2), invalidation(r#"["a"]"#));
}

#[test]
fn an_exception_lasts_for_one_command_or_transaction() {
    for (options, answer, tracked) in [("OPTIN", "YES", "a"), ("OPTOUT", "NO", "b")] {
        for read in [&["GET a"][..], &["MULTI", "PTTL a", "GET a", "EXEC"]] {
            let mut server = tracking(options);
            server.ask_as(2, &format!("CLIENT CACHING {answer}"));
            read.iter().chain(&["GET b"]).for_each(|command| _ = server.ask_as(2, command));
            server.ask("MSET a 2 b 2");
            assert_eq!(server.receive(2), invalidation(&format!("[\"{tracked}\"]")), "{options}");
        }
    }
}

#[test]
fn a_broadcast_names_a_whole_transaction_s_keys_under_its_prefixes() {
    let mut server = tracking("BCAST PREFIX user: NOLOOP");
    for command in ["MULTI", "SET user:2 x", "SET other x", "RPUSH user:1 x", "EXEC"] {
        server.ask(command);
    }
    assert_eq!(server.receive(2), invalidation(r#"["user:1" "user:2"]"#));
    assert_eq!(server.ask_as(2, "SET user:3 x"), "+OK");
    assert!(server.ask_as(2, "CLIENT TRACKING ON BCAST PREFIX us").contains("overlaps"));
    assert!(server.ask_as(2, "CLIENT TRACKING ON").contains("can't switch BCAST"));
}

#[test]
fn a_redirect_reaches_a_subscriber_and_its_loss_is_told() {
    let mut server = tracking("");
    let id = server.ask_as(3, "CLIENT ID");
    server.ask_as(3, "SUBSCRIBE __redis__:invalidate");
    server.ask_as(2, &format!("CLIENT TRACKING ON REDIRECT {}", &id[1..]));
    server.ask_as(2, "MGET a b");
    server.ask("DEL a");
    assert_eq!(server.receive(3), r#"["message" "__redis__:invalidate" ["a"]]"#);
    server.disconnect(3);
    server.ask_as(4, "SUBSCRIBE __redis__:invalidate");
    server.ask("DEL b");
    assert_eq!(server.receive(2), format!(r#">["tracking-redir-broken" {id}]"#));
    assert_eq!(server.receive(4), "");
}

#[test]
fn a_full_table_invalidates_what_it_forgets() {
    let mut server = tracking("");
    server.ask("CONFIG SET tracking-table-max-keys 2");
    assert_eq!(server.ask_as(2, "EXISTS a b c d e").matches("invalidate").count(), 3);
    assert_eq!(
        [server.info("tracking_total_keys"), server.info("tracking_total_items")],
        ["2", "2"]
    );
    server.ask("CONFIG SET tracking-table-max-keys 1");
    server.engine.maintain();
    assert_eq!(server.receive(2).matches("invalidate").count(), 1);
}

#[test]
fn keys_that_a_command_reads_without_naming_them_are_tracked_too() {
    for (read, change, key) in [
        ("ZSTANDINGS g PERIOD DAY", "DEL g@day:2030-01-01", "g@day:2030-01-01"),
        ("ZSTANDINGS g PROFILE u:* 1 name", "HSET u:ann name Ann", "u:ann"),
        ("ZSUGGEST f: bob", "SADD f:ann cat", "f:ann"),
        ("ZCARD g@day:2030-01-01", "ZWITHDRAW g ann", "g@day:2030-01-01"),
    ] {
        let mut server = tracking("");
        for command in
            ["ZBOARD DEFINE g HIGH EVERY DAY KEEP 1", "ZSUBMIT g ann 1", "SADD f:bob ann"]
        {
            server.ask(command);
        }
        server.ask_as(2, read);
        server.ask(change);
        assert_eq!(server.receive(2), invalidation(&format!("[\"{key}\"]")), "{read}");
    }
}
