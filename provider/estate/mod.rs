//! The commands that look at many clusters at once: `inventory` and `readiness`. They only read.

mod inventory;
mod readiness;
mod table;

pub use self::inventory::{Inventory, inventory};
pub use self::readiness::{Contexts, Verdict, readiness};
pub use self::table::Format;
