//! The names that one function goes by, and the way from each of them back to the function.
//!
//! | file | job |
//! |---|---|
//! | `index` | finds functions by their exact symbols |
//! | `decorations` | what linkers, LTO and sanitizers add to a name |
//! | `stable_name` | a name without what changes from build to build |
//! | `locals` | what tells equally named statics apart |
//! | `resolver` | from any tool's name to functions, and from a function to a tool's name |

mod decorations;
mod index;
mod locals;
mod resolver;
mod stable_name;

pub use decorations::{plt_target, unversioned};
pub(crate) use index::NameIndex;
pub use locals::{Local, Locals};
pub use resolver::Resolver;
pub use stable_name::stable_name;
