"""A round of a run: plan, work, dispute, judge, and send back."""
