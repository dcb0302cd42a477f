//! The steps of reading a function.

use tepui_ir::{Editor, Error};

use super::body::Body;
use super::decode::Decoder;
use super::ids::Ids;
use super::stream::Stream;
use super::{blocks, locals, structure};
use crate::encoding::opcode;

/// Reads the function whose parameters start at `start`.
pub(super) fn read<'r, 'a>(
    mut function: Editor<'r>,
    words: &'a [u32],
    start: usize,
    blocks: &'r mut [blocks::RawBlock<'a>],
    ids: &'r mut Ids,
    decoder: &'r mut Decoder,
) -> Result<(), Error> {
    let stream = Stream::new(words, start);

    define_params(&mut function, ids, stream)?;
    match &*blocks {
        [] => {
            function.set_import(true);
            Ok(())
        }
        [only] if !structure::is_branch(only.terminator) => {
            let (entry, terminator) = (function.entry(), only.terminator);
            let mut body = Body::new(function, ids, blocks, words, decoder);
            body.fill(0, entry)?;
            body.leave_function(terminator, entry).map_err(|error| terminator.locate(error))
        }
        _ => {
            blocks::mark_wide_switches(blocks, stream, ids, function.view())?;
            blocks::order(blocks, ids)?;
            structure::build(&mut Body::new(function, ids, blocks, words, decoder))
        }
    }
}

fn define_params(
    function: &mut Editor<'_>,
    ids: &mut Ids,
    mut stream: Stream<'_>,
) -> Result<(), Error> {
    let mut index = 0;
    while let Some(&param) = function.params().get(index) {
        let at = stream.expect()?;
        if at.opcode == opcode::FUNCTION_PARAMETER {
            let id = at.split::<2>()?.0[1];
            locals::define(function, ids, id, param).map_err(|error| at.locate(error))?;
            index += 1;
        }
    }
    Ok(())
}
