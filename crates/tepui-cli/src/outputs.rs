//! Refusing to write one file over another by accident.

use std::path::{Path, PathBuf};

use crate::failure::{Failure, Result};
use crate::files;

/// One spelling for all the ways to name a file, which need not exist yet.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = path
        .ancestors()
        .find_map(|known| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?)));
    resolved.map_or(path, |resolved| resolved.components().collect())
}

/// Checks that `path`, which is to get `what`, is no shader and none of the `others`.
pub(crate) fn check_side_output<'a>(
    what: &str,
    path: &Path,
    others: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let resolved = resolve(path);
    let is_shader =
        |path| ["spv", "tir", "tib"].iter().any(|kind| files::has_extension(path, kind));
    let cause = match others.into_iter().find(|other| resolve(other) == resolved) {
        Some(other) => format!("{what} would be written over {}", other.display()),
        None if is_shader(&resolved) => format!("this is a name for a shader, not for {what}"),
        None => return Ok(()),
    };
    Err(Failure::in_file(path)(cause))
}

/// How `inner` is spelled in a walk of the folder `outer`, if it lies in there.
pub(crate) fn within(outer: &Path, inner: &Path) -> Option<PathBuf> {
    let rest = resolve(inner).strip_prefix(resolve(outer)).ok()?.to_owned();
    (rest != Path::new("")).then(|| outer.join(rest))
}
