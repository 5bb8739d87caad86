"""The Search stack: an OpenSearch Serverless NextGen collection that scales to zero."""

from collections.abc import Sequence
from typing import Any

from aws_cdk import CfnOutput, Stack
from aws_cdk import aws_opensearchserverless as aoss
from constructs import Construct

from infra.options import Options

_LEAST_AWAKE_OCU = 2
_OPERATING = ("ReadDocument", "WriteDocument", "CreateIndex", "DeleteIndex", "DescribeIndex")


class SearchStack(Stack):
    def __init__(self, scope: Construct, options: Options) -> None:
        super().__init__(scope, f"{options.name}-search", description="fleetbrain: the index, which can be rebuilt")
        name = options.name
        group = aoss.CfnCollectionGroup(
            self,
            "Group",
            name=name,
            generation="NEXTGEN",
            standby_replicas="ENABLED",  # NextGen refuses anything else.
            capacity_limits=aoss.CfnCollectionGroup.CapacityLimitsProperty(
                min_indexing_capacity_in_ocu=0,
                max_indexing_capacity_in_ocu=options.max_ocu,
                min_search_capacity_in_ocu=_LEAST_AWAKE_OCU if options.keep_warm else 0,
                max_search_capacity_in_ocu=options.max_ocu,
            ),
        )
        rules = [{"ResourceType": "collection", "Resource": [f"collection/{name}"]}]
        documents = {
            "encryption": {"Rules": rules, "AWSOwnedKey": True},
            "network": [{"Rules": rules, "AllowFromPublic": True}],  # Still only for signed, named principals.
        }
        policies: list[Construct] = [
            aoss.CfnSecurityPolicy(self, kind.title(), name=name, type=kind, policy=self.to_json_string(document))
            for kind, document in documents.items()
        ]
        if options.operators:
            operating = index_access(name, options.operators, _OPERATING)
            operating["Rules"].append({**rules[0], "Permission": ["aoss:CreateCollectionItems"]})
            policies.append(data_policy(self, f"{name}-ops", [operating]))
        self.collection = aoss.CfnCollection(
            self, "Collection", name=name, type="VECTORSEARCH", collection_group_name=name
        )
        self.collection.node.add_dependency(group, *policies)
        CfnOutput(self, "Endpoint", value=self.collection.attr_collection_endpoint)


def index_access(collection: str, principals: Sequence[str], permissions: Sequence[str]) -> dict[str, Any]:
    granted = [f"aoss:{permission}" for permission in permissions]
    rule = {"ResourceType": "index", "Resource": [f"index/{collection}/*"], "Permission": granted}
    return {"Rules": [rule], "Principal": list(principals)}


def data_policy(stack: Stack, name: str, statements: list[dict[str, Any]]) -> aoss.CfnAccessPolicy:
    return aoss.CfnAccessPolicy(stack, "DataAccess", name=name, type="data", policy=stack.to_json_string(statements))
