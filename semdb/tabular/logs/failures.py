"""The words with which programs say in English that something went wrong."""

import re

from semdb.tabular.logs.messages import HIGH_LEVEL, level_of

PHRASES = r"too (?:many|few|long|large|slow)|out of|no (?:such|space|route)|could not|not found|g[ai]v(?:e|ing) up"
# In small letters.
FAILURE_WORD = re.compile(
    r"""
      (?:fail|abort|crash|corrupt|panic|refus|reject|exhaust|exceed|expir|overflow|overload|deadlock|violat|segfault
        |mismatch|malform|damag|degrad|starv|unreach|unavail|unrespons|unrecover|unhandl|unexpect|unhealth|unauthori
        |unsupport|insufficien|inconsisten|incorrect)[a-z]*
    | [a-z]*(?:error|exception)s? | [a-z]+n't
    | err|fatal|critical|severe|emergency|faults?|faulty|bug|traceback|uncaught|assertion|oom|leak(?:ed|ing)?
    | cannot|unable|denied|forbidden|invalid|illegal|bad|wrong|broken|missing|lost|loss|timeout|timed
    | killed|died|dead|hung|stuck|stalled|down|offline|full
    """,
    re.X,
)
_PHRASE = re.compile(rf"\b(?:{PHRASES})\b")
_WORD = re.compile(r"[a-z]+(?:'t)?")
_LONGEST = 300  # characters of a line that are looked at


def has_failure_word(line: str) -> bool:
    """Whether a line has a word or a phrase of failure."""
    line = line[:_LONGEST].lower()
    return any(map(FAILURE_WORD.fullmatch, _WORD.findall(line))) or bool(_PHRASE.search(line))


def is_error(message: str) -> bool:
    """Whether a message has a level of ERROR or above, or has no level and a word of failure."""
    level = level_of(message)
    return bool(re.fullmatch(HIGH_LEVEL, level)) if level else has_failure_word(message)
