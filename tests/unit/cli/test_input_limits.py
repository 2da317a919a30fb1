"""Small files that stand for gigabytes, given to each kind of reader in a process that may take 1 GiB."""

import gzip
import io
import json
import subprocess
import sys
import tarfile

import pytest

from toolserving.bench.cases.files import read_stream
from toolserving.bench.errors import InputError
from toolserving.bench.limits import MIB
from toolserving.yaml_bounds import Bounds, TooLarge, check_bounds

CAPPED = """
import resource
from toolserving.cli import main
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
main()
"""


def packed(start, repeated, mib, end=""):
    """Gzip members may follow one another, so this takes no time to make."""
    block = gzip.compress((repeated * (MIB // len(repeated))).encode())
    return gzip.compress(start.encode()) + block * mib + gzip.compress(end.encode())


def tenfold(first, form="[{}]", levels=9):
    rows = (f"a{n + 1}: &a{n + 1} " + form.format(", ".join([f"*a{n}"] * 10)) for n in range(levels))
    return "\n".join([f"a0: &a0 {first}", *rows]).encode()


def deployment_with_config(settings):
    container = {"name": "vllm", "image": "vllm/vllm-openai:v0.31.0", "args": ["m", "--config", "/c/vllm.yaml"]}
    container["volumeMounts"] = [{"name": "c", "mountPath": "/c"}]
    pod = {"containers": [container], "volumes": [{"name": "c", "configMap": {"name": "c"}}]}
    objects = [
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"vllm.yaml": settings.decode()}},
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "m"}, "spec": {"template": {"spec": pod}}},
    ]
    return json.dumps(objects).encode()


MERGES = tenfold("{k: v}", "{{<<: [{}]}}")
RUNS = {
    "an array with one emoji": ("suite check", lambda: packed('["🦉', "a", 400, '"]'), "over 256 MiB"),
    "a result with one emoji": ("report", lambda: packed('{"a": "🦉', "a", 400, '"}'), "limit of 256 MiB"),
    "a line of empty objects": ("lint", lambda: packed('{"tools": [', "{},", 30, "{}]}"), "more keys and values"),
    "aliases in a suite": ("suite check", lambda: tenfold("[x]", levels=7), "once aliases are expanded"),
    "aliases of a long text": ("render", lambda: tenfold("x" * 50_000, levels=5), "once aliases are expanded"),
    "merges in a kubeconfig": ("status --kubeconfig", lambda: MERGES, "is not a kubeconfig"),
    "merges in vLLM's --config": ("import", lambda: deployment_with_config(MERGES), "--config file cannot be read"),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_command_refuses_it_in_bounded_memory(name, tmp_path):
    words, content, cause = RUNS[name]
    (tmp_path / "input").write_bytes(content())

    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *words.split(), tmp_path / "input"], capture_output=True, text=True, check=False
    )

    assert cause in done.stderr
    assert done.returncode and "Traceback" not in done.stderr


def long_name_in_a_tar():
    header = tarfile.TarInfo("name")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 2000 * MIB
    return gzip.compress(header.tobuf(tarfile.GNU_FORMAT)) + packed("", "a", 2000)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (long_name_in_a_tar, "a header is over 1 MiB"),
        (lambda: packed("{}\n", "\n", 400), "more blank lines than"),
        (lambda: packed('[{},\n"', "a", 161, '"]'), "input:2: what starts here is longer than the limit of 160 MiB"),
        (lambda: packed('["🦉', "a", 97, '"]'), "input:1: longer than the limit of 96 MiB for text that is not all"),
        (lambda: packed('["\\u4e2d', "a", 97, '"]'), "input:1: longer than the limit of 96 MiB"),
        (lambda: packed("- a\n- ", "a", 65), "an item at or after this line is longer than the limit of 64 MiB"),
    ],
    ids=["a tar's header", "blank lines", "an item in JSON", "with an emoji", "with an escape", "an item in YAML"],
)
def test_each_part_of_a_file_has_its_limit(content, cause):
    with pytest.raises(InputError, match=cause):
        list(read_stream(io.BytesIO(content()), "input"))


@pytest.mark.parametrize(
    ("start", "mib", "end", "results"),
    [('[{"a": "', 33, '"}]', False), ('- a: "', 33, '"', False), ('{"a": "', 129, '"}', True)],
    ids=["an item in JSON", "an item in YAML", "a result"],
)
def test_a_large_image_that_the_first_release_read_is_still_read(start, mib, end, results):
    [document] = read_stream(io.BytesIO(packed(start, "a", mib, end)), "input", results=results)
    assert len(document.value["a"]) == mib * MIB


def test_commas_in_a_text_are_not_counted_as_values():
    text = '\\",' * 1_100_000
    assert len(list(read_stream(io.BytesIO(f'{{"a": "{text}"}}'.encode()), "input"))) == 1


def test_items_may_share_an_anchor_until_the_whole_file_is_too_large():
    bounds = Bounds(item_values=20, item_size=MIB, file_size=MIB, written_values=100)
    first = b"- &tools [a, b, c, %b]\n" % (b"d" * 20_000)

    check_bounds(first + b"- *tools\n" * 40, bounds)
    with pytest.raises(TooLarge, match="the file is over 1 MiB"):
        check_bounds(first + b"- *tools\n" * 60, bounds)
    with pytest.raises(TooLarge, match="over 100 values in one YAML file"):
        check_bounds(b"- a\n" * 101, bounds)
