"""A mail arrives: intake, gates, then what the reply means."""
