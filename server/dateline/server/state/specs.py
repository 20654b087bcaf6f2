"""The models that the learner stores, each with the layout in which this version reads it.

One in another layout is never loaded. Feeds do without it until the learner has rebuilt it.
"""

from dateline.model.content import embeddings
from dateline.model.ranking import biases, score, signals, training
from dateline.model.stats import ballots, live
from dateline.server.state.content import TrainedOn
from dateline.server.store.models import Spec, layout

CONTENT = Spec(
    "content",
    layout(embeddings.layout(), "columns", "numbers", TrainedOn._fields),
    earlier=("9f9bcfa5bb2a5ca8",),
)
CLUSTERS = Spec("clusters", layout("categories", "centroids", "shares", "trained_on"))
# Weights go by their signals' names, so signals may come and go.
WEIGHTS = Spec("weights", layout(score.WEIGHT_SETS, "names", "weights", "examples"))
CHECKPOINT = Spec("activity", layout(live.layout(), "unseen"), earlier=("d43eb3c454098336",))
VOTES = Spec("votes", layout(ballots.VOTE.descr, "since", "clusters", "to_recount"))
EXAMPLE = layout(training.Example._fields, list(signals.INDEX), biases.Biases._fields)
