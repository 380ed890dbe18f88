"""Around the judge: loads its inputs, collects evidence, and records its verdicts."""
