"""Time and peak memory of whole processes, on generated input. See docs/performance.md."""
