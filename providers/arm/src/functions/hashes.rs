//! `guid` and `uniqueString`, which names are made of, so they must give Azure's own answers.

use uuid::{Uuid, uuid};

use crate::term::{Outcome, Term};

const GUID_NAMESPACE: Uuid = uuid!("11fb06fb-712d-4ddd-98c7-e71bbd588830");

pub(super) fn call(name: &str, arguments: &[Term]) -> Outcome<Option<Term>> {
    let joined = || arguments.iter().map(Term::text).collect::<Outcome<Vec<_>>>().map(|all| all.join("-"));
    Ok(match name {
        "guid" => Some(Uuid::new_v5(&GUID_NAMESPACE, joined()?.as_bytes()).to_string().into()),
        "uniquestring" => Some(unique_string(&joined()?).into()),
        _ => None,
    })
}

/// A Murmur3 of two 32-bit lanes, which no crate has.
pub(crate) fn unique_string(text: &str) -> String {
    const A: u32 = 0x239b_961b;
    const B: u32 = 0xab0e_9789;
    let (mut low, mut high) = (0_u32, 0_u32);
    for block in text.as_bytes().chunks(8) {
        let lane = |start| {
            block.iter().skip(start).take(4).rev().fold(0_u32, |word, byte| word << 8 | u32::from(*byte))
        };
        low ^= lane(0).wrapping_mul(A).rotate_left(15).wrapping_mul(B);
        if block.len() == 8 {
            low = low.rotate_left(19).wrapping_add(high).wrapping_mul(5).wrapping_add(0x561c_cd1b);
        }
        high ^= lane(4).wrapping_mul(B).rotate_left(17).wrapping_mul(A);
        if block.len() == 8 {
            high = high.rotate_left(13).wrapping_add(low).wrapping_mul(5).wrapping_add(0x0bca_a747);
        }
    }
    let add = |low: u32, high: u32| (low.wrapping_add(high), high.wrapping_add(low).wrapping_add(high));
    let length = u32::try_from(text.len()).unwrap_or(u32::MAX);
    let (low, high) = add(low ^ length, high ^ length);
    let (low, high) = add(mix(low), mix(high));
    data_encoding::BASE32_NOPAD
        .encode(&(u64::from(high) << 32 | u64::from(low)).to_be_bytes())
        .to_ascii_lowercase()
}

fn mix(word: u32) -> u32 {
    let word = (word ^ word >> 16).wrapping_mul(0x85eb_ca6b);
    let word = (word ^ word >> 13).wrapping_mul(0xc2b2_ae35);
    word ^ word >> 16
}
