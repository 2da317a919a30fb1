import pytest

from toolserving.engine.failures import KEPT_LINES, MAX_LENGTH, is_bad_luck, last_error, last_lines

CORE = "\x1b[1;36m(EngineCore_DP0 pid=71)\x1b[0;0m "
SERVER = "(APIServer pid=1) "


def crash(cause):
    return "\n".join(
        [
            f"{SERVER}WARNING 12-25 07:00:00 [utils.py:9] requests.exceptions.ConnectionError: retrying",
            "ImportError: an optional package is missing",
            f"{CORE}ERROR 12-25 07:00:01 [core.py:843] EngineCore failed to start.",
            f"{CORE}ERROR 12-25 07:00:01 [core.py:843] Traceback (most recent call last):",
            f"{CORE}ERROR 12-25 07:00:01 [core.py:843]     raise ValueError(message)",
            f"{CORE}ERROR 12-25 07:00:01 [core.py:843] {cause}",
            "[rank1]: RuntimeError: [gloo] Connection closed by peer [10.0.0.2]:5",
            f"{CORE}Exception: WorkerProc initialization failed. See stack trace for root cause.",
            f"{SERVER}Traceback (most recent call last):",
            f"{SERVER}RuntimeError: Engine core initialization failed. See root cause above. Failed core proc(s): {{}}",
            "Exception ignored in: <function Engine.__del__ at 0x7f>",
            "AttributeError: 'Engine' object has no attribute 'core'",
            "sys:1: DeprecationWarning: builtin type swigvarlink has no __module__ attribute",
        ]
    )


@pytest.mark.parametrize(
    "cause",
    [
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 502.00 MiB.",
        "ValueError: No available memory for the cache blocks. Try increasing `gpu_memory_utilization`.",
        "KeyError: 'invalid tool call parser: hermez (chose from { hermes })'",
        "AssertionError",
        "RuntimeError: CUDA error: an illegal memory access was encountered",
        "ValueError: max_tokens=401 does not suit tokenizer: hf",
    ],
)
def test_the_revisions_own_fault_is_found_beneath_the_noise(cause):
    assert last_error(crash(cause)) == cause
    assert not is_bad_luck(crash(cause))


@pytest.mark.parametrize(
    "cause",
    [
        "huggingface_hub.errors.HfHubHTTPError: Server error '503 Service Unavailable'",
        "OSError: You are trying to access a gated repo.",
        "httpx.ConnectError: [Errno -3] Temporary failure in name resolution",
        "httpx.ReadTimeout: The read operation timed out",
        "OSError: [Errno 28] No space left on device",
        "RuntimeError: The NVIDIA driver on your system is too old (found version 12040).",
        "RuntimeError: NCCL error: unhandled system error (run with NCCL_DEBUG=INFO for details)",
        "RuntimeError: CUDA error: uncorrectable ECC error encountered",
        "ValueError: Free memory on device (3.1/79.2 GiB) on startup is less than desired GPU memory utilization",
    ],
)
def test_trouble_with_the_hub_the_network_the_disk_or_the_node_is_bad_luck(cause):
    assert last_error(crash(cause)) == cause
    assert is_bad_luck(crash(cause))


def test_bad_luck_is_found_in_the_exception_that_caused_the_last():
    log = "httpx.ProxyError: 403\n\nThe above exception was the direct cause of the following exception:\n\nOSError: no"
    assert last_error(log) == "OSError: no"
    assert is_bad_luck(log)


def test_a_validation_error_gives_its_reason_without_its_input():
    log = (
        f"{SERVER}pydantic_core._pydantic_core.ValidationError: 1 validation error for ModelConfig\n"
        f"{SERVER}  Value error, max_model_len is too great [type=value_error, input_value=ArgsKwargs(hunter2)]\n"
        f"{SERVER}    For further information visit the manual\n"
    )
    assert last_error(log).endswith("for ModelConfig Value error, max_model_len is too great")


@pytest.mark.parametrize(
    "text",
    [
        "bad token hf_hunter2hunter2hunter2",
        "headers={'Authorization': 'Bearer hunter2hunter2'}",
        "https://me:hunter2@hub.example/x",
        "https://cdn.example/x?X-Amz-Signature=hunter2&b=1",
        "Max retries exceeded with url: /x?Signature=hunter2",
        "args: {'api_key': ['hunter2'], 'port': 1}",
        "HF_TOKEN=hunter2",
        "unrecognized arguments: --apikey hunter2",
    ],
)
def test_secrets_are_masked(text):
    error = last_error(f"ValueError: {text}")
    assert "***" in error
    assert "hunter2" not in error + last_lines(f"INFO 12-25 07:00:00 {text}")


def test_the_line_is_short_plain_text():
    error = last_error("ValueError: \x07\x1b]0;title " + "x" * 100_000)
    assert len(error) == MAX_LENGTH
    assert error.isprintable()


def test_without_an_exception_the_last_error_or_line_stands_in():
    assert last_error("ERROR 12-25 07:00:01 [a.py:1] Worker hung\nINFO 12-25 07:00:02 [a.py:2] Bye") == "Worker hung"
    assert last_error("exec /usr/bin/vllm: exec format error\n\n") == "exec /usr/bin/vllm: exec format error"
    assert last_error("") == ""
    assert not is_bad_luck("")


@pytest.mark.parametrize(
    "text",
    [
        "failed to create containerd task: nvidia-container-cli: requirement error: unsatisfied condition: cuda>=13.0",
        "failed to create containerd task: nvml error: driver/library version mismatch: unknown",
        "RuntimeError: NCCL error: remote process exited or there was a network error",
        "RuntimeError: Did not receive response from front-end process within 5 minutes",
    ],
)
def test_a_fault_of_the_node_or_of_another_pod_is_bad_luck(text):
    assert is_bad_luck(text)


@pytest.mark.parametrize(
    "aftermath",
    [
        "RuntimeError: Frontend process failed during engine core initialization. See root cause above.",
        "RuntimeError: NCCL error: remote process exited or there was a network error",
    ],
)
def test_what_a_crash_does_to_other_processes_neither_hides_nor_excuses_it(aftermath):
    log = f"ValueError: No available memory for the cache blocks.\n{aftermath}"

    assert (last_error(log), is_bad_luck(log)) == ("ValueError: No available memory for the cache blocks.", False)


def test_a_cause_that_does_not_lead_to_its_fix_gets_advice():
    cause = "PermissionError: [Errno 13] Permission denied: '/usr/lib/flashinfer_cubin/cubins/flashinfer'"

    assert last_error(crash(cause)).endswith(f"use vLLM 0.28 or later. {cause}")


def test_the_last_lines_are_few_short_and_plain_and_keep_their_indentation():
    kept = last_lines("old\n" * 1000 + "x" * 100_000 + "\n\x1b[1m  raise\x07 it\n").splitlines()

    assert (len(kept), len(kept[-2]), kept[-1]) == (KEPT_LINES, MAX_LENGTH, "  raise  it")
