"""An incident's notice, or a digest of several, as a story."""

import shlex
from collections import Counter
from pathlib import Path

from turnledger import incidents
from turnledger.formatting import counted
from turnledger.mail import evidence
from turnledger.mail.outbox import OPENED, RESOLVED, WITHDRAWN, Details, Notice
from turnledger.mail.story import Line, Section, Story
from turnledger.reporting.wording import date_name, group_name, listed

NAMED_IN_SUBJECT = 3


def headline(alert: Details) -> str:
    return f"{_name(alert)}: {incidents.describe(alert)}"


def _name(alert: Details) -> str:
    return group_name(alert | {"workload": alert["workload"] or "all workloads"})


def _command(project_dir: Path, *arguments: object) -> str:
    return shlex.join(map(str, ["turnledger", "--project", project_dir, "alerts", *arguments]))


def _reproduce(notice: Notice, project_dir: Path) -> str:
    incident = [] if notice.event == WITHDRAWN else [notice.topic]
    return _command(project_dir, *incident, "--as-of", notice.details["as_of_day"])


def _summary(notice: Notice) -> list[Line]:
    alert = notice.details["alert"]
    what = incidents.describe(alert)
    basis = incidents.basis(alert) if alert["kind"] in evidence.KINDS else alert.get("basis")
    if notice.event == WITHDRAWN:
        return [
            Line(
                "This incident was withdrawn: after late data, an unload or a change of settings, the ledger no "
                "longer shows it. If the trouble goes on as part of another incident, that one has its own email."
            ),
            Line(f"It was reported as: {what}.", basis),
        ]
    began = f"began on {date_name(alert['onset_day'])} and " if alert["onset_day"] else ""
    dates = f"Incident {notice.topic} {began}opened on {date_name(alert['opened_on'])}."
    if notice.event == RESOLVED:
        return [Line(f"Resolved on {date_name(alert['resolved_on'])}. While it lasted: {what}.", basis), Line(dates)]
    return [Line(f"{what[:1].upper()}{what[1:]}.", basis), Line(dates)]


def incident_story(notice: Notice, project_dir: Path) -> Story:
    details, alert, is_open = notice.details, notice.details["alert"], notice.event == OPENED
    changed = alert["changed_at_onset"] if is_open else None
    silence = _command(project_dir, "--silence", notice.topic, "--until", "YYYY-MM-DD")
    sections = [
        Section("Impact", evidence.impact(details)),
        is_open and Section("Check first", [Line(incidents.first_check(alert))]),
        evidence.recent(details),
        changed and Section("What changed at onset", [Line(f"{changed[:1].upper()}{changed[1:]}.", "inferred")]),
        is_open and evidence.examples(details),
        Section("Reproduce it", command=_reproduce(notice, project_dir)),
        is_open and Section("Silence it", command=silence),
    ]
    return Story(
        # A closing email keeps the opening's words, since some mail programs also thread by subject.
        subject=f"[turnledger] {'' if is_open else f'[{notice.event}] '}{details['headline']}",
        label=f"Incident {notice.event}",
        title=_name(alert),
        summary=_summary(notice),
        sections=[section for section in sections if section and (section.lines or section.table or section.command)],
        is_synthetic=details["is_synthetic"],
        needs_attention=is_open,
    )


def digest_story(notices: list[Notice], project_dir: Path) -> Story:
    events = Counter(notice.event for notice in notices)
    (first_event, first_count), *others = events.items()
    title = listed([f"{counted(first_count, 'incident')} {first_event}", *(f"{n:,} {event}" for event, n in others)])
    names = list(
        dict.fromkeys(notice.details["alert"]["workload"] or _name(notice.details["alert"]) for notice in notices)
    )
    sections = []
    for notice in notices:
        alert = notice.details["alert"]
        lines = [*_summary(notice), *evidence.impact(notice.details)]
        lines += [Line(incidents.first_check(alert))] if notice.event == OPENED else []
        heading = f"{notice.event.capitalize()}: {_name(alert)}"
        sections.append(Section(heading, lines, command=_reproduce(notice, project_dir)))
    return Story(
        subject=f"[turnledger] {title} ({listed(names[:NAMED_IN_SUBJECT], len(names))})",
        label="Digest",
        title=title,
        summary=[Line("The command under an incident shows it in full.")],
        sections=sections,
        is_synthetic=notices[0].details["is_synthetic"],
        needs_attention=OPENED in events,
    )
