"""How `store/dictionary.zstd` was made: `python scripts/train_dictionary.py FILE`.

It learns from this repository's own source and from the phrases below, so it holds no user's text. Stores depend on
every byte of the shipped file. A better one would have to ship beside it, with another number.
"""

import json
import random
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

from backports import zstd

from toolledger.common.sightings import Decision, Kind, Outcome, Vantage, Verdict
from toolledger.record.ledger.stored_sightings import BodyRef, Missing, StoredSighting, as_messagepack

NUMBER = 1
TRAINED_BYTES = 100_000
SAMPLE_CHARACTERS = 2_000

CODE = '''
package main\n\nimport (\n\t"context"\n\t"errors"\n\t"fmt"\n)\n\nfunc (s *Server) (ctx context.Context) error {
\tif err != nil {\n\t\treturn nil, fmt.Errorf("failed to %w", err)\n\t}\n\treturn nil\n}\n\ntype struct {
use std::collections::HashMap;\n#[derive(Debug, Clone, PartialEq)]\npub struct impl pub fn new(&mut self) -> Result<
    let mut .unwrap(); Ok(()) .to_string() #[cfg(test)]
import java.util.List;\n@Override\n    public static final void private String throw new IllegalArgumentException(
#include <stdio.h>\n#define #ifndef #endif\nstatic const char *unsigned int std::vector<std::string> nullptr sizeof(
module.exports = require(' console.log( document.getElementById( === undefined ) => {\n  });\n/**\n * @param @returns
describe('should expect(.toEqual( "dependencies": {\n    "devDependencies": node_modules/ package.json
diff --git a/ b/\nindex 100644\n--- a/\n+++ b/\n@@ -1, +1, @@\ncommit Author: Date: On branch main
Changes not staged for commit:\n\tmodified:   Untracked files: nothing to commit, working tree clean
============================= test session starts ==============================\ncollected items PASSED FAILED
=========================== short test summary info ============================\n passed, failed, warnings in
Traceback (most recent call last):\n  File "/usr/lib/python3/site-packages/", line in <module>\nModuleNotFoundError:
No such file or directory Permission denied command not found total drwxr-xr-x -rw-r--r-- https://github.com/
# Copyright (c) All rights reserved.\n# SPDX-License-Identifier: Apache-2.0\n# -*- coding: utf-8 -*-
#!/usr/bin/env python\nfrom __future__ import annotations\n\nimport collections, functools, itertools, os.path, warnings
from typing import TYPE_CHECKING, Any, Callable, Dict, Iterable, List, Optional, Sequence, Tuple, Type, Union
import numpy as np\nimport pandas as pd\n\nlogger = logging.getLogger(__name__)\n\n__all__ = [\n    "
class (object):\n    """Base class for the given\n\n    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)\n        self._name = name\n\n    def __repr__(self):
        return self.__class__.__name__\n\n    def __eq__(self, other):\n        if not isinstance(other, (list, tuple)):
            return NotImplemented\n\n    @abstractmethod\n    @staticmethod\n    def get_value(self, key, default=None):
        """Return the number of elements. If True, this method returns a list of the specified values, otherwise False.
\n        Parameters\n        ----------\n        value : str, optional\n            The default is None. For example:
\n        Returns\n        -------\n\n        Examples\n        --------\n        >>> print(result)\n
        Args:\n            name (str): A dictionary containing the configuration which should be used to create an
        Returns:\n        Raises:\n        :param :type :return: :rtype: :class:` .. versionadded:: .. note:: deprecated
        """\n        if value is not None and hasattr(self, "\n            raise ValueError(f"Invalid argument must be
            raise TypeError("expected %s, got %r" % (\n        raise NotImplementedError\n        try:
        except AttributeError:\n            pass\n        except ImportError:\n        except KeyError:
        except Exception as e:\n        for i in range(len(\n        for key, value in kwargs.items():
            elif isinstance(value, str):\n                continue\n            else:\n                result.append(
        self.assertEqual(.format(.startswith( Optional[str] = None,\n Dict[str, Any]:\n\nif __name__ == "__main__":
'''

