"""Change labels"""

import hashlib
import re

from semdb.language.parameters import Count, Positive
from semdb.language.registry import function, operator
from semdb.operators.common import fresh_kets, kets_or_empty, number_label, yes_no
from semdb.values import Sequence, Superposition, fresh
from semdb.values.labels import SEPARATOR, category, value_part, without_leading_category
from semdb.values.limits import check_label_length
from semdb.values.sequence import sequence_of
from semdb.values.superposition import summed

_CHARACTER = re.compile(r"\\u\{[0-9a-f]{1,4}\}|.", re.DOTALL)  # an escape stands for one character


@operator("extract-category")
def extract_category(sp: Superposition) -> Superposition:
    """Give the category of each label, which is the text before its last `: `.

    A label with no `: ` is unchanged.

    sa: extract-category |pet: dog: rex>
    |pet: dog>
    """
    return sp.relabelled(category)


@operator("extract-value")
def extract_value(sp: Superposition) -> Superposition:
    """Remove the category from each label, keeping only the text after its last `: `.

    For example, it turns the `|number: 3>` that `how-many` gives into `|3>`. A label with no `: ` is
    unchanged.

    sa: extract-value |pet: dog: rex>
    |rex>
    """
    return sp.relabelled(value_part)


@operator("remove-leading-category")
def remove_leading_category(sp: Superposition) -> Superposition:
    """Remove the first category from each label, keeping the text after its first `: `.

    A label with no `: ` is unchanged.

    sa: remove-leading-category |pet: dog: rex>
    |dog: rex>
    """
    return sp.relabelled(without_leading_category)


@operator("extract-head")
def extract_head(sp: Superposition) -> Superposition:
    """Give the first part of each label, which is the text before its first `: `.

    sa: extract-head |pet: dog: rex>
    |pet>
    """
    return sp.relabelled(lambda label: label.partition(SEPARATOR)[0])


@operator("extract-tail")
def extract_tail(sp: Superposition) -> Superposition:
    """Keep the text after the first `: `, and drop a ket that has none.

    sa: extract-tail (|pet: dog: rex> + |tom>)
    |dog: rex>
    """
    return sp.relabelled(lambda label: label.partition(SEPARATOR)[2])


@operator("category-depth", "cat-depth")
def category_depth(sp: Superposition) -> Superposition:
    """Count the parts of each label, where `: ` separates one part from the next.

    sa: category-depth |pet: dog: rex>
    |number: 3>
    """
    return fresh_kets(number_label(label.count(SEPARATOR) + bool(label)) for label, _ in kets_or_empty(sp))


@operator("ket-length")
def ket_length(sp: Superposition) -> Superposition:
    """Count the characters of each label.

    sa: ket-length |plum>
    |number: 4>
    """
    return fresh_kets(number_label(len(label)) for label, _ in kets_or_empty(sp))


@operator("to-upper")
def to_upper(sp: Superposition, *positions: Positive) -> Superposition:
    """Change each label to upper case.

    With `positions`, only the characters at those positions are changed, counting from 1.

    sa: to-upper[1] |plum>
    |Plum>
    """

    def raised(label: str) -> str:
        if not positions and "\\" not in label:
            return label.upper()
        return "".join(
            character.upper() if len(character) == 1 and (not positions or position in positions) else character
            for position, character in enumerate(_CHARACTER.findall(label), 1)
        )

    return sp.relabelled(raised)


@operator("to-lower", "lower-case")
def to_lower(sp: Superposition) -> Superposition:
    """Change each label to lower case.

    sa: to-lower |PLUM>
    |plum>
    """
    return sp.relabelled(str.lower)


@operator("has-prefix")
def has_prefix(sp: Superposition, prefix: str) -> Superposition:
    """Does each label start with `prefix`?

    sa: has-prefix["un"] |undo>
    |yes>
    """
    return summed((yes_no(label.startswith(prefix)), c) for label, c in kets_or_empty(sp))


@operator("has-suffix")
def has_suffix(sp: Superposition, suffix: str) -> Superposition:
    """Does each label end with `suffix`?

    sa: has-suffix["s"] |plum>
    |no>
    """
    return summed((yes_no(label.endswith(suffix)), c) for label, c in kets_or_empty(sp))


