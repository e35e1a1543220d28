//! The views of a table.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Rows,
    Diff,
    Changes,
    Columns,
    Files,
}

impl Tab {
    pub const ALL: [Self; 5] = [Self::Rows, Self::Diff, Self::Changes, Self::Columns, Self::Files];

    pub fn label(self) -> &'static str {
        ["Rows", "Diff", "Changes", "Columns", "Files"][self as usize]
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tab| tab.label().eq_ignore_ascii_case(name))
    }

    /// Whether it shows a span of snapshots, and not one.
    pub fn compares(self) -> bool {
        matches!(self, Self::Diff | Self::Changes)
    }
}
