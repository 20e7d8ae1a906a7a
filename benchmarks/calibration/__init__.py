"""Simulate the type I error, coverage and power of each default test.

Run with `python -m benchmarks.calibration`.
"""
