"""Submodels: candidates that one fit serves, such as the first 100 trees of a forest of 400.

A candidate is served only if its predictions are known to equal those of a separate fit. So
`families` is an allow-list of exact classes and settings, and any other candidate is fitted.
"""
