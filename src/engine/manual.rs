//! The command list in the docs, made from the command tables.

use super::registry::REGISTRY;

const HEADINGS: &[(&str, &str)] = &[
    ("sorted-set", "Sorted sets"),
    ("set", "Sets"),
    ("geo", "Geo"),
    ("hash", "Hashes"),
    ("string", "Strings"),
    ("generic", "Keys"),
    ("transactions", "Transactions"),
    ("scripting", "Scripts"),
    ("pubsub", "Publish and subscribe"),
    ("connection", "Connections"),
    ("server", "Server"),
];

/// Markdown: a table for each group of commands.
pub fn command_list() -> String {
    let mut page = String::new();
    for &(group, heading) in HEADINGS {
        page += &format!("\n## {heading}\n\n| Command | What it does |\n|---|---|\n");
        let runs_alone =
            |entry: &&super::registry::Entry| entry.subcommands.is_empty() || entry.spec.accepts(1);
        for entry in REGISTRY.entries.iter().filter(|entry| entry.group == group).filter(runs_alone)
        {
            let usage = format!(
                "{} {}",
                entry.spec.name.replace('|', " ").to_uppercase(),
                entry.spec.syntax
            );
            page += &format!(
                "| `{}` | {} |\n",
                usage.trim_end().replace('|', "\\|"),
                entry.spec.summary
            );
        }
    }
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_group_has_a_heading() {
        for entry in &REGISTRY.entries {
            assert!(HEADINGS.iter().any(|(group, _)| *group == entry.group), "{}", entry.group);
        }
    }
}
