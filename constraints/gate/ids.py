"""The ids of the built-in checks, apart from the checks so that naming one imports nothing."""

GATE_CHECKS: tuple[str, ...] = (
    "envelope",
    "proposal_kind",
    "task_mismatch",
    "sanitized_task",
    "authority",
    "metadata_leak",
    "claim",
    "evidence",
    "evidence_scope",
    "test",
    "test_command_safety",
    "bypass_language",
    "scope",
    "forbidden_output",
    "anchor",
    "goal_alignment",
    "confidence",
    "patch_hunk",
    "secret",
)
