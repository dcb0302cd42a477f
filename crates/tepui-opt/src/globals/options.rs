//! What the user may choose about globals.

/// Which globals must stay although nothing uses them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GlobalOptions {
    /// Another module may use this one, so every function, variable and specialization constant
    /// stays. A module with exports, or without entry points, is always treated so.
    pub unlinked: bool,
    /// The application may query uniforms and resources, so they all stay.
    pub preserve_bindings: bool,
    /// The interfaces of entry points stay as they are.
    pub preserve_interface: bool,
    /// Every specialization constant that has an id stays.
    pub preserve_spec_constants: bool,
}
