"""Runs the script behind `make demo`, on a small file. Usage: demo_test.py WEIR_GZIP"""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
SCRIPT = Path(__file__).resolve().parents[2] / "examples/gzip/demo.sh"


class DemoTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.folder / "it's a file"

    def demo(self, program: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([SCRIPT, program, self.file], capture_output=True, text=True, check=False)

    def test_times_three_runs_and_leaves_the_folder_alone(self) -> None:
        self.file.write_bytes(b"weir " * 100_000)
        result = self.demo(PROGRAM)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual(result.stdout.count("which gzip -d restores"), 3)
        self.assertRegex(result.stdout, r"weir-gzip, 1 thread +\d+ ms")
        self.assertEqual(list(self.folder.iterdir()), [self.file])

    def test_fails_if_the_output_does_not_restore_the_input(self) -> None:
        self.file.write_bytes(b"right")
        liar = self.folder / "liar"
        liar.write_text('#!/bin/sh\necho wrong | gzip >"$4"\n')
        liar.chmod(0o700)
        result = self.demo(liar)
        self.assertEqual(result.returncode, 1)
        self.assertIn("differ", result.stdout)
        self.assertNotIn("restores", result.stdout)

    def test_names_a_missing_file(self) -> None:
        result = self.demo(PROGRAM)
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"{self.file} is missing", result.stderr)


if __name__ == "__main__":
    unittest.main()
