//! sqlparser's DuckDB dialect, with DuckDB's operator precedence and its lambdas.

use std::any::TypeId;

use datafusion::sql::sqlparser::ast::{self, BinaryOperator, Expr, Ident, UnaryOperator};
use datafusion::sql::sqlparser::dialect::{Dialect, DuckDbDialect, Precedence};
use datafusion::sql::sqlparser::keywords::{Keyword, RESERVED_FOR_COLUMN_ALIAS, RESERVED_FOR_TABLE_ALIAS};
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::Token;

use super::is_keyword;

type Parsed<T> = Result<T, ParserError>;

const COMPARISON: u8 = 18;
/// `||`, `&`, `~` and every other operator that has no level of its own.
pub(super) const OTHER: u8 = 21;
const POWER: u8 = 42;
const SIGN: u8 = 45;

#[derive(Debug)]
pub(super) struct DuckDb;

macro_rules! enable {
    ($($feature:ident),* $(,)?) => { $(fn $feature(&self) -> bool { true })* };
}

impl Dialect for DuckDb {
    fn dialect(&self) -> TypeId {
        TypeId::of::<DuckDbDialect>()
    }

    fn is_identifier_start(&self, letter: char) -> bool {
        DuckDbDialect.is_identifier_start(letter)
    }

    fn is_identifier_part(&self, letter: char) -> bool {
        DuckDbDialect.is_identifier_part(letter)
    }

    enable!(
        allow_extract_single_quotes,
        support_map_literal_syntax,
        supports_array_typedef_with_brackets,
        supports_bitwise_shift_operators,
        supports_comma_separated_trim,
        supports_dictionary_syntax,
        supports_filter_during_aggregation,
        supports_from_first_select,
        supports_group_by_expr,
        supports_named_fn_args_with_assignment_operator,
        supports_notnull_operator,
        supports_numeric_literal_underscores,
        supports_order_by_all,
        supports_select_wildcard_exclude,
        supports_select_wildcard_rename,
        supports_select_wildcard_replace,
        supports_string_escape_constant,
        supports_trailing_commas,
        supports_window_clause_named_window_reference,
        supports_window_function_null_treatment_arg,
    );

