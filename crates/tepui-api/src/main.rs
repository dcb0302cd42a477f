//! Prints the public API of a crate from its rustdoc JSON, an item a line. `.ci/api` runs it.

use std::collections::HashSet;
use std::error::Error;

use public_api::{Builder, PublicItem, tokens::Token};

/// Traits that the compiler implements and that no program should rely on.
const INCIDENTAL: [&str; 6] =
    ["Freeze", "RefUnwindSafe", "StructuralPartialEq", "Unpin", "UnsafeUnpin", "UnwindSafe"];

fn main() -> Result<(), Box<dyn Error>> {
    let json = std::env::args_os().nth(1).ok_or("usage: tepui-api CRATE.json")?;
    let api = Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    // That a trait is implemented says which methods there are.
    let trait_impls: HashSet<_> =
        api.items().filter(|item| is_trait_impl(item)).map(PublicItem::id).collect();
    for item in api.items() {
        let line = item.to_string();
        let is_method = line.starts_with("pub fn")
            && item.parent_id().is_some_and(|parent| trait_impls.contains(&parent));
        let is_incidental = INCIDENTAL.iter().any(|name| line.contains(&format!("::{name} for ")));
        if !is_method && !is_incidental {
            println!("{line}");
        }
    }
    Ok(())
}

fn is_trait_impl(item: &PublicItem) -> bool {
    let is_keyword = |token: &Token, word: &str| matches!(token, Token::Keyword(k) if k == word);
    item.tokens().next().is_some_and(|first| is_keyword(first, "impl"))
        && item.tokens().any(|token| is_keyword(token, "for"))
}
