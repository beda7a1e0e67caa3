"""The T2A protocol and the one workflow."""

__all__: list[str] = []
