"""DeepSpeed's kernels."""
