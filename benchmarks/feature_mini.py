"""mini-swe-agent's default agent and prompts, with a confined shell. Runs in its own environment.

It reads a job as JSON, and prints how the agent ended.
"""

import json
import shlex
import sys

from minisweagent.agents.default import DefaultAgent
from minisweagent.config import get_config_from_spec
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models.litellm_model import LitellmModel

job = json.load(sys.stdin)
config = get_config_from_spec("mini.yaml")


class Confined(LocalEnvironment):
    def execute(self, action: dict, *args: object, **options: object) -> dict:
        command = shlex.join([*job["prefix"], action.get("command", "")])
        result = super().execute({"command": command}, *args, **options)
        # A timeout's message quotes the command.
        result["exception_info"] = result["exception_info"].replace(command, action["command"])
        return result


config["model"]["model_kwargs"]["timeout"] = job["timeout"]
agent = DefaultAgent(
    LitellmModel(model_name=job["model"], cost_tracking="ignore_errors", **config["model"]),
    Confined(timeout=job["command_seconds"]),
    **config["agent"] | {"step_limit": job["steps"], "output_path": job["trajectory"]},
)
print(agent.run(job["task"])["exit_status"])
