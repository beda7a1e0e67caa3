"""The ledger: an append-only event log in a bare Git repository."""

__all__: list[str] = []
