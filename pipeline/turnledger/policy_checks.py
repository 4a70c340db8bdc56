"""What `doctor` says about the policies."""

from collections.abc import Iterator

from turnledger.guard.policy import SETTINGS_FILE, ModelFacts, PolicyBook
from turnledger.policy_words import CONTRACT_FACTS
from turnledger.reporting.wording import listed
from turnledger.results import Check
from turnledger.settings import Settings


def missing_contract_facts(settings: Settings) -> Iterator[Check]:
    """For each model that the settings name."""
    book = PolicyBook(settings.policies, settings.models, settings.aliases)
    names = [policy.model for policy in settings.policies] + [facts.model for facts in settings.models]
    for model in dict.fromkeys(filter(None, names)):
        stated = vars(book.facts(model) or ModelFacts(model=model))
        windows = [policy.context_window_tokens for policy in settings.policies if policy.model == model]
        known = stated | {"context_window_tokens": next(filter(None, windows), stated["context_window_tokens"])}
        if missing := [fact for fact in CONTRACT_FACTS if known[fact] is None]:
            fix = f"Record them from its contract, under [[models]] in {SETTINGS_FILE}."
            yield Check("model facts", "warning", f"{model} lacks {listed(missing)}.", fix)
