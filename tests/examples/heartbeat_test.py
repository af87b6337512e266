"""Stops the heartbeat example with each of its signals. Usage: heartbeat_test.py PROGRAM"""

import signal
import subprocess
import sys
import unittest

PROGRAM = sys.argv.pop(1)


class HeartbeatTest(unittest.TestCase):
    def stop_with(self, stop: signal.Signals) -> None:
        with subprocess.Popen([PROGRAM], stdout=subprocess.PIPE, text=True) as service:
            assert service.stdout is not None
            lines: list[str] = []
            for line in service.stdout:
                lines.append(line.rstrip("\n"))
                if lines[-1] in (awaited := {"the cache is warm", "heartbeat 2"}) and awaited <= set(lines):
                    service.send_signal(stop)
        self.assertEqual(service.returncode, 0)
        beats = [line for line in lines if line.startswith("heartbeat")]
        self.assertEqual(beats, [f"heartbeat {number + 1}" for number in range(len(beats))])
        self.assertEqual(lines[-1], f"stopped after {len(beats)} heartbeats; warm-up done, daily report cancelled")

    def test_sigterm_stops_it_cleanly(self) -> None:
        self.stop_with(signal.SIGTERM)

    def test_ctrl_c_stops_it_cleanly(self) -> None:
        self.stop_with(signal.SIGINT)


if __name__ == "__main__":
    unittest.main()
