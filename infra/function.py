"""One Lambda function, with its own log group and a role that holds only its `Rights`."""

from collections.abc import Sequence

from aws_cdk import Duration, RemovalPolicy, Size, Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from constructs import Construct

from fleetbrain.core.limits import ANSWER_SECONDS
from infra.bundle import PYTHON
from infra.options import Options
from infra.rights import RIGHTS
from infra.storage import INDEXER_SECONDS, StorageStack
from infra.waivers import waive

_ONE_CORE_MB = 1769  # Memory buys processor time. Less would be slower, and hardly cheaper.
_ANSWER_MARGIN_SECONDS = 4


class BrainFunction(Construct):
    def __init__(self, scope: Stack, name: str, code: lambda_.Code, options: Options, storage: StorageStack) -> None:
        super().__init__(scope, name)
        self.rights = RIGHTS[name]
        full_name, serves = f"{options.name}-{name}", name != "indexer"
        self.logs = log_group(self, f"/aws/lambda/{full_name}")
        self.role = iam.Role(self, "Role", assumed_by=iam.ServicePrincipal("lambda.amazonaws.com"))
        self.function = lambda_.Function(
            self,
            "Function",
            function_name=full_name,
            code=code,
            handler=f"functions.{name}.handler.handler",
            runtime=lambda_.Runtime(f"python{PYTHON}", lambda_.RuntimeFamily.PYTHON, supports_snap_start=True),
            architecture=lambda_.Architecture.X86_64,
            role=self.role,
            log_group=self.logs,
            memory_size=_ONE_CORE_MB,
            # SnapStart allows no more than the default. The indexer needs room to rewrite a snapshot.
            ephemeral_storage_size=None if options.snap_start and serves else Size.gibibytes(2),
            timeout=Duration.seconds(ANSWER_SECONDS + _ANSWER_MARGIN_SECONDS if serves else INDEXER_SECONDS),
            environment=options.variables(storage.bucket_name),
            tracing=lambda_.Tracing.ACTIVE,
            snap_start=lambda_.SnapStartConf.ON_PUBLISHED_VERSIONS if options.snap_start and serves else None,
            # A huge file goes round the indexer's queue more than the 16 times that Lambda takes for a runaway.
            recursive_loop=None if serves else lambda_.RecursiveLoop.ALLOW,
        )
        self.target: lambda_.IFunction = self.function
        if options.snap_start and serves:
            self.target = self.function.add_alias("live")
        waive(self.function, "L1", "The bundle's wheels and bytecode are built for, and tested on, this version.")
        waive(self.role, "IAM5[Resource::*]", "X-Ray's two write actions cannot name a resource.")
        self.logs.grant_write(self.role)
        self._allow_storage(storage)

    def allow(self, actions: Sequence[str], resources: Sequence[str]) -> None:
        self.role.add_to_policy(iam.PolicyStatement(actions=list(actions), resources=list(resources)))

    def _allow_storage(self, storage: StorageStack) -> None:
        self.allow(self.rights.on_bucket, [storage.bucket_arn])
        for action, keys in self.rights.on_objects.items():
            self.allow([action], [f"{storage.bucket_arn}/{key}" for key in keys])
        for key in self.rights.on_objects["s3:GetObject"]:
            if key.endswith("*"):
                finding = f"IAM5[Resource::{_as_nag_prints(self, storage.bucket_arn)}/{key}]"
                waive(self.role, finding, "The function needs every document under this one prefix.")
        if self.rights.queue:
            self.allow([f"sqs:{action}" for action in self.rights.queue], [storage.queue.queue_arn])


def log_group(scope: Construct, name: str) -> logs.LogGroup:
    return logs.LogGroup(
        scope, "Logs", log_group_name=name, retention=logs.RetentionDays.ONE_MONTH, removal_policy=RemovalPolicy.DESTROY
    )


def _as_nag_prints(scope: Construct, text: str) -> str:
    _, parts = Stack.of(scope).resolve(text)["Fn::Join"]
    return "".join(part if isinstance(part, str) else f"<{part['Ref']}>" for part in parts)
