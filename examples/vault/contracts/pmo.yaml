pmo:
  checks:
    hsm: python3 -m unittest tests.test_hsm
  max_rework: 4   # a small model needs more tries than the default gives
