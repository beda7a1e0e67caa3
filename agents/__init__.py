"""The request pipeline: firewall, registry, specialists, scoped tools and task graphs."""

__all__: list[str] = []
