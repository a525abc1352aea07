"""Time the toolchain beside its peers: `python -m tests.benchmarks.toolchain`."""
