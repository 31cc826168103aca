"""Batches on a real Slurm of one node, which the test starts on loopback."""
import getpass
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from cohort import AWKWARD, CRASH, FLAKY, HANG, RECIPE, build_trap, read_rows, states, write_scan
from harness import ENVIRONMENT, SANITIZED, refusal, vol, vol_json

pytestmark = [pytest.mark.skipif(SANITIZED, reason="the optimised build runs it"),
              pytest.mark.xdist_group("slurm")]

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
PlugStackConfig={folder}/plugstack.conf
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
MaxArraySize=4
NodeName=localhost NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=16 RealMemory=16000
PartitionName=all Nodes=localhost Default=YES State=UP
"""


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, \
            socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


def slurm(env, *words):
    return subprocess.run(words, env={**ENVIRONMENT, **env}, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def cluster():
    """The environment that leads to the cluster. A socket's path must be short."""
    daemons = []
    with tempfile.TemporaryDirectory() as name, open(f"{name}/daemons.log", "w") as log:
        folder = Path(name)
        folder.chmod(0o755)
        env = {"SLURM_CONF": f"{folder}/slurm.conf", **build_trap(folder)}

        def start(program, *words):
            daemons.append(subprocess.Popen([f"/usr/sbin/{program}", *words], cwd=folder,
                                            env={**ENVIRONMENT, **env}, stdout=log, stderr=log))

        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(128))
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(folder=folder, ports=free_ports(), user=getpass.getuser()))
        try:
            start("munged", "--foreground", f"--socket={folder}/munge", f"--key-file={folder}/key",
                  f"--pid-file={folder}/munged.pid", f"--seed-file={folder}/seed")
            until((folder / "munge").exists)
            start("slurmctld", "-D")
            start("slurmd", "-D", "-N", "localhost")
            until(lambda: slurm(env, "sinfo", "-h", "-o", "%t") == "idle\n")
            yield env
            slurm(env, "scancel", "--partition=all")
            until(lambda: not slurm(env, "squeue", "-h"))
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()
            print((folder / "daemons.log").read_text())


def test_an_array_gives_the_same_files_and_table(cluster, monkeypatch):
    """There are more subjects than MaxArraySize allows tasks."""
    Path("it's 5%a \\ $HOME").mkdir()
    monkeypatch.chdir("it's 5%a \\ $HOME")
    Path("r.vol").write_text(RECIPE)
    for seed, name in enumerate(AWKWARD):
        write_scan(f"in/{name}.nii", seed)

    def batch(folder, *words):
        return vol_json("batch", "r.vol", "in/*.nii", "-o", folder + "/{stem}.nii", *words,
                        "--table", folder + "/all.csv", env=cluster)

    batch("here")
    report = batch("there", "--executor", "slurm", "--threads", 2, "--memory", "300M",
                   "--sbatch", "--time=7")
    assert report["done"] == len(AWKWARD) and not list(Path().rglob("ran"))
    for name in "all.csv", *(name + ".nii" for name in AWKWARD):
        assert Path("there", name).read_bytes() == Path("here", name).read_bytes()

    tasks = slurm(cluster, "squeue", "-hr", "-t", "all", "-j", str(report["job"]), "-o", "%c %m %l")
    assert tasks == "2 300M 7:00\n" * 4
    assert len(list(Path("there/.vol-batch/logs").iterdir())) == 4
    assert batch("there", "--executor", "slurm")["job"] is None


