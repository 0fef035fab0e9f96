"""An installed Rafter, as other programs link it."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/detect_stream.c"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", os.environ["RAFTER_BUILD"], "--prefix", folder)
    return folder


def expect_a_face_in_each_frame(program, face, **options):
    found = run(program, *face.size, input=face.convert("L").tobytes() * 5, **options)
    assert [line.split(":")[0] for line in found.splitlines()] == [f"frame {i}" for i in range(5)]


@pytest.mark.usefixtures("rafter")
def test_find_package(prefix, face):
    run("cmake", "-S", ROOT / "examples", "-B", "b", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "b")
    expect_a_face_in_each_frame("b/detect_stream", face)
    assert "99 squared is 9801" in run("b/tune_kernel")


@pytest.mark.usefixtures("rafter")
@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(prefix, face, static):
    [package] = prefix.rglob("rafter.pc")
    environment = {**os.environ, "PKG_CONFIG_PATH": str(package.parent)}
    flags = run(
        "pkg-config", "--cflags", "--libs", *["--static"] * static, "rafter", env=environment
    )
    if static:
        flags = flags.replace("-lrafter", "-l:librafter.a")
    else:
        environment["LD_LIBRARY_PATH"] = str(package.parents[1])
    run("gcc", "-std=c23", EXAMPLE, "-o", "example", *flags.split())
    expect_a_face_in_each_frame("./example", face, env=environment)
    if static:
        run("gcc", "-std=c23", ROOT / "examples/tune_kernel.c", "-o", "tuner", *flags.split())
        assert "after 4 trials" in run("./tuner")


@pytest.mark.parametrize(("library", "table"), [("librafter.so", "-D"), ("librafter.a", "-g")])
def test_only_the_public_api_is_exported(prefix, library, table):
    headers = "".join(path.read_text() for path in (prefix / "include/rafter").iterdir())
    declared = set(re.findall(r"^RAFTER_API [^(]*?(\w+)\(", headers, re.MULTILINE))
    [path] = prefix.rglob(library)
    assert (
        set(re.findall(r"^\w+ \w (\S+)$", run("nm", table, "--defined-only", path), re.MULTILINE))
        == declared
    )


@pytest.mark.parametrize("language", [["-xc++"], ["-xc", "-std=c11"]])
def test_headers_serve_cpp_and_older_c(prefix, language):
    source = b"#include <rafter/rafter.h>\nint main(void) { return !rafter_version(); }"
    options = ["-Wall", "-Wpedantic", "-Werror", *language, f"-I{prefix}/include"]
    assembly = run("gcc", *options, "-S", "-o-", "-", input=source)
    assert re.search(r"\brafter_version\b", assembly)
