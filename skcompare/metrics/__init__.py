"""Metrics with parameters. Pass one as `scoring`, alone or in a list or a dict.

They are as fast as the metrics that `scoring` accepts by name, and support the same tests.
"""

from skcompare.metrics._factories import by_row, net_benefit, partial_auc, pinball, sensitivity_at

__all__ = ["by_row", "net_benefit", "partial_auc", "pinball", "sensitivity_at"]
