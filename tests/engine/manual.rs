//! The parts of the docs that are generated. `UPDATE_DOCS=1 cargo test` rewrites them.

use std::{env, fs};

const MARK: &str = "<!-- Generated below this line: UPDATE_DOCS=1 cargo test -->\n";

fn check(page: &str, generated: &str) {
    let path = format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = fs::read_to_string(&path).unwrap();
    let (introduction, present) = text.split_once(MARK).unwrap();
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, [introduction, MARK, generated].concat()).unwrap();
    } else {
        assert!(present == generated, "docs/{page} is out of date: UPDATE_DOCS=1 cargo test");
    }
}

#[test]
fn the_command_list_is_current() {
    check("commands.md", &zsetd::internal::command_list());
}

#[test]
fn the_setting_list_is_current() {
    check("configuration.md", &zsetd::internal::setting_list());
}
