"""Go, Java, Rust and C#, of which imports and qualified names are read."""
