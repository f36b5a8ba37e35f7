//! Draws the headline ratios as an SVG bar chart.

use std::fmt::Write;

use anyhow::{Result, ensure};

use crate::report::{Kind, Table};

const WIDTH: f64 = 760.0;
const BARS_LEFT: f64 = 250.0;
const LONGEST_BAR: f64 = 450.0;
const LINE_HEIGHT: f64 = 20.0;
const AHEAD: &str = "#2f81f7";
const BEHIND: &str = "#d9730d";
/// The chart has its own backdrop, since a page's theme need not be the browser's.
const STYLE: &str = "text{font:13px system-ui,sans-serif;fill:#1f2328}.title{font-weight:600}\
    .page{fill:#fff}line{stroke:#1f2328;stroke-dasharray:3 3}\
    @media(prefers-color-scheme:dark){text{fill:#e6edf3}.page{fill:#0d1117}line{stroke:#e6edf3}}";

pub fn draw(tables: &[Table]) -> Result<String> {
    let is_drawn = |table: &&Table| table.kind == Kind::Headline && !table.ratios().is_empty();
    let tables: Vec<_> = tables.iter().filter(is_drawn).collect();
    ensure!(!tables.is_empty(), "the chart needs a row of the speed or the memory suite");
    let ratios = tables.iter().flat_map(|table| table.ratios());
    let unit = LONGEST_BAR / ratios.map(|(_, ratio)| ratio).fold(1.0, f64::max);
    let [ours, peers @ ..] = &tables[0].columns[..] else { unreachable!("zsetd has a column") };
    let better = if peers.len() > 1 { "the better of " } else { "" };
    let caption = escape(&format!("{ours} against {better}{}", peers.join(" and ")));

    let mut y = 26.0;
    let mut body = format!("<text x='16' y='{y}'>{caption}. Longer is better.</text>\n");
    for table in tables {
        y += 1.5 * LINE_HEIGHT;
        let (title, mean, top) = (table.title, table.geometric_mean(), y + 6.0);
        let heading = format!("{title}: {mean:.1}x by geometric mean");
        writeln!(body, "<text class='title' x='16' y='{y}'>{heading}</text>")?;
        for (name, ratio) in table.ratios() {
            y += LINE_HEIGHT;
            body += &bar(name, ratio, unit, y);
        }
        y += LINE_HEIGHT;
        let (x, bottom) = ((BARS_LEFT + unit).round(), y - 12.0);
        writeln!(body, "<line x1='{x}' x2='{x}' y1='{top}' y2='{bottom}'/>")?;
        writeln!(body, "<text x='{x}' y='{y}' text-anchor='middle'>1x</text>")?;
    }
    let height = y + 14.0;
    Ok(format!(
        "<svg xmlns='http://www.w3.org/2000/svg' role='img' width='{WIDTH}' height='{height}' \
         viewBox='0 0 {WIDTH} {height}'>\n<title>{caption}</title>\n<style>{STYLE}</style>\n\
         <rect class='page' width='{WIDTH}' height='{height}' rx='6'/>\n{body}</svg>\n"
    ))
}

/// `unit` is the length of 1x, and `y` the baseline of the text.
fn bar(name: &str, ratio: f64, unit: f64, y: f64) -> String {
    let (name, colour) = (escape(name), if ratio < 1.0 { BEHIND } else { AHEAD });
    let (name_x, top, length) = (BARS_LEFT - 8.0, y - 12.0, ratio * unit);
    // Beyond the line at 1x, so that it never crosses a figure.
    let figure_x = BARS_LEFT + length.max(unit) + 6.0;
    format!(
        "<text x='{name_x}' y='{y}' text-anchor='end'>{name}</text>\
         <rect x='{BARS_LEFT}' y='{top}' width='{length:.1}' height='14' fill='{colour}'/>\
         <text x='{figure_x:.1}' y='{y}'>{ratio:.1}x</text>\n"
    )
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
