"""What a deployment can choose. Each option is a CDK context value: in `cdk.json`, or `-c name=value`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from fleetbrain.core.errors import Invalid, shown

METRICS_NAMESPACE = "fleetbrain"

_Principal = Annotated[str, Field(pattern=r"^arn:aws[a-z-]*:iam::\d{12}:((role|user)/\S+|root)$")]
_Host = Annotated[str, Field(pattern=r"^[a-z0-9.-]+(:\d+)?$")]
_Listed = BeforeValidator(lambda value: value.replace(",", " ").split() if isinstance(value, str) else value)


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    # Short, because a Serverless policy's name has 32 characters.
    stage: str = Field("prod", pattern=r"^[a-z][a-z0-9]{0,11}$")
    keep_warm: bool = False
    search: Literal["auto", "opensearch"] | None = None
    max_ocu: int = 4
    snap_start: bool = False
    requests_per_second: int = Field(50, ge=1)
    operators: Annotated[tuple[_Principal, ...], _Listed] = ()
    client_hosts: Annotated[tuple[_Host, ...], _Listed] = ()
    alarm_email: str | None = Field(None, pattern=r"^\S+@\S+$")
    opensearch_endpoint: str | None = Field(None, pattern=r"^https?://[^\s@]+$")
    opensearch_arn: str | None = Field(None, pattern=r"^arn:aws[a-z-]*:(es|aoss):\S+$")
    domain: str | None = Field(None, pattern=r"^[a-z0-9-]+(\.[a-z0-9-]+)+$")
    # CloudFront takes these two from us-east-1 only, wherever the stacks are.
    certificate_arn: str | None = Field(None, pattern=r"^arn:aws:acm:us-east-1:\S+$")
    web_acl_arn: str | None = Field(None, pattern=r"^arn:aws:wafv2:us-east-1:\d{12}:global/\S+$")

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as failure:
            error = failure.errors()[0]
        rule = error["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
        if error["type"] == "extra_forbidden":
            raise Invalid(f"there is no option {shown(error['loc'][0])}; the options are {', '.join(cls.model_fields)}")
        raise Invalid(f"{error['loc'][0]} {rule}, but is {shown(error['input'])}" if error["loc"] else rule)

    @property
    def name(self) -> str:
        """What the names of this deployment's stacks and resources begin with."""
        return f"fleetbrain-{self.stage}"

    @property
    def search_mode(self) -> Literal["auto", "opensearch"]:
        """Whoever pays for an OpenSearch that is always awake wants it used."""
        return self.search or ("opensearch" if self.keep_warm or self.opensearch_endpoint else "auto")

    def variables(self, bucket: str) -> dict[str, str]:
        """The environment of every function."""
        return {
            "FLEETBRAIN_TARGET": f"s3://{bucket}",
            **({"FLEETBRAIN_CLIENT_HOSTS": " ".join(self.client_hosts)} if self.client_hosts else {}),
            "HF_HUB_OFFLINE": "1",
            "OPENBLAS_NUM_THREADS": "1",  # A function has one core, and starting more threads delays its first search.
            "POWERTOOLS_METRICS_NAMESPACE": METRICS_NAMESPACE,
            "POWERTOOLS_SERVICE_NAME": self.name,
        }

    @field_validator("max_ocu")
    @classmethod
    def _allowed_by_nextgen(cls, ocu: int) -> int:
        if ocu not in (2, 4, 8) and (ocu <= 0 or ocu % 16):
            raise ValueError("should be 2, 4, 8 or a multiple of 16")
        return ocu

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.domain) != bool(self.certificate_arn):
            raise ValueError("domain and certificate_arn go together; give both, or neither")
        if self.opensearch_arn and not self.opensearch_endpoint:
            raise ValueError("opensearch_arn names your own OpenSearch; give its opensearch_endpoint too")
        if self.keep_warm and self.opensearch_endpoint:
            raise ValueError("keep_warm cannot act on your own opensearch_endpoint; set its capacity yourself")
        return self
