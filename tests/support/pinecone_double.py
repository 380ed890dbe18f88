"""A local double of one Pinecone index: the data-plane calls that crewgate's store makes."""

import json
import operator
from urllib.parse import parse_qs, urlsplit

from support.web import Response

API_KEY = "key-of-the-double"


class PineconeDouble:
    def __init__(self, dimension=1024):
        self.dimension = dimension
        self.namespaces = {}

    def __call__(self, visit):
        if visit.headers["Api-Key"] != API_KEY:
            return _error(401, "Invalid API Key")
        url = urlsplit(visit.path)
        body = json.loads(visit.body) if visit.body else parse_qs(url.query)
        return getattr(self, url.path.rpartition("/")[2])(body)

    def describe_index_stats(self, body):
        count = sum(map(len, self.namespaces.values()))
        return Response({"namespaces": {}, "dimension": self.dimension, "totalVectorCount": count})

    def upsert(self, body):
        for vector in body["vectors"]:
            if len(vector["values"]) != self.dimension or not any(vector["values"]):
                return _error(400, "The vector has another dimension, or holds only zeros")
            if len(json.dumps(vector["metadata"], ensure_ascii=False).encode()) > 40960:
                return _error(400, "Metadata size exceeds the limit")
            self.namespaces.setdefault(body["namespace"], {})[vector["id"]] = vector
        return Response({"upsertedCount": len(body["vectors"])})

    def fetch(self, query):
        [name] = query["namespace"]
        held = self.namespaces.get(name, {})
        found = {key: held[key] for key in query["ids"] if key in held}
        return Response({"vectors": found, "namespace": name})

    def list(self, query):
        [name], [limit] = query["namespace"], query["limit"]
        start = int(query.get("paginationToken", [0])[0])
        keys, end = sorted(self.namespaces.get(name, {})), start + int(limit)
        more = {"pagination": {"next": str(end)}} if end < len(keys) else {}
        return Response({"vectors": [{"id": key} for key in keys[start:end]], **more})

    def delete(self, body):
        if body["namespace"] not in self.namespaces:
            return _error(404, "Namespace not found")
        for key in body["ids"]:
            self.namespaces[body["namespace"]].pop(key, None)
        return Response({})

    def query(self, body):
        matches = [
            {
                "id": vector["id"],
                "score": sum(map(operator.mul, vector["values"], body["vector"])),
                **({"metadata": vector["metadata"]} if body.get("includeMetadata") else {}),
            }
            for vector in self.namespaces.get(body["namespace"], {}).values()
        ]
        matches.sort(key=lambda match: -match["score"])
        return Response({"matches": matches[: body["topK"]], "namespace": body["namespace"]})


def _error(status, message):
    return Response({"error": {"message": message}, "status": status}, status)
