"""The public functions, one a command. Each joins the stages and owns no logic of theirs."""

from footfall.compute.extras import require_extra, require_runtime, require_vision  # noqa: F401
