"""Score tables: every form becomes a `Frame`, then a `LongTable`, which is checked and pivoted.

A unit is what one score is measured on: a data set, a split, a run or a case. The key is the
columns that identify a unit, and a role is what a column contains, such as the key or the models.
A listed name is one that `skcompare._inputs.names` recognises.
"""
