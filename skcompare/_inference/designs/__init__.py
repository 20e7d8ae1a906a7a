"""One analysis for each design, with the tests that are valid on it."""