    fn prec_value(&self, level: Precedence) -> u8 {
        match level {
            Precedence::Eq => COMPARISON,
            Precedence::AtTz => POWER + 1,
            level => DuckDbDialect.prec_value(level),
        }
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Parsed<u8>> {
        use Token::*;
        Some(Ok(match parser.peek_token_ref().token {
            Caret => POWER,
            StringConcat | Ampersand | Pipe | ShiftLeft | ShiftRight | CaretAt | Overlap | Tilde
            | ExclamationMarkTilde => OTHER,
            DoubleTilde | DoubleTildeAsterisk | ExclamationMarkDoubleTilde | ExclamationMarkDoubleTildeAsterisk => {
                OTHER
            }
            // Only slices and literals have a colon.
            Colon => 0,
            _ => return None,
        }))
    }

    /// DuckDB would not take these for an alias either, but for syntax that sqlparser lacks.
    fn is_table_factor_alias(&self, explicit: bool, keyword: &Keyword, parser: &mut Parser) -> bool {
        let is_positional = parser.get_current_token().token.to_string().eq_ignore_ascii_case("positional");
        explicit || !(RESERVED_FOR_TABLE_ALIAS.contains(keyword) || is_positional)
    }

    fn is_column_alias(&self, keyword: &Keyword, _: &mut Parser) -> bool {
        !RESERVED_FOR_COLUMN_ALIAS.contains(keyword) && ![Keyword::QUALIFY, Keyword::WINDOW].contains(keyword)
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Parsed<Expr>> {
        let [first, second, third] = [0, 1, 2].map(|at| parser.peek_nth_token(at));
        match (&first.token, &second.token, &third.token) {
            (Token::Minus, ..) => {
                parser.advance_token();
                Some(
                    parser
                        .parse_subexpr(SIGN)
                        .map(|expr| Expr::UnaryOp { op: UnaryOperator::Minus, expr: expr.into() }),
                )
            }
            (_, Token::Word(_), Token::Colon | Token::Comma) if is_keyword(Some(&first), &[Keyword::LAMBDA]) => {
                Some(lambda(parser))
            }
            (Token::LBracket, ..) => Some(list(parser)),
            _ => None,
        }
    }

    fn parse_infix(&self, parser: &mut Parser, left: &Expr, _: u8) -> Option<Parsed<Expr>> {
        let [first, second, third] = [0, 1, 2].map(|at| parser.peek_nth_token(at));
        let word =
            |token: &Token| if let Token::Word(word) = token { word.value.to_lowercase() } else { String::new() };
        let negated = word(&first.token) == "not";
        let (operator, operand) = if negated { (&second.token, &third.token) } else { (&first.token, &second.token) };
        // `->` reaches into JSON when a key follows it, and otherwise begins a lambda's body.
        let is_key = matches!(second.token, Token::SingleQuotedString(_) | Token::Number(..))
            && !matches!(third.token, Token::Plus | Token::Minus | Token::Mul | Token::Div | Token::StringConcat);
        let (op, precedence) = match operator {
            Token::Arrow if !is_key && matches!(left, Expr::Identifier(_) | Expr::Tuple(_) | Expr::Nested(_)) => {
                (BinaryOperator::Arrow, 0)
            }
            Token::CaretAt => (BinaryOperator::PGStartsWith, OTHER),
            Token::Overlap => (BinaryOperator::PGOverlap, OTHER),
            _ if word(operator) == "in" && *operand != Token::LParen => {
                (BinaryOperator::Custom("in".into()), OTHER - 1)
            }
            _ => return None,
        };
        (0..=u8::from(negated)).for_each(|_| parser.advance_token());
        Some(parser.parse_subexpr(precedence).map(|right| {
            let operation = Expr::BinaryOp { left: left.clone().into(), op, right: right.into() };
            if negated { Expr::UnaryOp { op: UnaryOperator::Not, expr: operation.into() } } else { operation }
        }))
    }
}

fn arrow(parameters: &[Ident], body: Expr) -> Expr {
    let parameters = Expr::Tuple(parameters.iter().cloned().map(Expr::Identifier).collect());
    Expr::BinaryOp { left: parameters.into(), op: BinaryOperator::Arrow, right: body.into() }
}

/// `lambda x: body`, as `(x) -> body`.
fn lambda(parser: &mut Parser) -> Parsed<Expr> {
    parser.advance_token();
    let parameters = parser.parse_comma_separated(Parser::parse_identifier)?;
    parser.expect_token(&Token::Colon)?;
    Ok(arrow(&parameters, parser.parse_expr()?))
}

/// `[a, b]`, or `[body FOR x IN list IF condition]` as the calls that it stands for.
fn list(parser: &mut Parser) -> Parsed<Expr> {
    parser.advance_token();
    let mut elem = parser.parse_comma_separated0(Parser::parse_expr, Token::RBracket)?;
    let parsed = if elem.len() == 1 && parser.parse_keyword(Keyword::FOR) {
        let parameter = [parser.parse_identifier()?];
        parser.expect_keyword_is(Keyword::IN)?;
        let mut source = parser.parse_expr()?;
        if parser.parse_keyword(Keyword::IF) {
            source = call("list_filter", [source, arrow(&parameter, parser.parse_expr()?)]);
        }
        call("list_apply", [source, arrow(&parameter, elem.remove(0))])
    } else {
        Expr::Array(ast::Array { elem, named: false })
    };
    parser.expect_token(&Token::RBracket)?;
    Ok(parsed)
}

fn call(name: &str, arguments: [Expr; 2]) -> Expr {
    let args = arguments.map(|argument| ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(argument))).into();
    Expr::Function(ast::Function {
        name: vec![Ident::new(name)].into(),
        uses_odbc_syntax: false,
        parameters: ast::FunctionArguments::None,
        args: ast::FunctionArguments::List(ast::FunctionArgumentList {
            duplicate_treatment: None,
            args,
            clauses: Vec::new(),
        }),
        within_group: Vec::new(),
        filter: None,
        null_treatment: None,
        over: None,
    })
}
