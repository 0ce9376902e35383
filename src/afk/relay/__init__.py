"""The product's rules. No sockets."""
