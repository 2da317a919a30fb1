"""The CPU plugin, held to `transformers`, whose own Granite reads the same files."""

import json
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from sandbox.vllm import environment, server

# These two run in vLLM's own environment, which has torch.
REFERENCE = """
import json, sys, torch
from transformers import AutoModelForCausalLM, AutoTokenizer

torch.set_num_threads(1)
torch.set_grad_enabled(False)
reference = AutoModelForCausalLM.from_pretrained(sys.argv[1], revision=sys.argv[2], dtype=torch.float32)
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1], revision=sys.argv[2])

def prompt(request):
    return tokenizer.apply_chat_template(request["messages"], request["tools"], add_generation_prompt=True).input_ids

def logits(tokens, last=1):
    return reference(torch.tensor([tokens]), use_cache=False, logits_to_keep=last).logits[0]
"""

LOGITS = """
from vllm.platforms import current_platform
from vllm_on_cpu.attention import Chunk
from vllm_on_cpu.granite import Granite

one, other = map(prompt, json.load(sys.stdin))
wanted, gaps = torch.cat([logits(one), logits(other)]), {}
assert one[:128] == other[:128]
mine, theirs = [*range(20, 4, -1)], [*range(20, 12, -1), *range(21, 29)]  # the first 8 blocks are shared
for dtype in current_platform.supported_dtypes:
    model = Granite(reference.config, reference.state_dict(), dtype)
    cache = model.cache(32, 16)
    model.read([Chunk(one[:50], 0, mine)], cache)
    model.read([Chunk(other[128:-1], 128, theirs), Chunk(one[50:-1], 50, mine)], cache)
    steps = [Chunk(p[-1:], len(p) - 1, blocks[: (len(p) + 15) // 16]) for p, blocks in [(one, mine), (other, theirs)]]
    together, apart = model.read(steps, cache), torch.cat([model.read([step], cache) for step in steps])
    gaps[str(dtype)] = float((torch.stack([together, apart]) - wanted).abs().max())
reference = AutoModelForCausalLM.from_pretrained(sys.argv[1], revision=sys.argv[2], dtype=torch.bfloat16)
gaps["its own bfloat16"] = float((torch.cat([logits(one), logits(other)]) - wanted).abs().max())
print(json.dumps(gaps))
"""

TOKENS = """
found = []
for request, written in json.load(sys.stdin):
    rows = logits(prompt(request) + written[:-1], last=len(written))
    regret = rows.max(-1).values - rows[range(len(written)), written]
    found.append({"prompt": prompt(request), "regret": float(regret.max())})
print(json.dumps(found))
"""

PARAMETERS = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = [{"type": "function", "function": {"name": "get_weather", "description": "Now.", "parameters": PARAMETERS}}]
# Tokenizer classes disagree on digits, runs of spaces and other scripts.
QUESTIONS = ["Is it over 1234.5 K in  Zürich? I'LL wait.", "東京の天気は?"]


def request(question, **more):
    return {"messages": [{"role": "user", "content": question}], "tools": TOOLS, "temperature": 0, **more}


def reference(script, given):
    environment.download_model()
    python = environment.program().with_name("python")
    command = [python, "-c", REFERENCE + script, environment.MODEL, environment.MODEL_REVISION]
    run = subprocess.run(command, env=environment.ENV, input=json.dumps(given), stdout=subprocess.PIPE, text=True)
    run.check_returncode()
    return json.loads(run.stdout.splitlines()[-1])


def ask(url, *bodies):
    def one(body):
        sent = json.dumps({"model": environment.MODEL, "return_token_ids": True, **body}).encode()
        post = urllib.request.Request(f"{url}/chat/completions", sent, {"Content-Type": "application/json"})
        with urllib.request.urlopen(post, timeout=600) as answer:
            return json.load(answer)

    with ThreadPoolExecutor(len(bodies)) as pool:
        return list(pool.map(one, bodies))


def written(answer):
    return answer["choices"][0]["token_ids"]


def test_chunks_that_share_blocks_give_the_logits_that_transformers_gives():
    gaps = reference(LOGITS, [request(question) for question in QUESTIONS])

    assert gaps["torch.float32"] < 0.01
    assert gaps.get("torch.bfloat16", 0) < 2 * gaps["its own bfloat16"]  # only where the CPU has it


@pytest.mark.parametrize("version", ["0.28.0", "0.31.0", "0.35.0"])
def test_the_server_reads_and_writes_the_tokens_that_transformers_does_though_preempted(version):
    requests = [request(question, max_tokens=60, ignore_eos=True) for question in QUESTIONS]
    # Room for either answer, but not for both.
    args = ["--block-size=16", "--num-gpu-blocks-override=18", "--max-model-len=272", "--enable-prompt-tokens-details"]

    with server.start(version, "auto", args) as engine:
        answers = ask(engine.base_url, *requests)
        (again,) = ask(engine.base_url, request("And in Lima?", max_tokens=1))
        with urllib.request.urlopen(f"{engine.address}/metrics") as metrics:
            (preemptions,) = (line.split()[-1] for line in metrics if line.startswith(b"vllm:num_preemptions_total"))

    found = reference(TOKENS, list(zip(requests, map(written, answers), strict=True)))
    assert [answer["prompt_token_ids"] for answer in answers] == [each["prompt"] for each in found]
    assert max(each["regret"] for each in found) < 0.5, "each token is the likeliest, or all but tied with it"
    assert float(preemptions) > 0
    assert again["usage"]["prompt_tokens_details"]["cached_tokens"] >= 128


def test_a_long_prompt_is_answered_and_a_seed_repeats_a_sample():
    long = request("It is a nice day. " * 350 + "What is the weather in Lima?", max_tokens=40)
    samples = [request("Write a poem.", tools=None, temperature=1, seed=seed, max_tokens=12) for seed in (1, 1, 2)]

    with server.serve() as url:
        (answer,) = ask(url, long)
        first, same, other = (written(*ask(url, sample)) for sample in samples)

    assert answer["usage"]["prompt_tokens"] > 2048
    assert json.loads(answer["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"]) == {"city": "Lima"}
    assert first == same != other
