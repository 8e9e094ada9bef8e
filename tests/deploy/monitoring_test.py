import json
import math
import re
import unittest
import urllib.parse

import harness
import yaml

ALERTS = harness.CHART / "monitoring/alerts.yml"
ALERT_TESTS = harness.ROOT / "tests/deploy/alerts_test.yml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
DASHBOARD = json.loads((harness.CHART / "monitoring/dashboard.json").read_text())


@harness.require_programs("prometheus", "promtool")
class Monitoring(unittest.TestCase):
    def test_each_alert_has_a_passing_rule_test(self):
        harness.run_command("promtool", "test", "rules", ALERT_TESTS)
        cases = [case for test in yaml.safe_load(ALERT_TESTS.read_text())["tests"] for case in test["alert_rule_test"]]
        self.assertEqual({case["alertname"] for case in cases if case["exp_alerts"]}, {rule["alert"] for rule in RULES})

    def start_prometheus(self, servers):
        """Starts Prometheus with the Compose file's configuration, and the labels that Kubernetes adds."""
        directory = harness.make_temporary_directory()
        config = yaml.safe_load((harness.ROOT / "deploy/prometheus/prometheus.yml").read_text())
        config["global"]["scrape_interval"] = "1s"
        config["scrape_configs"][0]["static_configs"] = [
            {"targets": [server.metrics_address], "labels": {"namespace": "test", "pod": f"pod-{index}"}}
            for index, server in enumerate(servers)
        ]
        (directory / "prometheus.yml").write_text(yaml.safe_dump(config))
        (directory / "alerts.yml").symlink_to(ALERTS)
        self.address = f"127.0.0.1:{harness.find_free_port()}"
        flags = {
            "config.file": directory / "prometheus.yml",
            "storage.tsdb.path": directory,
            "web.listen-address": self.address,
        }
        prometheus = harness.Process(self, "prometheus", *(f"--{name}={value}" for name, value in flags.items()))
        prometheus.wait_for_log("ready to receive")

    def run_query(self, expression):
        for name, value in {"$instance": ".*", "$__rate_interval": "1m"}.items():
            expression = expression.replace(name, value)
        response = harness.fetch_url(
            f"http://{self.address}/api/v1/query?" + urllib.parse.urlencode({"query": expression})
        )
        return [(series["metric"], float(series["value"][1])) for series in json.loads(response)["data"]["result"]]

    def test_every_query_has_data_from_loaded_servers(self):
        servers = [harness.Server(self) for _ in range(2)]
        self.start_prometheus(servers)
        for server in servers:
            load_arguments = f"bench --size 160x120 --rate 20 --duration {harness.TIMEOUT_S} --server {server.address}"
            harness.Process(self, harness.COMMAND, *load_arguments.split())
        throughput_query = 'rate(stereobp_frames_total{outcome="ok"}[1m]) > 0'
        harness.wait_until(lambda: len(self.run_query(throughput_query)) == 2, "two scrapes of each server")

        for panel in DASHBOARD["panels"]:
            for target in panel["targets"]:
                with self.subTest(panel["title"]):
                    results = self.run_query(target["expr"])
                    self.assertTrue(results and all(math.isfinite(value) for _, value in results), results)
                    for label in re.findall(r"{{(\w+)}}", target.get("legendFormat", "")):
                        self.assertIn(label, results[0][0])
        variable = DASHBOARD["templating"]["list"][1]["query"]
        metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable).groups()
        self.assertEqual(len({labels[label] for labels, _ in self.run_query(metric)}), 2)

        # An alert that names a series which the server does not have would never fire.
        for rule in RULES:
            for selector in re.findall(r"\b(?:stereobp_\w+|up)(?:{.*?})?", rule["expr"]):
                with self.subTest(selector):
                    self.assertGreaterEqual(len(self.run_query(selector)), len(servers) * (selector.count("|") + 1))

        adapter = yaml.safe_load((harness.CHART.parent / "prometheus-adapter.yaml").read_text())["rules"]["custom"][0]
        self.assertEqual(len(self.run_query(adapter["seriesQuery"])), 2)
        pod_query = adapter["metricsQuery"].replace("<<.GroupBy>>", "pod").replace("<<.LabelMatchers>>", 'pod="pod-1"')
        [(labels, queue_s)] = self.run_query(pod_query)
        self.assertEqual(labels, {"pod": "pod-1"})
        self.assertGreater(queue_s, 0)


class Labels(unittest.TestCase):
    def test_no_request_adds_a_series(self):
        server = harness.Server(self)
        initial_metrics = server.scrape_metrics()
        left, right = harness.make_wall_pair(6, 120, 320)
        with harness.import_python_package().Client(server.address) as client, self.assertLogs("stereobp"):
            for preset in ("fast", "unknown", 'a"b'):
                list(client.stream([(left, right), (left, left), (left, right[1:])], preset=preset))
        harness.wait_until(
            lambda: server.scrape_metrics()['stereobp_frames_total{outcome="invalid"}'] == 7, "7 invalid frames"
        )
        self.assertEqual(server.scrape_metrics()['stereobp_frames_total{outcome="invalidated"}'], 1)
        self.assertGreater(server.scrape_metrics()['stereobp_diagnostics_total{code="identical_views"}'], 0)
        self.assertEqual(server.scrape_metrics().keys(), initial_metrics.keys())
