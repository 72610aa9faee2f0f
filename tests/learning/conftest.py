"""Made-up facts with rules planted in them."""

from types import SimpleNamespace

import numpy as np
import pytest

import semdb


def database_of(facts):
    db = semdb.Database()
    db.run("".join(f"{op} |{subject}> +=> |{value}>\n" for op, subject, value in facts))
    return db


def staff(seed, people=300):
    """People work for firms, and mostly live in their firm's town and speak their town's language."""
    random, facts = np.random.default_rng(seed), []
    town_of = random.integers(40, size=60)
    facts += [("based-in", f"firm {firm}", f"town {town}") for firm, town in enumerate(town_of)]
    facts += [("language", f"town {town}", f"tongue {town % 12}") for town in range(40)]
    for person in range(people):
        name, firm, job = f"person {person}", random.integers(60), random.choice(["cook", "clerk", "pilot", "smith"])
        town = town_of[firm] if random.random() < 0.8 else random.integers(40)
        facts += [("works-for", name, f"firm {firm}"), ("lives-in", name, f"town {town}"), ("job", name, job)]
        facts += [("knows", name, f"person {other}") for other in random.integers(people, size=2) if other != person]
        spoken = {f"tongue {random.integers(12)}"} | ({f"tongue {town % 12}"} if random.random() < 0.9 else set())
        facts += [("speaks", name, tongue) for tongue in sorted(spoken) + ["radio code"] * (job == "pilot")]
    return sorted(set(facts))


def loans(seed, rows=1500):
    """A loan is mostly late if the income is low and the home rented, or if no job is given. Some cells are empty."""
    random, facts = np.random.default_rng(seed), []
    for row in range(rows):
        income, age = int(random.integers(10, 100)) * 1000, int(random.integers(18, 80))
        home, job = random.choice(["rented", "owned", "family"]), random.choice(["cook", "clerk", "pilot", ""])
        is_risky = (income <= 50_000 and home == "rented") or not job
        cells = {
            "income": income,
            "age": age if random.random() < 0.9 else random.choice(["", "n/a"]),
            "home": home,
            "job": job,
            "colour": random.choice(["red", "green", "blue"]),
            "late": "yes" if random.random() < (0.8 if is_risky else 0.1) else "no",
            "fee": round(100 + 40 * (home == "owned") - 25 * (age > 60) + random.normal(0, 8), 1),
            "wait": f"{round(5 + 6 * (job == 'pilot') + random.uniform(-2, 2), 1)} days",
            "band": "high" if income > 70_000 and random.random() < 0.9 else random.choice(["low", "middle"]),
        }
        facts += [(op, f"loan {row}", value) for op, value in cells.items() if value != ""]
    return facts


def shuffled(facts, target, seed):
    values = iter(np.random.default_rng(seed).permutation([value for op, _, value in facts if op == target]))
    return [(op, subject, next(values) if op == target else value) for op, subject, value in facts]


@pytest.fixture(scope="session")
def made():
    return SimpleNamespace(database_of=database_of, staff=staff, loans=loans, shuffled=shuffled)
