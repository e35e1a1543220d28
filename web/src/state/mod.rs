//! The page's state, derived in a chain: link, lake, snapshot, rows.

mod counts;
mod explorer;
mod feed;
mod opener;
mod route;
mod timeline;

pub use counts::Counts;
pub use explorer::{Destination, Explorer};
pub use feed::{Feed, Phase};
pub use opener::{Opener, Status};
pub use route::{Entry, Route};
pub use timeline::Timeline;
