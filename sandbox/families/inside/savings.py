"""Spares vLLM work that a script has no use for. None of it changes a reply."""

import copy
import functools
import importlib
from collections.abc import Collection
from typing import Any

import tokenizers
import xgrammar


def share_vocabularies() -> None:
    """vLLM copies its tokenizer for each thread, by way of JSON. The copies can share the vocabulary."""

    def copy_of(original: Any, memo: Any) -> Any:
        twin = tokenizers.Tokenizer(original.model)
        for part in ("normalizer", "pre_tokenizer", "post_processor", "decoder"):
            setattr(twin, part, getattr(original, part))
        twin.add_tokens([token for _, token in sorted(original.get_added_tokens_decoder().items())])
        return twin

    copy._deepcopy_dispatch[tokenizers.Tokenizer] = copy_of  # type: ignore[attr-defined]


def keep_patterns() -> None:
    """vLLM 0.31 compiles a pattern for each special token on each request. Mistral has twice what the cache holds."""
    importlib.import_module("regex._main")._MAXCACHE = 10_000  # type: ignore[attr-defined]


def skip_masks(named: Collection[int]) -> None:
    """Nearly all of compiling a grammar goes into sorting the whole vocabulary for each of its states.

    A script needs no mask, only to know whether its next token is allowed, and an ordinary token is allowed exactly
    when its bytes are. So the compiler is shown only the added tokens, which a grammar can name, and the others are
    given to the matcher as bytes.
    """
    compiler, matcher = xgrammar.GrammarCompiler, xgrammar.GrammarMatcher
    spelled: dict[int, bytes] = {}

    def compile_for(info: Any, **options: Any) -> Any:
        vocabulary = info.decoded_vocab
        spelled.update((token, text) for token, text in enumerate(vocabulary) if token not in named)
        kept = [b"" if token in spelled else text for token, text in enumerate(vocabulary)]
        few = xgrammar.TokenizerInfo(kept, vocab_size=info.vocab_size, stop_token_ids=info.stop_token_ids)
        return compiler(few, **options | {"max_threads": 1})

    class Matcher(matcher):  # type: ignore[misc, valid-type]
        def accept_token(self, token: int) -> Any:
            return self.accept_string(spelled[token]) if token in spelled else super().accept_token(token)

    xgrammar.GrammarCompiler, xgrammar.GrammarMatcher = compile_for, Matcher
    # The server parses each request's grammar once more, only to see that it can.
    xgrammar.Grammar.from_structural_tag = functools.cache(xgrammar.Grammar.from_structural_tag)
