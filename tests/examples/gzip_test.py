"""Runs the gzip example as a user would. Usage: gzip_test.py PROGRAM"""

import os
import pty
import random
import resource
import signal
import subprocess
import sys
import tempfile
import unittest
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PROGRAM = sys.argv.pop(1)
BLOCK = 128 * 1024


def noise(size: int) -> bytes:
    return random.Random(size).randbytes(size)


class GzipTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.input = self.folder / "in"
        self.output = self.folder / "in.gz"

    def gzip(self, *options: str, before: Callable[[], None] | None = None) -> subprocess.CompletedProcess[str]:
        return subprocess.run([PROGRAM, *options, self.input], capture_output=True, text=True, preexec_fn=before)

    @contextmanager
    def gzip_on_a_pipe(
        self, before: Callable[[], object] | None = None
    ) -> Iterator[tuple[subprocess.Popen[str], BinaryIO]]:
        """Yields once the program is in mid-run: it has read more than a pipe holds."""
        os.mkfifo(self.input)
        command = [PROGRAM, "-p", "2", str(self.input)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=before) as process:
            with self.input.open("wb") as pipe:
                pipe.write(noise(16 * BLOCK))
                pipe.flush()
                yield process, pipe

    def assert_holds(self, data: bytes) -> None:
        member = zlib.decompressobj(16 + zlib.MAX_WBITS)
        self.assertTrue(member.decompress(self.output.read_bytes()) == data)
        self.assertTrue(member.eof)
        self.assertEqual(member.unused_data, b"", "one member, and nothing after it")

    def assert_fails(self, result: subprocess.CompletedProcess[str], message: str, status: int = 1) -> None:
        self.assertEqual(result.returncode, status)
        self.assertIn(message, result.stderr)

    def assert_only(self, *files: Path) -> None:
        self.assertEqual(set(self.folder.iterdir()), set(files))

    def test_restores_every_size_around_a_block(self) -> None:
        for size in [0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 20 * BLOCK + 7]:
            with self.subTest(size=size):
                self.input.write_bytes(noise(size))
                result = self.gzip("--force")
                self.assertEqual((result.returncode, result.stderr), (0, ""))
                self.assertIn(f"{size} -> {self.output.stat().st_size} bytes", result.stdout)
                self.assert_holds(noise(size))
                self.assert_only(self.input, self.output)

    def test_output_is_the_same_on_any_number_of_threads(self) -> None:
        self.input.write_bytes(noise(9 * BLOCK).hex().encode())
        outputs = set()
        for threads in ["1", "2", "7"]:
            self.gzip("-f", "-p", threads).check_returncode()
            outputs.add(self.output.read_bytes())
        self.assertEqual(len(outputs), 1)
        self.assertTrue(subprocess.check_output(["gzip", "-dc", self.output]) == self.input.read_bytes())

    def test_matches_reach_back_into_the_previous_block(self) -> None:
        pattern = noise(30_000)
        self.input.write_bytes(pattern * 40)
        self.gzip().check_returncode()
        self.assert_holds(pattern * 40)
        self.assertLess(self.output.stat().st_size, 2 * len(pattern))

    def test_output_is_as_private_as_the_input(self) -> None:
        self.input.write_bytes(b"secret")
        self.input.chmod(0o640)
        self.gzip().check_returncode()
        self.assertEqual(self.output.stat().st_mode & 0o777, 0o640)

    @unittest.skipIf(os.environ.get("WEIR_SANITIZED") == "1", "sanitizers hold on to freed memory")
    def test_memory_is_flat(self) -> None:
        def peak_kib(pid: int) -> int:
            return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])

        with self.gzip_on_a_pipe() as (process, pipe):
            early = peak_kib(process.pid)
            for _ in range(1024):
                pipe.write(bytes(BLOCK))
            self.assertLess(peak_kib(process.pid) - early, 8 * 1024, "after 128 MiB more")
        self.assertEqual(process.returncode, 0)

    def test_shows_progress_on_a_terminal(self) -> None:
        self.input.write_bytes(noise(4 * BLOCK))
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        subprocess.run([PROGRAM, self.input], stderr=terminal, check=True)
        os.write(terminal, b"end")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(screen, 4096)
        self.assertIn(b"0.1 MB (25%)", shown)

    def test_a_signal_stops_it_and_leaves_no_file(self) -> None:
        for number in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]:
            with self.subTest(signal=number.name):
                with self.gzip_on_a_pipe(lambda: signal.signal(number, signal.SIG_DFL)) as (process, _):
                    self.assertEqual(len(list(self.folder.iterdir())), 2, "the input and a temporary file")
                    process.send_signal(number)
                    self.assertEqual(process.wait(), -number)
                self.assert_only(self.input)
                self.input.unlink()

    def test_goes_on_after_a_hang_up_under_nohup(self) -> None:
        with self.gzip_on_a_pipe(lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as (process, _):
            process.send_signal(signal.SIGHUP)
        self.assertEqual(process.returncode, 0)
        self.assert_holds(noise(16 * BLOCK))

    def test_reports_a_missing_input(self) -> None:
        self.assert_fails(self.gzip(), f"cannot read {self.input}: No such file")
        self.assert_only()

    def test_reports_an_input_that_opens_but_cannot_be_read(self) -> None:
        self.input.mkdir()
        self.assert_fails(self.gzip(), f"cannot read {self.input}: Is a directory")
        self.assert_only(self.input)

    def test_a_write_that_fails_midway_leaves_the_old_output_and_no_partial_file(self) -> None:
        self.input.write_bytes(noise(20 * BLOCK))
        self.output.write_bytes(b"old")
        result = self.gzip("-f", before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3 * BLOCK, 3 * BLOCK)))
        self.assert_fails(result, f"cannot write {self.output}: File too large")
        self.assertEqual(self.output.read_bytes(), b"old")
        self.assert_only(self.input, self.output)

    def test_reports_a_missing_output_folder(self) -> None:
        self.input.write_bytes(b"data")
        self.assert_fails(self.gzip("-o", str(self.folder / "no/out.gz")), "no/out.gz: No such file")

    def test_keeps_an_existing_output(self) -> None:
        self.input.write_bytes(b"data")
        self.output.write_bytes(b"old")
        self.assert_fails(self.gzip(), "already exists; --force replaces it")
        self.assertEqual(self.output.read_bytes(), b"old")

    def test_keeps_an_output_that_appears_during_the_run(self) -> None:
        with self.gzip_on_a_pipe() as (process, pipe):
            self.output.write_bytes(b"new")
            pipe.close()
            self.assertIn("File exists", process.communicate()[1])
        self.assertEqual(process.returncode, 1)
        self.assertEqual(self.output.read_bytes(), b"new")
        self.assert_only(self.input, self.output)

    def test_force_replaces_neither_the_input_nor_a_special_file(self) -> None:
        self.input.write_bytes(b"data")
        os.mkfifo(self.output)
        self.assert_fails(self.gzip("-f", "-o", str(self.input)), "is the input")
        self.assert_fails(self.gzip("-f"), "is not a regular file")
        self.assertEqual(self.input.read_bytes(), b"data")
        self.assertTrue(self.output.is_fifo())

    def test_names_a_bad_option(self) -> None:
        self.assert_fails(self.gzip("-p", "0"), "--threads takes a number from 1 to 1024, not '0'", status=2)
        self.assert_fails(self.gzip("--level", "9x"), "--level takes a number from 1 to 9, not '9x'", status=2)
        self.assert_fails(self.gzip("--fast"), "--fast", status=2)
        self.assert_fails(self.gzip("other"), "name exactly one file", status=2)


if __name__ == "__main__":
    unittest.main()
