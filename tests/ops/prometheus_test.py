"""A real Prometheus scrapes sample_process.cpp on loopback. SAMPLE_PROCESS names that program."""

import http.client
import json
import os
import re
import subprocess
import tempfile
import time
import unittest
import urllib.parse
from pathlib import Path

RULES = Path(__file__).resolve().parents[2] / "src/ops/alerts.yml"
PATIENCE = 120


def get(port: int, target: str) -> tuple[int, bytes]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    connection.request("GET", target)
    reply = connection.getresponse()
    answer = reply.status, reply.read()
    connection.close()
    return answer


class PrometheusTest(unittest.TestCase):
    admin_port: int
    prometheus_port: int

    @classmethod
    def setUpClass(cls) -> None:
        sample = subprocess.Popen([os.environ["SAMPLE_PROCESS"]], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        cls.enterClassContext(sample)
        assert sample.stdout
        cls.admin_port = int(sample.stdout.readline())

        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        job = {"job_name": "weir", "static_configs": [{"targets": [f"127.0.0.1:{cls.admin_port}"]}]}
        config = {"global": {"scrape_interval": "1s"}, "rule_files": [str(RULES)], "scrape_configs": [job]}
        (folder / "prometheus.yml").write_text(json.dumps(config))
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"]
        server = subprocess.Popen(["prometheus", *flags], cwd=folder, stderr=subprocess.PIPE, text=True)
        cls.enterClassContext(server)
        cls.addClassCleanup(server.kill)
        assert server.stderr
        ports = (re.search(r'"Listening on" address=127.0.0.1:(\d+)', line) for line in server.stderr)
        cls.prometheus_port = next(int(found[1]) for found in ports if found)

        deadline = time.monotonic() + PATIENCE
        while not cls.query("up == 1"):
            assert time.monotonic() < deadline, "Prometheus scraped nothing"
            time.sleep(0.2)

    @classmethod
    def query(cls, expression: str) -> list[tuple[dict[str, str], float]]:
        status, body = get(cls.prometheus_port, "/api/v1/query?query=" + urllib.parse.quote(expression))
        if status == 503:  # still starting
            return []
        return [(series["metric"], float(series["value"][1])) for series in json.loads(body)["data"]["result"]]

    def value(self, expression: str) -> float:
        [(_, value)] = self.query(expression)
        return value

    def test_promtool_accepts_the_page(self) -> None:
        page = get(self.admin_port, "/metrics")[1]
        self.assertIn(b"executor_seconds_bucket", page)
        result = subprocess.run(["promtool", "check", "metrics"], input=page, capture_output=True, check=False)
        self.assertEqual((result.returncode, result.stderr), (0, b""))

    def test_values_come_back(self) -> None:
        expected = {
            "executor_completed_tasks_total": 12,
            "executor_failed_tasks_total": 11,
            "executor_rejected_tasks_total": 7,
            "executor_dropped_tasks_total": 6,
            "executor_caller_ran_tasks_total": 8,
            "executor_active_threads": 2,
            "executor_queued_tasks": 5,
            "executor_queue_remaining_tasks": 9,
            "executor_pool_size_threads": 2,
            "executor_pool_core_threads": 1,
            "executor_pool_max_threads": 4,
            "executor_seconds_count": 12,
        }
        self.assertEqual({name: self.value(name + '{name="orders"}') for name in expected}, expected)
        self.assertGreater(self.value('executor_oldest_running_task_seconds{name="orders"}'), 0)

    def test_histograms_give_quantiles(self) -> None:
        self.assertGreaterEqual(self.value("executor_seconds_sum"), 0.07)
        self.assertGreaterEqual(self.value("histogram_quantile(1, executor_seconds_bucket)"), 0.07)
        self.assertGreaterEqual(self.value("executor_idle_seconds_count"), 12)

    def test_any_name_comes_back_as_text(self) -> None:
        found = {(labels["name"], labels.get("copy")) for labels, _ in self.query("executor_pool_core_threads")}
        odd = '<img src=x>"} 1\n\\é\ufffd'
        self.assertEqual(found, {("orders", None), (odd, None), ("twin", None), ("twin", "2")})

    def test_alert_rules_use_only_metrics_that_exist(self) -> None:
        used = set(re.findall(r"executor_\w+", RULES.read_text()))
        self.assertTrue(used)
        self.assertEqual([name for name in used if not self.query(name)], [])


if __name__ == "__main__":
    unittest.main()
