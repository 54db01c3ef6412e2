"""Run the Python blocks of docs/policies.md in a new process, and time them."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import best_seconds

page = (Path(__file__).parents[1] / "docs" / "policies.md").read_text(encoding="utf-8")
code = "\n".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
with TemporaryDirectory() as folder:
    Path(folder, "example.py").write_text(code, encoding="utf-8")
    command = [sys.executable, "example.py"]
    print(f"{best_seconds(lambda: subprocess.run(command, cwd=folder, check=True)):.1f} s in all")
