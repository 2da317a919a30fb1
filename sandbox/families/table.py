"""For each preset: a model that it matches, and how that model's tokenizer, template and replies are made."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from sandbox.families import markups
from sandbox.families.markups import MINIMAX, Markup

Vocabulary = Literal["qwen2", "qwen35", "llama-bpe", "harmony", "tekken", "starcoder"]
STAND_IN: Vocabulary = "starcoder"


@dataclass(frozen=True)
class Tokenizer:
    vocabulary: Vocabulary
    special: tuple[str, ...]
    """Tokens that vLLM leaves out of the text, unless a parser asks for them."""
    added: tuple[str, ...] = ()
    """Markup that is one token, and always shown."""
    version: str = "v13"
    """Of Mistral's tokenizer, which also renders the prompt."""


@dataclass(frozen=True)
class Family:
    model: str
    tokenizer: Tokenizer
    template: str | None
    """A file of `sources`. None where vLLM renders the prompt with code, or the preset names the template."""
    markups: tuple[Markup, ...]
    """The family's own way to write calls, then others that a grammar may force on it."""
    ends: tuple[str, str]
    """The token that ends a reply in words, and the one that ends a reply with calls."""
    thoughts: tuple[str, str] | None = None
    """What opens and what closes the model's reasoning."""
    words: str = "{}"
    """What surrounds a reply in words."""
    preamble: tuple[str, str] = ("{}", "")
    """What comes before calls: with words, and without."""
    opens_thoughts: bool = False
    """It reasons even where the template has not opened the reasoning for it."""
    template_end: str = ""
    model_type: str | None = None
    """Given where vLLM's server treats that type of model in a way of its own."""
    args: tuple[str, ...] = ()
    stand_in: str | None = None
    """What is not the family's own, the vocabulary aside."""

    @property
    def stand_ins(self) -> list[str]:
        vocabulary = "vocabulary" if self.tokenizer.vocabulary == STAND_IN else None
        return [part for part in (vocabulary, self.stand_in) if part]


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_THINK = ("<think>", "</think>")
_TOOL_TAGS = _tokens("<tool_call> </tool_call> <tool_response> </tool_response>")

_KIMI_K2 = Family(
    "moonshotai/Kimi-K2-Instruct",
    Tokenizer(
        STAND_IN,
        _tokens("<|im_end|> <|im_user|> <|im_assistant|> <|im_system|> <|im_middle|>"),
        _THINK
        + _tokens("<|tool_calls_section_begin|> <|tool_calls_section_end|>")
        + _tokens("<|tool_call_begin|> <|tool_call_argument_begin|> <|tool_call_end|>"),
    ),
    "moonshotai-Kimi-K2.jinja",
    (markups.kimi_k2,),
    ("<|im_end|>", "<|im_end|>"),
    model_type="kimi_k2",
)
_DEEPSEEK = Family(
    "deepseek-ai/DeepSeek-V3-0324",
    Tokenizer(
        STAND_IN,
        _tokens("<｜end▁of▁sentence｜> <｜begin▁of▁sentence｜>"),
        _THINK
        + _tokens("<｜User｜> <｜Assistant｜> ｜DSML｜ <｜tool▁sep｜>")
        + tuple(f"<｜tool▁{part}▁{edge}｜>" for part in ("calls", "call", "output") for edge in ("begin", "end")),
    ),
    None,
    (markups.deepseek_v3,),
    ("<｜end▁of▁sentence｜>", "<｜end▁of▁sentence｜>"),
)
_QWEN = Family(
    "Qwen/Qwen2.5-7B-Instruct",
    Tokenizer("qwen2", _tokens("<|im_end|> <|im_start|> <|endoftext|>"), _THINK + _TOOL_TAGS),
    "Qwen-Qwen2.5-7B-Instruct.jinja",
    (markups.hermes,),
    ("<|im_end|>", "<|im_end|>"),
)
_QWEN_THOUGHTS = ("<think>\n", "\n</think>\n\n")
_QWEN_XML = (partial(markups.qwen_xml, pythonic=True), markups.qwen_xml)
_QWEN_35 = replace(
    _QWEN,
    model="Qwen/Qwen3.5-4B",
    tokenizer=replace(_QWEN.tokenizer, vocabulary="qwen35"),
    template="Qwen3.5-4B.jinja",
    markups=_QWEN_XML,
    thoughts=_QWEN_THOUGHTS,
)
_GLM = Family(
    "zai-org/GLM-4.7",
    Tokenizer(
        STAND_IN,
        _tokens("<|endoftext|> [gMASK] <sop> <|system|> <|user|> <|assistant|> <|observation|>"),
        _THINK + _TOOL_TAGS + _tokens("<arg_key> </arg_key> <arg_value> </arg_value>"),
    ),
    "GLM-4.7-Flash.jinja",
    (markups.glm,),
    ("<|user|>", "<|observation|>"),
    _THINK,
)
_LLAMA_3 = Family(
    "meta-llama/Llama-3.1-8B-Instruct",
    Tokenizer(
        "llama-bpe",
        _tokens("<|eot_id|> <|begin_of_text|> <|start_header_id|> <|end_header_id|> <|eom_id|> <|python_tag|>"),
    ),
    "meta-llama-Llama-3.1-8B-Instruct.jinja",
    (markups.llama_json, markups.json_list),
    ("<|eot_id|>", "<|eot_id|>"),
)
_MISTRAL = Family(
    "mistralai/Ministral-3-14B-Instruct-2512",
    Tokenizer(
        "tekken",
        _tokens("<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS]")
        + _tokens("[TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX]")
        + _tokens("[SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT] [ARGS] [CALL_ID]"),
    ),
    None,
    (markups.mistral,),
    ("</s>", "</s>"),
    stand_in="list of control tokens",
)
_MINIMAX_SPECIAL = _tokens("[e~[ ]~!b[ ]~b]")

