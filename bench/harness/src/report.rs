//! Prints figures and targets as Markdown tables.

use crate::race::Results;

pub fn print_figures(title: &str, results: &Results, columns: &[&str]) {
    println!(
        "\n### {title}\n\n| | {} |\n|---|{}",
        columns.join(" | "),
        "---|".repeat(columns.len())
    );
    for (name, _) in &results.0 {
        let cell = |column: &&str| match results.sorted(name, column)[..] {
            [] => String::new(),
            [low, .., high] if number(low) != number(high) => {
                format!(
                    "{} ({}–{})",
                    number(results.median(name, column)),
                    number(low),
                    number(high)
                )
            }
            [same, ..] => number(same),
        };
        println!("| {name} | {} |", columns.iter().map(cell).collect::<Vec<_>>().join(" | "));
    }
}

pub fn print_table(head: &[String], rows: &[Vec<String>]) {
    println!("\n| {} |\n|{}", head.join(" | "), "---|".repeat(head.len()));
    for row in rows {
        println!("| {} |", row.join(" | "));
    }
}

pub fn number(value: f64) -> String {
    match value {
        _ if value >= 100.0 || value.fract() == 0.0 => format!("{value:.0}"),
        _ if value >= 10.0 => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

#[derive(Default)]
pub struct Targets {
    rows: Vec<String>,
    missed: bool,
}

impl Targets {
    pub fn at_least(&mut self, work: &str, figure: f64, least: f64) {
        self.add(work, figure, format!("at least {least}"), figure >= least);
    }

    pub fn at_most(&mut self, work: &str, figure: f64, most: f64) {
        self.add(work, figure, format!("at most {most}"), figure <= most);
    }

    fn add(&mut self, work: &str, figure: f64, target: String, holds: bool) {
        self.missed |= !holds;
        self.rows.push(format!(
            "| {work} | {} | {target} | {} |",
            number(figure),
            if holds { "holds" } else { "MISSED" }
        ));
    }

    /// Prints them, and says whether all hold.
    pub fn print(&self) -> bool {
        println!(
            "\n### Targets\n\n| Work | Figure | Target | |\n|---|---|---|---|\n{}",
            self.rows.join("\n")
        );
        !self.missed
    }
}
