"""The ledger: an append-only event log in a bare Git repository."""

from t2a.store.errors import InputError, StoreError, T2AError

__all__ = ["InputError", "StoreError", "T2AError"]
