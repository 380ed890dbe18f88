"""A verdict in the forms that other tools show: Markdown and SARIF."""
