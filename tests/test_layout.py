import subprocess
import sys
from collections import Counter
from pathlib import Path

import girih


def test_no_folder_has_over_16_modules():
    counts = Counter(path.parent for path in Path(girih.__file__).parent.rglob("*.py"))
    assert len(counts) > 1
    assert not {folder: count for folder, count in counts.items() if count > 16}


def test_the_command_line_starts_without_numpy():
    script = "import sys, girih.cli; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
