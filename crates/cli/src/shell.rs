//! `lakeglass sql` on a terminal: statements are typed one at a time, and remembered.

use std::path::PathBuf;

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::query::Runner;
use crate::report::Failure;

const HELP: &str = "End each statement with a semicolon. SHOW TABLES; lists the tables, and DESCRIBE t; one of them.\n\
                    Ctrl+C stops a statement. Ctrl+D or .quit leaves.";

fn history_file() -> Option<PathBuf> {
    std::env::var_os("LAKEGLASS_HISTORY")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".lakeglass_history")))
}

pub async fn run(runner: &Runner) -> Result<(), Failure> {
    let config = rustyline::Config::builder().max_history_size(2000).map_err(std::io::Error::other)?.build();
    let (mut editor, history) = (DefaultEditor::with_config(config).map_err(std::io::Error::other)?, history_file());
    // The shell is no worse for a history that cannot be read or written.
    history.iter().for_each(|file| drop(editor.load_history(file)));
    eprintln!("{HELP}");
    let mut sql = String::new();
    loop {
        let prompt = match (sql.is_empty(), runner.session.is_in_transaction().await) {
            (true, false) => "lake> ",
            (true, true) => "lake*> ",
            (false, _) => "   …> ",
        };
        match tokio::task::block_in_place(|| editor.readline(prompt)) {
            Ok(line)
                if sql.is_empty()
                    && [".quit", ".exit", "quit", "exit"].contains(&line.trim().trim_end_matches(';')) =>
            {
                break;
            }
            Ok(line) if sql.is_empty() && (line.starts_with('.') || line.trim() == "help") => eprintln!("{HELP}"),
            Ok(line) => sql.extend([&line, "\n"]),
            Err(ReadlineError::Interrupted) => sql.clear(),
            Err(_) => break,
        }
        if sql.is_empty() || !lakeglass_sql::is_complete(&sql) {
            continue;
        }
        let sql = std::mem::take(&mut sql);
        editor.add_history_entry(sql.trim_end()).ok();
        history.iter().for_each(|file| drop(editor.append_history(file)));
        let outcome = match lakeglass_sql::parse(&sql) {
            Ok(statements) => runner.run(&sql, statements).await,
            Err(error) => {
                runner.session.fail_transaction().await;
                Err(Failure::in_sql(error, &sql))
            }
        };
        if let Err(failure) = outcome {
            let _ = failure.report();
            if !runner.session.is_in_transaction().await {
                runner.session.rollback().await;
            }
        }
    }
    if runner.session.rollback().await {
        eprintln!("The open transaction was rolled back.");
    }
    Ok(())
}
