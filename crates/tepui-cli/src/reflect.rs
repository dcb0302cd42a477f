//! `tepui reflect`

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value as Json, json};
use tepui::interface::{
    ImageType, Interface, Member, Reflection, Resource, Slot, SpecConstant, Varying,
};
use tepui::ir::eval::Datum;
use tepui::ir::{Globals, Scalar, Type, TypeKind};
use tepui::opt::{Options, PassKind, sequence};

use crate::failure::{Failure, Result};
use crate::reading::Reading;
use crate::{files, saving};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shader
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut module = files::load(&args.input, &args.reading)?;
    let mut reflection = Reflection::of(&module);
    let spec_constants: Vec<Json> = reflection.spec_constants.iter().map(spec_constant).collect();
    if !spec_constants.is_empty() {
        // Sizes are those that the defaults give.
        let mut options = Options::default();
        options.globals.freeze_spec_constants = true;
        sequence(&[PassKind::Specialize], &options)
            .run(&mut module)
            .map_err(Failure::in_file(&args.input))?;
        reflection = Reflection::of(&module);
    }
    let mut page = Page {
        globals: module.globals(),
        reflection: &reflection,
        numbers: BTreeMap::new(),
        structs: Vec::new(),
    };
    let entry_points: Vec<Json> =
        reflection.entry_points.iter().map(|entry| page.entry_point(entry)).collect();
    let all = json!({ "entry_points": entry_points, "spec_constants": spec_constants, "structs": page.structs() });
    saving::print(&format!("{all:#}\n"))
}

/// `object` with the fields of `more`, and without those that are null or false.
fn joined(mut object: Json, more: Json) -> Json {
    if let (Some(fields), Json::Object(more)) = (object.as_object_mut(), more) {
        fields.extend(more);
        fields.retain(|_, value| !matches!(value, Json::Null | Json::Bool(false)));
    }
    object
}

fn scalar_name(scalar: Scalar) -> String {
    match scalar {
        Scalar::Int { bits, signed } => format!("{}{bits}", if signed { 'i' } else { 'u' }),
        Scalar::Float { bits } => format!("f{bits}"),
        _ => "bool".into(),
    }
}

fn spec_constant(constant: &SpecConstant) -> Json {
    let SpecConstant { id, ref name, scalar, default, .. } = *constant;
    let mut all = joined(json!({ "id": id, "name": name }), json!({ "type": scalar_name(scalar) }));
    all["default"] = match (scalar, Datum::scalar(scalar, default).to_f64()) {
        // JSON has no such numbers.
        (_, Some(float)) if !float.is_finite() => json!(float.to_string()),
        (_, Some(float)) => json!(float),
        (Scalar::Bool, _) => json!(default != 0),
        (Scalar::Int { signed: true, .. }, _) => json!(scalar.sign_extend(default)),
        _ => json!(default),
    };
    all
}

struct Page<'a> {
    globals: &'a Globals,
    reflection: &'a Reflection,
    /// The structs that have been mentioned, each listed once however often it is nested.
    numbers: BTreeMap<Type, usize>,
    structs: Vec<Type>,
}

