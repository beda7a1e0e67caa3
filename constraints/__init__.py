"""Records, checks and policy as pure functions: no I/O, clock or randomness."""

__all__: list[str] = []
