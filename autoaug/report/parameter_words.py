"""What each parameter of a search space sets, in plain words."""

_MEANINGS = {
    "probability": "share of rows that get copies",
    "copies": "copies of a row",
    "original_smoothing": "softening of your rows' labels",
    "copy_smoothing": "softening of the copies' labels",
    "class_names.weight": "rows from each class name",
    "class_names.at_least": "fewest rows from class names",
    "class_names.smoothing": "softening of the class names' labels",
    "extra_rows.share": "share of the extra rows used",
    "extra_rows.weight": "how much the extra rows count",
    "extra_rows.smoothing": "softening of the extra rows' labels",
    "unlabeled.share": "share of the unlabelled texts kept",
    "unlabeled.weight": "how much the unlabelled texts count",
    "unlabeled.temperature": "softness of the guessed labels",
    "unlabeled.edited": "how often an unlabelled text is edited",
    "unlabeled.steps_factor": "length of training with unlabelled texts",
    "magnitude": "strength of the change",
    "update_interval": "steps between DND's updates",
    "policy_rate": "how fast DND learns",
    "similarity_weight": "how much DND keeps a text's meaning",
    "reweight": "whether DND weighs the rows",
}


def parameter_in_words(name: str) -> str:
    match name.split("."):
        case ["operations", edit, "weight"]:
            return f'how often the edit "{edit}" is used'
        case ["operations", edit, "magnitude"]:
            return f'strength of the edit "{edit}"'
        case ["start_magnitudes", change]:
            return f'first strength of the change "{change}"'
        case parts:
            return _MEANINGS.get(name, " ".join(parts).replace("_", " "))
