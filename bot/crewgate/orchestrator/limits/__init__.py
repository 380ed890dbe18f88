"""Budgets, circuit breakers and rate limits."""
