"""Bootstrap and permutation draws of any metric, in batches that bound the memory."""
