"""What a result was made from, so that it can be made again."""

import hashlib
import platform
import sys
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from fairpromote._version import __version__
from fairpromote.files import sha256_of
from fairpromote.pipeline.planning.plan import Plan
from fairpromote.policy.model import Policy
from fairpromote.tables.sheet import Sheet
from fairpromote.tables.text import as_text

_ALWAYS_USED = ("numpy", "pandas", "pyarrow")
_USED_AT_NEED = ("scipy", "sklearn", "xgboost", "fairlearn", "aif360", "torch", "gensim", "transformers")


@dataclass
class Provenance:
    policy: Policy
    policy_path: Path | None
    files: dict[Path, str]
    """The hash of each file that was read besides the table: policies, plugins, and plugins' data."""
    sheet: Sheet
    made: datetime = field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def of(cls, plan: Plan, sheet: Sheet, baseline: Path | None = None) -> "Provenance":
        files = {path: sha256_of(path) for path in (*plan.input_files, baseline) if path and path.is_file()}
        return cls(plan.policy, plan.source.path, files, sheet)

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Worked out on demand, since hashing a large data frame costs more than auditing it."""
        stated = self.files[self.policy_path] if self.policy_path else None
        loaded = [name for name in (*_ALWAYS_USED, *_USED_AT_NEED) if name in sys.modules]
        versions = {name: getattr(sys.modules[name], "__version__", None) for name in loaded}
        return {
            "date": self.made.isoformat(timespec="seconds"),
            "seed": self.policy.seed,
            "policy": {
                "file": self.policy_path.name if self.policy_path else None,
                "sha256": stated or hashlib.sha256(repr(self.policy).encode()).hexdigest(),
            },
            "data": {
                "file": self.sheet.path.name if self.sheet.path else None,
                "sha256": self.sheet.sha256 or _hash_cells(self.sheet),
            },
            "other_files": [
                {"file": path.name, "sha256": sha}
                for path, sha in self.files.items()
                if path != self.policy_path
            ],
            "versions": {"fairpromote": __version__, "python": platform.python_version(), **versions},
        }


def _hash_cells(sheet: Sheet) -> str:
    digest = hashlib.sha256(repr(sheet.header).encode())
    for position in range(len(sheet.header)):
        cells = sheet.column(position)
        hashable = cells if pd.api.types.is_numeric_dtype(cells.dtype) else as_text(cells)
        digest.update(pd.util.hash_pandas_object(hashable, index=False).to_numpy().tobytes())
    return digest.hexdigest()
