"""rafter tune, explain and db."""

import json
import os
import pty
import signal
import struct
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
import specs

DATABASE = Path(".data/rafter/tunings.db")


def results(path="t4.json"):
    return json.loads(Path(path).read_text())["results"]


@pytest.mark.unsanitizable
def test_no_planted_fault_wins_or_ends_the_search(tuner):
    spec = specs.write(specs.make(specs.FAULTS))
    done = tuner("tune", "kernel", spec, "--timeout=6", "--results=t4.json", "--json")
    report = json.loads(done.out)
    assert (report["flags"], report["ended"]) == ("-DFAULT=none -DGROUP=32", "complete")
    assert (report["global_size"], report["local_size"]) == ([65536, 1, 1], [32, 1, 1])
    assert report["seconds"] < report["seconds_before"]
    assert "scale.cl:4" in done.err

    found = {result["configuration"]["FAULT"]: result for result in results()}
    assert found.pop("crash")["invalidity"] == "runtime"  # a GPU reports it, and a CPU dies of it
    for fault, outcome, invalidity, cause in [
        ("slow", "good", "correct", ""),
        ("build", "build failed", "compile", "scale.cl"),
        ("hang", "timed out", "timeout", "after 6 s"),
        ("past", "out of bounds", "correctness", "y: it wrote to byte 26214"),
        ("before", "out of bounds", "correctness", "4 bytes before"),
        ("input", "out of bounds", "correctness", "x: it is ReadOnly"),
        ("wrong", "wrong result", "correctness", "y[5] is"),
        ("lazy", "wrong result", "correctness", "y[77] was never written"),
        ("odd", "wrong result", "correctness", "at N=1"),
    ]:
        result = found[fault]
        assert (result["outcome"], result["invalidity"]) == (outcome, invalidity)
        assert cause in result.get("cause", "")
        assert bool(result["times"]["runtimes"]) == bool(result["correctness"]) == (fault == "slow")

    [again] = tuner.json("tune", "kernel", spec, "--results=t4.json")
    assert (again["trials"], again["earlier_trials"], len(results())) == (1, 11, 11)
    assert tuner.json("kernel", spec)[0]["origin"] == "database"


def test_impossible_time_is_rejected(rafter, roofline_export):
    record = json.loads(roofline_export)
    record["roofline"]["group_seconds"] = 1.0
    rafter("db", "import", "-", input=json.dumps(record).encode())
    assert "impossible time" in rafter("tune", "kernel", specs.write(specs.make()), status=1).err
    assert rafter.json("db", "list") == []


def test_cost_that_is_overstated_or_missing_misleads_nothing(tuner):
    spec = specs.write(specs.make(["slow", "none"], Cost={"Bytes": 1e15}))
    done = tuner("tune", "kernel", spec, "--workers=1")
    assert "stored   FAULT=none" in done.out
    assert "Cost is too high" in done.err
    for cost, standing in [({"Bytes": 1e15}, "overstated"), ({}, "missing")]:
        [why] = tuner.json("explain", "kernel", specs.write(specs.make(Cost=cost)))
        assert (why["cost"], why["bound"], why["nearest_ceiling"]) == (standing, "unknown", None)
        assert "Cost.Bytes" in why["next_step"]


def test_stored_tuning_that_proves_wrong_is_withdrawn(tuner):
    spec = specs.make(["wrong"])
    spec["KernelSpecification"]["Arguments"][1] |= {"FillType": "BinaryRaw", "DataSource": "x.bin"}
    Path("x.bin").write_bytes(struct.pack("65536f", *[0] * 6, *[1] * 65530))
    assert tuner.json("tune", "kernel", specs.write(spec))[0]["stored"]
    Path("x.bin").write_bytes(struct.pack("65536f", *[1] * 65536))
    assert "wrong result" in tuner("tune", "kernel", "spec.json", status=1).err
    assert tuner.json("db", "list") == []


