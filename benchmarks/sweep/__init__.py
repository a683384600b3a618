"""Every public call, through each kind of input, at three sizes and in awkward shapes."""

AREAS = (
    "kmeans",
    "hierarchies",
    "relatives",
    "association",
    "tables",
    "workflows",
    "commands",
    "reports",
)
