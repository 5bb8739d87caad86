"""The synthesised templates: what AWS would refuse, what would cost money, and what each role may do."""

import json
import re
import shlex
import subprocess
import zipfile
from fnmatch import fnmatch

import click
import pytest
from botocore.stub import Stubber

from fleetbrain.cli.main import cli
from fleetbrain.core.errors import Invalid
from infra import deploy
from infra.bundle import ROOT
from infra.options import Options
from tests.helpers import BIN
from tests.stack.aws import NO_ENDPOINT, cdk, cdk_environment, client
from tests.stack.fixtures import skip_if_unavailable

MANUAL = (ROOT / "docs/deploy.md").read_text() + (ROOT / "docs/operate.md").read_text()
OPERATOR = "arn:aws:iam::111122223333:role/operator"
DOMAIN_ARN = "arn:aws:es:us-east-1:111122223333:domain/ours"
EVERYTHING = {
    "stage": "twelveletter",
    "keep_warm": "true",
    "max_ocu": "16",
    "snap_start": "true",
    "requests_per_second": "200",
    "operators": OPERATOR,
    "alarm_email": "ops@example.com",
    "domain": "brain.example.com",
    "certificate_arn": "arn:aws:acm:us-east-1:111122223333:certificate/1",
    "web_acl_arn": "arn:aws:wafv2:us-east-1:111122223333:global/webacl/ours/1",
}
OWN_SEARCH = {"opensearch_endpoint": "https://search.example.com", "opensearch_arn": DOMAIN_ARN}


class Templates:
    def __init__(self, folder):
        self.files = sorted(folder.glob("*.template.json"))
        self.resources = {
            name: resource
            for file in self.files
            for name, resource in json.loads(file.read_text())["Resources"].items()
        }

    def named(self, kind):
        return {name: each for name, each in self.resources.items() if each["Type"] == f"AWS::{kind}"}

    def all(self, kind):
        return [each["Properties"] for each in self.named(kind).values()]

    def one(self, kind, **values):
        (found,) = (each for each in self.all(kind) if values.items() <= each.items())
        return found

    def function(self, name):
        return self.one("Lambda::Function", Handler=f"functions.{name}.handler.handler")

    def allows(self, function, action, resource=""):
        """Whether the function's role may act on a resource whose ARN ends so."""
        role = self.function(function)["Role"]["Fn::GetAtt"][0]
        statements = self.one("IAM::Policy", Roles=[{"Ref": role}])["PolicyDocument"]["Statement"]
        return any(
            not resource or fnmatch(resource, flat(arn).partition("/")[2])
            for statement in statements
            if any(fnmatch(action, pattern) for pattern in listed(statement["Action"]))
            for arn in listed(statement["Resource"])
        )


def listed(value):
    return value if isinstance(value, list) else [value]


def flat(value):
    """A string of a template, with each reference as the name that it refers to."""
    if isinstance(value, str):
        return value
    ((kind, argument),) = value.items()
    return "".join(map(flat, argument[1])) if kind == "Fn::Join" else listed(argument)[0]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """By the real CLI, from cdk.json alone. A cdk-nag finding would fail it."""
    folder = tmp_path_factory.mktemp("cdk")
    with skip_if_unavailable():
        cdk("synth", "--quiet", "--strict", "--output", folder, cwd=ROOT, env={"AWS_ACCESS_KEY_ID": ""})
    return Templates(folder)


VARIANTS = """
import json, sys
from pathlib import Path
from aws_cdk import App, Stack, aws_sqs
from infra.app import define
from infra.options import Options

folder = Path(sys.argv[1])
for name, given in json.loads(sys.argv[2]).items():
    app = App(outdir=str(folder / name))
    define(app, Options.of(given), folder / "code.zip")
    if name == "careless":
        aws_sqs.Queue(app.node.find_child("fleetbrain-prod-api"), "Careless")
    app.synth()
    print(name, flush=True)
"""


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    """In one process, because loading the CDK is most of the time."""
    folder = tmp_path_factory.mktemp("variants")
    zipfile.ZipFile(folder / "code.zip", "w").close()
    options = json.dumps({"full": EVERYTHING, "own": OWN_SEARCH, "careless": {}})
    with skip_if_unavailable(), cdk_environment() as env:
        done = subprocess.run(
            [BIN / "python", "-c", VARIANTS, folder, options], cwd=ROOT, env=env, capture_output=True, text=True
        )
    assert done.stdout.startswith("full\nown\n"), done.stdout + done.stderr
    return folder, done


