"""Tests the Helm chart. scripts/check-chart validates the chart against an API server."""

import base64
import json
import unittest

import harness
import yaml

IMAGE = ["--set", "image.repository=registry.example.com/stereobp"]


def render_chart(settings):
    manifests = yaml.safe_load_all(
        harness.run_command("helm", "template", "a", harness.CHART, *IMAGE, "--set", settings)
    )
    return {manifest.get("type", manifest["kind"]): manifest for manifest in manifests}


def get_pod_spec(objects):
    return objects["Deployment"]["spec"]["template"]["spec"]


@harness.require_programs("helm")
class Chart(unittest.TestCase):
    def test_lints_and_has_the_projects_version(self):
        harness.run_command("helm", "lint", "--strict", harness.CHART, *IMAGE)
        version = harness.run_command(harness.COMMAND, "--version").strip()
        self.assertEqual(get_pod_spec(render_chart("gpus=1"))["containers"][0]["image"].rpartition(":")[2], version)

    def test_rejects_invalid_values(self):
        for settings, text in {
            "replica=3": "replica",
            "tls.enabled=false,tls.secretName=a": "tls.enabled",
            "tls.mutual=true": "tls.secretName",
            "gpus=-1": "gpus",
        }.items():
            with self.assertRaisesRegex(AssertionError, f"(?s)Error:.*{text}"):
                render_chart(settings)

    def test_requests_a_mig_slice_and_adds_environment_variables(self):
        objects = render_chart("gpuResourceName=nvidia.com/mig-1g.10gb,extraEnv[0].name=A,extraEnv[0].value=b: c")
        [container] = get_pod_spec(objects)["containers"]
        limits = container["resources"]["limits"]
        self.assertEqual({name: limits[name] for name in limits if "/" in name}, {"nvidia.com/mig-1g.10gb": 1})
        self.assertIn({"name": "A", "value": "b: c"}, container["env"])

    def test_requests_gpus_and_omits_replicas_with_autoscaling(self):
        objects = render_chart("gpus=2,autoscaling.enabled=true,monitoring.enabled=true,gracePeriodSeconds=40")
        self.assertEqual(get_pod_spec(objects)["containers"][0]["resources"]["limits"]["nvidia.com/gpu"], 2)
        self.assertGreater(get_pod_spec(objects)["terminationGracePeriodSeconds"], 45)
        self.assertNotIn("replicas", objects["Deployment"]["spec"])
        adapter = yaml.safe_load((harness.CHART.parent / "prometheus-adapter.yaml").read_text())["rules"]["custom"][0]
        [metric] = objects["HorizontalPodAutoscaler"]["spec"]["metrics"]
        self.assertEqual(metric["pods"]["metric"]["name"], adapter["name"]["as"])
        self.assertEqual(json.loads(objects["ConfigMap"]["data"]["stereobp.json"])["uid"], "stereobp")

    def start_pod(self, objects):
        """Runs the image's entry point with the pod's settings. Returns the server and the directory of its Secrets."""
        [container] = get_pod_spec(objects)["containers"]
        root = harness.make_temporary_directory()
        secrets = {item["metadata"]["name"]: item["data"] for item in objects.values() if item["kind"] == "Secret"}
        for mount, volume in zip(container["volumeMounts"], get_pod_spec(objects)["volumes"], strict=True):
            directory = root / mount["mountPath"][1:]
            directory.mkdir(parents=True)
            secret_name = volume.get("secret", {}).get("secretName")
            if secret_name == "certificates":
                harness.make_certificate(directory)
            for name, contents in secrets.get(secret_name, {}).items():
                (directory / name).write_bytes(base64.b64decode(contents))
        settings = {entry["name"]: entry["value"].replace("/secrets", f"{root}/secrets") for entry in container["env"]}
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            self.assertEqual(settings["STEREOBP_HEALTH_LISTEN"], f"0.0.0.0:{container[probe]['grpc']['port']}")
        server = harness.start_entry_point(self, env={**settings, "STEREOBP_HEALTH_LISTEN": "127.0.0.1:0"})
        harness.run_command(harness.COMMAND, "health", "--server", server.get_logged_field("health"), "--timeout", 60)
        return server, root / "secrets"

    def test_default_pods_require_tls_and_a_token(self):
        server, secrets = self.start_pod(render_chart("gpus=0,tls.extraHosts={stereo.example.com}"))
        token, ca = ["--token-file", secrets / "token/token"], ["--tls-ca", secrets / "tls/ca.crt"]
        for name in ("127.0.0.1", "a-stereobp-headless", "a-stereobp.default.svc", "stereo.example.com"):
            self.assertIn("max_stream_age_ms: 60000", server.query_info(*token, *ca, "--tls-server-name", name))
        for flags in (token, ca, [*token, *ca, "--tls-server-name", "other.example.com"]):
            self.assertRaises(AssertionError, server.query_info, *flags)

    def test_mutual_tls_requires_a_client_certificate(self):
        objects = render_chart("gpus=0,tls.secretName=certificates,tls.mutual=true")
        self.assertNotIn("nvidia.com/gpu", get_pod_spec(objects)["containers"][0]["resources"]["limits"])
        server, secrets = self.start_pod(objects)
        flags = [
            "--token-file",
            secrets / "token/token",
            "--tls-ca",
            secrets / "tls/ca.crt",
            "--tls-server-name",
            "localhost",
        ]
        identity = ["--tls-cert", secrets / "tls/tls.crt", "--tls-key", secrets / "tls/tls.key"]
        self.assertIn("backend", server.query_info(*flags, *identity))
        self.assertRaises(AssertionError, server.query_info, *flags)

    def test_disabling_tls_allows_plaintext_tokens(self):
        objects = render_chart("gpus=0,tls.enabled=false")
        self.assertIn(
            {"name": "STEREOBP_ALLOW_PLAINTEXT_TOKENS", "value": "true"}, get_pod_spec(objects)["containers"][0]["env"]
        )
        server, secrets = self.start_pod(objects)
        self.assertIn("backend", server.query_info("--token-file", secrets / "token/token"))
