"""The policy audit in words, for the terminal, the pages and the emails alike."""

from typing import NamedTuple


class Wording(NamedTuple):
    what: str
    first_check: str


FINDINGS = {
    "sent_above_stop": Wording(
        "requests sent above the hard stop",
        "Check that every request is counted whole, and stopped, before it is sent.",
    ),
    "no_headroom": Wording(
        "requests that left no room for the output",
        "Check that the application keeps the output reserve free, or lower its hard stop.",
    ),
    "continued_after_failure": Wording(
        "requests sent after a failed count, compaction or anchor",
        "Find why that step fails, and make the application stop or take its approved fallback.",
    ),
    "unapproved_model": Wording(
        "requests to a model that the policy was not approved for",
        "Check the model's window and counter, then give it a policy, or an alias if only its name differs.",
    ),
    "state_carried_twice": Wording(
        "input growing as if state were carried twice",
        "Look for history that is sent again although the provider keeps it, or that is appended twice.",
    ),
    "not_compacted": Wording(
        "requests over the threshold and not compacted", "Check that the application uses the policy's threshold."
    ),
    "compacted_early": Wording(
        "compactions under the threshold", "Look for a second trigger, such as a count of messages."
    ),
    "compacted_twice": Wording("more than one compaction in a turn", "Look for a retry that summarises again."),
    "input_did_not_fall": Wording(
        "input that did not fall after a compaction", "Check that the summary replaces the history that it covers."
    ),
}
CONTRACT_FACTS = ("context_window_tokens", "max_output_tokens", "counter", "state")
