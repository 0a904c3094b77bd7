#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| willjoin_fuzz::template(bytes));
