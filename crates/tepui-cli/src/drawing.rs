//! What `tepui run` draws a fragment shader on, and the picture that comes of it.

use std::path::PathBuf;

use tepui::interp::{Draw, Slot, Texel, Varyings};
use tepui::ir::spv::BuiltIn;

use crate::failure::{Result, say};
use crate::pictures;
use crate::printable::counted;

/// How many locations the default triangle gives values for.
const LOCATIONS: u32 = 32;

#[derive(clap::Args)]
#[command(next_help_heading = "Drawing")]
pub(crate) struct Drawing {
    /// Draw a fragment shader, and write its colour at location 0 to this file
    #[arg(long, value_name = "FILE")]
    pub(crate) png: Option<PathBuf>,
    /// The size of the picture
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "256x256", value_parser = parse_size)]
    pub(crate) size: [u32; 2],
    /// A vertex shader without attributes that makes the triangles [default: one that covers the
    /// picture, with u, v, 0, 1 in each input]
    #[arg(long, value_name = "FILE", requires = "png")]
    pub(crate) vertex: Option<PathBuf>,
    /// How many vertices a vertex shader runs for
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=1 << 20))]
    vertices: u32,
}

fn parse_size(text: &str) -> std::result::Result<[u32; 2], &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|&side: &u32| side > 0);
    let size = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or("expected a width and a height, such as 640x480")
}

/// A triangle over the whole target. u and v go from 0 to 1, from left to right and downwards.
pub(crate) fn covering_triangle() -> Vec<Varyings> {
    let vertex = |[u, v]: [f32; 2]| {
        let position =
            (Slot::BuiltIn(BuiltIn::Position, 0), [2.0 * u - 1.0, 2.0 * v - 1.0, 0.0, 1.0]);
        let inputs = (0..LOCATIONS).map(|location| (Slot::Location(location, 0), [u, v, 0.0, 1.0]));
        let words = |(first, floats): (Slot, [f32; 4])| {
            (0..).zip(floats).map(move |(at, x)| (first.plus(at), x.to_bits()))
        };
        inputs.chain([position]).flat_map(words).collect()
    };
    [[0.0, 0.0], [0.0, 2.0], [2.0, 0.0]].map(vertex).into()
}

impl Drawing {
    pub(crate) fn bare_vertices(&self) -> Vec<Varyings> {
        vec![Varyings::new(); self.vertices as usize]
    }

    /// A pixel without a fragment is clear, and one whose fragment has no alpha is opaque.
    pub(crate) fn save(&self, draw: &Draw) -> Result<()> {
        let Some(path) = &self.png else { return Ok(()) };
        let channel = |outputs: &Varyings, at: u32| outputs.get(&Slot::Location(0, at)).copied();
        let colour = |outputs: &Varyings| -> Texel {
            [0, 1, 2, 3].map(|at| channel(outputs, at).unwrap_or(f32::from(at == 3).to_bits()))
        };
        let fragments = || draw.outputs.iter().flatten();
        let is_given =
            |&at: &u32| at == 0 || fragments().any(|outputs| channel(outputs, at).is_some());
        let given: Vec<u32> = (0..4).filter(is_given).collect();
        let undefined = fragments()
            .filter(|outputs| given.iter().any(|&at| channel(outputs, at).is_none()))
            .count();
        if undefined > 0 {
            say(format_args!(
                "warning: the colour of {} is undefined, and drawn as 0",
                counted(undefined, "pixel", "pixels")
            ));
        }
        let pixels = draw.outputs.iter().map(|outputs| outputs.as_ref().map_or([0; 4], colour));
        pictures::save(path, draw.size, &pixels.collect::<Vec<_>>())
    }
}