FRAMING = b"""
{"input":[{"content":[{"text":"","type":"input_text"}],"role":"user","type":"message"},{"arguments":"{\\"cmd\\":\\"",
"call_id":"call_","name":"exec_command","type":"function_call"},{"output":"Wall time: seconds\\nProcess exited with code
0\\nOutput:\\n","type":"function_call_output"}],"object":"response","status":"completed","type":"output_text"}
{"choices":[{"finish_reason":"tool_calls","index":0,"message":{"content":null,"role":"assistant","tool_calls":[{
"function":{"arguments":"","name":""},"id":"call_","type":"function"}]}}],"created":,"object":"chat.completion","usage":
{"completion_tokens":,"prompt_tokens":,"total_tokens":}}{"role":"tool","tool_call_id":"call_"}
{"candidates":[{"content":{"parts":[{"functionCall":{"args":{"functionResponse":{"role":"model"},"finishReason":"STOP"}]
,"usageMetadata":{"candidatesTokenCount":,"promptTokenCount":,"totalTokenCount":
{"description":"","input_schema":{"additionalProperties":false,"properties":{"type":"string"}},"required":["
{"max_tokens":32000,"messages":null,"metadata":{"user_id":""},"model":"claude-sonnet-4-5","stream":true}
{"content":[{"signature":"","thinking":"","type":"thinking"},{"text":"","type":"text"},{"id":"toolu_01","input":{"path":\
""},"name":"mcp__","type":"tool_use"}],"id":"msg_01","model":"claude-opus-4","role":"assistant","stop_reason":"tool_use\
","type":"message","usage":{"cache_creation_input_tokens":0,"cache_read_input_tokens":1000,"input_tokens":10,"output_to\
kens":"type":"tool_use"}],"role":"assistant"}{"content":[{"content":"","tool_use_id":"toolu_01","type":"tool_result"}],\
"role":"user"}{"output_mode":"content","path":"/Users/","pattern":"{"command":"git ","description":"
{"file_path":"/home/","limit":,"offset":,"new_string":"","old_string":"","replace_all":false}
{"blocks":[],"is_error":false,"structured_content":{"filePath":"/home/","newString":"","oldString":"","originalFile":""\
,"replaceAll":false,"structuredPatch":[{"lines":["    "],"newLines":,"newStart":,"oldLines":,"oldStart":}],"userModifie\
d":false},"tool_name":"Edit","truncated":false}"structuredPatch":[],"type":"create"},"tool_name":"Write"
"structured_content":{"mode":"content"},"tool_name":"Grep","truncated":false}
"type":"text"}],"is_error":false,"structured_content":{"interrupted":false,"isImage":false,"stderr":""},"tool_name":"Ba\
sh","truncated":false}"type":"text"}],"is_error":false,"server_name":"","tool_name":"
{"blocks":[{"text":"","type":"text"}],"is_error":false,"structured_content":{"file":{"filePath":"/home/","numLines":,"s\
tartLine":,"totalLines":},"type":"text"},"tool_name":"Read","truncated":false}"""


def sightings() -> list[bytes]:
    """The shapes that `ledger.stored_sightings` writes most."""
    at, same = datetime(2027, 1, 1, microsecond=1, tzinfo=UTC), UUID(int=0)
    steps = tuple((name, "pass") for name in ("secret_scan", "scope_check", "tool_blocklist", "rate_limit"))
    common = {"id": same, "at": at, "delivery": bytes(16), "match": b"", "client": "", "session_id": "", "call_id": ""}
    common |= {"input": BodyRef(b"", 50, excerpt="")}
    ran = {"kind": Kind.RUN, "outcome": Outcome.SUCCEEDED}
    result, file = (BodyRef(b"", 999, excerpt="", type="tool_result", kind=kind) for kind in (None, "file"))
    spare = BodyRef(b"", 999, Missing.SUPERSEDED, type="tool_result")
    judged = {"kind": Kind.START, "decision": Decision(Verdict.ALLOW, steps=steps)}
    served = {"vantage": Vantage.PROXY, "tool": "get", "server": "", "execution_id": "", "session_id": None}
    shapes = [
        {"kind": Kind.INTENT, "vantage": Vantage.GATEWAY, "tool": "apply_patch", "request_id": same},
        {
            **ran,
            "kind": Kind.HISTORY,
            "vantage": Vantage.GATEWAY,
            "tool": "exec_command",
            "input": None,
            "result": spare,
        },
        judged | served,
        ran | served | {"result": result, "duration_ms": 1.5},
        judged | {"vantage": Vantage.HOOK, "tool": "Write"},
        ran | {"vantage": Vantage.HOOK, "tool": "Grep", "result": spare},
        ran | {"vantage": Vantage.HOOK, "tool": "Edit", "result": file},
        ran | {"vantage": Vantage.TRANSCRIPT, "tool": "Bash", "result": result, "started_at": at},
        ran | {"vantage": Vantage.TRANSCRIPT, "tool": "Read", "result": file, "started_at": at},
    ]
    return [as_messagepack([StoredSighting(**common | shape)]) for shape in shapes]


def _in_json(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False)[1:-1].encode()


def train() -> bytes:
    names = subprocess.check_output(["git", "ls-files", "backend/*.py", "bench", "docs/*.md", "frontend/src/*.ts*"])
    texts = [Path(name).read_text() for name in names.decode().split()]
    parts = [text[at : at + SAMPLE_CHARACTERS] for text in texts for at in range(0, len(text), SAMPLE_CHARACTERS)]
    samples = [*map(_in_json, parts)]
    random.Random(0).shuffle(samples)
    # What comes last is cheapest to refer to.
    content = zstd.train_dict(samples, TRAINED_BYTES).dict_content + _in_json(CODE) + FRAMING + b"".join(sightings())
    made = zstd.finalize_dict(zstd.ZstdDict(content, is_raw=True), samples, len(content) + 1024, 6).dict_content
    return made[:4] + NUMBER.to_bytes(4, "little") + made[8:]  # each frame names it, and a low number takes one byte


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(train())
