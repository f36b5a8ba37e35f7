//! Reads the syntax in a command's row into the tree from which redis-cli builds its hints.
//!
//! `[a]` is optional, `<a|b>` is a choice, `a [a ...]` repeats, and `CAPITALS` are keywords.

use std::iter::Peekable;

#[derive(Debug, PartialEq)]
pub enum Kind {
    Keyword,
    Value,
    Sequence(Vec<Argument>),
    Choice(Vec<Argument>),
}

#[derive(Debug, PartialEq)]
pub struct Argument {
    pub name: &'static str,
    pub kind: Kind,
    pub optional: bool,
    pub repeats: bool,
}

impl Argument {
    fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, optional: false, repeats: false }
    }

    /// Several arguments as one of the given kind, or a single one as itself.
    fn grouped(mut parts: Vec<Self>, kind: fn(Vec<Self>) -> Kind) -> Self {
        if parts.len() == 1 { parts.remove(0) } else { Self::new(parts[0].name, kind(parts)) }
    }
}

const PUNCTUATION: [char; 6] = ['[', ']', '<', '>', '|', ' '];

pub fn parse(syntax: &'static str) -> Vec<Argument> {
    let pieces = syntax.split_inclusive(PUNCTUATION).flat_map(|piece| {
        let (word, mark) = piece.split_at(piece.trim_end_matches(PUNCTUATION).len());
        [word, mark.trim()]
    });
    sequence(&mut pieces.filter(|token| !token.is_empty()).peekable())
}

fn sequence(tokens: &mut Peekable<impl Iterator<Item = &'static str>>) -> Vec<Argument> {
    let mut parts: Vec<Argument> = Vec::new();
    while let Some(token) = tokens.next_if(|token| !["]", ">", "|"].contains(token)) {
        if token != "[" && token != "<" {
            let is_keyword = token.starts_with(|first: char| first.is_ascii_uppercase());
            parts.push(Argument::new(token, if is_keyword { Kind::Keyword } else { Kind::Value }));
            continue;
        }
        let mut choices = vec![sequence(tokens)];
        while tokens.next() == Some("|") {
            choices.push(sequence(tokens));
        }
        if choices[0].last().is_some_and(|last| last.name == "...") {
            let repeated = parts.split_off(parts.len() - (choices[0].len() - 1));
            parts.push(Argument { repeats: true, ..Argument::grouped(repeated, Kind::Sequence) });
        } else {
            let choices = choices.into_iter().map(|parts| Argument::grouped(parts, Kind::Sequence));
            parts.push(Argument {
                optional: token == "[",
                ..Argument::grouped(choices.collect(), Kind::Choice)
            });
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_options_choices_and_repeats() {
        let value = |name| Argument::new(name, Kind::Value);
        let keyword = |name| Argument::new(name, Kind::Keyword);
        let choice = Argument::new("NX", Kind::Choice(vec![keyword("NX"), keyword("XX")]));
        let pair = Argument::new("score", Kind::Sequence(vec![value("score"), value("member")]));
        assert_eq!(
            parse("key [NX|XX] score member [score member ...]"),
            [
                value("key"),
                Argument { optional: true, ..choice },
                Argument { repeats: true, ..pair }
            ]
        );
    }
}
