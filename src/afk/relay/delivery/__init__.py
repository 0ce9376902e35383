"""A reply reaches opencode: offer, claim, then ack or decline."""
