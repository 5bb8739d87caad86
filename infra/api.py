"""The Api stack: the functions, the HTTP API before them, and what watches them."""

import json

from aws_cdk import CfnOutput, Duration, Stack
from aws_cdk import aws_apigatewayv2 as http
from aws_cdk import aws_events as events
from aws_cdk import aws_lambda as lambda_
from aws_cdk.aws_apigatewayv2_integrations import HttpLambdaIntegration
from aws_cdk.aws_events_targets import LambdaFunction
from constructs import Construct

from infra.function import BrainFunction, log_group
from infra.monitoring import Monitoring
from infra.options import Options
from infra.rights import OWN_FUNCTION, RIGHTS
from infra.search import SearchStack, data_policy, index_access
from infra.storage import StorageStack
from infra.waivers import waive

_INDEXERS = 4  # A new account may run only ten functions at once, and agents must get most of them.
_BATCH = 10
_LEAST_BURST = 50  # The console's page is some thirty files.
_ACCESS_LOG = ("requestId", "requestTime", "routeKey", "status", "responseLatency", "integrationErrorMessage")


class ApiStack(Stack):
    def __init__(
        self, scope: Construct, options: Options, code: lambda_.Code, storage: StorageStack, search: SearchStack | None
    ) -> None:
        super().__init__(scope, f"{options.name}-api", description="fleetbrain: the tools and the indexer")
        functions = {name: BrainFunction(self, name, code, options, storage) for name in RIGHTS}
        self._allow_search([each for each in functions.values() if each.rights.index], options, search)
        functions["indexer"].function.add_event_source_mapping(
            "Queue",
            event_source_arn=storage.queue.queue_arn,
            batch_size=_BATCH,
            max_concurrency=_INDEXERS,
            report_batch_item_failures=True,
        )
        self._schedule(functions, options)
        self.api = self._http_api(functions, options)
        Monitoring(self, options, self.api, functions, storage)
        CfnOutput(self, "ApiUrl", value=self.api.api_endpoint)

    def _allow_search(self, functions: list[BrainFunction], options: Options, search: SearchStack | None) -> None:
        arn = options.opensearch_arn
        for each in functions:
            if search:
                each.allow(["aoss:APIAccessAll"], [search.collection.attr_arn])
            elif arn and ":aoss:" in arn:
                each.allow(["aoss:APIAccessAll"], [arn])
            elif arn:
                each.allow(["es:ESHttpGet", "es:ESHttpHead", "es:ESHttpPost"], [f"{arn}/*"])
                waive(each.role, f"IAM5[Resource::{arn}/*]", "A domain's paths hold index names, which change.")
        if search:  # IAM only opens the door. This says what each role may do inside.
            access = [index_access(options.name, [each.role.role_arn], each.rights.index) for each in functions]
            data_policy(self, f"{options.name}-api", access)

    def _schedule(self, functions: dict[str, BrainFunction], options: Options) -> None:
        """It keeps one of each searching function warm, with its copy up to date, and runs the indexer's upkeep."""
        names = ("indexer", "tools", "search_brain") if options.search_mode == "auto" else ("indexer",)
        event = events.RuleTargetInput.from_object({"scheduled": True})
        targets: list[events.IRuleTarget] = [LambdaFunction(functions[name].target, event=event) for name in names]
        events.Rule(self, "Schedule", schedule=events.Schedule.rate(Duration.minutes(5)), targets=targets)

    def _http_api(self, functions: dict[str, BrainFunction], options: Options) -> http.HttpApi:
        api = http.HttpApi(self, "Api", api_name=options.name, create_default_stage=False)
        keys = {name: http.HttpRouteKey.with_(f"/v1/{name}", http.HttpMethod.POST) for name in OWN_FUNCTION}
        for name, key in {**keys, "tools": http.HttpRouteKey.DEFAULT}.items():
            integration = HttpLambdaIntegration(name, functions[name].target)
            route = http.HttpRoute(api, name, http_api=api, route_key=key, integration=integration)
            waive(route, "APIG4", "The function checks the key itself: a cached verdict would outlive a revocation.")
        rate = options.requests_per_second
        stage = http.HttpStage(
            self,
            "Stage",
            http_api=api,
            auto_deploy=True,
            throttle=http.ThrottleSettings(rate_limit=rate, burst_limit=max(2 * rate, _LEAST_BURST)),
        ).node.default_child
        assert isinstance(stage, http.CfnStage)
        stage.access_log_settings = http.CfnStage.AccessLogSettingsProperty(
            destination_arn=log_group(self, f"/aws/vendedlogs/{options.name}-api").log_group_arn,
            format=json.dumps({name: f"$context.{name}" for name in _ACCESS_LOG}),
        )
        return api
