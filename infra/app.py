"""The CDK app that `cdk.json` names. It needs no account to synthesise, and fails on any cdk-nag finding."""

import sys
from pathlib import Path

from aws_cdk import App, Tags, Validations
from aws_cdk import aws_lambda as lambda_
from cdk_nag import AwsSolutionsChecks

from fleetbrain.core.errors import BrainError
from infra import bundle
from infra.api import ApiStack
from infra.edge import EdgeStack
from infra.options import Options
from infra.search import SearchStack
from infra.storage import StorageStack


def define(app: App, options: Options, archive: Path) -> None:
    storage = StorageStack(app, options)
    search = None if options.opensearch_endpoint else SearchStack(app, options)
    api = ApiStack(app, options, lambda_.Code.from_asset(str(archive)), storage, search)
    EdgeStack(app, options, api)
    Tags.of(app).add("fleetbrain:stage", options.stage)
    Validations.of(app).add_plugins(AwsSolutionsChecks(app))


def main() -> None:
    app = App()
    given = {name: value for name in Options.model_fields if (value := app.node.try_get_context(name)) is not None}
    try:
        define(app, Options.of(given), bundle.build())
    except BrainError as error:
        sys.exit(f"error: {error}")
    app.synth()


if __name__ == "__main__":
    main()
