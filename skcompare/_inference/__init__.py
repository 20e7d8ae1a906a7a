"""Statistical inference on evaluation results. It returns records, and builds no sentence."""
