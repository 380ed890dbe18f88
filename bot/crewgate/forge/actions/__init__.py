"""What a job has on an Actions runner: its event, its clone, and its inputs and outputs."""