@pytest.fixture(scope="module")
def full(variants):
    return Templates(variants[0] / "full")


@pytest.fixture(scope="module")
def own(variants):
    return Templates(variants[0] / "own")


def test_there_are_four_stacks_and_cfn_lint_passes_them_with_any_options(plain, full, own):
    assert [file.name.split(".")[0].rpartition("-")[2] for file in plain.files] == ["api", "edge", "search", "storage"]
    # W3005 is a DependsOn that a reference already implies. The CDK writes one for every function's role.
    command = [BIN / "cfn-lint", "--ignore-checks", "W3005", "--", *plain.files, *full.files, *own.files]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_cdk_nag_finding_stops_the_synthesis(variants):
    _, done = variants
    assert done.returncode
    assert "AwsSolutions-SQS4" in done.stdout + done.stderr


def test_the_collection_keeps_the_nextgen_rules_that_cfn_lint_misses(plain, full):
    for templates in (plain, full):
        group = templates.one("OpenSearchServerless::CollectionGroup")
        assert (group["Generation"], group["StandbyReplicas"]) == ("NEXTGEN", "ENABLED")
        assert len(group["CapacityLimits"]) == 4  # An unset maximum is 96.
        assert set(group["CapacityLimits"].values()) <= {0, 2, 4, 8, 16}
        (collection,) = templates.named("OpenSearchServerless::Collection").values()
        assert collection["Properties"]["CollectionGroupName"] == group["Name"]
        assert collection["Properties"]["Type"] == "VECTORSEARCH"
        assert "StandbyReplicas" not in collection["Properties"]
        assert {"Group", "Encryption", "Network"} <= set(collection["DependsOn"])
        assert isinstance(json.loads(templates.resources["Encryption"]["Properties"]["Policy"]), dict)
        assert isinstance(json.loads(templates.resources["Network"]["Properties"]["Policy"]), list)


def test_by_default_only_the_schedule_runs_while_idle(plain):
    limits = plain.one("OpenSearchServerless::CollectionGroup")["CapacityLimits"]
    assert {name[:3]: ocu for name, ocu in limits.items()} == {"Min": 0, "Max": 4}
    assert limits["MinSearchCapacityInOcu"] == limits["MinIndexingCapacityInOcu"]
    assert not any(map(plain.all, ["Lambda::Version", "Lambda::Alias"]))
    schedule = plain.one("Events::Rule")
    assert schedule["ScheduleExpression"] == "rate(5 minutes)"
    assert [json.loads(target["Input"]) for target in schedule["Targets"]] == [{"scheduled": True}] * 3
    assert not any("ReservedConcurrentExecutions" in function for function in plain.all("Lambda::Function"))


def test_the_bucket_is_kept_private_and_versioned_and_tells_the_queue(plain):
    (bucket,) = plain.named("S3::Bucket").values()
    assert bucket["DeletionPolicy"] == "RetainExceptOnCreate"
    assert bucket["Properties"]["VersioningConfiguration"] == {"Status": "Enabled"}
    assert all(bucket["Properties"]["PublicAccessBlockConfiguration"].values())
    assert set(bucket["DependsOn"]) & set(plain.named("SQS::QueuePolicy"))
    rules = bucket["Properties"]["NotificationConfiguration"]["QueueConfigurations"]
    assert {(rule["Filter"]["S3Key"]["Rules"][0]["Value"], rule["Event"]) for rule in rules} == {
        (prefix, f"s3:Object{change}:*") for prefix in ("entries/", "sources/") for change in ("Created", "Removed")
    }


