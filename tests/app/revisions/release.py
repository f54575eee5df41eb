"""A plugin that is saved and installed."""

import os
import subprocess

from tests.app.testing.desk import Desk


class Release(Desk):
    def says(self, text):
        self.agent(script=[{"turns": [{"say": text}]}])

    def save(self, *words):
        return self.greenroom.json("plugin", "save", *words)["revision"]

    def install(self, *words, code=0):
        return self.greenroom.json("plugin", "install", *words, code=code)

    def checks(self, *words, code=0):
        return {one["name"]: one for one in self.install(*words, code=code)["gate"]["checks"]}

    def log(self):
        return self.greenroom.json("plugin", "log")

    def reply(self):
        return self.greenroom.json("run", "support", "hi")["answer"]

    def audited(self, action):
        return self.greenroom.json("audit", "list", "--action", action)["entries"]


def git(folder, *words):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    done = subprocess.run(
        ["git", *who, *words], cwd=folder, env=environment, capture_output=True, check=True
    )
    return done.stdout.decode().strip()


def commit(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "A change")
    return git(folder, "rev-parse", "HEAD")
