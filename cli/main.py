"""The two programs. A command's module is imported only when it runs, to keep start-up short."""

from t2a.cli.program import Program

# By job, as `--help` lists them: the modules in t2a.cli, and the commands in each.
t2a = Program(
    "t2a",
    "Give work to an agent, check what it proposes, and audit the record. For memory, see t2a-memory.",
    "t2a demo",
    {
        "Get started": {
            "setup.demo": ["demo"],
            "setup.init": ["init"],
            "setup.install": ["install"],
            "mcp_server.command": ["mcp"],
            "setup.serve": ["serve"],
        },
        "Keep records": {
            "records.collection": ["collection"],
            "records.edit": ["put", "delete"],
            "records.read": ["get", "changes"],
        },
        "Have an agent do checked work": {
            "pipeline.ask": ["ask", "run"],
            "protocol": ["commit"],
            "pipeline.records": ["records"],
            "pipeline.agent": ["answer", "agent"],
            "pipeline.check": ["check"],
        },
        "Work with any tool's capsule": {"protocol": ["inspect", "validate", "continue", "schema"]},
        "Decide what counts": {
            "records.rule": ["rule"],
            "ledger.policy": ["policy"],
            "ledger.approvals": ["approvals", "approve", "deny", "cancel"],
            "ledger.trust": ["trust"],
            "records.edit": ["revert"],
        },
        "Read and audit history": {
            "ledger.log": ["log", "show"],
            "ledger.diff": ["diff"],
            "ledger.verify": ["verify", "checkpoint"],
        },
        "Share and look after the ledger": {
            "ledger.sync": ["sync"],
            "ledger.upkeep": ["backup", "restore", "repair", "gc"],
            "ledger.verify": ["replay"],
            "ledger.purge": ["purge"],
        },
    },
)

t2a_memory = Program(
    "t2a-memory",
    "Memory for agents: every change is checked, and recorded in a local Git ledger.",
    't2a-memory remember "I prefer concise answers."',
    {
        "Get started": {
            "setup.install": ["install"],
            "setup.doctor": ["doctor"],
            "memory.status": ["status"],
        },
        "Read": {"memory.read": ["read", "search", "brief", "recall", "history"]},
        "Have the agent decide what to keep": {
            "memory.remember": ["remember", "consolidate"],
            "answering": ["validate", "commit"],
            "memory.edit": ["capture"],
        },
        "Change memories directly": {
            "memory.edit": ["add", "update", "reinforce", "pin", "unpin", "forget", "restore"],
            "memory.revert": ["revert"],
        },
        "Keep memories true": {
            "memory.check": ["check", "repair"],
            "memory.receipts": ["exposure", "usage"],
            "memory.edit": ["purge"],
        },
        "Move memories in and out": {"memory.transfer": ["import"], "memory.export": ["export"]},
    },
)

t2a.siblings.append(t2a_memory)
t2a_memory.siblings.append(t2a)