def test_faults_of_every_configuration_end_the_search_early(tuner):
    spec = specs.make(groups=range(1, 200))
    broken = specs.write(spec, "no program")
    assert "all 16 trials failed" in tuner("tune", "kernel", broken, "--workers=2", status=1).err
    spec["KernelSpecification"]["KernelName"] = "scael"
    assert "rejected" not in tuner("tune", "kernel", specs.write(spec), status=1).err


def test_fixed_settings_and_budgets(tuner):
    spec = specs.make(["none", "slow"], [16, 32, 64])
    spec["Budget"] = [{"Type": "ConfigurationFraction", "BudgetValue": 0.3}]
    path = specs.write(spec)
    [slower] = tuner.json("tune", "kernel", path, "--config=FAULT=slow", "--budget=60")
    assert (slower["trials"], slower["stored"]) == (4, False)
    tuner("db", "clear", "--device=no such device")
    [rest] = tuner.json("tune", "kernel", path, "--workers=1")
    assert (rest["trials"], rest["ended"], rest["stored"]) == (3, "budget", True)  # one is a repeat


def test_stale_tuning_only_starts_a_search(tuner):
    spec = specs.write(specs.make(["slow", "none"], [32, 64]), '#include "a.h"\n', "my files")
    Path("my files/a.h").write_text(specs.SOURCE)
    [winner] = tuner.json("tune", "kernel", spec)
    assert tuner.json("kernel", spec, "--size=N=999")[0]["origin"] == "default"
    Path("my files/a.h").write_text(specs.SOURCE + "\n")
    assert tuner.json("kernel", spec)[0]["origin"] == "default"
    [resumed] = tuner.json("tune", "kernel", spec, "--trials=2")
    assert (resumed["configuration"], resumed["earlier_trials"]) == (winner["configuration"], 0)
    Path("my files/a.h").write_text(specs.SOURCE.replace("factor * x", "-x"))
    assert "wrong result" in tuner("kernel", spec, status=1).err


