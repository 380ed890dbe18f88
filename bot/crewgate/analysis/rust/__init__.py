"""What Rust's pack cannot say: its `use` trees, and its crates."""
