//! Users' text inside tables, where it must stay text.

use std::fmt::{self, Display};

/// One cell of a tab-separated row. A space comes before a character that would make a spreadsheet
/// read a formula or a quoted cell, and is nothing to a program that reads words.
pub struct Cell<'a>(pub &'a str);

impl Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.starts_with(['=', '+', '-', '@', '"']) {
            f.write_str(" ")?;
        }
        f.write_str(&self.0.replace(['\t', '\r'], " "))
    }
}
