"""What people see: the comment, the issue, labels and the status."""
