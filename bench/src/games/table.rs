//! A Markdown table with a column for each game.

use super::Game;
use crate::report::{number, print_table};

#[derive(Clone, Copy)]
pub enum Better {
    Higher,
    Lower,
}

pub struct Summary {
    /// The geometric mean, so that no game weighs more than another.
    pub mean: f64,
    pub worst: f64,
}

pub struct Table {
    head: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub(super) fn new(title: &str, games: &[Game]) -> Self {
        let games = games.iter().map(|game| &*game.title);
        let head = [title].into_iter().chain(games).chain(["Geometric mean", "Worst"]);
        Self { head: head.map(str::to_owned).collect(), rows: Vec::new() }
    }

    pub fn figures(&mut self, name: &str, values: &[f64]) {
        let cells = values.iter().copied().map(number);
        let mut row: Vec<_> = [name.to_owned()].into_iter().chain(cells).collect();
        row.resize(self.head.len(), String::new());
        self.rows.push(row);
    }

    /// A row with its mean.
    pub fn times(&mut self, name: &str, values: &[f64]) {
        self.figures(name, &[values, &[geometric_mean(values)]].concat());
    }

    /// A row with its mean and its worst.
    pub fn ratios(&mut self, name: &str, values: &[f64], better: Better) -> Summary {
        let worse = match better {
            Better::Higher => f64::min,
            Better::Lower => f64::max,
        };
        let (mean, worst) = (geometric_mean(values), values.iter().copied().reduce(worse).unwrap());
        self.figures(name, &[values, &[mean, worst]].concat());
        Summary { mean, worst }
    }

    pub fn print(&self) {
        print_table(&self.head, &self.rows);
    }
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
