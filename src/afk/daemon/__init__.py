"""The process: port lock, HTTP routes, wiring and shutdown."""
