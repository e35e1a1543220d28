//! The statements, as trees that hold all that they say and nothing else.

use super::ast::{self, Expr};
use crate::error::SqlError;

pub(crate) enum StatementKind {
    /// `CALL f(…)` is `FROM f(…)`.
    Query(Box<ast::Query>),
    Explain {
        query: Box<ast::Query>,
        analyze: bool,
    },
    Use(Vec<String>),
    Attach(Attachment, Existing),
    Detach {
        name: String,
        if_exists: bool,
    },
    Begin {
        may_write: bool,
    },
    Commit,
    Rollback,
    Checkpoint(Option<String>),
    CopyTo(Box<ast::Query>, CopiedFile),
    /// What is changed, and how.
    Change(Path, Box<Change>),
    /// `SET enable_external_file_cache`.
    KeepPages(bool),
    /// One that asks for what is so already.
    Nothing,
}

/// What `ATTACH` says.
pub struct Attachment {
    pub lake: String,
    pub name: String,
    /// Each name in capitals, with its value as text. A name alone has `true`.
    pub options: Vec<(String, String)>,
}

/// A dotted name.
#[derive(Clone)]
pub(crate) struct Path {
    pub parts: Vec<String>,
    pub span: super::Span,
}

impl Path {
    pub fn blame(&self, error: impl Into<SqlError>) -> SqlError {
        error.into().at(self.span)
    }
}

/// What to do if the name is taken.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Existing {
    Refuse,
    Keep,
    Replace,
}

#[allow(clippy::large_enum_variant, reason = "a statement has one, in a box")]
pub(crate) enum Change {
    CreateSchema(Existing),
    DropSchema {
        if_exists: bool,
        cascade: bool,
    },
    CreateTable(Existing, Vec<ColumnDefinition>),
    CreateTableAs {
        existing: Existing,
        names: Vec<String>,
        query: Box<ast::Query>,
        has_data: bool,
    },
    CreateView {
        existing: Existing,
        names: Vec<String>,
        text: Written,
    },
    /// `kind` is `table` or `view`.
    Drop {
        kind: &'static str,
        if_exists: bool,
    },
    Alter {
        kind: &'static str,
        if_exists: bool,
        alteration: Alteration,
    },
    Comment {
        kind: &'static str,
        column: Option<String>,
        text: Expr,
    },
    Truncate,
    Insert(Insert),
    Modify(Modify),
    CopyFrom(Matching, CopiedFile),
}

pub(crate) struct CopiedFile {
    pub path: String,
    /// Each name in small letters.
    pub options: Vec<(String, Expr)>,
}

/// SQL as it was typed, to be stored.
pub(crate) struct Written(pub String);

pub(crate) struct ColumnDefinition {
    /// More than one part for a field within a column.
    pub path: Path,
    pub data_type: ast::DataType,
    pub is_required: bool,
    pub default: Option<(Expr, Written)>,
}

pub(crate) enum Alteration {
    Rename(String),
    AddColumn { column: ColumnDefinition, if_absent: bool },
    DropColumn { path: Path, if_exists: bool },
    RenameColumn(Path, String),
    SetType(Path, ast::DataType),
    SetDefault(Path, Option<(Expr, Written)>),
    SetRequired(Path, bool),
    PartitionBy(Vec<Expr>),
    SortBy(Vec<(Written, ast::OrderByOptions)>),
}

pub(crate) struct Insert {
    pub with: Option<ast::With>,
    pub matching: Matching,
    /// `None` for DEFAULT VALUES.
    pub source: Option<Box<ast::Query>>,
}

/// How given values find their columns.
#[derive(Clone)]
pub(crate) enum Matching {
    Position,
    Name,
    Listed(Vec<Path>),
}

/// UPDATE, DELETE or MERGE.
pub(crate) struct Modify {
    pub with: Option<ast::With>,
    pub alias: Option<String>,
    /// What FROM or USING names.
    pub others: Vec<ast::TableWithJoins>,
    /// Only MERGE has one.
    pub join: Option<ast::JoinConstraint>,
    pub filter: Option<Expr>,
    pub clauses: Vec<Clause>,
}

pub(crate) struct Clause {
    pub side: Side,
    pub condition: Option<Expr>,
    pub action: Action,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Both,
    SourceOnly,
    TargetOnly,
}

pub(crate) enum Action {
    /// An update, or where there is no target row, an insert. With no values, they are the source's columns.
    Write(Matching, Option<Vec<Expr>>),
    Delete,
    Nothing,
    Fail(Option<Box<Expr>>),
}
