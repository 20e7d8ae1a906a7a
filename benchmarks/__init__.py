"""Calibration and speed benchmarks of skcompare."""
