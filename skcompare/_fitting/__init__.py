"""Fitting and scoring of candidates on cross-validation splits.

`config` validates what to fit. `executor` runs the fits in rounds: `scheduler` groups the pending
fits into tasks, `parallel` sends them to workers, `tasks` runs each through the steps in
`evaluation`, and `results` assembles their outputs for inference.
"""
