"""SSH signatures, and the two kinds of key that make them. A read never imports this package."""
