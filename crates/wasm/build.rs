//! Planning a query recurses as deep as it nests, which takes more stack than a wasm module gets by default.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|architecture| architecture == "wasm32") {
        let megabytes = if std::env::var_os("CARGO_FEATURE_SQL").is_some() { 32 } else { 4 };
        println!("cargo::rustc-link-arg=-zstack-size={}", megabytes << 20);
    }
    println!("cargo::rerun-if-changed=build.rs");
}