impl Page<'_> {
    fn entry_point(&mut self, entry: &Interface) -> Json {
        let [inputs, outputs]: [Vec<Json>; 2] = [&entry.inputs, &entry.outputs]
            .map(|all| all.iter().map(|it| self.varying(it)).collect());
        let descriptors: Vec<Json> = entry.resources.iter().map(|it| self.resource(it)).collect();
        let head = json!({ "name": entry.name, "stage": format!("{:?}", entry.stage), "workgroup_size": entry.workgroup_size });
        joined(
            head,
            json!({
                "inputs": inputs,
                "outputs": outputs,
                "descriptors": descriptors,
                "push_constants": entry.push_constants.map(|ty| self.block(ty)),
                "footprint": { "shared": entry.footprint.shared, "scratch": entry.footprint.scratch },
            }),
        )
    }

    fn varying(&mut self, varying: &Varying) -> Json {
        let Varying { name, placement, locations, .. } = varying;
        let slot = match placement.slot {
            Some(Slot::BuiltIn(which, _)) => json!({ "built_in": format!("{which:?}") }),
            Some(
                slot @ (Slot::Location(location, component)
                | Slot::SecondSource(location, component)),
            ) => json!({
                "location": location,
                "component": component,
                "locations": locations,
                "index": matches!(slot, Slot::SecondSource(..)).then_some(1),
                "interpolation": format!("{:?}", placement.interpolation),
                "sampling": format!("{:?}", placement.sampling),
            }),
            None => json!({}),
        };
        let rest =
            json!({ "per_primitive": placement.is_per_primitive, "arrayed": varying.is_arrayed });
        [slot, self.ty(varying.ty), rest].into_iter().fold(json!({ "name": name }), joined)
    }

    fn resource(&mut self, resource: &Resource) -> Json {
        let descriptor = resource.descriptor;
        let head = json!({
            "name": resource.name,
            "set": descriptor.set,
            "binding": descriptor.binding,
            "kind": format!("{:?}", descriptor.kind),
            "count": descriptor.count.unwrap_or(0),
            "unused": !resource.is_used,
            "read_only": resource.is_read_only,
            "write_only": resource.is_write_only,
            "input_attachment": resource.attachment,
        });
        joined(
            head,
            match ImageType::of(self.globals, resource.ty) {
                Some(image) => json!({
                    "dim": format!("{:?}", image.dim),
                    "texel": self.ty(image.texel)["type"],
                    "format": format!("{:?}", image.format),
                    "layered": image.is_arrayed,
                    "multisampled": image.is_multisampled,
                    "depth": image.is_depth,
                }),
                None => self.block(resource.ty),
            },
        )
    }

    fn block(&mut self, ty: Type) -> Json {
        match self.reflection.structs.get(&ty) {
            Some(layout) => joined(self.ty(ty), json!({ "size": layout.size })),
            None => json!({}),
        }
    }

    /// An array's lengths go from the outside in, with 0 for one that the application decides.
    fn ty(&mut self, mut ty: Type) -> Json {
        let (globals, mut lengths) = (self.globals, Vec::new());
        while let Some(element) = globals.element(ty) {
            lengths.push(globals.member_count(ty).unwrap_or(0));
            ty = element;
        }
        let shaped = |ty| match globals.shape(ty) {
            Some((scalar, 1)) => scalar_name(scalar),
            Some((scalar, count)) => format!("vec{count}<{}>", scalar_name(scalar)),
            None => globals
                .info(globals.op(ty.global()))
                .name()
                .trim_start_matches("Type")
                .to_lowercase(),
        };
        let name = match globals.kind(ty) {
            TypeKind::Matrix { column, count } => format!("mat{count}<{}>", shaped(column)),
            _ => shaped(ty),
        };
        let number = self.reflection.structs.contains_key(&ty).then(|| {
            *self.numbers.entry(ty).or_insert_with(|| {
                self.structs.push(ty);
                self.structs.len() - 1
            })
        });
        json!({ "type": name, "struct": number, "array": Some(lengths).filter(|it| !it.is_empty()) })
    }

    fn structs(&mut self) -> Vec<Json> {
        let mut listed = Vec::new();
        while let Some(ty) = self.structs.get(listed.len()) {
            let layout = &self.reflection.structs[ty];
            let member = |member: &Member| {
                let Member {
                    name, offset, size, array_stride, matrix_stride, is_row_major, ..
                } = member;
                let place = json!({
                    "name": name, "offset": offset, "size": size, "array_stride": array_stride,
                    "matrix_stride": matrix_stride, "row_major": is_row_major,
                });
                joined(place, self.ty(member.ty))
            };
            let members: Vec<Json> = layout.members.iter().map(member).collect();
            listed.push(joined(
                json!({ "name": layout.name, "size": layout.size }),
                json!({ "members": members }),
            ));
        }
        listed
    }
}
