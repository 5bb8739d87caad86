"""The Edge stack: CloudFront before the API, for a near TLS handshake, a domain and a firewall. It caches nothing."""

from aws_cdk import Aws, CfnOutput, Stack
from aws_cdk import aws_cloudfront as cloudfront
from aws_cdk.aws_certificatemanager import Certificate
from aws_cdk.aws_cloudfront_origins import HttpOrigin
from constructs import Construct

from infra.api import ApiStack
from infra.options import Options
from infra.waivers import waive


class EdgeStack(Stack):
    def __init__(self, scope: Construct, options: Options, api: ApiStack) -> None:
        super().__init__(scope, f"{options.name}-edge", description="fleetbrain: the public address")
        arn = options.certificate_arn
        distribution = cloudfront.Distribution(
            self,
            "Distribution",
            comment=options.name,
            default_behavior=cloudfront.BehaviorOptions(
                origin=HttpOrigin(f"{api.api.api_id}.execute-api.{Aws.REGION}.{Aws.URL_SUFFIX}"),
                allowed_methods=cloudfront.AllowedMethods.ALLOW_ALL,
                cache_policy=cloudfront.CachePolicy.CACHING_DISABLED,
                # Authorization and MCP's headers must arrive. Host must not: API Gateway routes by it.
                origin_request_policy=cloudfront.OriginRequestPolicy.ALL_VIEWER_EXCEPT_HOST_HEADER,
                # A redirect would let a client go on sending its key in the clear without noticing.
                viewer_protocol_policy=cloudfront.ViewerProtocolPolicy.HTTPS_ONLY,
            ),
            domain_names=[options.domain] if options.domain else None,
            certificate=Certificate.from_certificate_arn(self, "Certificate", arn) if arn else None,
            web_acl_id=options.web_acl_arn,
        )
        waive(distribution, "CFR1", "A fleet's agents may run in any country.")
        waive(distribution, "CFR3", "Nothing is cached, so the API's access log has every request.")
        if not options.web_acl_arn:
            waive(distribution, "CFR2", "A firewall costs more than an idle brain. The web_acl_arn option adds one.")
        if not arn:
            waive(distribution, "CFR4", "CloudFront's own certificate fixes its TLS policy. A domain raises it to 1.2.")
        CfnOutput(self, "Url", value=f"https://{options.domain or distribution.distribution_domain_name}")
        CfnOutput(self, "DistributionDomain", value=distribution.distribution_domain_name)
