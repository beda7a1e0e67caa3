"""The two programs. A command's module is imported only when it runs, to keep start-up short."""

from __future__ import annotations

from t2a.cli.program import Program

# Each command's module in t2a.cli, and its function there.
t2a = Program(
    "t2a",
    "Hand work to the calling agent, check what it proposes, and audit the ledger that records it.",
    "t2a demo",
    {
        "inspect": "capsules:inspect",
        "validate": "capsules:validate",
        "continue": "capsules:continue_",
        "schema": "capsules:schema",
        "ask": "asking:ask",
        "commit": "asking:commit",
        "records": "records:records",
        "run": "running:run",
        "answer": "agent:answer",
        "agent": "agent:agent",
        "log": "events:log",
        "show": "events:show",
        "diff": "diffing:diff",
        "replay": "auditing:replay",
        "verify": "auditing:verify",
        "checkpoint": "checkpoints:checkpoint",
        "check": "check:check",
        "policy": "policy:policy",
        "approvals": "approving:approvals",
        "approve": "approving:approve",
        "deny": "approving:deny",
        "sync": "syncing:sync",
        "purge": "purging:purge_events",
        "gc": "compacting:gc",
        "serve": "serving:serve",
        "init": "setup:init",
        "install": "installing:install",
        "mcp": "serving_mcp:mcp",
        "demo": "demo:demo",
    },
)

t2a_memory = Program(
    "t2a-memory",
    "Memory for agents: every change is checked, and recorded in a local Git ledger.",
    't2a-memory remember "I prefer concise answers."',
    {
        "remember": "remembering:remember",
        "validate": "remembering:validate",
        "commit": "remembering:commit",
        "read": "recalling:read",
        "search": "recalling:search",
        "brief": "recalling:brief",
        "history": "recalling:history",
        "add": "editing:add",
        "update": "editing:update",
        "reinforce": "editing:reinforce",
        "forget": "editing:forget",
        "pin": "editing:pin",
        "unpin": "editing:unpin",
        "restore": "editing:restore",
        "purge": "purging:purge_memories",
        "consolidate": "remembering:consolidate",
        "import": "porting:import_",
        "export": "porting:export",
        "revert": "editing:revert",
        "status": "status:status",
        "install": "installing:install",
        "doctor": "doctor:doctor",
    },
)

t2a.siblings.append(t2a_memory)
t2a_memory.siblings.append(t2a)