def test_a_crash_a_requeue_and_a_cancelled_task_are_reported_and_submitted_again(cluster):
    Path("r.vol").write_text("trap\n" + RECIPE)
    Path("trap").touch()
    for name, width in ("a", 8), ("b", CRASH), ("c", HANG):
        write_scan(f"in/{name}.nii", 1, width)
    words = ["batch", "r.vol", "in/*.nii", "-o", "out/{stem}.nii", "--table", "all.csv",
             "--executor", "slurm", "--memory", "400M", "--sbatch", "-p all --time=5"]
    job = vol_json(*words, "--detach", env=cluster)["job"]

    def status():
        return vol_json("batch", "--status", "out", env=cluster, status=1)

    until(lambda: Path("hanging").exists() and
          slurm(cluster, "squeue", "-hr", "-j", str(job), "-o", "%K") == "2\n")
    assert states(status()) == {"a": "done", "b": "failed", "c": "running"}
    slurm(cluster, "scontrol", "requeuehold", f"{job}_2")
    until(lambda: states(status())["c"] != "running")
    assert states(status())["c"] == "queued"
    slurm(cluster, "scancel", f"{job}_2")
    until(lambda: states(status())["c"] == "failed")
    crashed, cancelled = (subject["error"] for subject in status()["subjects"][1:])
    assert "crashed" in crashed and f"{job}_2 ended (CANCELLED)" in cancelled
    assert not Path("out/c.nii").exists()

    Path("trap").unlink()
    report = vol_json("batch", "--resume", "out", env=cluster)
    assert states(report) == {"a": "skipped", "b": "done", "c": "done"}
    assert [(row["threads"], row["megabytes"], row["max"]) for row in read_rows("all.csv")] == \
        [("1", "300", "1")] * 3


def test_retries_under_a_users_own_defaults_and_requests(cluster):
    Path("r.vol").write_text("trap\n")
    Path("first").touch()
    write_scan("a.nii", 1)
    write_scan("b.nii", 1, FLAKY)
    defaults = dict(SBATCH_EXPORT="NONE", SQUEUE_PARTITION="other", SQUEUE_FORMAT2="name")
    report = vol_json("batch", "r.vol", "?.nii", "--table", "all.csv", "--executor", "slurm",
                      "--retries", 1, "--tasks", 1, "--sbatch", "-c 3 --mem-per-cpu=200M",
                      env={**cluster, **defaults})
    assert [(row["status"], row["threads"], row["megabytes"])
            for row in report["measurements"]] == [("done", 3, 450)] * 2
    assert len(list(Path(".vol-batch/logs").iterdir())) == 2


def test_another_cluster_is_followed_and_saved_options_are_not_trusted(cluster):
    """Several clusters need a database, so scripts stand in for Slurm's programs."""
    Path("bin").mkdir()
    for name, body in dict(
            scontrol="echo", sbatch='echo "$@" >>submitted; echo Welcome; echo "7;far"',
            squeue='case "$*" in *--clusters=far*) echo "CLUSTER: far"; echo 7_0 PENDING; esac'
    ).items():
        Path("bin", name).write_text(f"#!/bin/sh\n{body}\n")
        Path("bin", name).chmod(0o755)
    env = {**cluster, "PATH": os.path.abspath("bin")}
    Path("r.vol").write_text(RECIPE)
    write_scan("a.nii", 1)
    assert vol_json("batch", "r.vol", "a.nii", "--executor", "slurm", "--detach",
                    "--sbatch", "-M far --wrap=date", env=env)["job"] == 7
    assert vol("batch", "--status", ".", env=env).stdout == "1 queued\n"

    again = ["batch", "--resume", ".", "--force", "--detach"]
    assert "-M far --wrap=date. If you trust them" in refusal(*again, env=env, status=2)
    vol(*again, "--sbatch", "", env=env)
    assert Path("submitted").read_text().count("--wrap") == 1


def test_a_request_that_the_cluster_refuses_is_explained(cluster):
    Path("r.vol").write_text(RECIPE)
    write_scan("a.nii", 1)
    words = ["batch", "r.vol", "a.nii", "--executor", "slurm"]
    assert "sbatch failed" in refusal(*words, "--memory", "900G", env=cluster)
    assert "needs Slurm's programs" in refusal(*words, env={**cluster, "PATH": os.getcwd()})
    assert vol(*words, "--status", env=cluster).stdout == "1 to do\n"
