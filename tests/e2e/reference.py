"""The daemon's OpenAPI document, as a judge of its replies."""

import json
import re

import jsonschema

METHODS = ("get", "post", "put", "patch", "delete")


def closed(node):
    """The document leaves replies open to later fields. Here an undocumented one must fail."""
    if isinstance(node, list):
        return [closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    shut = {"additionalProperties": False} if "properties" in node else {}
    return {**shut, **{key: closed(value) for key, value in node.items()}}


class Reference:
    """Remembers which responses and which properties it has seen."""

    def __init__(self, document):
        self.document = closed(document)
        self.schemas = self.document["components"]["schemas"]
        self.resolver = jsonschema.RefResolver.from_schema(self.document)
        self.seen_responses, self.seen_properties = set(), set()
        standard = jsonschema.Draft202012Validator

        def properties(validator, listed, instance, schema):
            errors = list(standard.VALIDATORS["properties"](validator, listed, instance, schema))
            if isinstance(instance, dict) and not errors:
                self.seen_properties.update((id(listed), name) for name in instance)
            return errors

        self.validator = jsonschema.validators.extend(standard, {"properties": properties})

    def resolved(self, node):
        return self.resolver.resolve(node["$ref"])[1] if "$ref" in node else node

    def operations(self):
        return {(method.upper(), path): item[method]
                for path, item in self.document["paths"].items()
                for method in METHODS if method in item}

    def query_of(self, operation):
        parameters = map(self.resolved, operation.get("parameters", []))
        return {parameter["name"] for parameter in parameters if parameter["in"] == "query"}

    def validate(self, value, schema):
        self.validator(schema, resolver=self.resolver).validate(value)

    def check(self, method, path, reply):
        """Fails unless the reply's status, headers, type and body are documented for its route."""
        (route,) = [route for route in self.document["paths"]
                    if re.fullmatch(re.sub(r"{\w+}", "[^/]+", route), path)]
        responses = self.operations()[method, route]["responses"]
        status = str(reply.status)
        if status not in responses:
            assert status in self.resolved(responses["default"])["description"], (path, reply.body)
            status = "default"
        response = self.resolved(responses[status])
        self.seen_responses.add((method, route, status))
        assert all(name in reply.headers for name in response.get("headers", {}))
        if "content" not in response:
            assert reply.body == b""
            return
        kind = reply.headers.get_content_type()
        body = json.loads(reply.body) if kind.endswith("json") else reply.text
        self.validate(body, response["content"][kind]["schema"])

    def unseen_responses(self):
        return {(*route, status) for route, operation in self.operations().items()
                for status in operation["responses"]} - self.seen_responses

    def unseen_properties(self, node=None, place=""):
        node = self.schemas if node is None else node
        children = node.items() if isinstance(node, dict) else enumerate(node)
        for key, child in children:
            if key == "properties":
                yield from (f"{place}/{name}" for name in child
                            if (id(child), name) not in self.seen_properties)
            if isinstance(child, (dict, list)):
                yield from self.unseen_properties(child, f"{place}/{key}")
