"""The tools that agents may call. Nothing is imported here, so that loading a crew stays fast."""
