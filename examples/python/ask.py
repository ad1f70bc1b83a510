#!/usr/bin/env python3
"""Runs each argument as a prompt in one zi session, over RPC, and streams the answers."""

import json
import subprocess
import sys

zi = subprocess.Popen(["zi", "--mode", "rpc"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def request(method, **params):
    """Sends one request, prints the text that streams meanwhile, and returns its result."""
    zi.stdin.write(json.dumps({"version": 1, "id": method, "method": method, "params": params}).encode() + b"\n")
    zi.stdin.flush()
    for frame in map(json.loads, zi.stdout):
        update = frame.get("event", {}).get("assistantMessageEvent", {})
        if update.get("type") == "text_delta":
            print(update["delta"], end="", flush=True)
        elif frame["type"] == "protocol_error":
            sys.exit(frame["message"])
        elif frame["type"] == "response":
            return frame["result"] if frame["ok"] else sys.exit(frame["error"]["message"])
    sys.exit(zi.wait())


# The first line is `ready`. Without it, zi has said on stderr why it cannot start.
if not zi.stdout.readline():
    sys.exit(zi.wait())

for text in sys.argv[1:]:
    request("session.prompt", text=text)
    result = request("session.await_idle")
    print()
    if not result["success"]:
        sys.exit(result["error"]["message"])

zi.stdin.close()
sys.exit(zi.wait())
