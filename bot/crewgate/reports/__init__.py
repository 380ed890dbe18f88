"""A verdict in the forms that other tools show: Markdown, SARIF, HTML and CSV."""
