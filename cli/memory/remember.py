"""`t2a-memory remember` and `consolidate`."""

import click

from t2a.cli.options import TEXT, Call, command, inline_option, text_or_stdin
from t2a.cli.output import say_handoff


@command('t2a-memory remember "I prefer concise but structured technical advice."', writes=True)
@click.argument("text", type=TEXT)
@inline_option
def remember(call: Call, text: str, inline: bool) -> None:
    """Ask the calling agent what to remember from a text (`-` is stdin), and print the task's folder.

    The agent follows prompt.md in the task folder, writes output.json there, and runs `t2a-memory commit`.
    """
    say_handoff(call.memory().remember(text_or_stdin(text)), inline)


@command("t2a-memory consolidate", writes=True)
@inline_option
def consolidate(call: Call, inline: bool) -> None:
    """Ask the calling agent to review conflicts, near-duplicates and memories about to be pruned."""
    nothing = "no conflicts, and no near-duplicates or fading memories left to review."
    say_handoff(call.memory().consolidate(), inline, f"Nothing to consolidate: {nothing}")
