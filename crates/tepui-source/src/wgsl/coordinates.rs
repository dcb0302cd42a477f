//! Mends the clamp of `textureLoad`'s coordinates where they are unsigned.
//!
//! ```text
//! last = size - vec2<u32>(1i32, 1i32)     =>     last = size - vec2<u32>(1u32, 1u32)
//! ```
//!
//! The reader refuses the constant on the left, so this works on words.

use std::collections::HashMap;

const HEADER_WORDS: usize = 5;
const ID_BOUND: usize = 3;

const TYPE_VECTOR: u32 = 23;
const CONSTANT: u32 = 43;
const CONSTANT_COMPOSITE: u32 = 44;

pub(super) fn mend(words: &[u32]) -> Vec<u32> {
    let (header, mut rest) = words.split_at(HEADER_WORDS);
    let mut mended = header.to_vec();
    // The type of each vector type's components, and that of each constant 1.
    let (mut elements, mut ones) = (HashMap::new(), HashMap::new());
    while let Some(&first) = rest.first() {
        let inst;
        (inst, rest) = rest.split_at(first as usize >> 16);
        match (first & 0xffff, &inst[1..]) {
            (TYPE_VECTOR, &[id, element, _]) => _ = elements.insert(id, element),
            (CONSTANT, &[ty, id, 1]) => _ = ones.insert(id, ty),
            (CONSTANT_COMPOSITE, &[ty, id, ref parts @ ..])
                if let Some(&element) = elements.get(&ty)
                    && parts.iter().all(|it| ones.get(it).is_some_and(|&ty| ty != element)) =>
            {
                let one = mended[ID_BOUND];
                mended[ID_BOUND] += 1;
                mended.extend([4 << 16 | CONSTANT, element, one, 1, first, ty, id]);
                mended.extend(parts.iter().map(|_| one));
                continue;
            }
            _ => {}
        }
        mended.extend(inst);
    }
    mended
}
