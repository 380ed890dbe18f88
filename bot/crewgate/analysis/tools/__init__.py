"""The settings and the output of test runners, linters and CI."""
