"""No cluster runs the two manifests here. They are held to their published schemas, and the
container's command is run with the variables and mounts that each describes."""

import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

from support.tap import ROOT

VENV = Path(os.environ["AIRFLOW_VENV"])
KUBERNETES = ROOT / "sample-config/kubernetes-job.yaml"
CLOUD_RUN = ROOT / "sample-config/cloud-run-job.yaml"
INDEX_FIELD = "metadata.annotations['batch.kubernetes.io/job-completion-index']"


def test_the_kubernetes_job_fits_its_schema(tmp_path):
    def fits(path):
        return subprocess.run([VENV / "bin/kubernetes-validate", "--strict", path]).returncode == 0

    assert fits(KUBERNETES)
    misspelt = tmp_path / "job.yaml"
    misspelt.write_text(KUBERNETES.read_text().replace("mountPath", "mountpath"))
    assert not fits(misspelt)


def as_json_schema(node):
    """Google's discovery format is JSON Schema but for its references, and means to be closed."""
    if "$ref" in node:
        return {"$ref": f"#/$defs/{node['$ref']}"}
    schema = {key: node[key] for key in ("type", "enum") if key in node}
    if "properties" in node:
        schema["properties"] = {k: as_json_schema(v) for k, v in node["properties"].items()}
        schema["additionalProperties"] = False
    return schema | {
        k: as_json_schema(node[k]) for k in ("items", "additionalProperties") if k in node
    }


def test_the_cloud_run_job_fits_its_schema():
    (path,) = VENV.glob("lib/*/site-packages/googleapiclient/discovery_cache/documents/run.v1.json")
    published = json.loads(path.read_text())["schemas"]
    schema = {"$ref": "#/$defs/Job", "$defs": {k: as_json_schema(v) for k, v in published.items()}}
    validator = jsonschema.Draft202012Validator(schema)
    validator.validate(yaml.safe_load(CLOUD_RUN.read_text()))
    misspelt = CLOUD_RUN.read_text().replace("mountPath", "mountpath")
    assert not validator.is_valid(yaml.safe_load(misspelt))


def kubernetes_tasks():
    job = yaml.safe_load(KUBERNETES.read_text())["spec"]
    (container,) = job["template"]["spec"]["containers"]
    for index in range(job["completions"]):
        fields = {INDEX_FIELD: str(index)}
        variables = {
            entry["name"]: entry.get("value") or fields[entry["valueFrom"]["fieldRef"]["fieldPath"]]
            for entry in container["env"]
        }
        yield container, variables


def cloud_run_tasks():
    execution = yaml.safe_load(CLOUD_RUN.read_text())["spec"]["template"]["spec"]
    (container,) = execution["template"]["spec"]["containers"]
    count = execution["taskCount"]
    for index in range(count):
        yield container, {"CLOUD_RUN_TASK_INDEX": str(index), "CLOUD_RUN_TASK_COUNT": str(count)}


@pytest.mark.parametrize("tasks", [kubernetes_tasks, cloud_run_tasks])
def test_the_containers_commands_load_every_row(site, tasks):
    published = site.publish(20)
    for container, variables in tasks():
        command = container["command"] + container["args"]
        for mount in container["volumeMounts"]:
            command = [word.replace(mount["mountPath"] + "/", "./") for word in command]
        subprocess.run(command, cwd=site.folder, env=site.environment | variables, check=True)
    assert site.loaded() == published
    assert sorted(site.bucket.downloaded) == sorted(site.bucket.objects)
    assert list(site.states.contents) == [f"clicks/{shard}.json" for shard in range(4)]
