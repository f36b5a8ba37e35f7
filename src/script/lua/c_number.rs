//! Numbers as C reads and writes them, which is how Lua and its libraries do.

use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use lexical_parse_integer::FromLexical;
use nix::libc;

/// The digits that Lua writes of a number.
const MAX_WHOLE_DIGITS: usize = 14;

/// The number that `text` starts with, and its length, which is 0 if there is none.
pub fn read(text: &CStr) -> (f64, usize) {
    let digits = text.to_bytes();
    if let 1..=MAX_WHOLE_DIGITS = digits.len()
        && digits[0].is_ascii_digit()
        && let Ok(whole) = u64::from_lexical(digits)
    {
        return (whole as f64, digits.len());
    }
    let mut end = ptr::null_mut();
    // SAFETY: the text ends with a zero byte.
    let number = unsafe { libc::strtod(text.as_ptr(), &mut end) };
    (number, end.addr() - text.as_ptr().addr())
}

/// Appends `number` with up to `precision` digits, of which a double has at most 17.
pub fn write(output: &mut Vec<u8>, number: f64, precision: usize) {
    let (mut text, precision) = ([0u8; 32], precision.min(17) as c_int);
    // SAFETY: the arguments match the format, and the buffer's size is given.
    let len = unsafe {
        libc::snprintf(text.as_mut_ptr().cast(), text.len(), c"%.*g".as_ptr(), precision, number)
    };
    output.extend(&text[..len as usize]);
}

/// Lua's `lua_str2number`.
///
/// # Safety
/// As for `strtod`, and `end` isn't null.
#[unsafe(no_mangle)]
unsafe extern "C" fn zsetd_read_number(text: *const c_char, end: *mut *const c_char) -> f64 {
    // SAFETY: the caller vouches for both, and the length is within the text.
    unsafe {
        let (number, len) = read(CStr::from_ptr(text));
        *end = text.add(len);
        number
    }
}

/// Lua's `lua_number2str`.
///
/// # Safety
/// `text` has room for 32 bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn zsetd_write_number(text: *mut c_char, number: f64) {
    let (whole, mut digits) = (number as i64, itoa::Buffer::new());
    let is_plain = (whole as f64).to_bits() == number.to_bits()
        && whole.unsigned_abs() < 10u64.pow(MAX_WHOLE_DIGITS as u32);
    // SAFETY: either text fits, and the arguments match the format.
    unsafe {
        if is_plain {
            let digits = digits.format(whole);
            text.copy_from_nonoverlapping(digits.as_ptr().cast(), digits.len());
            *text.add(digits.len()) = 0;
        } else {
            libc::snprintf(text, 32, c"%.14g".as_ptr(), number);
        }
    }
}
