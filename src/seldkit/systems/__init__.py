"""Systems: features, networks, targets, losses and decoding. They know nothing of files or commands."""
