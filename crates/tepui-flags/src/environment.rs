//! `--target-env`

use tepui::Error;
use tepui::ir::Module;

/// Each environment, with the minor number of the newest SPIR-V that it takes.
const ENVIRONMENTS: [(&str, u8); 18] = [
    ("vulkan1.0", 0),
    ("vulkan1.1", 3),
    ("vulkan1.1spv1.4", 4),
    ("vulkan1.2", 5),
    ("vulkan1.3", 6),
    ("vulkan1.4", 6),
    ("spv1.0", 0),
    ("spv1.1", 1),
    ("spv1.2", 2),
    ("spv1.3", 3),
    ("spv1.4", 4),
    ("spv1.5", 5),
    ("spv1.6", 6),
    ("opengl4.0", 0),
    ("opengl4.1", 0),
    ("opengl4.2", 0),
    ("opengl4.3", 0),
    ("opengl4.5", 0),
];

/// Where a module is to run.
#[derive(Clone, Copy, Debug)]
pub struct Environment {
    name: &'static str,
    minor: u8,
}

impl Environment {
    /// The environment with a name such as `vulkan1.1`.
    ///
    /// # Errors
    /// A message, if there is none.
    pub fn parse(text: &str) -> Result<Self, String> {
        match ENVIRONMENTS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
            Some((name, minor)) => Ok(Self { name, minor }),
            None if text.starts_with("opencl") => {
                Err("OpenCL is not supported: tepui optimizes shaders only".to_owned())
            }
            None => Err(format!("expected one of {}", ENVIRONMENTS.map(|e| e.0).join(", "))),
        }
    }

    /// The newest version of SPIR-V that it takes.
    pub fn version(self) -> (u8, u8) {
        (1, self.minor)
    }

    /// Whether it is OpenGL.
    pub fn is_opengl(self) -> bool {
        self.name.starts_with("opengl")
    }

    /// Refuses a module that is too new.
    pub(crate) fn admit(self, module: &Module) -> Result<(), Error> {
        let (Self { name, minor: newest }, (major, minor)) = (self, module.header().version);
        if (major, minor) <= (1, newest) {
            return Ok(());
        }
        Err(Error::new(format!(
            "the module is SPIR-V {major}.{minor}, but --target-env={name} takes at most 1.{newest}"
        )))
    }
}
