"""The scripted model, with the parts of a whole response that agent frameworks insist on."""

import json
import secrets

from live.model import Model


class StrictModel(Model):
    def answer_to(self, received):
        status, headers, chunks = super().answer_to(received)
        if not received.path.endswith("/responses") or received.method != "POST" or received.json().get("stream"):
            return status, headers, chunks
        whole = json.loads(chunks[0]) | {"id": f"resp_{secrets.token_hex(12)}", "created_at": 1_800_000_000}
        whole["output"][0]["content"][0]["annotations"] = []
        whole["usage"] |= {"total_tokens": 1120, "output_tokens_details": {"reasoning_tokens": 0}}
        return status, headers, [json.dumps(whole).encode()]
