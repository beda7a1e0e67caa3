"""The real `llm` program, talking to an OpenAI-compatible server on loopback that gives scripted replies."""

import json
import os
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec

import pytest


@contextmanager
def llm_agent(folder, reply):
    """Yields `(argv, env)`. `reply` takes the prompt that the server received, and returns text."""
    if find_spec("llm") is None:
        pytest.skip("llm is not installed")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            message = {"role": "assistant", "content": reply(request["messages"][-1]["content"])}
            usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            body = json.dumps({"id": "1", "model": "scripted", "choices": [choice], "usage": usage}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        base = f"http://127.0.0.1:{server.server_port}/v1"
        model = {"model_id": "scripted", "model_name": "scripted", "api_base": base}
        (folder / "extra-openai-models.yaml").write_text(json.dumps([model]))
        env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            argv = [sys.executable, "-m", "llm", "-m", "scripted", "--no-stream", "--no-log"]
            yield argv, {**env, "LLM_USER_PATH": str(folder)}
        finally:
            server.shutdown()
