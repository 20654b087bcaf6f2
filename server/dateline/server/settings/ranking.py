"""Settings for the models and the feed."""

from typing import Literal

from pydantic import BaseModel, Field

StrategyName = Literal[
    "blend", "blend_without_location", "stpm_lda", "stpm", "lda", "cluster", "latest", "trending"
]
EXPERIMENT_NAME = r"^[A-Za-z0-9_-]{1,32}$"
MOST_ARMS = 8


class RankingSettings(BaseModel):
    strategy: StrategyName = Field("blend", description="For requests that name no strategy.")
    experiment: list[StrategyName] = Field(
        [],
        description="Strategies to split readers between, evenly, in place of `strategy`.",
        max_length=MOST_ARMS,
    )
    experiment_name: str = Field(
        "1",
        description="That experiment's name. Other arms need a new one.",
        pattern=EXPERIMENT_NAME,
    )
    max_age_days: float = Field(30, gt=0, description="Older articles are left out of feeds.")
    crowd_size: int = Field(
        5, ge=2, description="Distinct readers that must stand behind a regional count."
    )
    probation_days: float = Field(
        3, ge=0, le=365, description="Days of coming back until a reader who signed up counts."
    )
    encoder: str = Field(
        "", description="A sentence encoder in ONNX: its name on the Hugging Face hub, or a folder."
    )
    lda_topics: int = Field(100, ge=2, le=256, description="Topics in the catalog's LDA model.")
    stpm_topics: int = Field(10, ge=2, le=64, description="Topics in each reader's STPM model.")
    clusters: int = Field(
        0,
        ge=0,
        le=1000,
        description="Clusters of readers (C). 0 means one a category, from 3 to 50.",
    )
    recluster_after_signups: int = Field(
        100, ge=1, description="Readers are clustered anew after this many sign-ups..."
    )
    recluster_after_visits: int = Field(10_000, ge=1, description="...or after this many visits.")
    seed: int = Field(0, ge=0, lt=2**31, description="The same data and seed give the same models.")
    cached_readers: int = Field(
        20_000, ge=1, description="Readers that each process keeps in memory."
    )
