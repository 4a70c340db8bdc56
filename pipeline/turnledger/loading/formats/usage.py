"""The parts of each provider's usage block that its decoder in sql/loading reads."""

from turnledger.loading.formats.base import text

_PASS = text("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens") | {
    "cache_creation": text("ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
}
_SERVED = text("service_tier", "speed", "inference_geo") | {"server_tool_use": text("web_search_requests")}
ANTHROPIC_USAGE = {
    **_PASS,
    **_SERVED,
    "iterations": [text("type", "model") | _PASS],
    "output_tokens_details": text("thinking_tokens"),
}
OPENAI_USAGE = {
    **text("prompt_tokens", "completion_tokens", "input_tokens", "output_tokens", "total_tokens"),
    **text("cache_read_input_tokens", "cache_creation_input_tokens", "prompt_cache_hit_tokens"),
    **_SERVED,
    "prompt_tokens_details": {
        **text("cached_tokens", "cache_write_tokens", "cache_creation_tokens", "audio_tokens"),
        "cache_creation_token_details": text(*(f"ephemeral_{ttl}_input_tokens" for ttl in ("5m", "30m", "1h", "12h"))),
    },
    "input_tokens_details": {
        **text("cached_tokens", "cache_write_tokens"),
        "cache_write_tokens_details": text("ttl_30m_tokens", "ttl_12h_tokens"),
    },
    "completion_tokens_details": text("reasoning_tokens", "audio_tokens"),
    "output_tokens_details": text("reasoning_tokens"),
}
BEDROCK_USAGE = {
    **text("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"),
    **text("cacheReadInputTokenCount", "cacheWriteInputTokenCount"),
    "cacheDetails": [text("ttl", "inputTokens")],
}
INTERACTION_USAGE = text(*(f"total_{kind}_tokens" for kind in ("input", "cached", "output", "thought", "tool_use")))
