"""`python -m infra.deploy`: from AWS credentials to a brain that agents can call. Safe to run again."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import boto3
import click
from botocore.exceptions import BotoCoreError, ClientError

from fleetbrain import environment
from fleetbrain.auth.keys import create_key, ever_had_keys
from fleetbrain.auth.sign_in import store_address
from fleetbrain.backends.aws.backend import CloudBackend
from fleetbrain.backends.aws.setup import configure
from fleetbrain.cli import terminal
from fleetbrain.cli.main import invoke
from fleetbrain.core.errors import Invalid, Unavailable, shown
from fleetbrain.services import Services
from fleetbrain.wiring import open_services
from infra import CDK_VERSION
from infra.bundle import ROOT
from infra.options import Options


@dataclass(frozen=True)
class Deployed:
    url: str
    api_url: str
    target: str
    key: str | None
    """Only from the run that made the first one."""


@click.command()
@click.option("--context", "-c", "pairs", multiple=True, metavar="NAME=VALUE", help="An option; see docs/deploy.md.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before changing IAM policies.")
@click.option("--json", "-j", "as_json", is_flag=True, help="Print one JSON document.")
def command(pairs: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Deploy the stacks, create the index and a first key, and print how to connect."""
    options = read_options(pairs)
    try:
        deployed = deploy(options, ask=not yes)
    except (BotoCoreError, ClientError) as error:
        raise Unavailable(f"AWS did not answer as needed: {error}; check AWS_PROFILE and its login") from None
    click.echo(json.dumps(asdict(deployed)) if as_json else instructions(deployed))


def read_options(pairs: tuple[str, ...]) -> Options:
    stored = json.loads((ROOT / "cdk.json").read_text())["context"]
    given = {name: value for name, value in stored.items() if name in Options.model_fields}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise Invalid(f"{shown(pair)} is not an option; write it as -c NAME=VALUE")
        given[name] = value
    return Options.of(given)


def deploy(options: Options, *, ask: bool) -> Deployed:
    region = _settle_region()
    identity = boto3.client("sts").get_caller_identity()
    context = options.model_dump(exclude_none=True)
    context["operators"] = ",".join(sorted({*options.operators, principal_of(identity["Arn"])}))
    context["client_hosts"] = ",".join(options.client_hosts)
    flags = [flag for name, value in context.items() for flag in ("--context", f"{name}={value}")]
    with tempfile.TemporaryDirectory() as scratch:
        if not _bootstrapped():  # Away from cdk.json, or it would synthesise the app for nothing.
            _cdk("bootstrap", f"aws://{identity['Account']}/{region}", "--no-notices", cwd=Path(scratch))
        file = Path(scratch, "outputs.json")
        _cdk("deploy", "--all", *flags, f"--outputs-file={file}", *([] if ask else ["--require-approval=never"]))
        outputs = {name: value for stack in json.loads(file.read_text()).values() for name, value in stack.items()}
    terminal.notify("Preparing the index. A new collection can take five minutes to let you in.")
    configure(
        outputs["BucketName"],
        options.opensearch_endpoint or outputs["Endpoint"],
        outputs["QueueUrl"],
        search=options.search_mode,
    )
    target, me = f"s3://{outputs['BucketName']}", environment.caller()
    with closing(open_services(target)) as services:
        store_address(services.store, outputs["Url"])
        _start_upkeep(services)
        key = None if ever_had_keys(services.store) else create_key(services.store, me.agent_id, me.ship, "write")[1]
    return Deployed(outputs["Url"], outputs["ApiUrl"], target, key)


def _start_upkeep(services: Services) -> None:
    """A new brain gets its first snapshot now. The indexer makes that of an older one, while OpenSearch answers."""
    cloud = services.backend
    assert isinstance(cloud, CloudBackend)
    if next(services.ledger.ids(), None) is None:
        cloud.upkeep.after_write()
    elif cloud.queue:
        cloud.queue.send([{"upkeep": True}])


def instructions(deployed: Deployed) -> str:
    create = f"fleetbrain keys create --brain {deployed.target} --agent NAME --ship PLACE"
    key = f"{deployed.key}  # shown only this once" if deployed.key else f"...  # or make one: {create}"
    header = '"Authorization: Bearer $FLEETBRAIN_KEY"'
    return f"""The brain is at {deployed.url}; operators reach it as {deployed.target}.

export FLEETBRAIN_TARGET={shlex.quote(deployed.url)}
export FLEETBRAIN_KEY={key}
claude mcp add --transport http fleetbrain {shlex.quote(deployed.url + "/mcp")} --header {header}"""


def principal_of(caller: str) -> str:
    """A data access policy names a role, with its path, and not one of its sessions."""
    resource = caller.split(":", 5)[5]
    if not resource.startswith("assumed-role/"):
        return caller
    return str(boto3.client("iam").get_role(RoleName=resource.split("/")[1])["Role"]["Arn"])


def _settle_region() -> str:
    """The CDK CLI and boto3 prefer different variables, and must not end up in different Regions."""
    if not (region := os.environ.get("AWS_REGION") or boto3.Session().region_name):
        raise Invalid("no AWS Region is chosen; set AWS_REGION, such as us-east-1")
    os.environ.update(AWS_REGION=region, AWS_DEFAULT_REGION=region)
    return region


def _bootstrapped() -> bool:
    """Bootstrapping again could undo how the account's owner has set it up."""
    ssm: Any = boto3.client("ssm")
    return bool(ssm.get_parameters(Names=["/cdk-bootstrap/hnb659fds/version"])["Parameters"])


def _cdk(*arguments: str, cwd: Path = ROOT) -> None:
    if cdk := shutil.which("cdk"):
        program = [cdk]
    elif npx := shutil.which("npx"):
        program = [npx, "--yes", f"aws-cdk@{CDK_VERSION}"]
    else:
        raise Invalid("the CDK needs Node.js, and there is none on PATH; install Node 22 or later")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # The `python` of cdk.json.
    done = subprocess.run(
        [*program, *arguments], cwd=cwd, env={**os.environ, "PATH": path}, stdout=sys.stderr, check=False
    )
    if done.returncode:
        raise Unavailable(f"`cdk {arguments[0]}` failed, as it says above; mend that, and run this again")


if __name__ == "__main__":
    terminal.run(partial(invoke, command, "python -m infra.deploy"))
