//! The page's state, derived in a chain: link, lake, snapshot, rows.

mod counts;
mod explorer;
mod feed;
mod opener;
mod overview;
mod playground;
pub mod profiles;
mod route;
mod row_story;
mod sorting;
mod timeline;

pub use counts::Counts;
pub use explorer::{Destination, Explorer};
pub use feed::{Feed, Phase};
pub use opener::{Opener, Status};
pub use overview::{activity, diff_summary};
pub use playground::Playground;
pub use route::{Entry, Route};
pub use row_story::RowStory;
pub use timeline::Timeline;
