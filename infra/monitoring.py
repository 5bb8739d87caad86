"""Alarms and the dashboard. They read metrics only, so nothing here wakes the collection."""

from collections.abc import Mapping

from aws_cdk import Aws, CfnOutput, Stack
from aws_cdk import aws_apigatewayv2 as http
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sns as sns
from aws_cdk.aws_cloudwatch_actions import SnsAction
from aws_cdk.aws_sns_subscriptions import EmailSubscription
from constructs import Construct

from infra.function import BrainFunction
from infra.options import METRICS_NAMESPACE, Options
from infra.storage import StorageStack

_LAG_SECONDS = 900


class Monitoring(Construct):
    def __init__(
        self,
        scope: Stack,
        options: Options,
        api: http.HttpApi,
        functions: Mapping[str, BrainFunction],
        storage: StorageStack,
    ) -> None:
        super().__init__(scope, "Monitoring")
        self._name = options.name
        self._topic = self._alarm_topic(options)
        indexer = functions["indexer"]
        dead = storage.dead_letters.metric_approximate_number_of_messages_visible()
        lag = storage.queue.metric_approximate_age_of_oldest_message()
        unreadable, unavailable = self._ours("UnreadableFiles"), self._ours("Unavailable")
        alarms = [
            self._alarm("dead-letters", dead, 1, 1, "Changes could not be indexed. Mend the cause, then redrive."),
            self._alarm("indexing-lag", lag, _LAG_SECONDS, 2, "Search trails the record by over 15 minutes."),
            # SQS leaves a message out of that age after three receives, and a failed message is no Lambda error.
            self._alarm("indexer-retries", self._ours("Retried"), 1, 2, "The indexer keeps failing on some changes."),
            self._alarm("indexer-errors", indexer.function.metric_errors(), 1, 1, "The indexer crashed or timed out."),
            self._alarm("unreadable-files", unreadable, 1, 1, "A file in sources/ was skipped. See the dashboard."),
            # A collection that wakes may cost a few 503s, so these two wait for a second period.
            self._alarm("api-errors", api.metric_server_error(), 3, 2, "The API keeps answering with 5xx."),
            self._alarm("unavailable", unavailable, 3, 2, "Tools keep failing, over HTTP or inside MCP replies."),
        ]
        each = {name: function.function for name, function in functions.items()}
        graphs = {
            "Requests": [api.metric_count(), api.metric_client_error(), api.metric_server_error()],
            "Refused and unavailable": [self._ours("Refused"), unavailable],
            "Duration, p95": [it.metric_duration(statistic="p95", label=name) for name, it in each.items()],
            "Throttles": [it.metric_throttles(label=name) for name, it in each.items()],
            "Indexing lag, seconds": [lag],
            "Queue": [storage.queue.metric_approximate_number_of_messages_visible(), self._ours("Retried")],
        }
        skipped = cloudwatch.LogQueryWidget(
            title="Unreadable files",
            log_group_names=[indexer.logs.log_group_name],
            query_lines=['filter message = "unreadable"', "fields @timestamp, problem", "sort @timestamp desc"],
            width=24,
        )
        cloudwatch.Dashboard(
            self,
            "Dashboard",
            dashboard_name=f"{options.name}-{Aws.REGION}",  # Dashboards are global.
            widgets=[
                [cloudwatch.AlarmStatusWidget(alarms=alarms, width=24)],
                [cloudwatch.GraphWidget(title=title, left=metrics, width=8) for title, metrics in graphs.items()],
                [skipped],
            ],
        )
        CfnOutput(scope, "AlarmTopicArn", value=self._topic.topic_arn)

    def _alarm_topic(self, options: Options) -> sns.Topic:
        topic = sns.Topic(self, "Topic", enforce_ssl=True)
        topic.add_to_resource_policy(  # A topic with a policy of its own loses the default that lets alarms in.
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("cloudwatch.amazonaws.com")],
                actions=["sns:Publish"],
                resources=[topic.topic_arn],
                conditions={"StringEquals": {"aws:SourceAccount": Aws.ACCOUNT_ID}},
            )
        )
        if options.alarm_email:
            topic.add_subscription(EmailSubscription(options.alarm_email))
        return topic

    def _ours(self, name: str) -> cloudwatch.Metric:
        return cloudwatch.Metric(
            namespace=METRICS_NAMESPACE, metric_name=name, dimensions_map={"service": self._name}, statistic="Sum"
        )

    def _alarm(self, name: str, metric: cloudwatch.Metric, least: int, periods: int, meaning: str) -> cloudwatch.Alarm:
        alarm = metric.create_alarm(
            self,
            name,
            alarm_name=f"{self._name}-{name}",
            alarm_description=meaning,
            threshold=least,
            evaluation_periods=periods,
            treat_missing_data=cloudwatch.TreatMissingData.NOT_BREACHING,
        )
        alarm.add_alarm_action(SnsAction(self._topic))
        return alarm
