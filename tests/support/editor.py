"""An editor for tests: VS Code's client library, and the protocol's schema for every message."""

import functools
import importlib.util
import json
import os
import queue
import subprocess
import threading
from pathlib import Path

import jsonschema

from tests.support.command_line import SIMTLAB
from tests.support.outside import program_path, require

REPOSITORY = Path(__file__).resolve().parents[2]
MODULES = REPOSITORY / "editors/vscode/node_modules"
_PATIENCE_SECONDS = 300


@functools.cache
def _definitions():
    """debugpy ships the schema that the protocol's authors publish."""
    folder = Path(importlib.util.find_spec("debugpy").origin).parent
    return json.loads(next(folder.rglob("debugProtocol.json")).read_bytes())["definitions"]


def _validate(message):
    name = message.get("event") or (message["command"] if message["success"] else "error")
    name = name[0].upper() + name[1:] + message["type"].title()
    schema = {"$ref": f"#/definitions/{name}", "definitions": _definitions()}
    jsonschema.Draft4Validator(schema).validate(message)


class RefusedError(Exception):
    pass


class Editor:
    def __init__(self, folder):
        require(
            (MODULES / "@vscode/debugadapter-testsupport").is_dir(),
            "`npm install` in editors/vscode",
        )
        self.process = subprocess.Popen(
            [program_path("node"), REPOSITORY / "tests/simtlab/dap/client.js", *SIMTLAB, "dap"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=os.environ | {"NODE_PATH": str(MODULES)},
            text=True,
        )
        self.output = ""
        self._events = []
        self._lines = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(None)

    def _receive(self):
        line = self._lines.get(timeout=_PATIENCE_SECONDS)
        assert line, f"the adapter has ended\n{self.output}"
        _validate(message := json.loads(line))
        if message.get("event") == "output":
            self.output += message["body"]["output"]
        elif message["type"] == "event":
            self._events.append(message)
        return message

    def ask(self, command, **arguments):
        print(json.dumps([command, arguments]), file=self.process.stdin, flush=True)
        while (message := self._receive())["type"] != "response":
            pass
        assert message["command"] == command
        if not message["success"]:
            raise RefusedError(message["message"])
        return message.get("body", {})

    def wait_for(self, name):
        """The body of the next such event. A stop or an end that comes instead fails the test."""
        while True:
            while not self._events:
                self._receive()
            event = self._events.pop(0)
            if event["event"] == name:
                return event.get("body", {})
            assert event["event"] not in ("stopped", "terminated"), (event, self.output)

    def move(self, command, thread=1):
        self.ask(command, **({} if command == "configurationDone" else {"threadId": thread}))
        return self.wait_for("stopped")

    def frames(self, thread=1):
        return self.ask("stackTrace", threadId=thread)["stackFrames"]

    def scope(self, name, thread=1):
        scopes = self.ask("scopes", frameId=self.frames(thread)[0]["id"])["scopes"]
        return next(each for each in scopes if each["name"] == name)

    def children(self, parent, **arguments):
        body = self.ask("variables", variablesReference=parent["variablesReference"], **arguments)
        return {each["name"]: each for each in body["variables"]}

    def evaluate(self, expression, context="hover", **arguments):
        return self.ask("evaluate", expression=expression, context=context, **arguments)["result"]

    def close(self):
        """Gives the adapter's exit status."""
        self.process.stdin.close()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()
