//! The binary form, with the text form as its witness.

use tepui_ir::binary::{read, write};
use tepui_ir::text::{parse, print};

use crate::stored::FILES;

fn blobs() -> impl Iterator<Item = Vec<u8>> {
    FILES.into_iter().map(|file| write(&parse(file).unwrap()))
}

/// Where the checksum starts.
fn body(blob: &[u8]) -> usize {
    blob.iter().position(|&byte| byte == b'\n').unwrap() + 1
}

#[test]
fn a_module_comes_back_whole() {
    for (blob, file) in blobs().zip(FILES) {
        let module = read(&blob).unwrap();
        module.funcs().for_each(|func| module.view(func).audit().unwrap());
        assert_eq!(print(&module), print(&parse(file).unwrap()));
        assert_eq!(write(&module), blob);
    }
}

#[test]
fn any_damage_is_an_error() {
    for blob in blobs() {
        for at in 0..blob.len() {
            let mut changed = blob.clone();
            changed[at] ^= 1 << (at % 8);
            assert!(read(&changed).is_err() && read(&blob[..at]).is_err(), "byte {at}");
        }
        assert!(read(&[&blob[..], &[0]].concat()).is_err());
    }
}

#[test]
fn a_foreign_blob_is_named_as_such() {
    let blob = blobs().next().unwrap();
    let older = [&blob[..4], b"0.0.1/1\n", &blob[body(&blob)..]].concat();
    assert!(read(&older).unwrap_err().message().starts_with("the blob is from release 0.0.1/1"));
    assert_eq!(read(&[3, 2, 0x23, 7]).unwrap_err().message(), "this is not tepui's binary form");
}

#[test]
fn a_forged_checksum_causes_no_panic() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for blob in blobs() {
        let start = body(&blob) + 4;
        for _ in 0..3000 {
            let mut forged = blob.clone();
            (0..rng.u8(1..4))
                .for_each(|_| forged[rng.usize(start..blob.len())] = rng.u8(..) >> rng.u8(..8));
            let checksum = crc32fast::hash(&forged[start..]);
            forged[start - 4..start].copy_from_slice(&checksum.to_le_bytes());
            refused += usize::from(read(&forged).is_err());
        }
    }
    assert!((1000..9000).contains(&refused), "{refused}");
}

#[test]
fn fields_with_names_keep_them() {
    let text = "tir 2

op acme.load(reads, shared_read) operands(base, index) literals(cache, bank)

fn @f(%i: u32) {
  %0: u32 = acme.load index: %i, bank: 0
  %1: u32 = acme.load %i
  return
}
";
    let module = parse(&text.replace("index: %i, bank: 0", "bank: 0, index: %i")).unwrap();
    assert_eq!(print(&read(&write(&module)).unwrap()), text);
    for (fields, cause) in
        [("bank: 0, bank: 1", "is given twice"), ("size: 4", "is no field of `acme.load`")]
    {
        let error = parse(&text.replace("index: %i, bank: 0", fields)).unwrap_err();
        assert!(error.message().ends_with(cause), "{error}");
    }
}
