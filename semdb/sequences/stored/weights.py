"""How the gate is stored: as `forecast-weights` rules, and in a snapshot."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from semdb.sequences.predict.attributes import AttributeFamily
from semdb.sequences.predict.gate import FACTORS, Gate
from semdb.sequences.settings import WEIGHTS
from semdb.sequences.tuning import ATTRIBUTE_CONTEXTS
from semdb.store.context import Context
from semdb.values import Sequence
from semdb.values.printing import element_text

FIT = "sequence: forecast"  # the subject of the rule that says how much data the gate was fitted to
FAMILY = "family: "  # begins the subject of each family's factors
_LARGEST_FACTOR = 1000
_ON_LATEST_CASES = {FAMILY + AttributeFamily(length, ()).name for length in ATTRIBUTE_CONTEXTS}


def is_weights_label(label: str) -> bool:
    """Whether a `forecast-weights` rule on this label is the model's, and not a fact of the user's own."""
    return label == FIT or label.startswith(FAMILY)


def fit_text(gate: Gate) -> str:
    """The value of the rule on FIT."""
    return element_text({"tokens": gate.fitted_to, "changed": gate.changed}, exact=True)


def factors_text(gate: Gate, family: str) -> str:
    """A family's factors as a value. Those of 0 are left out, but for the first, so that it is never empty."""
    factors = zip(FACTORS, gate.rows([family])[0].tolist(), strict=True)
    return element_text({name: factor for name, factor in factors if factor or name == FACTORS[0]}, exact=True)


def read_gate(context: Context, labels: list[str], gate: Gate, families: Mapping[str, str], tokens: float) -> Gate:
    """The gate with the rules that are written on these labels. `families` gives the name for each label.

    If the model's `tokens` are not those that the weights were fitted to, its file was edited, which is a change too.
    """
    factors = dict(gate.factors)
    for label in labels:
        rule = context.tables[WEIGHTS].rule(label)
        numbers = dict(rule.flatten()) if isinstance(rule, Sequence) else {"": 0.0}
        if label == FIT:
            if not numbers.keys() <= {"tokens", "changed"}:
                raise context.fault(WEIGHTS, label, "must be like 900|tokens> + 0|changed>")
            fitted_to = max(numbers.get("tokens", 0), 0)
            changed = max(numbers.get("changed", 0), round(abs(tokens - fitted_to), 6))
            gate = gate._replace(fitted_to=fitted_to, changed=changed)
        elif label in _ON_LATEST_CASES and label not in families:
            continue  # the cases or their times have been cut from the file
        elif label not in families:
            raise context.fault(WEIGHTS, label, f"is for no family; they are {', '.join(families.values())}")
        elif not numbers.keys() <= set(FACTORS) or any(abs(number) > _LARGEST_FACTOR for number in numbers.values()):
            limits = f"from -{_LARGEST_FACTOR} to {_LARGEST_FACTOR}"
            raise context.fault(WEIGHTS, label, f"can hold numbers {limits} for {', '.join(FACTORS)}")
        else:
            factors[families[label]] = np.array([numbers.get(name, 0) for name in FACTORS], float)
    return gate._replace(factors=factors)


def gate_to_state(gate: Gate) -> dict[str, Any]:
    """What a snapshot keeps of the gate."""
    factors = np.array(list(gate.factors.values()), float)
    return {"families": list(gate.factors), "gate": [factors, float(gate.fitted_to), float(gate.changed)]}


def gate_from_state(state: Mapping[str, Any]) -> Gate:
    """Undo `gate_to_state`. A ValueError means that its parts do not agree."""
    factors, fitted_to, changed = state["gate"]
    rows = np.array(factors, float).reshape(len(state["families"]), len(FACTORS))
    return Gate(dict(zip(state["families"], rows, strict=True)), fitted_to, changed)
