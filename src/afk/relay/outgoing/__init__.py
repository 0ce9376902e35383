"""A session needs the user: stops, prompts, the agent's tools, the mode, and sending."""
