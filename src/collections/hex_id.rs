//! Ids that are written in hexadecimal digits, and stored in half the bytes.

pub const MAX_BYTES: usize = 16;
pub const MAX_TEXT_LEN: usize = 36;

/// Where a UUID's groups of digits start among its digits. A dash precedes all but the first.
const GROUPS: [usize; 6] = [0, 8, 12, 16, 20, 32];

/// Ids of one spelling order as their bytes do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Uuid,
    UpperUuid,
    /// A UUID without dashes, or an MD5.
    Digits32,
    /// MongoDB's ObjectId.
    Digits24,
}

impl Spelling {
    pub const ALL: [Self; 4] = [Self::Uuid, Self::UpperUuid, Self::Digits32, Self::Digits24];

    #[inline]
    pub fn text_len(self) -> usize {
        match self {
            Self::Uuid | Self::UpperUuid => 36,
            Self::Digits32 | Self::Digits24 => 2 * self.bytes(),
        }
    }

    #[inline]
    pub fn bytes(self) -> usize {
        if self == Self::Digits24 { 12 } else { 16 }
    }

    /// The id's bytes, if the text is just what [`Self::write`] makes of them.
    #[inline]
    pub fn read<'b>(self, text: &[u8], bytes: &'b mut [u8; MAX_BYTES]) -> Option<&'b [u8]> {
        if text.len() != self.text_len() {
            return None;
        }
        let mut joined = [0; 32];
        let digits = match <&[u8; 36]>::try_from(text) {
            Err(_) => text,
            Ok(text) => {
                for group in 0..5 {
                    let (start, end) = (GROUPS[group], GROUPS[group + 1]);
                    (group == 0 || text[start + group - 1] == b'-').then_some(())?;
                    joined[start..end].copy_from_slice(&text[start + group..end + group]);
                }
                &joined
            }
        };
        let wrong_case = if self == Self::UpperUuid { b'a' } else { b'A' };
        let has_wrong_case =
            digits.iter().fold(false, |found, digit| found | (digit.wrapping_sub(wrong_case) < 6));
        let bytes = &mut bytes[..self.bytes()];
        (!has_wrong_case && const_hex::decode_to_slice(digits, bytes).is_ok()).then_some(bytes)
    }

    #[inline]
    pub fn write<'t>(self, bytes: &[u8], text: &'t mut [u8; MAX_TEXT_LEN]) -> &'t [u8] {
        let mut digits = [0; 32];
        let encode = match self {
            Self::UpperUuid => const_hex::encode_to_slice_upper,
            _ => const_hex::encode_to_slice,
        };
        encode(bytes, &mut digits[..2 * bytes.len()]).expect("there are two digits to a byte");
        match self {
            Self::Digits32 | Self::Digits24 => text[..32].copy_from_slice(&digits),
            Self::Uuid | Self::UpperUuid => {
                text.fill(b'-');
                for group in 0..5 {
                    let (start, end) = (GROUPS[group], GROUPS[group + 1]);
                    text[start + group..end + group].copy_from_slice(&digits[start..end]);
                }
            }
        }
        &text[..self.text_len()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_that_would_be_written_again_is_read() {
        let mut rng = fastrand::Rng::with_seed(1);
        let example = Spelling::Uuid
            .read(b"00010203-0405-0607-0809-0a0b0c0d0e0f", &mut [0; _])
            .map(Vec::from);
        assert_eq!(example, Some((0..16).collect()));
        for spelling in Spelling::ALL.repeat(5_000) {
            let bytes = &rng.u128(..).to_be_bytes()[..spelling.bytes()];
            let mut text = spelling.write(bytes, &mut [0; _]).to_vec();
            assert_eq!(spelling.read(&text, &mut [0; _]), Some(bytes));
            text[rng.usize(..spelling.text_len())] = *rng.choice(b"0aAfFgGx- ").unwrap();
            if let Some(read) = spelling.read(&text, &mut [0; _]) {
                assert_eq!(spelling.write(read, &mut [0; _]), text);
            }
        }
    }
}
