"""From nominations to the weighted network of who influences whom."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from helpers import InputError, checks
from helpers.diffusion.data.checking import MAX_NOMINATIONS, check_pupils
from helpers.diffusion.data.cohort import prepare
from helpers.diffusion.data.ids import by_class, keys, locate, require_distinct, shares_ids
from helpers.reports import attach_report, counted


def build_network(
    nominations: pd.DataFrame,
    pupils: pd.DataFrame | None = None,
    questions: Sequence[Hashable] | None = None,
) -> nx.DiGraph:
    """Build the network of influence (the paper's equation 6).

    A pupil who names a classmate is taken to be influenced by her, so each arc runs from nominee
    to pupil. Its ``weight`` is the share of the chosen questions on which she was named.
    Self-nominations, repeats, and nominations that involve a stranger or another class are left
    out, and counted in ``helpers.report(network)``.

    Parameters
    ----------
    nominations : pandas.DataFrame
        ``pupil``, ``nominee`` and, optionally, ``question``. Where numbers start again in each
        class, also ``group``.
    pupils : pandas.DataFrame, optional
        ``pupil`` and ``group``. Without it the pupils are all who appear in ``nominations``, and
        their classes come from its ``group`` column; with no such column they form one class.
    questions : list, optional
        The questions to use. By default, all.

    Returns
    -------
    networkx.DiGraph
        Every pupil is a node, with her class as the attribute ``group``. Where numbers start
        again in each class, a node is the pair ``(group, pupil)``.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import diffusion
    >>> nominations = pd.DataFrame(
    ...     {"pupil": "A", "nominee": ["B", "B", "C"], "question": ["friend", "advice", "advice"]}
    ... )
    >>> list(diffusion.build_network(nominations).edges(data="weight"))
    [('B', 'A', 1.0), ('C', 'A', 0.5)]
    """
    checks.require_columns(nominations, ["pupil", "nominee"], "nominations")
    checks.require_size("nominations", len(nominations), MAX_NOMINATIONS)
    checks.require_filled(nominations, ["pupil"], "nominations")
    require_distinct(
        answering := nominations.filter(["pupil", "group"]).drop_duplicates(), "nominations"
    )
    table = check_pupils(
        _class_list(nominations, shares_ids(answering)) if pupils is None else pupils
    )
    numbered = "group" in nominations and (shares_ids(answering) or shares_ids(table))
    nominations, question, n_questions = _on_questions(nominations, questions)
    ids, group = keys(table, numbered), pd.factorize(table["group"])[0]
    ends = [
        nominations.set_index(["group", end] if numbered else end).index
        for end in ("pupil", "nominee")
    ]
    pupil, nominee = (locate(end, table, "nominations") for end in ends)
    blank = nominations["nominee"].isna().to_numpy()
    known = (pupil >= 0) & (nominee >= 0)
    if not known.any() or 2 * known.sum() < ((pupil >= 0) & ~blank).sum():
        strangers = ends[0][pupil < 0].append(ends[1][(nominee < 0) & ~blank]).unique()
        raise InputError(
            f"Most nominations name someone who is not in the pupils table: "
            f"{checks.some(strangers)}, where the table has {checks.some(ids)}. "
            "Use the same ids in both, or remove those rows first."
        )
    own, across = known & (pupil == nominee), known & (group[pupil] != group[nominee])
    keep = known & ~own & ~across
    if not keep.any():
        raise InputError(
            "No nomination joins two pupils of the same class. "
            "Check the columns given as 'pupil', 'nominee' and 'group'."
        )
    answers = pd.DataFrame({"nominee": nominee, "pupil": pupil, "question": question})[keep]
    times_named = answers.groupby(["nominee", "pupil"])["question"].nunique()
    names, network = ids.to_numpy(object), nx.DiGraph()
    network.add_nodes_from(zip(names, table[["group"]].to_dict("records"), strict=True))
    arcs = (names[times_named.index.get_level_values(end)] for end in ("nominee", "pupil"))
    network.add_weighted_edges_from(zip(*arcs, (times_named / n_questions).tolist(), strict=True))
    summary = (
        f"Pupils: {len(ids):,}. Classes: {group.max() + 1:,}. "
        f"Questions: {n_questions}. Arcs: {len(times_named):,}."
    )
    left_out = {
        "rows left out, with no nominee": blank.sum(),
        "nominations left out, by or of someone not in the pupils table": (~known & ~blank).sum(),
        "self-nominations left out": own.sum(),
        "nominations left out, of a pupil in another class": across.sum(),
        "repeated nominations counted once": keep.sum() - times_named.sum(),
        "pupils who name no classmate": len(ids) - len(pd.unique(pupil[keep])),
    }
    return attach_report(network, [summary, *counted(left_out)])


def _class_list(nominations: pd.DataFrame, numbered: bool) -> pd.DataFrame:
    """Everyone who appears. A pupil who only gets named joins the class that names her most."""
    nominations = nominations.assign(group=nominations.get("group", "all"))
    checks.require_filled(nominations, ["group"], "nominations")
    named = nominations.groupby("nominee")["group"].value_counts().index
    everyone = pd.concat(
        [nominations[["pupil", "group"]], named.to_frame(name=["pupil", "group"])],
        ignore_index=True,
    )
    return everyone.drop_duplicates(None if numbered else "pupil")


def _on_questions(
    nominations: pd.DataFrame, questions: Sequence[Hashable] | None
) -> tuple[pd.DataFrame, np.ndarray, int]:
    if "question" not in nominations:
        if questions is not None:
            raise InputError("questions= needs a 'question' column in nominations.")
        return nominations, np.zeros(len(nominations), int), 1
    checks.require_filled(nominations[nominations["nominee"].notna()], ["question"], "nominations")
    if questions is not None:
        if not (chosen := [questions] if isinstance(questions, str) else list(questions)):
            raise InputError("questions is empty. Leave it out to use every question.")
        for name in chosen:
            checks.require_choice("question", name, nominations["question"].dropna().unique())
        nominations = nominations[nominations["question"].isin(chosen)]
    question, asked = pd.factorize(nominations["question"])
    return nominations, question, len(asked)


def class_densities(networks: Mapping[str, nx.DiGraph]) -> pd.DataFrame:
    """The share of possible arcs that exist, class x network: the paper's Table 1.

    Parameters
    ----------
    networks : dict
        Networks from :func:`build_network` on the same pupils, by name.

    Returns
    -------
    pandas.DataFrame
        A class of one pupil has no possible arcs, and gets 0.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import diffusion
    >>> named = pd.DataFrame({"pupil": ["A", "B"], "nominee": ["B", "A"], "question": ["x", "y"]})
    >>> networks = {name: diffusion.build_network(named, questions=[name]) for name in "xy"}
    >>> diffusion.class_densities(networks).loc["all"].tolist()
    [0.5, 0.5]
    """
    return _shares(*_arcs(networks, at_least=1))


def hamming_distances(networks: Mapping[str, nx.DiGraph]) -> pd.DataFrame:
    """The share of possible arcs on which two networks differ, by class: the paper's Table 2.

    Parameters
    ----------
    networks : dict
        Two or more networks from :func:`build_network` on the same pupils, by name.

    Returns
    -------
    pandas.DataFrame
        A row for each class, and a column for each pair of networks.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import diffusion
    >>> named = pd.DataFrame({"pupil": ["A", "B"], "nominee": ["B", "A"], "question": ["x", "y"]})
    >>> networks = {name: diffusion.build_network(named, questions=[name]) for name in "xy"}
    >>> diffusion.hamming_distances(networks).loc["all"].to_dict()
    {'x vs y': 1.0}
    """
    arcs, pupils = _arcs(networks, at_least=2)
    return _shares({f"{a} vs {b}": arcs[a] != arcs[b] for a, b in combinations(arcs, 2)}, pupils)


def _arcs(
    networks: Mapping[str, nx.DiGraph], at_least: int
) -> tuple[dict[str, csr_array], pd.DataFrame]:
    """Each network's arcs within classes, pupil x nominee, and the pupils that they share."""
    if not isinstance(networks, Mapping) or len(networks) < at_least:
        raise InputError(f"Give {at_least} or more networks by name: {{'friendship': network}}.")
    pupils, *others = map(pupils_of, networks.values())
    if any(set(keys(other, True)) != set(keys(pupils, True)) for other in others):
        raise InputError("The networks must be built on the same pupils table.")
    return {name: prepare(each, pupils).named > 0 for name, each in networks.items()}, pupils


def _shares(arcs: dict[str, csr_array], pupils: pd.DataFrame) -> pd.DataFrame:
    given = pd.DataFrame({name: each.sum(axis=1) for name, each in arcs.items()})
    size = by_class(pupils).groupby("group", sort=False).size()
    return (
        given.groupby(pupils["group"])
        .sum()
        .loc[size.index]
        .div((size * (size - 1)).clip(lower=1), axis=0)
    )


def pupils_of(network: nx.DiGraph) -> pd.DataFrame:
    """The class list that :func:`build_network` stored on the nodes.

    Parameters
    ----------
    network : networkx.DiGraph

    Returns
    -------
    pandas.DataFrame
        ``pupil`` and ``group``, in the order of the nodes.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import diffusion
    >>> named = pd.DataFrame({"pupil": ["A"], "nominee": ["B"], "group": ["7a"]})
    >>> diffusion.pupils_of(diffusion.build_network(named)).to_numpy().tolist()
    [['A', '7a'], ['B', '7a']]
    """
    classes = dict(network.nodes(data="group")) if isinstance(network, nx.DiGraph) else {}
    if not classes or None in classes.values():
        raise InputError("The network's nodes need a 'group'. Make it with build_network.")
    ids = pd.Index(list(classes)).get_level_values(-1)  # of a pair, the number
    return pd.DataFrame({"pupil": ids, "group": list(classes.values())})
