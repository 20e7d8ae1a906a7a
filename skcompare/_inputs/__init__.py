"""Validation and conversion of the arguments of the public functions, before any fit."""
