def is_expired(age_days: int, max_age_days: int) -> bool:
    """Return True if the age is greater than the maximum age."""
    raise NotImplementedError