@operator("remove-prefix")
def remove_prefix(sp: Superposition, prefix: Count | str) -> Superposition:
    """Remove `prefix` from the start of each label that begins with it.

    If `prefix` is a number without quotes, that many characters are removed instead.

    sa: remove-prefix["un"] |undo>
    |do>
    """
    return sp.relabelled(lambda label: label.removeprefix(prefix) if isinstance(prefix, str) else label[prefix:])


@operator("remove-suffix")
def remove_suffix(sp: Superposition, suffix: Count | str) -> Superposition:
    """Remove `suffix` from the end of each label that ends with it.

    If `suffix` is a number without quotes, that many characters are removed instead.

    sa: remove-suffix[3] |singing>
    |sing>
    """
    if isinstance(suffix, str):
        return sp.relabelled(lambda label: label.removesuffix(suffix))
    return sp.relabelled(lambda label: label[: -suffix or None])


@operator("replace")
def replace(sp: Superposition, characters: str, new: str) -> Superposition:
    """In each label, replace every one of the single `characters` by the text `new`.

    To replace a whole word or phrase, use `string-replace`.

    sa: replace[".,", ""] |well, yes.>
    |well yes>
    """
    return _replace_each(sp, list(characters), new)


@function("string-replace")
def string_replace(old: Superposition, new: str, *, given: Sequence) -> Sequence:
    """In each label of the input, replace the text `old` by the text `new`.

    Both texts are written as kets. If `old` has several kets, each of their labels is replaced.

    sa: string-replace(|cat> + |dog>, |pet>) |my cat>
    |my pet>
    """
    return sequence_of(_replace_each(element, list(old), new) for element in given)


@function("rewrite")
def rewrite(value: Sequence, old: str, new: str) -> Sequence:
    """In every label of `value`, replace `old` by `new`.

    sa: rewrite(|my cat>, |cat>, |dog>)
    |my dog>
    """
    return string_replace(fresh(old).flatten(), new, given=value)


def _replace_each(sp: Superposition, olds: list[str], new: str) -> Superposition:
    def replaced(label: str) -> str:
        for old in olds:
            if len(new) > len(old):
                check_label_length(label.count(old) * len(new) * len(sp))
            label = label.replace(old, new)
        return label

    return sp.relabelled(replaced)


@operator("merge-labels")
def merge_labels(sp: Superposition) -> Sequence:
    """Join the labels of all the kets into one label, with nothing between them.

    sa: merge-labels(|sun> + |set>)
    |sunset>
    """
    check_label_length(sum(map(len, sp)))
    return fresh("".join(sp))


@operator("insert")
def insert(sp: Superposition, text: str, offset: Count) -> Superposition:
    """Insert `text` at `offset`, counted from 0.

    sa: insert[l,1] |pan>
    |plan>
    """
    return sp.relabelled(lambda label: label[:offset] + text + label[offset:])


@operator("delete")
def delete(sp: Superposition, character: str, offset: Count) -> Superposition:
    """Delete the character at `offset`, counted from 0, if it is this one.

    sa: delete[l,1] |plan>
    |pan>
    """
    return substitute(sp, "", character, offset)


@operator("substitute")
def substitute(sp: Superposition, new: str, old: str, offset: Count) -> Superposition:
    """Replace the character at `offset`, counted from 0, by `new` if it is `old`.

    sa: substitute[e,a,1] |pan>
    |pen>
    """

    def substituted(label: str) -> str:
        return label[:offset] + new + label[offset + 1 :] if offset < len(label) and label[offset] == old else label

    return sp.relabelled(substituted)


@operator("select-chars")
def select_chars(sp: Superposition, position: Positive, *more: Positive) -> Superposition:
    """Make a label of the characters at these positions.

    sa: select-chars[4,3,1] |plan>
    |nap>
    """
    return fresh_kets("".join(label[n - 1 : n] for n in (position, *more)) for label in sp)


@operator("ket-hash", "hash")
def ket_hash(sp: Superposition, digits: Positive) -> Superposition:
    """Replace each label by a hash of it, which is the last `digits` hexadecimal digits of its MD5.

    sa: ket-hash[4] |a>
    |2661>
    """

    def hashed(label: str) -> str:
        return hashlib.md5(label.encode(errors="surrogatepass"), usedforsecurity=False).hexdigest()[-digits:]

    return sp.relabelled(hashed)
