//! Measures zsetd beside Redis and Valkey. `cargo bench --bench versus -- --help` has the options.

mod chart;
mod data;
mod drive;
mod options;
mod report;
mod server;
mod suites;
mod system;
mod tls;
mod wire;
mod workloads;

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use options::Options;
use server::Lineup;

fn main() -> Result<()> {
    let options = Options::parse();
    if options.programs.len() == 1 {
        eprintln!("versus needs a server to compare with:");
        eprintln!("  cargo bench --bench versus -- --peer /path/to/redis-server");
        return Ok(());
    }
    ensure!(cfg!(target_os = "linux"), "versus reads /proc, so it runs only on Linux");
    let started = Instant::now();
    let lineup = Lineup::new(&options.programs)?;
    println!("{}\n", system::describe()?);
    println!("A ratio compares with the better peer. Above 1x, zsetd is ahead.\n");
    if options.scale.0 != 1.0 {
        println!("Sizes are {} times those that the rows name.\n", options.scale.0);
    }

    let mut tables = Vec::new();
    for (name, run) in suites::SUITES.iter().filter(|(name, _)| options.wants_suite(name)) {
        eprintln!("[{:3} s] {name}", started.elapsed().as_secs());
        let measured = run(&lineup, &options).with_context(|| format!("the {name} suite"))?;
        for table in measured.into_iter().filter(|table| !table.rows.is_empty()) {
            println!("{table}");
            tables.push(table);
        }
    }
    ensure!(!tables.is_empty(), "no row matches the filters; --help lists the suites");
    if let Some(path) = &options.chart {
        std::fs::write(path, chart::draw(&tables)?)
            .with_context(|| format!("writing {}", path.display()))?;
    }
    eprintln!("[{:3} s] done", started.elapsed().as_secs());
    Ok(())
}
