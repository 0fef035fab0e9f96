"""The conjugate-gradient example, as its user runs it."""

import re
import subprocess
from pathlib import Path


def solve(rafter, *arguments):
    example = rafter.path.parent / "examples/conjugate_gradient"
    return subprocess.run([example, *arguments], capture_output=True, text=True)


def iterations_and_residual(done):
    assert done.returncode == 0, done.stderr
    found = re.search(r"(\d+) iterations .* = (\S+)", done.stdout)
    return int(found[1]), float(found[2])


def write_matrix(size, *entries):
    banner = "%%MatrixMarket matrix coordinate real general"
    Path("A.mtx").write_text("\n".join([banner, f"{size} {len(entries)}", *entries, ""]))
    return "A.mtx"


def test_poisson_converges(rafter):
    iterations, residual = iterations_and_residual(solve(rafter, "20"))
    assert 30 <= iterations <= 60
    assert residual < 1e-8


def test_iterations_after_an_exact_solution_leave_it_alone(rafter):
    done = solve(rafter, write_matrix("2 2", "1 1 4", "2 2 4"))
    assert iterations_and_residual(done) == (10, 0)


def test_bad_input_is_named(rafter):
    for argument, status, words in [
        ("0", 2, "usage"),
        ("missing.mtx", 1, "missing.mtx"),
        (write_matrix("1 2", "1 1 4"), 1, "not square"),
    ]:
        done = solve(rafter, argument)
        assert done.returncode == status
        assert words in done.stderr
    done = solve(rafter, write_matrix("2 2", "1 1 nan", "2 2 4"))
    assert done.returncode == 1
    assert "no convergence" in done.stderr
