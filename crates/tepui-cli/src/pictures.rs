//! PNG files as images and targets. Channels go from 0 to 1, with no conversion of colours.

use std::io::Cursor;
use std::path::Path;

use png::{ColorType, Decoder, Encoder, Transformations};
use tepui::interp::{Draw, Extent, Image, Texel};

use crate::failure::{Failure, Result};
use crate::{files, saving};

pub(crate) fn read(path: &Path) -> Result<Image> {
    let mut decoder = Decoder::new(Cursor::new(files::read(path)?));
    decoder.set_transformations(Transformations::normalize_to_color8() | Transformations::ALPHA);
    let mut reader = decoder.read_info().map_err(Failure::in_file(path))?;
    let (width, height) = reader.info().size();
    let is_small = u64::from(width) * u64::from(height) <= Draw::MAX_PIXELS;
    let len = reader.output_buffer_size().filter(|_| is_small).ok_or_else(|| {
        Failure::in_file(path)(format!("the image has over {} pixels", Draw::MAX_PIXELS))
    })?;
    let mut bytes = vec![0; len];
    let frame = reader.next_frame(&mut bytes).map_err(Failure::in_file(path))?;
    let channels = if frame.color_type == ColorType::Rgba { [0, 1, 2, 3] } else { [0, 0, 0, 1] };
    let texel = |index: usize| {
        let pixel = &bytes[index * frame.color_type.samples()..];
        channels.map(|channel| (f32::from(pixel[channel]) / 255.0).to_bits())
    };
    Ok(Image::from_fn(Extent { size: [width, height, 1], ..Extent::default() }, texel))
}

pub(crate) fn save(path: &Path, [width, height]: [u32; 2], pixels: &[Texel]) -> Result<()> {
    let byte = |&bits: &u32| (f32::from_bits(bits) * 255.0).round() as u8;
    let (mut file, bytes) = (Vec::new(), Vec::from_iter(pixels.as_flattened().iter().map(byte)));
    let mut encoder = Encoder::new(&mut file, width, height);
    encoder.set_color(ColorType::Rgba);
    let written = encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&bytes).and_then(|()| writer.finish()));
    written.map_err(Failure::in_file(path))?;
    saving::save(path, &file)
}
