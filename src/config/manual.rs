//! The table of settings, as `--help` and the docs show it.

use super::setting::Effect;
use super::{Config, Setting, Traits, syntax};

/// Plain text: two lines for each setting.
pub fn flag_list() -> String {
    let standard = Config::standard();
    let entries = Setting::ours().map(|(setting, field)| {
        let (name, kind, summary) = (setting.name(), (field.describe)(), field.summary);
        let default = syntax::spell(&(field.get)(&standard));
        format!("  --{name} <{kind}>  [default: {default}]\n        {summary}\n")
    });
    entries.collect()
}

/// Markdown: a table of the settings, and one of those that are refused.
pub fn setting_list() -> String {
    let standard = Config::standard();
    let names = |setting: &Setting| format!("`{}`", setting.names.replace('|', "`, `"));
    let mut page = "\n## Settings\n\n".to_owned();
    page += "| Setting | Value | Default | CONFIG SET | What it does |\n|---|---|---|---|---|\n";
    for (setting, field) in Setting::ours() {
        let (names, kind, summary) = (names(setting), (field.describe)(), field.summary);
        let default = syntax::spell(&(field.get)(&standard));
        let live = if setting.is(Traits::LIVE) { "yes" } else { "no" };
        page += &format!("| {names} | {kind} | `{default}` | {live} | {summary} |\n");
    }
    page += "\n## Refused settings\n\n| Setting | Accepted value | Why |\n|---|---|---|\n";
    for setting in Setting::all() {
        if let Effect::Refused { harmless, why } = setting.effect {
            let accepted = match harmless.first() {
                None => "None".to_owned(),
                Some(&"") => "`\"\"`".to_owned(),
                Some(value) => format!("`{value}`"),
            };
            page += &format!("| {} | {accepted} | {why} |\n", names(setting));
        }
    }
    page
}
