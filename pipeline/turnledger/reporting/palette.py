"""One colour per workload, on every chart and from month to month."""

# Index 0 is "other". The rest differ in lightness as well as hue, for colour-blind readers and grey printers.
COLOURS = ("#b4bac2", "#2b6a9b", "#e09a3c", "#3f9c85", "#c96a9b", "#8672b8", "#82bfe0", "#7a5c3e")
# For what is not a workload.
INK, MUTED, FAINT, RULE, ALERT = "#1d2733", "#5b6673", "#aab2bc", "#e4e7eb", "#a23b2a"


class Palette:
    """Hands out colours page by page, oldest first, so that new data never recolours an earlier month."""

    def __init__(self) -> None:
        self._owners: dict[int, str] = {}

    def assign(self, workloads: list[str]) -> dict[str, int]:
        kept = {owner: colour for colour, owner in self._owners.items() if owner in workloads}
        free = [colour for colour in range(1, len(COLOURS)) if colour not in kept.values()]
        free.sort(key=lambda colour: colour in self._owners)
        colours = {workload: kept.get(workload) or free.pop(0) for workload in workloads}
        self._owners |= {colour: workload for workload, colour in colours.items()}
        return colours
