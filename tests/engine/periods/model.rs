//! A board as a list, best first.

/// Plain scores are quarters, and have only the first.
pub type Score = [i64; 2];

#[derive(Clone, Copy)]
pub struct Rules {
    pub is_high: bool,
    /// Whether there is a second field, in which a low number is best.
    pub has_fields: bool,
    pub rule: &'static str,
    pub cap: Option<usize>,
}

impl Rules {
    pub fn options(self) -> String {
        let direction = if self.is_high { "HIGH" } else { "LOW" };
        let cap = self.cap.map_or(String::new(), |cap| format!("CAP {cap}"));
        format!("{direction} {} {cap} {}", self.rule, if self.has_fields { "THEN LOW" } else { "" })
    }

    pub fn text(self, [first, second]: Score) -> String {
        if self.has_fields { format!("{first}#{second}") } else { (first as f64 / 4.0).to_string() }
    }

    /// The lower, the better.
    pub fn badness(self, [first, second]: Score) -> Score {
        [if self.is_high { -first } else { first }, second]
    }

    pub fn apply(self, old: Option<Score>, given: Score) -> Score {
        match (self.rule, old) {
            ("SUM", Some(old)) => [old[0] + given[0], old[1] + given[1]],
            ("BEST", Some(old)) if self.badness(old) <= self.badness(given) => old,
            _ => given,
        }
    }
}

#[derive(Default)]
pub struct Board(pub Vec<(String, Score)>);

impl Board {
    pub fn submit(&mut self, rules: Rules, name: &str, given: Score) {
        let old = self.0.iter().find(|it| it.0 == name).map(|it| it.1);
        let new = rules.apply(old, given);
        if old != Some(new) {
            self.remove(name);
            let row = self.0.partition_point(|it| rules.badness(it.1) <= rules.badness(new));
            self.0.insert(row, (name.into(), new));
            self.0.truncate(rules.cap.unwrap_or(usize::MAX));
        }
    }

    pub fn remove(&mut self, name: &str) -> bool {
        self.0.extract_if(.., |it| it.0 == name).count() > 0
    }

    pub fn row(&self, rules: Rules, name: &str) -> String {
        let row = self.0.iter().position(|it| it.0 == name);
        let spelt =
            |row: usize| format!("[:{} \"{name}\" \"{}\"]", row + 1, rules.text(self.0[row].1));
        row.map_or("*-1".into(), spelt)
    }

    pub fn rows(&self, rules: Rules) -> String {
        format!("[{}]", Vec::from_iter(self.0.iter().map(|it| self.row(rules, &it.0))).join(" "))
    }
}
