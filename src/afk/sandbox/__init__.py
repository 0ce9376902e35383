"""Real parts on loopback for `afk demo`. The tests and benchmarks build on them."""
