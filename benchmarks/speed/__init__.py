"""Time each public function against its fastest peer library.

Run with `python -m benchmarks.speed`.
"""
