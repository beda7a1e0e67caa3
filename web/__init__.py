"""The local dashboard."""

__all__: list[str] = []
