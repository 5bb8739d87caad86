"""The CDK app, the Lambda bundle, and the commands that deploy them and try the result."""

CDK_VERSION = "2.1149.0"
"""Of the CLI that the tests run, and that `infra.deploy` fetches if there is none."""
