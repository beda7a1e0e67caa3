"""Agent memory: handoffs, their checks and the projection."""

__all__: list[str] = []
