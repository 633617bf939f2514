"""The lowest layer: errors, files and the cache. It knows nothing of kernels."""
