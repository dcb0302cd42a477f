//! Finds a cycle among globals, or among pointers that are derived from each other.

use tepui_ir::{Handle, Table};

#[derive(Clone, Copy, Default, PartialEq)]
enum Mark {
    #[default]
    New,
    OnPath,
    Done,
}

/// A node on a cycle that can be reached from `roots`, if there is one.
pub(crate) fn find<N: Handle, I: IntoIterator<Item = N>>(
    roots: impl IntoIterator<Item = N>,
    successors: impl Fn(N) -> I,
) -> Option<N> {
    let mut marks: Table<N, Mark> = Table::new();
    // A node is pushed once to be entered, and again to be left.
    let mut stack: Vec<(N, bool)> = roots.into_iter().map(|root| (root, false)).collect();
    while let Some((node, is_leaving)) = stack.pop() {
        match marks[node] {
            _ if is_leaving => marks[node] = Mark::Done,
            Mark::OnPath => return Some(node),
            Mark::Done => {}
            Mark::New => {
                marks[node] = Mark::OnPath;
                stack.push((node, true));
                stack.extend(successors(node).into_iter().map(|next| (next, false)));
            }
        }
    }
    None
}
