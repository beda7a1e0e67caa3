"""A custom specialist: it reviews Python for bare `except:` and proposes the patch.

python code_reviewer.py "Review the error handling" src/
"""

import sys

from t2a.agents import AgentRegistry, BaseSpecialist, Pipeline, SpecialistProfile


class ExceptReviewer(BaseSpecialist):
    profile = SpecialistProfile("except-reviewer", "code_reviewer", tools=("grep", "read_file"))

    def run(self, task):
        found = self.tools.grep(r"^\s*except\s*:", "**/*.py").data
        proposal = self.propose(
            task,
            f"{task.objective}: {len(found)} bare except clauses also catch Ctrl-C and SystemExit.",
            kind="patch_plan" if found else "analysis",
            evidence=[f"{match.path}:{match.line}" for match in found] or ["note: grep found none"],
            patch_hunks=[self.narrowed(match) for match in reversed(found)],
            test_commands=["ruff check --select E722"],
            confidence=0.9,
        )
        return [proposal]

    def narrowed(self, match):
        """A hunk's old text must be unique, so it takes in the lines above until it is."""
        text = self.tools.read_file(match.path).data
        above, old = text.split("\n")[: match.line - 1], match.text
        while text.count(old) > 1:
            old = f"{above.pop()}\n{old}"
        new = old.removesuffix(match.text) + match.text.replace("except", "except Exception", 1)
        return {"path": match.path, "old_text": old, "new_text": new}


def register(registry):
    registry.register("except-reviewer", ExceptReviewer, handles_intent=("code_review",))


if __name__ == "__main__":
    request, *scopes = sys.argv[1:] or sys.exit(__doc__)
    register(registry := AgentRegistry())
    with Pipeline(registry=registry) as pipeline:
        result = pipeline.submit(request, scopes)
        if result.record is None:
            sys.exit(result.intent.reply or f"{result.specialist}: {result.verdict.to_json()}")
        print(result.record.proposal.claim, file=sys.stderr)
        if result.record.proposal.patch_hunks:
            sys.stdout.buffer.write(pipeline.patch(result.task.task_id))
