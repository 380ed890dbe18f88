"""What every layer stands on: errors, text, files, and the YAML that users write."""
