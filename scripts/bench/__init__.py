"""The benchmarks: `speed` is `make bench`, and `large` is `make bench-large`."""
