//! The test sets and the table of NIST's mteval.
//!
//! ```
//! use tolmach_eval::mteval::{Entities, Role, Sets};
//!
//! let mut sets = Sets::default();
//! let references = sets.read(
//!     r#"<refset><doc sysid="A" docid="d"><seg id="1">Yes</seg><seg id="2">R&amp;D</seg></doc></refset>"#,
//!     Role::Reference,
//!     Entities::Decode,
//! )?;
//! assert_eq!(references[0].name, "A");
//! assert_eq!(sets.with_gaps(&references[0]), [Some("Yes"), Some("R&D")]);
//! # Ok::<(), tolmach_eval::mteval::SetError>(())
//! ```

mod sets;
mod sgml;
mod table;
mod xml;

pub use sets::{Entities, Role, Set, SetError, Sets, is_marked_up, may_be_marked_up};
pub use table::{Orders, Row, Table};