def workers_of(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
    return [Path("/proc", pid) for pid in children.split()]


def is_running(worker):
    try:
        return "State:\tZ" not in (worker / "status").read_text()
    except OSError:
        return False


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.unsanitizable
def test_search_that_is_ended_keeps_its_result_and_leaves_no_worker(tuner, ending):
    spec = specs.write(specs.make(["none", "hang"]))
    screen, terminal = pty.openpty()
    command = [tuner.path, "tune", "kernel", spec, "--workers=1", "--timeout=250"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"] 1 trials" not in shown:
            shown += os.read(screen, 1024)
        while not tuner.json("db", "list"):
            time.sleep(0.1)
        [worker] = workers_of(process)
        process.send_signal(ending)
        assert (b"stored   FAULT=none" in process.communicate(timeout=60)[0]) == (
            ending != signal.SIGKILL
        )
    os.close(screen)
    deadline = time.monotonic() + 60
    while is_running(worker):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert tuner.json("tune", "kernel", spec, "--config=FAULT=none")[0]["earlier_trials"] == 1


def test_detector_is_tuned_and_explained(tuner, face):
    Path("in").mkdir()
    face.save("in/a.png")
    assert "its values are" in tuner("tune", "detect", "in", "--config=rows=7", status=2).err
    assert "would replace" in tuner("explain", "--svg=in/a.png", "detect", "in", status=2).err
    Path("in/b.png").write_text("")
    done = tuner("tune", "detect", "in", "--trials=1", "--json", status=1)
    assert "b.png" in done.err
    [device] = [device for device in tuner.json("devices") if device["chosen"]]
    assert (device["stored_tunings"], device["tuned"]) == (1, True)
    [why] = tuner.json("explain", "detect", "in/a.png")
    assert (why["origin"], why["bound"]) == ("database", "compute")
    assert why["configuration"] == json.loads(done.out)["configuration"]
    DATABASE.write_text("This is no database at all.")
    assert "not a database" in tuner("tune", "detect", "in/a.png", "--budget=999", status=1).err


def test_standard_set_resumes(tuner):
    first = tuner.json("tune", "--budget=0.01", "--workers=1")
    assert [report["trials"] for report in first] == [1] * 5
    assert len(tuner.json("db", "list")) == 5
    rows = tuner("tune", "--budget=0.01").out.splitlines()[2:]
    assert [row.split()[-2:] for row in rows] == [["1", "1"]] * 5


def test_roofline_is_stored_and_its_chains_are_in_order(tuner):
    [roofline] = tuner.json("explain", "--svg=device.svg")
    assert [roofline] == tuner.json("explain")
    ceilings = [(c["roof"] == "compute", c["chain"], c["height"]) for c in roofline["ceilings"]]
    assert ceilings == sorted(ceilings)
    assert len({ceiling[:2] for ceiling in ceilings}) == 4
    assert all(0 < ceiling["share_of_roof"] <= 1 for ceiling in roofline["ceilings"])
    assert roofline["device"] in "".join(ElementTree.parse("device.svg").getroot().itertext())


def test_explanation_follows_the_declared_cost(tuner):
    cost = {
        "Bytes": "8 * N",
        "Operations": "N",
        "LocalBytes": "1e2 * N",
        "BankConflicts": "6400 / GROUP",
    }
    spec = specs.write(specs.make(groups=[16, 64], Cost=cost))
    [why] = tuner.json("explain", "kernel", spec, "--svg=k.svg")
    assert (why["origin"], why["intensity"], why["bound"]) == ("default", 0.125, "memory")
    assert "banks" in why["next_step"]
    assert why["next_setting"]["config"] == "GROUP=64"
    assert "% of the roof" in "".join(ElementTree.parse("k.svg").getroot().itertext())
    for output in ["scale.cl", "spec.json"]:
        assert "would replace" in tuner("explain", "kernel", spec, "--svg", output, status=2).err
    for output in ["scale.cl", DATABASE]:
        assert "would replace" in tuner("tune", "kernel", spec, "--results", output, status=2).err
    assert "regular file" in tuner("tune", "kernel", spec, "--results=/dev/null", status=1).err


def tuning(device, seconds=1.0, **others):
    key = {
        "device": device,
        "driver": "1",
        "operation": "detect",
        "problem": "",
        "kernel_version": 1,
    }
    return json.dumps({**key, "configuration": f"took={seconds}", "seconds": seconds, **others})


def test_database_round_trip(tuner):
    Path("in.jsonl").write_text(f"\ufeff{tuning('A & <b>')}\r\n\r\n[{tuning('Zed')}]")
    assert tuner.json("db", "import", "in.jsonl") == [{"read": 2, "imported": 2}]
    tuner("db", "export", "all.jsonl")
    assert tuner.json("db", "clear") == [{"removed": 3}]
    tuner("db", "import", "all.jsonl")
    assert tuner("db", "export").out == Path("all.jsonl").read_text()

    both = f"{tuning('A & <b>', 2.0)}\n{tuning('Zed', 0.5)}".encode()
    assert tuner.json("db", "import", "-", input=both) == [{"read": 2, "imported": 1}]
    assert [row["seconds"] for row in tuner.json("db", "list")] == [1, 0.5]
    tuner("db", "clear", "--device=zed")
    assert [row["device"] for row in tuner.json("db", "list")] == ["A & <b>"]
    assert "would replace" in tuner("db", "export", DATABASE, status=2).err


@pytest.mark.parametrize(
    ("line", "cause"),
    [(tuning("B", 0), '"seconds"'), (tuning("B", format=3), "newer"), ("{oops", "expected")],
)
def test_bad_import_changes_nothing(rafter, line, cause):
    Path("in.jsonl").write_text(f"{tuning('A')}\n\n{line}\n")
    message = rafter("db", "import", "in.jsonl", status=1).err
    assert "in.jsonl:3:" in message
    assert cause in message
    assert rafter.json("db", "list") == []
