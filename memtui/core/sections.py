"""The four sections of `config.jsonc`, with Nodecode's defaults and minimums.

A member's description is what an error offers as the fix.
"""

import sys
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

InjectMode = Literal["daily", "coding", "work", "full"]


class Members(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)


class LcmSettings(Members):
    dir: str = Field(description='the folder of the transcripts, such as "lcm-x"')
    capture: bool = True
    max_chars: int = Field(8000, ge=200)
    expand_chars: int = Field(20000, ge=500)
    search_limit: int = Field(8, ge=1)


class ShaperSettings(Members):
    index_file: str = Field(description='the index, such as "memory/index.md"')
    topics_dir: str = ""
    min_keywords: int = Field(5, ge=1)
    max_keywords: int = Field(20, ge=2)
    verbose_chars: int = Field(140, ge=20)
    index_chars: int = Field(800, ge=40)
    allow_rewrite: bool = False


class HandoffSettings(Members):
    data_dir: str = Field(description='a folder, such as "~/.nodecode/long-conversations/"')
    keep_days: int = Field(14, ge=1, le=sys.maxsize)
    pending: bool = True


class SgmeSettings(Members):
    """Once loaded, the keys are the ones to send, wherever they came from; "" is none."""

    base_url: str = "http://127.0.0.1:9910"
    agent_key: str = Field("", repr=False)
    agent_key_env: str = "SGME_AGENT_KEY"
    admin_key: str = Field("", repr=False)
    admin_key_env: str = "SGME_ADMIN_KEY"
    agent_id: str = "nodecode"
    inject: bool = True
    inject_mode: InjectMode = "daily"
    inject_max_tokens: int = Field(800, ge=1)
    search_limit: int = Field(5, ge=1)
    capture: bool = True
    refine_on_end: bool = True
    timeout_seconds: float = Field(30, gt=0, allow_inf_nan=False)


class SgmeServer(SgmeSettings):
    """The section, with what only the environment can say."""

    bearer: str = Field("", repr=False)
    loopback: bool = False
    # Found through install.json alone: memtui watches such a server, but sends it no turns.
    discovered: bool = False
