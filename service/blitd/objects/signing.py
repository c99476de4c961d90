"""AWS Signature Version 4, for requests to S3 that have no body."""

import hashlib
import hmac
from dataclasses import dataclass, field
from datetime import UTC, datetime

_NO_BODY = hashlib.sha256().hexdigest()


@dataclass(frozen=True)
class Signer:
    region: str
    key_id: str = field(repr=False)
    secret: str = field(repr=False)

    def headers(self, method: str, host: str, path: str, query: str) -> dict[str, str]:
        """The path and the query are as they are sent, and the query is sorted."""
        time = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
        signed = {"host": host, "x-amz-content-sha256": _NO_BODY, "x-amz-date": time}
        names, lines = ";".join(signed), [f"{name}:{value}" for name, value in signed.items()]
        request = "\n".join([method, path, query, *lines, "", names, _NO_BODY])
        scope = f"{time[:8]}/{self.region}/s3/aws4_request"
        digest = hashlib.sha256(request.encode()).hexdigest()
        signature = f"AWS4{self.secret}".encode()
        for text in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{time}\n{scope}\n{digest}"]:
            signature = hmac.digest(signature, text.encode(), "sha256")
        fields = f"{self.key_id}/{scope}, SignedHeaders={names}, Signature={signature.hex()}"
        return signed | {"authorization": f"AWS4-HMAC-SHA256 Credential={fields}"}
