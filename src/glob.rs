//! Redis's glob patterns: `*`, `?`, `[a-z]`, `[^abc]` and `\` to escape.

/// Matching may read this much of a pattern again for each byte of a text.
const MAX_WILD_LEN: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a pattern may have at most {MAX_WILD_LEN} bytes from its first * or [ on")]
pub struct TooLong;

/// Admits a client's pattern if matching it takes time in proportion to the text.
pub fn checked(pattern: &[u8]) -> Result<&[u8], TooLong> {
    let mut rest = pattern;
    loop {
        rest = match rest {
            [] | [b'*' | b'[', ..] => break,
            [b'\\', _, after @ ..] | [_, after @ ..] => after,
        };
    }
    if rest.len() <= MAX_WILD_LEN { Ok(pattern) } else { Err(TooLong) }
}

/// How many of a pattern's elements stand for themselves, and how many for any run of bytes.
pub fn literals_and_stars(mut pattern: &[u8]) -> (usize, usize) {
    let (mut literals, mut stars) = (0, 0);
    loop {
        pattern = match pattern {
            [] => return (literals, stars),
            [b'?', rest @ ..] => rest,
            [b'*', rest @ ..] => {
                stars += 1;
                rest
            }
            [b'[', class @ ..] => match_class(class, 0).1,
            [b'\\', _, rest @ ..] | [_, rest @ ..] => {
                literals += 1;
                rest
            }
        };
    }
}

/// The runs of bytes that a pattern spells out, which all that match it contain.
pub fn literal_runs(mut pattern: &[u8]) -> Vec<Vec<u8>> {
    let mut runs = vec![Vec::new()];
    loop {
        let (literal, rest) = match pattern {
            [] => return runs,
            [b'?' | b'*', rest @ ..] => (None, rest),
            [b'[', b'^', class @ ..] | [b'[', class @ ..] => (None, match_class(class, 0).1),
            [b'\\', literal, rest @ ..] | [literal, rest @ ..] => (Some(*literal), rest),
        };
        match (literal, runs.last_mut()) {
            (Some(literal), Some(run)) => run.push(literal),
            _ => runs.push(Vec::new()),
        }
        pattern = rest;
    }
}

/// Takes at most the product of the two lengths, since only the latest `*` is ever retried.
pub fn matches(mut pattern: &[u8], mut text: &[u8]) -> bool {
    let mut retry: Option<(&[u8], &[u8])> = None;
    while let [byte, text_after @ ..] = text {
        if let [b'*', after @ ..] = pattern {
            if after.is_empty() {
                return true;
            }
            (pattern, retry) = (after, Some((after, text_after)));
        } else if let Some(after) = match_byte(pattern, *byte) {
            (pattern, text) = (after, text_after);
        } else if let Some((after_star, later_text)) = retry {
            (pattern, text) = (after_star, later_text);
            retry = later_text.get(1..).map(|still_later| (after_star, still_later));
        } else {
            return false;
        }
    }
    pattern.iter().all(|&byte| byte == b'*')
}

/// If the pattern's first element accepts `byte`, the rest of the pattern.
fn match_byte(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (accepted, rest) = match pattern {
        [] => return None,
        [b'?', rest @ ..] => (true, rest),
        [b'[', b'^', class @ ..] => {
            let (listed, rest) = match_class(class, byte);
            (!listed, rest)
        }
        [b'[', class @ ..] => match_class(class, byte),
        [b'\\', literal, rest @ ..] | [literal, rest @ ..] => (*literal == byte, rest),
    };
    accepted.then_some(rest)
}

fn match_class(mut class: &[u8], byte: u8) -> (bool, &[u8]) {
    let mut listed = false;
    loop {
        let (from, to, rest) = match class {
            [] => return (listed, class),
            [b']', rest @ ..] => return (listed, rest),
            [b'\\', literal, rest @ ..] => (literal, literal, rest),
            [from, b'-', to, rest @ ..] => (from.min(to), from.max(to), rest),
            [literal, rest @ ..] => (literal, literal, rest),
        };
        listed |= (*from..=*to).contains(&byte);
        class = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns() {
        for (pattern, accepted, refused) in [
            ("a*b*c", "a-b-bc", "a-b-cb"),
            ("h?llo", "hallo", "hllo"),
            ("[sv][^1]", "v2", "s1"),
            ("[z-a]x", "mx", "Mx"),
            (r"\*[\]]", "*]", "a]"),
            ("*a", "aaa", "aab"),
            ("a**", "a", ""),
            ("[ab", "b", "c"),
        ] {
            assert!(matches(pattern.as_bytes(), accepted.as_bytes()), "{pattern} {accepted}");
            assert!(!matches(pattern.as_bytes(), refused.as_bytes()), "{pattern} {refused}");
        }
    }

    #[test]
    fn many_stars_do_not_take_exponential_time() {
        assert!(!matches(format!("{}b", "a*".repeat(500)).as_bytes(), &[b'a'; 5_000]));
    }
}