def test_the_queue_and_the_indexer_fit_each_other(plain):
    queue, indexer = plain.one("SQS::Queue", QueueName="fleetbrain-prod-indexing"), plain.function("indexer")
    assert queue["VisibilityTimeout"] >= 6 * indexer["Timeout"]
    assert queue["RedrivePolicy"]["maxReceiveCount"] >= 5
    assert plain.one("Lambda::EventSourceMapping")["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    assert indexer["RecursiveLoop"] == "Allow"


@pytest.mark.parametrize(
    ("action", "resource", "allowed"),
    [
        ("s3:PutObject", "keys/0123456789ab", []),
        ("s3:PutObject", "cloud", []),
        ("s3:PutObject", "sources/vault/note.md", []),
        ("s3:GetObject", "sources/vault/note.md", ["indexer"]),
        ("s3:PutObject", "entries/ub-0123456789ab", ["ingest_fragment", "tools", "indexer"]),
        ("s3:DeleteObjectVersion", "entries/ub-0123456789ab", ["tools"]),
        ("s3:DeleteObjectVersion", "history/ub-0123456789ab/1", ["ingest_fragment", "tools", "indexer"]),
        ("s3:PutObject", "snapshots/whole", ["indexer"]),
        ("s3:PutObject", "followers", ["indexer"]),
        ("s3:DeleteObject", "feed/000000000001", []),
        ("sqs:SendMessage", "", ["indexer"]),
        ("aoss:APIAccessAll", "", ["search_brain", "search_by_category", "ingest_fragment", "tools", "indexer"]),
    ],
)
def test_only_these_functions_may(plain, action, resource, allowed):
    names = [function["Handler"].split(".")[1] for function in plain.all("Lambda::Function")]
    assert len(names) == len(plain.all("IAM::Role")) == 6
    assert {name for name in names if plain.allows(name, action, resource)} == set(allowed)


def test_only_the_indexer_may_write_to_the_index(plain):
    policy = json.loads(flat(plain.one("OpenSearchServerless::AccessPolicy")["Policy"]))
    writers = [each["Principal"] for each in policy if each["Rules"][0]["Permission"] != ["aoss:ReadDocument"]]
    assert writers == [[flat(plain.function("indexer")["Role"])]]


def test_the_api_is_throttled_and_every_alarm_reaches_the_topic(plain):
    assert plain.one("ApiGatewayV2::Stage")["DefaultRouteSettings"]["ThrottlingRateLimit"] == 50
    assert all(plain.function(name)["Timeout"] < 30 for name in ("tools", "search_brain"))
    alarms = plain.all("CloudWatch::Alarm")
    assert {"dead-letters", "indexing-lag", "api-errors", "unreadable-files"} <= {
        alarm["AlarmName"].removeprefix("fleetbrain-prod-") for alarm in alarms
    }
    assert all(list(map(flat, alarm["AlarmActions"])) == list(plain.named("SNS::Topic")) for alarm in alarms)
    service = plain.function("indexer")["Environment"]["Variables"]["POWERTOOLS_SERVICE_NAME"]
    assert plain.one("CloudWatch::Alarm", MetricName="UnreadableFiles")["Dimensions"] == [
        {"Name": "service", "Value": service}
    ]
    assert plain.all("CloudWatch::Dashboard")


def test_cloudfront_caches_nothing_and_passes_the_key_on(plain):
    behaviour = plain.one("CloudFront::Distribution")["DistributionConfig"]["DefaultCacheBehavior"]
    assert behaviour["CachePolicyId"] == "4135ea2d-6df8-44a3-9df3-4b5a84be39ad"  # CachingDisabled
    assert behaviour["OriginRequestPolicyId"] == "b689b0a8-53d0-40ab-baf2-68738e2966ac"  # AllViewerExceptHostHeader
    assert "POST" in behaviour["AllowedMethods"]


def test_each_option_takes_effect(full):
    limits = full.one("OpenSearchServerless::CollectionGroup")["CapacityLimits"]
    assert (limits["MinSearchCapacityInOcu"], limits["MaxSearchCapacityInOcu"]) == (2, 16)
    assert full.function("search_brain")["SnapStart"] == {"ApplyOn": "PublishedVersions"}
    targets = {flat(each["IntegrationUri"]) for each in full.all("ApiGatewayV2::Integration")}
    assert targets == set(full.named("Lambda::Alias"))
    assert full.one("ApiGatewayV2::Stage")["DefaultRouteSettings"]["ThrottlingRateLimit"] == 200
    assert full.one("SNS::Subscription")["Endpoint"] == "ops@example.com"
    edge = full.one("CloudFront::Distribution")["DistributionConfig"]
    assert (edge["Aliases"], edge["WebACLId"]) == (["brain.example.com"], EVERYTHING["web_acl_arn"])


def test_operators_may_create_the_index(full, variants):
    search = json.loads((variants[0] / "full/fleetbrain-twelveletter-search.template.json").read_text())
    (statement,) = json.loads(search["Resources"]["DataAccess"]["Properties"]["Policy"])
    assert statement["Principal"] == [OPERATOR]
    assert {"aoss:CreateIndex", "aoss:CreateCollectionItems"} <= {
        permission for rule in statement["Rules"] for permission in rule["Permission"]
    }


def test_an_own_opensearch_replaces_the_search_stack(own):
    assert len(own.files) == 3
    assert own.allows("indexer", "es:ESHttpPost")
    assert not own.allows("get_entry", "es:ESHttpPost")
    assert not own.allows("indexer", "es:ESHttpDelete")


@pytest.mark.parametrize(
    ("pair", "advice"),
    [
        ("max_ocu=1", "should be 2, 4, 8 or a multiple of 16, but is '1'"),
        ("stage=Prod_1", "stage should match"),
        ("keepwarm=true", "no option 'keepwarm'; the options are stage, keep_warm"),
        ("domain=brain.example.com", "domain and certificate_arn go together"),
        ("certificate_arn=arn:aws:acm:eu-west-1:1:certificate/1", "us-east-1"),
        ("opensearch_endpoint=https://user:secret@example.com", "opensearch_endpoint should match"),
        ("stage", "NAME=VALUE"),
    ],
)
def test_a_bad_option_is_explained_before_anything_is_deployed(pair, advice):
    with pytest.raises(Invalid, match=advice):
        deploy.read_options((pair,))


def test_the_manual_lists_every_option_and_alarm(plain):
    alarms = [alarm["AlarmName"].removeprefix("fleetbrain-prod-") for alarm in plain.all("CloudWatch::Alarm")]
    assert [name for name in (*Options.model_fields, *alarms) if f"`{name}`" not in MANUAL] == []


@pytest.mark.parametrize("line", sorted(set(re.findall(r"^(?:fleetbrain|make) .*", MANUAL, re.MULTILINE))))
def test_a_command_of_the_manual_exists_and_takes_its_arguments(line):
    program, *arguments = shlex.split(line)
    if program == "make":
        subprocess.run(["make", "--dry-run", *arguments], cwd=ROOT, check=True, capture_output=True)
        return
    command = cli
    while isinstance(command, click.Group):
        command = command.commands[arguments.pop(0)]
    command.make_context(program, arguments)


def test_whoever_deploys_is_named_by_role_and_not_by_session(monkeypatch):
    iam, arn = client("iam", NO_ENDPOINT), "arn:aws:iam::111122223333:role/sso/admin"
    role = {"Path": "/sso/", "RoleName": "admin", "RoleId": "A" * 16, "Arn": arn, "CreateDate": "2026-01-01"}
    monkeypatch.setattr(deploy.boto3, "client", lambda _: iam)
    with Stubber(iam) as stub:
        stub.add_response("get_role", {"Role": role}, {"RoleName": "admin"})
        assert deploy.principal_of("arn:aws:sts::111122223333:assumed-role/admin/session") == arn
    assert deploy.principal_of("arn:aws:iam::111122223333:user/ops") == "arn:aws:iam::111122223333:user/ops"
