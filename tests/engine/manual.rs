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

#[test]
fn every_link_between_pages_leads_somewhere() {
    let root = env!("CARGO_MANIFEST_DIR");
    let docs = glob::glob(&format!("{root}/docs/*.md")).unwrap().map(Result::unwrap);
    for page in docs.chain([format!("{root}/README.md").into()]) {
        for link in std::fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let target = link.split([')', '#']).next().unwrap();
            let exists = page.with_file_name(target).exists();
            assert!(exists || target.contains("://"), "{} links to {target}", page.display());
        }
    }
}
