"""Checks that compile_blocks.py finds a broken block of each kind, and says where it is."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PAGE = """\
<!-- cpp int hidden(); -->
```cpp declarations
template <class T> T twice(T value) { return value + value; }
int broken_declaration = missing_one;
```
<!-- cpp locals int local = 1; -->
```cpp
return [&local] { return twice(hidden() + local); }();
```
- In a list, where the hidden local is gone:
  ```cpp
  ++local;
  ```
```text
not C++
```
```cpp
int main() { return missing_two; }
```
"""


def check(text: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "page.md").write_text(text)
        command = [sys.executable, str(Path(__file__).resolve().with_name("compile_blocks.py")), "page.md"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


class CompileBlocksTest(unittest.TestCase):
    def test_names_the_line_of_each_error_and_no_other(self) -> None:
        result = check(PAGE)
        errors = [line.split(":")[:2] for line in result.stderr.splitlines() if ": error: " in line]
        self.assertCountEqual(errors, [["page.md", "4"], ["page.md", "12"], ["page.md", "18"]])
        self.assertEqual(result.returncode, 1)

    def test_refuses_a_fence_that_would_go_unchecked(self) -> None:
        result = check("```c++\nint x;\n```\n")
        self.assertIn("not 'c++'", result.stderr)
        self.assertEqual(result.returncode, 1)


if __name__ == "__main__":
    unittest.main()
