use super::*;

fn text(value: f64) -> String {
    String::from_utf8(DoubleText::new(value).as_bytes().to_vec()).unwrap()
}

#[test]
fn scores_print_as_redis_prints_them() {
    let printed = "0 -0 0.1 -2.5 inf -inf 100000000000000000 4611686018427387904 5e+18 9.3e+18 \
        4611686018427389000 12345678901230000000 123456789012345670000000 1.2345678901234568e+24 \
        1e+21 1e+100 0.00001 0.000001 1.5e-6 1.5e-7 1.2345e-5 1.2345678901234e-4 \
        0.001234567890123456 1234567.125 123456789012.12344 1.23451234567e+4 5e-324";
    for expected in printed.split_whitespace() {
        assert_eq!(text(expected.parse().unwrap()), expected);
    }
}

#[test]
fn every_double_reads_back_as_itself() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..50_000 {
        let scaled = rng.i64(..) as f64 / 10f64.powi(rng.i32(0..25));
        for value in [f64::from_bits(rng.u64(..)), scaled] {
            if !value.is_nan() {
                assert_eq!(parse_double(text(value).as_bytes()), Some(value));
            }
        }
    }
}

#[test]
fn odd_spellings_of_a_score() {
    let read = [
        ("+.5", 0.5),
        ("3.", 3.0),
        ("1.0E10", 1e10),
        ("0x20", 32.0),
        ("0x.8", 0.5),
        ("0X1.8P1", 3.0),
        ("0e-999", 0.0),
        ("-Infinity", f64::NEG_INFINITY),
    ];
    for (text, value) in read {
        assert_eq!(parse_double(text.as_bytes()), Some(value), "{text}");
    }
    for text in ["", " 2", "2 ", "nan", "1e999", "1e-999", "1e", "0x", "+-1", "1_0"] {
        assert_eq!(parse_double(text.as_bytes()), None, "{text}");
    }
}

#[test]
fn bounds_are_more_lenient_than_scores() {
    assert_eq!(parse_bound(b""), Some(0.0));
    assert_eq!(parse_bound(b" 2"), Some(2.0));
    assert_eq!(parse_bound(b"1e999"), Some(f64::INFINITY));
    assert_eq!(parse_bound(b" "), None);
    assert_eq!(parse_bound(b"nan"), None);
}

#[test]
fn integers_have_one_spelling() {
    assert_eq!(parse_integer(b"-9223372036854775808"), Some(i64::MIN));
    for text in ["", "-", "-0", "+1", "01", "1.0", "1 ", "9223372036854775808"] {
        assert_eq!(parse_integer(text.as_bytes()), None, "{text}");
    }
}

#[test]
fn a_few_decimals_print_as_they_were_written() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..100_000 {
        let value = (rng.u64(..) >> rng.u32(10..60)) as f64 / 10_f64.powi(rng.i32(1..7));
        let wanted = value.to_string();
        if wanted.len() <= 16 {
            assert_eq!(DoubleText::new(value).as_bytes(), wanted.as_bytes());
        }
    }
}
