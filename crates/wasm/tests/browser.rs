//! The core and the transport in a real browser, against a loopback host that `cargo xtask test` starts.

#![cfg(target_arch = "wasm32")]

#[path = "../../store/tests/lakes/fixtures.rs"]
mod fixtures;

use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

wasm_bindgen_test_configure!(run_in_dedicated_worker);

#[wasm_bindgen_test]
async fn every_fixture_reads_as_duckdb_read_it() {
    const HOST: Option<&str> = option_env!("LAKEGLASS_TEST_HOST");
    fixtures::check_all(HOST.expect("set LAKEGLASS_TEST_HOST, as cargo xtask test does"), cfg!(feature = "sql")).await;
}