FAMILIES = {
    "kimi-k3": Family(
        "moonshotai/Kimi-K3",
        Tokenizer(STAND_IN, _tokens("<|end_of_msg|> <|open|> <|close|> <|sep|>")),
        "Kimi-K3.jinja",
        (markups.kimi_k3,),
        ("<|end_of_msg|>", "<|end_of_msg|>"),
        ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
        "<|open|>response<|sep|>{}<|close|>response<|sep|><|close|>message<|sep|>",
        ("<|open|>response<|sep|>{}<|close|>response<|sep|>", "<|open|>response<|sep|><|close|>response<|sep|>"),
        model_type="kimi_k2",
        stand_in="template",
    ),
    "kimi-k2-thinking": replace(
        _KIMI_K2,
        model="moonshotai/Kimi-K2.6",
        template_end="{% if add_generation_prompt %}<think>"
        "{{ '</think>' if false in (thinking, enable_thinking) }}{% endif %}",
        thoughts=_THINK,
        stand_in="template",
    ),
    "kimi-k2": _KIMI_K2,
    "deepseek-v4.1": replace(
        _DEEPSEEK,
        model="deepseek-ai/DeepSeek-V4.1-Flash",
        markups=(partial(markups.dsml, section="calls", mark="｜DSML｜ "),),
        thoughts=_THINK,
    ),
    "deepseek-v4": replace(
        _DEEPSEEK,
        model="deepseek-ai/DeepSeek-V4-Flash",
        markups=(partial(markups.dsml, section="tool_calls"),),
        thoughts=_THINK,
    ),
    "deepseek-v3.2": replace(
        _DEEPSEEK,
        model="deepseek-ai/DeepSeek-V3.2",
        markups=(partial(markups.dsml, section="function_calls"),),
        thoughts=_THINK,
    ),
    "deepseek-v3.1": replace(
        _DEEPSEEK,
        model="deepseek-ai/DeepSeek-V3.1",
        template="deepseek-ai-DeepSeek-V3.1.jinja",
        markups=(markups.deepseek_v31,),
        thoughts=_THINK,
    ),
    "deepseek-v3": _DEEPSEEK,
    "deepseek-r1": replace(
        _DEEPSEEK, model="deepseek-ai/DeepSeek-R1-0528", thoughts=("<think>\n", "\n</think>\n"), opens_thoughts=True
    ),
    "qwen3.5-small": replace(_QWEN_35, model="Qwen/Qwen3.5-2B", template="qwen35.jinja"),
    "qwen3.5": _QWEN_35,
    "qwen3-coder": replace(
        _QWEN, model="Qwen/Qwen3-Coder-30B-A3B-Instruct", template="Qwen3-Coder.jinja", markups=_QWEN_XML
    ),
    "qwen3-instruct": replace(_QWEN, model="Qwen/Qwen3-4B-Instruct-2507", stand_in="template"),
    "qwen3": replace(
        _QWEN, model="Qwen/Qwen3-8B", template="qwen3.jinja", opens_thoughts=True, thoughts=_QWEN_THOUGHTS
    ),
    "qwq": replace(
        _QWEN,
        model="Qwen/QwQ-32B",
        template="Qwen-QwQ-32B.jinja",
        thoughts=_QWEN_THOUGHTS,
        # This copy of the template has a switch that the model's own lacks, and it is off.
        args=('--default-chat-template-kwargs={"enable_thinking": true}',),
    ),
    "qwen2.5": _QWEN,
    "glm-5.3": replace(_GLM, model="zai-org/GLM-5.3", template="glm_5_3.jinja"),
    "glm-4.7": _GLM,
    "glm-4.5": replace(
        _GLM,
        model="zai-org/GLM-4.6",
        template="GLM-4.6.jinja",
        markups=(partial(markups.glm, gap="\n"), markups.glm),
        thoughts=("\n<think>", "</think>"),
        opens_thoughts=True,
    ),
    "gpt-oss": Family(
        "openai/gpt-oss-20b",
        Tokenizer("harmony", _tokens("<|return|> <|startoftext|>")),
        "openai-gpt-oss-120b.jinja",
        (markups.harmony,),
        ("<|return|>", "<|call|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant"),
        "<|channel|>final<|message|>{}",
        ("<|channel|>commentary<|message|>{}<|end|><|start|>assistant", ""),
        opens_thoughts=True,
        model_type="gpt_oss",
    ),
    "llama-4": Family(
        "meta-llama/Llama-4-Scout-17B-16E-Instruct",
        Tokenizer(STAND_IN, _tokens("<|eot|> <|begin_of_text|> <|header_start|> <|header_end|> <|eom|>")),
        None,
        (markups.pythonic, markups.json_list, markups.json_arguments),
        ("<|eot|>", "<|eot|>"),
    ),
    "llama-3": _LLAMA_3,
    "llama-3.3": replace(
        _LLAMA_3,
        model="meta-llama/Llama-3.3-70B-Instruct",
        template="meta-llama-Llama-3.3-70B-Instruct.jinja",
        markups=(partial(markups.llama_json, typed=True), *_LLAMA_3.markups),
    ),
    "mistral-reasoning": replace(
        _MISTRAL,
        model="mistralai/Ministral-3-14B-Reasoning-2512",
        tokenizer=Tokenizer("tekken", (*_MISTRAL.tokenizer.special, "[THINK]", "[/THINK]")),
        thoughts=("[THINK]", "[/THINK]"),
        opens_thoughts=True,
    ),
    "mistral": _MISTRAL,
    "mistral-older": replace(
        _MISTRAL,
        model="mistralai/Mistral-Nemo-Instruct-2407",
        tokenizer=Tokenizer("tekken", _MISTRAL.tokenizer.special[:17], version="v3"),
        markups=(markups.mistral_list, partial(markups.mistral_list, opening="")),
        stand_in=None,
    ),
    "minimax-m3": Family(
        "MiniMaxAI/MiniMax-M3",
        Tokenizer(STAND_IN, _MINIMAX_SPECIAL, ("<mm:think>", "</mm:think>", MINIMAX, "<tool_call>", "</tool_call>")),
        "MiniMax-M3.jinja",
        (markups.minimax_m3, markups.json_list, markups.json_arguments),
        ("[e~[", "[e~["),
        ("<mm:think>", "</mm:think>"),
        opens_thoughts=True,
    ),
    "minimax-m2": Family(
        "MiniMaxAI/MiniMax-M2",
        Tokenizer(STAND_IN, _MINIMAX_SPECIAL, (*_THINK, "<minimax:tool_call>", "</minimax:tool_call>")),
        "MiniMax-M2.jinja",
        (markups.minimax_m2,),
        ("[e~[", "[e~["),
        _QWEN_THOUGHTS,
    ),
}
