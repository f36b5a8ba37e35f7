//! The port for TLS.

use std::io::{Read, Write};
use std::net::TcpStream;

use redis::{Connection, TypedCommands};

use crate::authority::Authority;
use crate::process::wire::Wire;
use crate::process::{PATIENCE, Zsetd, refusal, wait_until};

fn user_of(client: &mut Connection) -> String {
    redis::cmd("ACL").arg("WHOAMI").query(client).unwrap()
}

#[test]
fn a_client_s_certificate_is_wanted_as_the_setting_says() {
    let (ours, stranger) = (Authority::new(), Authority::new());
    for (flags, admitted) in [
        ("", [true, false, false]),
        ("--tls-auth-clients optional --tls-protocols TLSv1.2", [true, true, false]),
        ("--tls-auth-clients no --tls-protocols TLSv1.3", [true, true, true]),
    ] {
        let server = Zsetd::start(&mut ours.zsetd(flags));
        let port = server.port("tls-port");
        let tried = [Some(&ours), None, Some(&stranger)].map(|it| ours.connect(port, it).is_ok());
        assert_eq!(tried, admitted, "{flags}");
    }
}

#[test]
fn large_requests_and_replies_arrive_whole() {
    let ours = Authority::new();
    let server = Zsetd::start(&mut ours.zsetd(""));
    let mut client = ours.connect(server.port("tls-port"), Some(&ours)).unwrap();
    for len in [1, 16_384, 65_537, 9_000_000] {
        let value = "v".repeat(len);
        client.set("key", &value).unwrap();
        let got: Vec<String> =
            redis::pipe().get("key").get("key").get("key").query(&mut client).unwrap();
        assert!(got == [&*value; 3]);
    }
}

#[test]
fn a_certificate_can_name_its_user() {
    let ours = Authority::new();
    let server = Zsetd::start(&mut ours.zsetd("--tls-auth-clients-user CN"));
    let log_in = || user_of(&mut ours.connect(server.port("tls-port"), Some(&ours)).unwrap());
    assert_eq!(log_in(), "default");
    server.wire().ask("ACL SETUSER ann on +@all");
    assert_eq!(log_in(), "ann");
    server.wire().ask("ACL SETUSER ann off");
    assert_eq!(log_in(), "default");
}

#[test]
fn a_renewal_drops_nobody_and_a_bad_one_changes_nothing() {
    let (old, new) = (Authority::new(), Authority::new());
    let server = Zsetd::start(&mut old.zsetd("--tls-auth-clients no"));
    let (port, mut admin) = (server.port("tls-port"), server.wire());
    let mut early = old.connect(port, None).unwrap();

    old.issue_until("server", 2001);
    let said = admin.ask("CONFIG SET tls-cert-file server.crt");
    assert!(said.contains("it expired on 2001-01-01"), "{said}");

    old.write("server.crt", &new.read("server.crt"));
    let said = admin.ask("CONFIG SET tls-cert-file server.crt tls-auth-clients yes");
    assert!(said.starts_with("-ERR") && said.contains("it is not the key of"), "{said}");
    assert_eq!(admin.ask("CONFIG GET tls-auth-clients"), "[tls-auth-clients no]");
    assert!(old.connect(port, None).is_ok());

    old.write("server.key", &new.read("server.key"));
    assert_eq!(admin.ask("CONFIG SET tls-cert-file server.crt"), "+OK");
    assert!(new.connect(port, None).is_ok() && old.connect(port, None).is_err());
    assert_eq!(user_of(&mut early), "default");
}

#[test]
fn a_bad_file_is_named_with_its_cause() {
    let ours = Authority::new();
    ours.write("locked.key", &ours.read("server.key").replace("PRIVATE", "ENCRYPTED PRIVATE"));
    for (flags, cause) in [
        ("--tls-cert-file none.crt", "none.crt: No such file"),
        ("--tls-cert-file server.key", "it holds no certificate"),
        ("--tls-key-file server.crt", "it holds no private key"),
        ("--tls-key-file locked.key", "the key is encrypted"),
        ("--tls-ca-cert-file /dev/zero", "it is not a regular file"),
        ("--tls-protocols TLSv1.1", "it must list TLSv1.2"),
    ] {
        let said = refusal(&mut ours.zsetd(flags));
        assert!(said.contains(cause), "{flags}: {said}");
    }
    ours.write("server.crt", &format!("\u{feff}{}", ours.read("server.crt").replace('\n', "\r\n")));
    Zsetd::start(&mut ours.zsetd(""));
}

#[test]
fn a_stalled_handshake_holds_up_nobody_and_is_ended() {
    let ours = Authority::new();
    let server = Zsetd::start(&mut ours.zsetd(""));
    let address = (server.address.ip(), server.port("tls-port"));
    let mut stalled = TcpStream::connect(address).unwrap();
    stalled.write_all(&[22, 3, 1]).unwrap();
    assert!(ours.connect(address.1, Some(&ours)).is_ok());
    assert_eq!(Wire::connect(address.into()).ask("PING"), "-ERR this port needs TLS");
    stalled.set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(stalled.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_replica_follows_only_a_primary_that_it_trusts_and_as_its_own_user() {
    let (ours, stranger) = (Authority::new(), Authority::new());
    let primary = Zsetd::start(&mut ours.zsetd("--user copy on >pw +psync +replconf +ping"));
    let (mut writer, port) = (primary.wire(), primary.port("tls-port"));
    writer.ask("SETRANGE early 3000000 x\nACL SETUSER default >other");
    let flags = format!(
        "--tls-replication yes --masteruser copy --masterauth pw --replicaof 127.0.0.1 {port}"
    );

    let wary = Zsetd::start(&mut stranger.zsetd(&flags));
    wait_until(|| wary.wire().info("master_link_error").contains("certificate"));
    let replica = Zsetd::start(&mut ours.zsetd(&flags));
    wait_until(|| replica.wire().info("master_link_status") == "up");
    assert_eq!(writer.ask("SETRANGE late 3000000 x\nWAIT 1 0"), ":3000001 :1");
    assert_eq!(replica.wire().ask("STRLEN early\nSTRLEN late"), ":3000001 :3000001");
}
