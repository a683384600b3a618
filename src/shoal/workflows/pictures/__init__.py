"""Pictures: the colours of one, and the look of each in a folder."""
