"""The Storage stack: the bucket that is the record, and the queue that tells the indexer of its changes."""

from aws_cdk import Aws, CfnOutput, Duration, RemovalPolicy, Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_s3 as s3
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from infra.options import Options
from infra.waivers import waive

INDEXER_SECONDS = 300
WATCHED = ("entries/", "sources/")

_RECEIVES = 15  # With the indexer's backoff, about an hour and three quarters of failing.
_KEPT_DAYS = 30
_CHURNING = (
    "claims/",
    "gaps/",
    "grants/",
    "usage/",
    "requests/",
    "receipts/",
    "vectors/",
    "followers",
    "waiting/",
    "snapshots/",
)


class StorageStack(Stack):
    def __init__(self, scope: Construct, options: Options) -> None:
        super().__init__(scope, f"{options.name}-storage", description="fleetbrain: the record and its event queue")
        self.bucket_name = f"{options.name}-{Aws.ACCOUNT_ID}-{Aws.REGION}"
        self.bucket_arn = f"arn:{Aws.PARTITION}:s3:::{self.bucket_name}"
        self.dead_letters = self._queue("DeadLetters", f"{options.name}-dead-letters")
        self.queue = self._queue(
            "Queue",
            f"{options.name}-indexing",
            sqs.DeadLetterQueue(queue=self.dead_letters, max_receive_count=_RECEIVES),
        )
        bucket = s3.Bucket(
            self,
            "Bucket",
            bucket_name=self.bucket_name,
            versioned=True,
            enforce_ssl=True,
            encryption=s3.BucketEncryption.S3_MANAGED,
            block_public_access=s3.BlockPublicAccess.BLOCK_ALL,
            removal_policy=RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
            lifecycle_rules=[
                s3.LifecycleRule(
                    noncurrent_version_expiration=Duration.days(_KEPT_DAYS),
                    expired_object_delete_marker=True,
                    abort_incomplete_multipart_upload_after=Duration.days(1),
                ),
                *(s3.LifecycleRule(prefix=each, noncurrent_version_expiration=Duration.days(1)) for each in _CHURNING),
            ],
        )
        waive(bucket, "S1", "Every call is logged by the API, and every write is in the entry's history.")
        self._notify_queue(bucket)
        CfnOutput(self, "BucketName", value=bucket.bucket_name)
        CfnOutput(self, "QueueUrl", value=self.queue.queue_url)
        CfnOutput(self, "DeadLettersArn", value=self.dead_letters.queue_arn)

    def _queue(self, construct_id: str, name: str, dead_letters: sqs.DeadLetterQueue | None = None) -> sqs.Queue:
        return sqs.Queue(
            self,
            construct_id,
            queue_name=name,
            dead_letter_queue=dead_letters,
            visibility_timeout=Duration.seconds(6 * INDEXER_SECONDS),
            retention_period=Duration.days(14),
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
        )

    def _notify_queue(self, bucket: s3.Bucket) -> None:
        """In the bucket's own resource: `add_event_notification` would deploy a function with wide rights to do it."""
        allowed = self.queue.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("s3.amazonaws.com")],
                actions=["sqs:SendMessage"],
                resources=[self.queue.queue_arn],
                conditions={
                    "ArnEquals": {"aws:SourceArn": self.bucket_arn},
                    "StringEquals": {"aws:SourceAccount": Aws.ACCOUNT_ID},
                },
            )
        )
        resource = bucket.node.default_child
        assert isinstance(resource, s3.CfnBucket)
        assert allowed.policy_dependable
        resource.node.add_dependency(allowed.policy_dependable)  # S3 sends a test event as the bucket is made.
        rules = [
            {
                "Event": event,
                "Queue": self.queue.queue_arn,
                "Filter": {"S3Key": {"Rules": [{"Name": "prefix", "Value": prefix}]}},
            }
            for prefix in WATCHED
            for event in ("s3:ObjectCreated:*", "s3:ObjectRemoved:*")
        ]
        resource.add_property_override("NotificationConfiguration.QueueConfigurations", rules)
