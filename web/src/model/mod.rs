//! The page's logic that needs no browser.

pub mod chart;
pub mod clipboard;
pub mod columns;
pub mod link;
pub mod nesting;
pub mod selection;
pub mod sheet;
pub mod span;
pub mod subject;
pub mod viewport;
pub mod words;
