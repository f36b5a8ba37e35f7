//! The definitions of boards, as a snapshot's note has them.
//!
//! While CAP is the only option, all are in one list of words, which every release reads. Otherwise a list
//! with just a mark comes first, which no release mistakes for that, and then a list for each.

use crate::keyspace::{BoardError, Definition, Grammar};
use crate::resp::{decode_request, encode_request};

const MARK: &[u8] = b"each";

pub fn encode(definitions: &[Definition]) -> Vec<u8> {
    let (lists, mut note) = (definitions.iter().map(Definition::words), Vec::new());
    if !definitions.iter().all(Definition::has_only_cap) {
        encode_request(&[MARK], &mut note);
        lists.for_each(|words| encode_request(&words, &mut note));
    } else {
        encode_request(&lists.flatten().collect::<Vec<_>>(), &mut note);
    }
    note
}

pub fn decode(mut note: &[u8]) -> Result<Vec<Definition>, BoardError> {
    let first = decode_request(&mut note).ok_or(BoardError::Syntax)?;
    if first != [MARK] {
        return Definition::parse_all(&first, Grammar::OnlyCap);
    }
    let mut definitions = Vec::new();
    while !note.is_empty() {
        definitions.push(Definition::parse(&decode_request(&mut note).ok_or(BoardError::Syntax)?)?);
    }
    Definition::limited(definitions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_that_is_a_keyword_stays_a_pattern() {
        let parse =
            |text: &str| Definition::parse(&text.split(' ').map(str::as_bytes).collect::<Vec<_>>());
        for first in [
            "a HIGH",
            "a HIGH EXACT",
            "a LOW CAP 3 THEN HIGH THEN LOW",
            "a LOW KEEPTIES",
            "a HIGH zone asia/tokyo BEST ROLLING 60 5 EVERY DAY KEEP 0",
        ] {
            let all =
                [first, "then LOW", "exact HIGH", "cap LOW CAP 2"].map(|it| parse(it).unwrap());
            assert_eq!(decode(&encode(&all)).unwrap(), all);
        }
    }
}
