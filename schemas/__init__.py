"""Published JSON Schemas (draft 2020-12)."""

__all__: list[str] = []
