"""The t2a and t2a-memory commands: parse, call, print."""

__all__: list[str] = []
